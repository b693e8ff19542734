import { z } from 'zod';
import { parseWebUrl } from '../guards/addresses.ts';
import { splitCredentials } from '../guards/credentials.ts';
import { hasCode, ReynardError } from '../protocol/errors.ts';
import { ENGINE_NAMES, type Settings } from '../protocol/settings.ts';
import { navigate } from '../sessions/operations/navigate.ts';
import { waitForSelector } from '../sessions/operations/polling.ts';
import { Settling } from '../sessions/operations/settle.ts';
import { withTabForUrl } from '../sessions/operations/tab-for-address.ts';
import type { TabOperation } from '../sessions/operations/tab-operation.ts';
import { reportPendingWork } from '../sessions/reading/pending-work.ts';
import { captureSettledView, describeTab, getTabInfo, type TabInfo } from '../sessions/reading/view.ts';
import type { Wall } from '../sessions/reading/walls.ts';
import { Traces } from '../sessions/resources/traces.ts';
import { expandMacroUrl } from './search/sites.ts';
import { defineTool, tabId } from './tool.ts';
import { injectModelContext } from './webmcp/polyfill-injection.ts';

export interface OpenResult extends Omit<TabInfo, 'tabId'> {
  /** Absent if the URL was a download and needed no tab. */
  tabId?: string;
  engine: string;
  /** Whether the page loaded with an HTTP status below 400. */
  navigationOk: boolean;
  httpStatus?: number;
  snapshot?: string;
  wall?: Wall;
}

export const open = defineTool({
  name: 'camofox_open',
  core: true,
  description:
    'Open a URL in a new tab, or in tabId, and get its snapshot with [refs]. Not for a page already open: use camofox_read.',
  annotations: { destructiveHint: false },
  positionals: ['url', 'query'],
  input: z.strictObject({
    url: z.string(),
    query: z.string().max(2000).optional().describe('For a url like @google_search'),
    tabId,
    waitForSelector: z.string().optional(),
    trace: z.boolean().optional(),
    engine: z.enum(ENGINE_NAMES).optional(),
    webmcp: z.boolean().optional().describe('Enable site tools on Firefox or Camoufox'),
  }),

  async run(args, call): Promise<OpenResult> {
    const { session, host } = call;
    const url = resolveUrl(args.url, args.query, session.settings);
    if (args.trace) Traces.throwIfTracingForbidden(session);
    return withTabForUrl(call, url, args, async (operation) => {
      if (args.trace) {
        const name = await session.getOrCreateResource(Traces).start(operation.tab, host.paths.dir);
        call.notices.add(`Recording ${name}. camofox_trace "download" ends it.`);
      }
      await injectModelContext(operation, args.webmcp ?? false);
      return loadPage(operation, url, args.waitForSelector);
    });
  },

  render({ tabId, httpStatus, navigationOk, snapshot, url, title }) {
    if (tabId === undefined) return { head: 'That address is a file, not a page.' };
    const status = navigationOk ? '' : ` navigationOk=false`;
    return {
      head: `${describeTab({ tabId, url, title })}${httpStatus ? ` HTTP ${httpStatus}` : ''}${status}`,
      content: snapshot,
    };
  },
});

function resolveUrl(url: string, query: string | undefined, settings: Settings): URL {
  const [, macro, inlineQuery = ''] = /^\s*(@\w+)(.*)$/s.exec(url) ?? [];
  if (macro) return expandMacroUrl(macro, query ?? inlineQuery, settings);
  if (query) throw new ReynardError('bad-arguments', 'query requires a macro as url, such as @google_search.');
  return parseWebUrl(url);
}

async function loadPage(operation: TabOperation, url: URL, selector: string | undefined): Promise<OpenResult> {
  const { tab, session } = operation;
  const settling = new Settling(operation);
  const getNavigationStatus = (): Pick<OpenResult, 'engine' | 'navigationOk' | 'httpStatus'> => {
    const httpStatus = tab.network.navigation?.status;
    return { engine: tab.driver.engine, navigationOk: (httpStatus ?? 200) < 400, httpStatus };
  };
  if (!(await navigate(operation, url))) {
    await operation.waitUntil(() => tab.downloads.size === 0, session.settings.navigationTimeoutMs);
    reportPendingWork(operation, []);
    return { url: splitCredentials(url).url.href, title: '', ...getNavigationStatus() };
  }
  try {
    if (selector) await waitForSelector(operation, selector, session.settings.navigationTimeoutMs);
    return { ...(await captureSettledView(operation, settling, 'nothing', true)), ...getNavigationStatus() };
  } catch (error) {
    if (!hasCode(error, 'dialog-open')) throw error;
    operation.call.notices.add(error.message);
    return { ...getTabInfo(tab), ...getNavigationStatus() };
  }
}
