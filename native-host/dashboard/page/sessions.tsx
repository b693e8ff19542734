/** Every session's tabs, each with a button that opens its live view. */
import type { VNode } from 'preact';
import type { SessionStatus, TabStatus } from '../status.ts';
import type { LiveViewTarget } from './live.tsx';
import { Badge, Card, Empty, UntrustedText } from './parts.tsx';

export type OpenLiveView = (target: LiveViewTarget) => void;

export function Sessions({ sessions, watch }: { sessions: SessionStatus[]; watch: OpenLiveView }): VNode {
  return (
    <Card title="Sessions and tabs">
      {!sessions.length && <Empty>No sessions. An agent's first call begins one.</Empty>}
      {sessions.map(({ id, name, workspace, tabs }) => (
        <div key={id} class="session">
          <h3>
            <UntrustedText text={name} /> <UntrustedText muted text={workspace} />
          </h3>
          {!tabs.length && <p class="muted">No open tabs.</p>}
          <ul class="rows">
            {tabs.map((tab) => (
              <TabRow key={tab.tabId} tab={tab} session={id} watch={watch} />
            ))}
          </ul>
        </div>
      ))}
    </Card>
  );
}

export function TabRow({ tab, session, watch }: { tab: TabStatus; session: string; watch: OpenLiveView }): VNode {
  const { tabId, title, url, engine, supervised, takenOver } = tab;
  return (
    <li>
      <code class="muted">{tabId}</code>
      <div class="fill">
        <UntrustedText text={title || 'Untitled'} />
        <UntrustedText muted text={url} />
      </div>
      {takenOver ? <Badge tone="warn">taken over</Badge> : <Badge>{supervised ? engine : 'shared by a person'}</Badge>}
      {supervised && (
        <button
          type="button"
          aria-label={`Live view of ${tabId}, ${title}`}
          onClick={() => watch({ session, tab: tabId })}
        >
          Live view
        </button>
      )}
    </li>
  );
}
