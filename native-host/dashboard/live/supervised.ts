/** Selects the tabs that support a live view: those of a browser that the host launched, not the operator's. */
import { requireFeature } from '../../browser/capabilities.ts';
import { hasCode, ReynardError } from '../../protocol/errors.ts';
import type { Session } from '../../sessions/session.ts';
import type { Sessions } from '../../sessions/sessions.ts';
import type { Tab } from '../../tab/tab.ts';
import { PagePool } from '../../tools/webmcp/pool.ts';

/** Finds a listed tab or a pooled page, without making it the agent's current tab. */
export function findSupervisedTab(sessions: Sessions, requested: { session?: string; tab?: string }): [Session, Tab] {
  const session = sessions.all.find(({ id }) => id === requested.session);
  const pooledTabs = session?.getResource(PagePool)?.pages.map(({ tab }) => tab) ?? [];
  const tab = [...(session?.tabs.all ?? []), ...pooledTabs].find(({ id }) => id === requested.tab);
  if (!session || !tab) throw new ReynardError('tab-not-found', 'There is no such tab. /webmcp/status lists them.');
  requireFeature(tab.driver, 'liveView');
  return [session, tab];
}

export function isTabClosed({ interruption }: Tab): boolean {
  return hasCode(interruption.reason, 'tab-not-found', 'browser-restarted');
}
