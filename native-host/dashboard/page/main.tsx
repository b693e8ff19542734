/** The dashboard's page. It polls the host's status every second while it is visible. */
import { render, type VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { OriginReadiness } from '../site-history.ts';
import type { Status } from '../status.ts';
import { sendRequest } from './api.ts';
import { CallStatistics, LastCalls, Latency } from './calls.tsx';
import { formatDuration } from './format.ts';
import { Engines, Settings } from './host.tsx';
import { Live, type LiveViewTarget } from './live.tsx';
import { Badge } from './parts.tsx';
import { Sessions } from './sessions.tsx';
import { Drift, Pool, Readiness } from './site-tools.tsx';
import { Tester } from './tester.tsx';

const POLL_INTERVAL_MS = 1000;
const RESPONSE_TIMEOUT_MS = 3000;

const CONNECTION_TONES = { connecting: 'plain', live: 'good', 'not responding': 'bad', disconnected: 'bad' } as const;

interface PollState<T> {
  /** The latest response, which is kept until the host sends a newer one. */
  value?: T;
  connection: keyof typeof CONNECTION_TONES;
}

function usePolling<T>(route: string): PollState<T> {
  const [state, setState] = useState<PollState<T>>({ connection: 'connecting' });
  useEffect(() => {
    const setConnection = (connection: PollState<T>['connection']): void =>
      setState(({ value }) => ({ value, connection }));
    const pollRoute = async (): Promise<void> => {
      // A hung host accepts the connection and never responds. The request stays open, in case the host recovers.
      const timer = setTimeout(setConnection, RESPONSE_TIMEOUT_MS, 'not responding');
      await sendRequest<T>(route).then(
        (value) => setState({ value, connection: 'live' }),
        () => setConnection('disconnected'),
      );
      clearTimeout(timer);
      // A hidden page gets no animation frame.
      setTimeout(() => requestAnimationFrame(pollRoute), POLL_INTERVAL_MS);
    };
    void pollRoute();
  }, [route]);
  return state;
}

function Dashboard(): VNode {
  const { value: status, connection } = usePolling<Status>('status');
  const origins = usePolling<{ origins: OriginReadiness[] }>('readiness').value?.origins ?? [];
  const [liveViewTarget, setLiveViewTarget] = useState<LiveViewTarget | undefined>(undefined);
  const host = status?.host;
  return (
    <>
      <header class="masthead">
        <svg viewBox="0 0 32 32" aria-hidden="true">
          <path fill-rule="evenodd" d="M3 2l9 7h8l9-7 2 16-15 13L1 18zm5 14l5 5v-4zm16 0l-5 1v4z" />
        </svg>
        <h1>Reynard</h1>
        <Badge tone={CONNECTION_TONES[connection]}>{connection}</Badge>
        {host && (
          <p class="muted">
            {host.version} · pid {host.pid} · up {formatDuration(host.uptimeSeconds * 1000)} · {host.memoryMb} MB
          </p>
        )}
      </header>
      <main>
        {connection === 'not responding' && (
          <p role="alert" class="strip bad wide">
            The host is not responding, so this page is out of date. It may be overloaded or hung.
          </p>
        )}
        {connection === 'disconnected' && (
          <p role="alert" class="strip bad wide">
            The host does not answer, so this page is out of date. Run <code>reynard dashboard</code> for a new address.
          </p>
        )}
        {status && (
          <>
            <CallStatistics calls={status.calls} />
            <div class="column">
              <Sessions sessions={status.sessions} watch={setLiveViewTarget} />
              <Latency calls={status.calls} />
              <LastCalls calls={status.calls} />
              <Engines engines={status.engines} />
            </div>
            <div class="column">
              <Tester />
              <Readiness origins={origins} />
              <Pool pool={status.pool} watch={setLiveViewTarget} />
              <Drift drift={status.drift} />
              <Settings settings={status.settings} given={status.given} />
            </div>
          </>
        )}
      </main>
      {liveViewTarget && (
        <Live
          {...liveViewTarget}
          hostUnresponsive={connection === 'not responding'}
          onClose={() => setLiveViewTarget(undefined)}
        />
      )}
    </>
  );
}

render(<Dashboard />, document.body);
