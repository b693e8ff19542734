import { z } from 'zod';
import { ReynardError } from '../../protocol/errors.ts';
import type { SearchRecord } from '../../protocol/harvest.ts';
import { SITE_NAMES, type SiteName } from '../../protocol/search-sites.ts';
import { formatCount } from '../../runtime/text.ts';
import { navigate } from '../../sessions/operations/navigate.ts';
import { Settling } from '../../sessions/operations/settle.ts';
import { withTabForUrl } from '../../sessions/operations/tab-for-address.ts';
import type { TabOperation } from '../../sessions/operations/tab-operation.ts';
import { readTab } from '../../sessions/reading/frame-merging.ts';
import { captureSettledView, describeTab, getTabInfo, type TabInfo } from '../../sessions/reading/view.ts';
import { describeWall, detectWallInPage, LOGIN_WALL, type Wall } from '../../sessions/reading/walls.ts';
import { defineTool, tabId } from '../tool.ts';
import { extractSearchRecords } from './records.ts';
import { buildSearchUrl, getResultLayout, normalizeSiteName } from './sites.ts';

export interface SearchResult extends TabInfo {
  /** Exactly one of `results` and `snapshot` is set: `snapshot` if no records can be extracted. */
  results?: SearchRecord[];
  snapshot?: string;
}

export const search = defineTool({
  name: 'camofox_search',
  description: "Search a site and get its results. Not for other sites: use the site's own search box.",
  annotations: { readOnlyHint: true },
  positionals: ['site', 'query'],
  input: z.strictObject({
    site: z.preprocess((name) => (typeof name === 'string' ? normalizeSiteName(name) : name), z.enum(SITE_NAMES)),
    query: z.string().max(2000),
    tabId,
  }),

  run({ site, query, tabId }, call): Promise<SearchResult> {
    const url = buildSearchUrl(site, query, call.session.settings);
    call.progress({ progress: 0, total: 2, message: `Searching ${site}` });
    return withTabForUrl(call, url, { tabId }, (operation) => loadSearchResults(operation, url, site));
  },

  render({ results, snapshot, ...tabInfo }) {
    const tab = describeTab(tabInfo);
    if (!results) return { head: `${tab}\nNo list of results was made out, so this is the page.`, content: snapshot };
    return {
      head: `${tab}\n${formatCount(results.length, 'result')}.`,
      content: results
        .map(({ title, url, snippet }, index) => `${index + 1}. ${title}\n${url}${snippet && `\n${snippet}`}`)
        .join('\n'),
    };
  },
});

async function loadSearchResults(operation: TabOperation, url: URL, site: SiteName): Promise<SearchResult> {
  const { tab, call } = operation;
  const settling = new Settling(operation);
  const layout = getResultLayout(site);
  if (!(await navigate(operation, url))) throw new ReynardError('navigate-failed', `${site} sent a file, not results.`);
  call.progress({ progress: 1, total: 2, message: 'Reading the results' });
  await settling.wait();
  const results =
    layout &&
    (await settling.read('content', {
      read: () => extractSearchRecords(operation, layout),
      assess: (records) => (records ? 'complete' : 'loading'),
    }));
  if (results) {
    const { title } = await readTab(operation, { format: 'text' });
    return { ...getTabInfo(tab), title, results };
  }
  const { wall, snapshot, ...tabInfo } = await captureSettledView(operation, settling, 'nothing', true);
  const status = tab.network.navigation?.status ?? 200;
  const detectedWall =
    wall ?? (await detectWallInPage(operation, { ...tabInfo, text: '' }, url)) ?? getWallForStatus(status);
  if (detectedWall) {
    const wallDescription = wall
      ? `This is ${wall.name}, not the results.`
      : describeWall(detectedWall, tab.driver.capabilities);
    throw new ReynardError('blocked', `${describeTab(tabInfo)}: ${wallDescription}`, { content: snapshot });
  }
  if (status >= 400)
    throw new ReynardError('navigate-failed', `${describeTab(tabInfo)} returned HTTP ${status}. Check the query.`, {
      content: snapshot,
    });
  return { ...tabInfo, snapshot };
}

/** For a search, these values of `status` always mean that access is blocked, regardless of the page content. */
function getWallForStatus(status: number): Wall | undefined {
  if (status === 401) return LOGIN_WALL;
  return [403, 429, 503, 999].includes(status) ? { kind: 'bot', name: `a refusal (HTTP ${status})` } : undefined;
}
