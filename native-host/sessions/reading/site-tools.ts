/** The tools that a tab's documents declare. */
import type { RemoteDocument } from '../../browser/extension-link/link.ts';
import { quote } from '../../protocol/errors.ts';
import type { SiteTool, SiteToolListing, WebMcpMethods } from '../../protocol/webmcp.ts';
import { raceWithTimeout } from '../../runtime/waiting.ts';
import { MAX_SITE_TOOLS } from '../../runtime/webmcp/site-tools.ts';
import type { Tab } from '../../tab/tab.ts';
import type { TabOperation } from '../operations/tab-operation.ts';
import { getFormCalls } from './form-calls.ts';
import { FRAME_RESPONSE_TIMEOUT_MS } from './frame-merging.ts';

export interface LocatedSiteTool {
  tool: SiteTool;
  doc: RemoteDocument;
  /** The tool's name in its own document. */
  localName: string;
}

export interface TabTools extends Omit<SiteToolListing, 'tools'> {
  locatedTools: LocatedSiteTool[];
}

type ListOptions = Parameters<WebMcpMethods['webmcpList']>[0];

const MAX_ANNOUNCED = 8;

/** The tabs in which WebMCP was explicitly requested. */
export const webMcpRequestedTabs = new WeakSet<Tab>();
const announcedToolsByTab = new WeakMap<Tab, string>();

const listingCache = new WeakMap<RemoteDocument, TabTools>();

/** Returns the cached listing of the tab's top document. */
export function getCachedSiteTools({ top }: Tab): TabTools | undefined {
  return top && listingCache.get(top);
}

export function listSiteTools(operation: TabOperation, listOptions: ListOptions = {}): Promise<TabTools> {
  return operation.retryOnNavigation(async () => {
    const top = await operation.getTopDocument();
    return operation.run(() => collectSiteTools(operation.tab, top, listOptions));
  });
}

/** A frame's tool whose name is already in use gets a numeric suffix, as in `search.2`. */
async function collectSiteTools(tab: Tab, top: RemoteDocument, listOptions: ListOptions): Promise<TabTools> {
  const frames = tab.docs.filter(({ frame }) => frame !== 0).sort((a, b) => a.frame - b.frame);
  const [{ tools, ...page }, ...frameListings] = await Promise.all([
    top.call('webmcpList', listOptions),
    ...frames.map((doc) =>
      raceWithTimeout(FRAME_RESPONSE_TIMEOUT_MS, doc.call('webmcpList', listOptions)).catch(() => undefined),
    ),
  ]);
  const toolsByName = new Map<string, LocatedSiteTool>(
    tools.map((tool) => [tool.name, { tool, doc: top, localName: tool.name }]),
  );
  for (const [index, doc] of frames.entries()) {
    for (const tool of frameListings[index]?.tools ?? []) {
      let name = tool.name;
      for (let count = 2; toolsByName.has(name); count++) name = `${tool.name}.${count}`;
      if (toolsByName.size < MAX_SITE_TOOLS)
        toolsByName.set(name, { tool: { ...tool, name }, doc, localName: tool.name });
    }
  }
  const listings = [page, ...frameListings].filter((listing) => listing !== undefined);
  const tabTools = {
    ...page,
    locatedTools: [...toolsByName.values()],
    registering: listings.some(({ registering }) => registering),
    rejections: listings.flatMap(({ rejections }) => rejections),
    formResponses: listings.flatMap(({ formResponses }) => formResponses),
  };
  listingCache.set(top, tabTools);
  return tabTools;
}

/** Lists the tools, and returns a function that adds a notice of them unless it would repeat this tab's last one. */
export async function prepareSiteToolNotice(operation: TabOperation): Promise<() => void> {
  const { tab, call } = operation;
  const pendingListing =
    tab.top && collectSiteTools(tab, tab.top, { fastOnly: true, discreet: !webMcpRequestedTabs.has(tab) });
  const tabTools =
    pendingListing && (await raceWithTimeout(FRAME_RESPONSE_TIMEOUT_MS, pendingListing).catch(() => undefined));
  return () => {
    if (!tabTools) return;
    getFormCalls(tab).reportResponses(operation, tabTools.formResponses);
    const names = tabTools.locatedTools.filter(({ tool }) => tool.callable).map(({ tool }) => quote(tool.name, 60));
    const toolsKey = `${URL.parse(tabTools.url)?.origin} ${names}`;
    const overflowSuffix = names.length > MAX_ANNOUNCED ? ` and ${names.length - MAX_ANNOUNCED} more` : '';
    if (names.length && announcedToolsByTab.get(tab) !== toolsKey)
      call.notices.add(
        `The site offers tools (webmcp_discover): ${names.slice(0, MAX_ANNOUNCED).join(', ')}${overflowSuffix}.`,
      );
    announcedToolsByTab.set(tab, toolsKey);
  };
}
