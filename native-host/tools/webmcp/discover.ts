import { createHash } from 'node:crypto';
import { z } from 'zod';
import { quote } from '../../protocol/errors.ts';
import type { DiscoverResult, SiteTool } from '../../protocol/webmcp.ts';
import { formatCount } from '../../runtime/text.ts';
import { pause, raceWithSignal } from '../../runtime/waiting.ts';
import { findScriptErrors } from '../../runtime/webmcp/readiness.ts';
import { isConfirmationRequired } from '../../runtime/webmcp/site-tools.ts';
import { defineTool, type ToolCall } from '../tool.ts';
import { describePage, getDiscoveryCaveat, getSitePage, isRefreshNeeded } from './describe.ts';
import { DiscoveryHistory } from './history.ts';
import { type SiteTarget, siteArguments, throwIfErrorPage, waitForSiteTools, withSite } from './site.ts';
import { WellKnownToolCache } from './well-known.ts';

/** After a page registers a tool, the time to wait for another registration. */
const REGISTRATION_DEBOUNCE_MS = 1000;
const WATCH_POLL_MS = 300;
/** A long poll follows the page's navigations while it has tools, and ignores `sessionTtlMs`. */
const WATCH_TARGET: SiteTarget = { keepLoaded: true, hasRequiredTools: ({ locatedTools }) => locatedTools.length > 0 };

export const discover = defineTool({
  name: 'webmcp_discover',
  core: true,
  description:
    'List the tools a site declares (WebMCP). url uses a throwaway page without logins; tabId uses that tab. refresh reloads. Not for reading a page.',
  annotations: { readOnlyHint: true },
  positionals: ['tabId|url'],
  input: z.strictObject({
    ...siteArguments,
    /** For programs: waits up to half the deadline, until `_meta.digest` differs from this value or the page loads. */
    changedFrom: z.string().optional().meta({ hidden: true }),
  }),

  isWatch: ({ changedFrom }) => changedFrom !== undefined,

  async run({ changedFrom, ...target }, call): Promise<DiscoverResult> {
    const { session, signal } = call;
    const deadline = Date.now() + session.settings.requestTimeoutMs / 2;
    let result = await discoverTools(call, { ...target, ...(changedFrom !== undefined && WATCH_TARGET) });
    while (result._meta.digest === changedFrom && result.page === 'reused' && Date.now() < deadline) {
      await pause(WATCH_POLL_MS, signal);
      result = await discoverTools(call, { ...target, ...WATCH_TARGET, refresh: false });
    }
    // A page without WebMCP could not register its tools, so an empty list is not recorded.
    if (result.context !== 'missing' || result.tools.length)
      result._meta.drift = session.getOrCreateResource(DiscoveryHistory).recordDiscovery(result);
    return result;
  },

  render(result) {
    const { tools, context, needsRefresh, _meta } = result;
    const caveat = getDiscoveryCaveat(context, needsRefresh);
    const toolCountText = `${formatCount(tools.length, 'tool')}${caveat && ' so far'}`;
    const formatNames = (list: string[]): string => list.map((name) => quote(name)).join(', ') || 'none';
    const lines = [
      describePage(result),
      tools.length
        ? `${toolCountText}. Call one with webmcp_invoke.`
        : !caveat && 'It declares no tools. Use camofox_act.',
      caveat,
      _meta.drift &&
        `Since the last discovery, added: ${formatNames(_meta.drift.added)}; removed: ${formatNames(_meta.drift.removed)}.`,
    ];
    return { head: lines.filter(Boolean).join('\n'), content: tools.map(describeTool).join('\n') };
  },
});

function discoverTools(call: ToolCall, target: SiteTarget): Promise<DiscoverResult> {
  return withSite(call, target, async (site) => {
    const wasLoaded = site.page !== 'reused';
    const wellKnownTools = call.session
      .getOrCreateResource(WellKnownToolCache)
      .getTools(site.operation.tab.url, wasLoaded);
    let [toolCount, lastChangeAt] = [0, Date.now()];
    const tabTools = await waitForSiteTools(site, ({ locatedTools, registering }) => {
      if (locatedTools.length !== toolCount) [toolCount, lastChangeAt] = [locatedTools.length, Date.now()];
      if (registering) return false;
      return (
        (target.keepLoaded && !wasLoaded) ||
        (toolCount > 0 && (!wasLoaded || Date.now() - lastChangeAt >= REGISTRATION_DEBOUNCE_MS))
      );
    });
    throwIfErrorPage(site, tabTools);
    const allTools = [
      ...tabTools.locatedTools.map(({ tool }) => tool),
      ...(await raceWithSignal(wellKnownTools, call.signal)),
    ];
    const tools = [...Map.groupBy(allTools, ({ name }) => name).values()].map(([first]) => first as SiteTool);
    return {
      ...getSitePage(site, tabTools),
      tools,
      context: tabTools.context,
      needsRefresh: isRefreshNeeded(site, tabTools),
      problems: { rejections: tabTools.rejections, scriptErrors: findScriptErrors(site.operation.tab.console) },
      _meta: { digest: createHash('sha256').update(JSON.stringify(tools)).digest('hex').slice(0, 16) },
    };
  });
}

function describeTool(tool: SiteTool): string {
  const { name, description, inputSchema, outputSchema, annotations, surface, frame, callable } = tool;
  const attributes = [
    surface,
    frame !== 'top' && `in frame ${quote(frame)}`,
    ...Object.entries(annotations).map(([hint, value]) => (value ? hint : `${hint}=false`)),
    callable ? isConfirmationRequired(annotations) && 'needs confirm' : 'not-callable',
  ];
  return [
    `${/^[\w.-]+$/.test(name) ? name : quote(name)} (${attributes.filter(Boolean).join(', ')}): ${description.replace(/\s+/g, ' ')}`,
    ...(inputSchema ? [`  args ${JSON.stringify(inputSchema)}`] : []),
    ...(outputSchema ? [`  returns ${JSON.stringify(outputSchema)}`] : []),
  ].join('\n');
}
