/** The toolbar popup: the connection status, the sharing controls, and a summary of the tab's errors and tools. */
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { NEXT_SESSION, type SessionChoice } from '../../native-host/protocol/sharing.ts';
import type { HostState } from '../operator/host-port.ts';
import type { DisplayedError } from '../operator/views.ts';
import { useErrorCapture, useSiteTools } from './hooks.ts';
import type { ViewProps } from './mount.tsx';
import {
  Button,
  EffectBadge,
  Errors,
  Failure,
  getReadiness,
  ScoreBadge,
  Section,
  ToolListNotice,
  ViewHeader,
} from './parts.tsx';

const MAX_LISTED = 3;
const CONNECTION_BADGES: Record<HostState['status'], [string, string]> = {
  connecting: ['', 'Connecting…'],
  connected: ['good', 'Connected'],
  stopped: ['warn', 'No host running'],
  unregistered: ['bad', 'Not set up'],
};

export function Popup({ state, callBackground }: ViewProps): VNode {
  const [errorMessage, runAction] = useErrorCapture();
  const { host, origin, title, enabled } = state;
  const [tone, connection] = CONNECTION_BADGES[host.status];
  return (
    <>
      <ViewHeader>
        <span class={`badge ${tone}`} role="status">
          {connection}
        </span>
      </ViewHeader>
      <main>
        {host.status === 'unregistered' && (
          <p class="strip bad">
            To share tabs, run <code>reynard install extension</code> in a terminal.
          </p>
        )}
        {host.status === 'stopped' && (
          <p class="strip warn">
            Start your agent, or run <code>reynard host</code>. If one is running, run{' '}
            <code>reynard install extension</code> again with its settings.
          </p>
        )}
        <Failure message={errorMessage} />
        {!state.shared && state.endReason && (
          <p class="strip warn" role="status">
            Sharing ended: {state.endReason}.
          </p>
        )}
        {origin ? (
          <section class={state.shared ? 'card shared' : 'card'} aria-label="This tab">
            <div>
              <h2 class="foreign">{title}</h2>
              <p class="foreign muted">{origin}</p>
            </div>
            <Sharing
              state={state}
              onToggle={(session) =>
                runAction(() => (state.shared ? callBackground('stopSharing') : callBackground('share', session)))
              }
            />
          </section>
        ) : (
          <p class="card muted">Reynard works on http and https pages only.</p>
        )}
        {enabled && <TabSummary state={state} callBackground={callBackground} />}
        {origin && (
          <Button onClick={() => runAction(() => callBackground(enabled ? 'disableTab' : 'enableTab'))}>
            {enabled ? 'Turn off in this tab' : 'Show errors and tools, without sharing'}
          </Button>
        )}
      </main>
    </>
  );
}

function describeSession({ name, workspace, showing }: SessionChoice): string {
  const directoryName = workspace.split(/[\\/]/).at(-1) ?? '';
  return [name === 'default' ? directoryName : `${name} in ${directoryName}`, showing].filter(Boolean).join(' · ');
}

function Sharing({ state, onToggle }: Pick<ViewProps, 'state'> & { onToggle(session: string): void }): VNode {
  const { host, shared, assignment } = state;
  const sessions = host.status === 'connected' ? host.sessions : [];
  const [selectedId, setSelectedId] = useState<string>();
  const selectedSession = sessions.find(({ id }) => id === selectedId);
  // No session is preselected: the intended agent has none until its first call, so the only one may be another's.
  const isNextSessionSelected = selectedId ? selectedId === NEXT_SESSION : !sessions.length;
  const targetSessionId = selectedSession?.id ?? (isNextSessionSelected ? NEXT_SESSION : undefined);
  const ownerSession = sessions.find(({ id }) => id === assignment?.session);
  return (
    <>
      <p role="status">
        {shared && ownerSession && (
          <>
            Shared as <code>{assignment?.tabId}</code> with{' '}
            <strong>{describeSession({ ...ownerSession, showing: '' })}</strong>.{' '}
          </>
        )}
        {shared && !ownerSession && 'Shared with the next agent that makes its first call. '}
        <span class="muted">
          {shared
            ? 'It ends when the tab leaves this site.'
            : 'An agent can read and operate a shared tab, signed in as you.'}
        </span>
      </p>
      {!shared && host.status === 'connected' && (
        <label class="field">
          Session
          <select value={targetSessionId ?? ''} onChange={({ currentTarget }) => setSelectedId(currentTarget.value)}>
            {!targetSessionId && (
              <option value="" disabled>
                Choose one…
              </option>
            )}
            {sessions.map((session, index) => (
              <option key={session.id} value={session.id}>
                {`${sessions.length > 1 ? `${index + 1}. ` : ''}${describeSession(session)}`}
              </option>
            ))}
            <option value={NEXT_SESSION}>The next agent that makes its first call</option>
          </select>
        </label>
      )}
      {!shared && sessions.length > 0 && (
        <p class="muted">
          {selectedSession ? `Workspace: ${selectedSession.workspace}` : 'An agent is listed once it has made a call.'}
        </p>
      )}
      <Button
        class="primary"
        disabled={!shared && (host.status !== 'connected' || !targetSessionId)}
        onClick={() => onToggle(targetSessionId ?? '')}
      >
        {shared ? 'Stop sharing' : 'Share this tab with the agent'}
      </Button>
    </>
  );
}

function TabSummary({ state, callBackground }: ViewProps): VNode {
  const pageTools = useSiteTools({ state, callBackground });
  const { errors } = state;
  const tools = pageTools?.tools ?? [];
  const readiness = getReadiness(pageTools);
  const stripOrigin = (error: DisplayedError): DisplayedError => ({
    ...error,
    text: error.text.replace(` ${state.origin}/`, ' /'),
  });
  const renderOverflowNote = ({ length }: unknown[]): VNode | false =>
    length > MAX_LISTED && <p class="muted">And {length - MAX_LISTED} more, in the Reynard panel of DevTools.</p>;
  return (
    <>
      <Section title="Errors" aside={errors.length > 0 && <span class="badge bad">{errors.length}</span>}>
        <Errors errors={errors.slice(0, MAX_LISTED).map(stripOrigin)} callBackground={callBackground} />
        {renderOverflowNote(errors)}
      </Section>
      <Section title="Site tools" aside={tools.length > 0 && readiness && <ScoreBadge score={readiness.score} />}>
        <ul class="rows">
          {tools.slice(0, MAX_LISTED).map((tool) => (
            <li key={tool.doc + tool.name}>
              <code class="fill foreign">{tool.name}</code>
              <EffectBadge tool={tool} />
            </li>
          ))}
        </ul>
        {renderOverflowNote(tools)}
        <ToolListNotice pageTools={pageTools} callBackground={callBackground} />
      </Section>
    </>
  );
}
