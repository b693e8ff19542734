/** HTTP requests that the host makes on a page's behalf, with the headers of the session's browser. */

import type { ContextDriver } from '../../browser/driver.ts';
import { encodeBasicToken } from '../../guards/credentials.ts';
import { type FetchResult, fetchWithGuard } from '../../guards/fetch.ts';
import type { TabOperation } from '../operations/tab-operation.ts';

export type SiteFetch = (url: URL, maxBytes: number) => Promise<FetchResult>;

/**
 * Creates a fetch function for the tab's current page. Only its host gets cookies, so that a page cannot use another
 * site's login. Likewise, only its origin gets HTTP credentials.
 */
export async function createSiteFetch(operation: TabOperation): Promise<SiteFetch> {
  const { session, call, tab } = operation;
  const context = tab.driver.context ?? (await session.getContext(call));
  const page = new URL(tab.url);
  const credentials = session.scope.credentials.get(page.origin);
  const userAgent = await operation.retryOnNavigation(async () =>
    operation.callPage(await operation.getTopDocument(), 'userAgent'),
  );
  const getHeaders = async (url: URL): Promise<Record<string, string>> => ({
    'user-agent': userAgent,
    accept: '*/*',
    referer: `${page.origin}/`,
    ...(url.hostname === page.hostname && (await getCookieHeader(context, url))),
    ...(credentials && url.origin === page.origin && { authorization: `Basic ${encodeBasicToken(credentials)}` }),
  });
  const timeoutMs = session.settings.navigationTimeoutMs;
  return (url, maxBytes) =>
    fetchWithGuard(session.scope.network, url, { signal: call.signal, maxBytes, timeoutMs, headers: getHeaders });
}

/** Whether the session has a cookie for the tab's current page. */
export async function hasCookies({ tab }: TabOperation): Promise<boolean> {
  const { context } = tab.driver;
  return !context || 'cookie' in (await getCookieHeader(context, new URL(tab.url)));
}

/** Returns the `cookie` header that the browser would send to `url`, or an empty object. */
export async function getCookieHeader(context: ContextDriver, url: URL): Promise<Record<string, string>> {
  // Playwright also returns a parent domain's host-only cookies.
  const cookie = (await context.getCookies(url.href))
    .filter(({ domain }) => domain.startsWith('.') || domain === url.hostname)
    .map(({ name, value }) => Buffer.from(`${name}=${value}`).toString('latin1'))
    .join('; ');
  return cookie ? { cookie } : {};
}
