/** The host's state, as returned by /webmcp/status. */
import type { Settings } from '../protocol/settings.ts';
import { getTabInfo, type TabInfo } from '../sessions/reading/view.ts';
import type { Session } from '../sessions/session.ts';
import type { Client } from '../sessions/sessions.ts';
import type { Tab } from '../tab/tab.ts';
import { getHostHealth, type StatusResult } from '../tools/status.ts';
import type { Host } from '../tools/tool.ts';
import type { DriftEvent } from '../tools/webmcp/history.ts';
import { PagePool } from '../tools/webmcp/pool.ts';
import type { CallHistory, CallSummary } from './call-history.ts';
import type { SiteHistory } from './site-history.ts';

export interface DashboardSources {
  host: Host;
  calls: CallHistory;
  sites: SiteHistory;
  /** The client that requested the dashboard. The tester runs under its policy. */
  client: Client;
  workspace: string;
}

export interface TabStatus extends TabInfo {
  engine: string;
  /** False for a tab that is shared from an operator's own browser. */
  supervised: boolean;
  takenOver: boolean;
}

export interface SessionStatus {
  id: string;
  name: string;
  workspace: string;
  tabs: TabStatus[];
}

interface PooledStatus extends TabStatus {
  /** The session's id. */
  session: string;
  origin: string;
  idleMs: number;
}

export interface Status extends Pick<StatusResult, 'host' | 'engines'> {
  settings: Record<string, unknown>;
  /** The names of the settings that are not defaults. */
  given: string[];
  sessions: SessionStatus[];
  pool: PooledStatus[];
  calls: CallSummary;
  drift: DriftEvent[];
}

export async function getDashboardStatus({ host, calls, sites, client }: DashboardSources): Promise<Status> {
  const health = await getHostHealth(host);
  const sessions = host.sessions.all;
  return {
    ...health,
    settings: redactSettings(client.settings),
    given: client.given,
    sessions: sessions.map((session) => ({
      id: session.id,
      name: session.name,
      workspace: session.files.workspace,
      tabs: session.tabs.all.map((tab) => getTabStatus(session, tab)),
    })),
    pool: sessions.flatMap((session) =>
      (session.getResource(PagePool)?.pages ?? []).map(({ origin, tab, lastUsedAt }) => ({
        ...getTabStatus(session, tab),
        session: session.id,
        origin,
        idleMs: Date.now() - lastUsedAt,
      })),
    ),
    calls: calls.summary(),
    drift: sites.drift,
  };
}

function getTabStatus({ secrets }: Session, tab: Tab): TabStatus {
  return {
    ...secrets.mask(getTabInfo(tab)),
    engine: tab.driver.engine,
    supervised: tab.driver.capabilities.liveView,
    takenOver: tab.takeoverLock.isTakenOver,
  };
}

/** URLs are reduced to their scheme and host, since any other component may contain a password or a key. */
function redactSettings({ accessKey: _, proxy, camoufoxMirror, ...rest }: Settings): Record<string, unknown> {
  const redactUrl = (address: string | undefined): string | undefined => {
    const url = URL.parse(address ?? '');
    return url ? `${url.protocol}//${url.host}` : undefined;
  };
  return { ...rest, proxy: redactUrl(proxy), camoufoxMirror: redactUrl(camoufoxMirror) };
}
