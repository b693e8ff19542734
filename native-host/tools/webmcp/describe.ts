/** Describes, for replies, the page in which a discovery or an invocation ran. */
import type { SitePage } from '../../protocol/webmcp.ts';
import type { TabTools } from '../../sessions/reading/site-tools.ts';
import { describeTab } from '../../sessions/reading/view.ts';
import type { Site } from './site.ts';

export function getSitePage(
  { operation: { tab }, pooled, page }: Site,
  { url, title }: Pick<SitePage, 'url' | 'title'>,
): SitePage {
  return { url, title, engine: tab.driver.engine, tabId: pooled ? undefined : tab.id, page };
}

export function describePage({ tabId, url, title, engine, page }: SitePage): string {
  const reloaded = page === 'reloaded' ? ', reloaded' : '';
  return tabId === undefined
    ? `${describeTab({ tabId: '', url, title }).trim()} (throwaway page on ${engine}, no logins${reloaded})`
    : `${describeTab({ tabId, url, title })} (with this session's logins${reloaded})`;
}

/** Returns a warning, with a remedy, if the tool list may be incomplete; otherwise an empty string. */
export function getDiscoveryCaveat(context: TabTools['context'], needsRefresh: boolean): string {
  if (needsRefresh)
    return 'This page loaded without WebMCP, so it may have tools that are not listed: for those, refresh is needed. Call again with refresh: true, which reloads it.';
  if (context === 'insecure')
    return 'Browsers give WebMCP only to https and localhost pages, so try its https address.';
  return context === 'missing' ? "This tab's browser gives pages no WebMCP. Call again with url to see all tools." : '';
}

/** The polyfill can be injected only into a browser that the host launched. */
export function isRefreshNeeded({ operation, page }: Site, { context }: TabTools): boolean {
  return context === 'missing' && page === 'reused' && operation.tab.driver.context !== undefined;
}
