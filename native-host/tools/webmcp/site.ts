/** Resolves a call's target to a session tab or a pooled page, and waits for that page's tools. */
import { z } from 'zod';
import { parseWebUrl } from '../../guards/addresses.ts';
import { quote, ReynardError } from '../../protocol/errors.ts';
import type { SitePage } from '../../protocol/webmcp.ts';
import { type Destination, ensureHostAllowed, navigate } from '../../sessions/operations/navigate.ts';
import { Settling } from '../../sessions/operations/settle.ts';
import { type TabOperation, withTab } from '../../sessions/operations/tab-operation.ts';
import { getFormCalls } from '../../sessions/reading/form-calls.ts';
import { listSiteTools, type TabTools } from '../../sessions/reading/site-tools.ts';
import { type ToolCall, tabId } from '../tool.ts';
import { injectModelContext } from './polyfill-injection.ts';
import { PagePool, type PooledPage } from './pool.ts';

export const siteArguments = { url: z.string().optional(), tabId, refresh: z.boolean().optional() };

export interface SiteTarget {
  url?: string;
  tabId?: string;
  refresh?: boolean;
  /** Reuses a pooled page regardless of `sessionTtlMs`. */
  keepLoaded?: boolean;
  /** Whether a pooled page that has navigated within its origin is reusable. Otherwise `url` is loaded again. */
  hasRequiredTools?(tools: TabTools): boolean;
}

export interface Site {
  operation: TabOperation;
  pooled: boolean;
  page: SitePage['page'];
  /** Deadline for tool registration, in epoch milliseconds. */
  registrationGraceDeadline: number;
}

/** The time after a page loads during which it may still register a tool. */
const REGISTRATION_GRACE_MS = 3000;
const REGISTRATION_TIMEOUT_MS = 10_000;
const POLL_MS = 50;

export async function withSite<T>(call: ToolCall, target: SiteTarget, work: (site: Site) => Promise<T>): Promise<T> {
  const { session } = call;
  if (target.url !== undefined && target.tabId !== undefined)
    throw new ReynardError('bad-arguments', 'Set url (a throwaway page) or tabId (that tab and its login), not both.');
  const hasNoTab = target.tabId === undefined && !session.tabs.current;
  const address = target.url ?? (hasNoTab ? session.getResource(PagePool)?.pages.at(-1)?.url : undefined);
  if (address === undefined) {
    if (hasNoTab && !session.loss) throw new ReynardError('bad-arguments', 'Set url: this session has no open tab.');
    return withTab(call, session.tabs.use(target.tabId), async (operation) => {
      if (!target.refresh) return work(createReusedSite(operation, false));
      return work({
        operation,
        pooled: false,
        page: 'reloaded',
        registrationGraceDeadline: await loadPage(operation, 'refresh'),
      });
    });
  }
  const url = parseWebUrl(address);
  await ensureHostAllowed(call, url);
  const pool = session.getOrCreateResource(PagePool);
  const runInPooledPage = async (pooledPage: PooledPage, operation: TabOperation): Promise<T> => {
    const reusedSite = createReusedSite(operation, true);
    if (await isPageReusable(reusedSite, pooledPage, url, target)) return work(reusedSite);
    const page = pool.takeLoss(url.origin) || pooledPage.url ? 'reloaded' : 'opened';
    pooledPage.loadedAt = 0;
    // Navigating to the current URL would only scroll, if it has a fragment.
    const registrationGraceDeadline = await loadPage(
      operation,
      operation.tab.url === url.href && url.hash ? 'refresh' : url,
    );
    Object.assign(pooledPage, {
      url: url.href,
      loadedAt: Date.now(),
      doc: operation.tab.top,
      finalOrigin: parseOrigin(operation.tab.url),
    });
    return work({ operation, pooled: true, page, registrationGraceDeadline });
  };
  return pool.use(call, url.origin, (pooledPage) =>
    withTab(call, pooledPage.tab, (operation) => {
      pooledPage.notices = call.notices;
      return runInPooledPage(pooledPage, operation).finally(() => (pooledPage.notices = undefined));
    }),
  );
}

function createReusedSite(operation: TabOperation, pooled: boolean): Site {
  return {
    operation,
    pooled,
    page: 'reused',
    registrationGraceDeadline: operation.tab.topAttachedAt + REGISTRATION_GRACE_MS,
  };
}

function parseOrigin(url: string): string | undefined {
  return URL.parse(url)?.origin;
}

async function isPageReusable(site: Site, pooledPage: PooledPage, url: URL, target: SiteTarget): Promise<boolean> {
  const { tab, session } = site.operation;
  const isFresh = target.keepLoaded || Date.now() - pooledPage.loadedAt < session.settings.sessionTtlMs;
  const isErrorPage = (tab.network.navigation?.status ?? 200) >= 400;
  if (target.refresh || !pooledPage.loadedAt || !isFresh || !tab.top) return false;
  if (isErrorPage && !(await listSiteTools(site.operation)).locatedTools.length) return false;
  if (tab.url === url.href) return true;
  if (pooledPage.url !== url.href) return false;
  if (tab.top === pooledPage.doc) return true;
  // A tool has navigated the page to another document.
  const { hasRequiredTools } = target;
  return (
    hasRequiredTools !== undefined &&
    parseOrigin(tab.url) === pooledPage.finalOrigin &&
    hasRequiredTools(await waitForSiteTools(site, hasRequiredTools))
  );
}

/** Resolves to the tool registration deadline, or to 0 if the page has no timer and no pending request. */
async function loadPage(operation: TabOperation, destination: Destination): Promise<number> {
  await injectModelContext(operation, true);
  const settling = new Settling(operation);
  if (!(await navigate(operation, destination)))
    throw new ReynardError('navigate-failed', 'url refers to a file; expected the URL of a page.');
  await settling.wait();
  return operation.tab.idle.state.hasTimers || settling.pendingUrls.length > 0 ? Date.now() + REGISTRATION_GRACE_MS : 0;
}

/** Lists the page's tools. Polls for `isSufficient` while the page is new or has called `waitForToolsUntil`. */
export async function waitForSiteTools(
  site: Site,
  isSufficient: (tools: TabTools) => boolean,
  fastOnly = false,
): Promise<TabTools> {
  const { operation, registrationGraceDeadline } = site;
  const initialTools = fastOnly ? await listSiteTools(operation, { fastOnly }) : undefined;
  if (initialTools && isSufficient(initialTools)) return initialTools;
  const registrationDeadline = Date.now() + REGISTRATION_TIMEOUT_MS;
  let tools = await listSiteTools(operation);
  while (
    !isSufficient(tools) &&
    tools.context === 'present' &&
    Date.now() < (tools.registering ? registrationDeadline : registrationGraceDeadline)
  ) {
    await operation.sleep(POLL_MS);
    tools = await listSiteTools(operation);
  }
  getFormCalls(operation.tab).reportResponses(operation, tools.formResponses);
  return tools;
}

/** Throws for a pooled HTTP error page without tools, whose empty list does not describe the site. */
export function throwIfErrorPage({ operation, pooled }: Site, { url, locatedTools }: TabTools): void {
  const { status = 200 } = operation.tab.network.navigation ?? {};
  if (!pooled || status < 400 || locatedTools.length) return;
  throw new ReynardError('navigate-failed', `${quote(url)} returned HTTP ${status}. Check the URL.`, {
    hint: 'sign-in-tab',
  });
}
