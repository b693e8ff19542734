/** The sections on WebMCP site tools: readiness, pooled pages and drift. */
import type { VNode } from 'preact';
import { formatCount, formatPercent } from '../../runtime/text.ts';
import { formatPointGain, PASSING_SCORE } from '../../runtime/webmcp/readiness.ts';
import type { OriginReadiness } from '../site-history.ts';
import type { Status } from '../status.ts';
import { formatDuration, formatTimeOfDay } from './format.ts';
import { Badge, Card, Empty, UntrustedText } from './parts.tsx';
import { type OpenLiveView, TabRow } from './sessions.tsx';

export function Readiness({ origins }: { origins: OriginReadiness[] }): VNode {
  return (
    <Card title="Readiness by origin" note={`${PASSING_SCORE} of 100 passes`}>
      {!origins.length && <Empty>No site's tools have been discovered yet.</Empty>}
      <ul class="rows">
        {origins.map(({ origin, title, score, toolCount, schema, annotations, readOnly, destructive, fixes }) => (
          <li key={origin}>
            <div class="fill">
              <UntrustedText text={title ? `${origin} · ${title}` : origin} />
              <p class="muted">
                {formatCount(toolCount, 'tool')} ({readOnly} read-only, {destructive} destructive) · schemas{' '}
                {formatPercent(schema)} · annotations {formatPercent(annotations)}
              </p>
              {fixes.length > 0 && (
                <details>
                  <summary>{formatCount(fixes.length, 'thing')} to fix</summary>
                  <ul class="fixes">
                    {fixes.map(({ tool, points, fix }) => (
                      <li key={`${tool} ${fix}`}>
                        {tool && <code>{tool}</code>} {fix} <span class="muted">{formatPointGain(points)}</span>
                      </li>
                    ))}
                  </ul>
                </details>
              )}
            </div>
            <Badge tone={score >= PASSING_SCORE ? 'good' : 'bad'}>{score} / 100</Badge>
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function Pool({ pool, watch }: Pick<Status, 'pool'> & { watch: OpenLiveView }): VNode {
  return (
    <Card title="WebMCP pool" note="Throwaway pages, without logins">
      {!pool.length && <Empty>No pooled pages.</Empty>}
      <ul class="rows">
        {pool.map((page) => (
          <TabRow
            key={page.session + page.tabId}
            tab={{ ...page, title: `${page.origin}, idle ${formatDuration(page.idleMs)}` }}
            session={page.session}
            watch={watch}
          />
        ))}
      </ul>
    </Card>
  );
}

export function Drift({ drift }: Pick<Status, 'drift'>): VNode {
  return (
    <Card title="Drift">
      {!drift.length && <Empty>No site's tools have changed between two discoveries.</Empty>}
      <ul class="rows">
        {drift.map(({ origin, at, added, removed }) => (
          <li key={origin + at}>
            <span class="number muted">{formatTimeOfDay(at)}</span>
            <div class="fill">
              <UntrustedText text={origin} />
              <ChangedToolNames change="added" names={added} />
              <ChangedToolNames change="removed" names={removed} />
            </div>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function ChangedToolNames({ change, names }: { change: 'added' | 'removed'; names: string[] }): VNode | null {
  if (!names.length) return null;
  return (
    <p>
      <Badge tone={change === 'added' ? 'good' : 'bad'}>{change}</Badge> <code>{names.join(', ')}</code>
    </p>
  );
}
