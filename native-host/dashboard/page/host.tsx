/** The host's engines and settings. */
import type { VNode } from 'preact';
import { formatCount } from '../../runtime/text.ts';
import type { Status } from '../status.ts';
import { Badge, Card, Empty, type Tone } from './parts.tsx';

const TONES: Record<Status['engines'][number]['state'], Tone> = {
  running: 'good',
  starting: 'warn',
  stopped: 'plain',
  'crash-loop': 'bad',
};

export function Engines({ engines }: Pick<Status, 'engines'>): VNode {
  return (
    <Card title="Engines">
      {!engines.length && <Empty>No browser has been started. The first page that is opened starts one.</Empty>}
      <ul class="rows">
        {engines.map(
          ({ engine, version, state, pid, memoryMb, extensionConnected, recentCrashes, lastError }, index) => (
            <li key={index}>
              <div class="fill">
                <strong>{engine}</strong> {version}
                <p class="muted">
                  {[
                    pid && `pid ${pid}`,
                    memoryMb && `${memoryMb} MB`,
                    state === 'running' && `extension ${extensionConnected ? 'connected' : 'not connected'}`,
                    recentCrashes && `${formatCount(recentCrashes, 'failure')} in the last minute`,
                  ]
                    .filter(Boolean)
                    .join(' · ')}
                </p>
                {lastError && <p class="error">{lastError}</p>}
              </div>
              <Badge tone={TONES[state]}>{state}</Badge>
            </li>
          ),
        )}
      </ul>
    </Card>
  );
}

export function Settings({ settings, given }: Pick<Status, 'settings' | 'given'>): VNode {
  const renderSettings = (isExplicit: boolean): VNode => (
    <dl class="settings">
      {Object.entries(settings)
        .filter(([name]) => given.includes(name) === isExplicit)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{[value].flat().join(', ') || 'none'}</dd>
          </div>
        ))}
    </dl>
  );
  return (
    <Card title="Settings" note="Of the client that opened this dashboard">
      {renderSettings(true)}
      <details>
        <summary>Left at their defaults</summary>
        {renderSettings(false)}
      </details>
    </Card>
  );
}
