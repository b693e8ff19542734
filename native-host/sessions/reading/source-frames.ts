/** Maps a tab's stack frames to original source positions. Scripts and maps are fetched through the network guard. */
import { fetchWithGuard } from '../../guards/fetch.ts';
import type { LogEntry } from '../../protocol/console.ts';
import { quote } from '../../protocol/errors.ts';
import { raceWithTimeout } from '../../runtime/waiting.ts';
import type { Tab } from '../../tab/tab.ts';
import type { Call } from '../call.ts';
import { getCookieHeader } from '../resources/site-fetch.ts';

const MAX_BYTES = 32 * 2 ** 20;
const TIMEOUT_MS = 5000;
const MAX_NOTES = 3;

/** A stack is mapped once, since the next build replaces the map. */
const mappedStacks = new WeakMap<LogEntry, { at: number; stack: string }>();

export function getMappedStack(entry: LogEntry): string | undefined {
  return mappedStacks.get(entry)?.stack ?? entry.stack;
}

/** Source-maps the current page's `entries`, for `getMappedStack`. Returns notes on the maps that were unusable. */
export async function mapFrames({ session, signal }: Call, tab: Tab, entries: LogEntry[]): Promise<string[]> {
  const { loadedAt } = tab.console;
  const unmappedEntries = entries.filter(
    (entry) => entry.stack && entry.at >= loadedAt && (mappedStacks.get(entry)?.at ?? -1) < loadedAt,
  );
  if (!unmappedEntries.length) return [];
  for (const entry of unmappedEntries) mappedStacks.delete(entry);
  const { isScriptPath, SourceMaps } = await import('../../runtime/source-maps.ts');
  const maps = new SourceMaps(async (address, resourceKind) => {
    const request = tab.network.requests.findLast(({ url, type }) => type === 'script' && url === address.href);
    if (resourceKind === 'script' && !request && !isScriptPath(address)) return undefined;
    const { url, status, headers, body } = await fetchWithGuard(session.scope.network, address, {
      signal,
      maxBytes: MAX_BYTES,
      timeoutMs: TIMEOUT_MS,
      headers: (requestUrl) => getSameOriginCookieHeader(tab, requestUrl),
    });
    if (status !== 200) throw new Error(`The ${resourceKind} answered HTTP ${status}`);
    const text = new TextDecoder().decode(body);
    const mapUrl = headers.sourcemap?.toString();
    if (request?.body && (mapUrl || text.includes('sourceMappingURL='))) {
      const loadedSource = await raceWithTimeout(
        TIMEOUT_MS,
        request.body().catch(() => undefined),
      );
      if (loadedSource?.length && removeNonAscii(loadedSource.toString()) !== removeNonAscii(text))
        throw new Error('It has changed since the page loaded it. Refresh the page');
    }
    return { url: url.href, text, mapUrl };
  });
  await Promise.all(
    unmappedEntries.map(async (entry) => {
      const stack = await maps.rewrite(entry.stack ?? '');
      if (stack !== entry.stack) mappedStacks.set(entry, { at: Date.now(), stack });
    }),
  );
  return [...maps.problems]
    .slice(0, MAX_NOTES)
    .map(([script, reason]) => `Not source-mapped: ${quote(script)}: ${quote(reason, 300)}`);
}

/** The browser returns a script as it decoded it, which may not be as UTF-8. */
function removeNonAscii(text: string): string {
  return text.replace(/[^ -~\n]/g, '');
}

/** Only for the page's origin. Otherwise a page could have the session's cookies sent to any URL that it names. */
async function getSameOriginCookieHeader({ driver, url: page }: Tab, url: URL): Promise<Record<string, string>> {
  if (!driver.context || url.origin !== URL.parse(page)?.origin) return {};
  return getCookieHeader(driver.context, url);
}
