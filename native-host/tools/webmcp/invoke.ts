import { z } from 'zod';
import { quote, ReynardError } from '../../protocol/errors.ts';
import { findClosestChoice } from '../../protocol/validation.ts';
import type { InvokeResult } from '../../protocol/webmcp.ts';
import { getResultTexts, isRecord } from '../../runtime/webmcp/site-tools.ts';
import { getCachedSiteTools, type LocatedSiteTool, type TabTools } from '../../sessions/reading/site-tools.ts';
import { defineTool } from '../tool.ts';
import { describePage, getDiscoveryCaveat, isRefreshNeeded } from './describe.ts';
import { authorizeInvocation, isAllowedWithoutPrompt } from './gate.ts';
import { invokeSiteTool } from './running.ts';
import { type Site, siteArguments, throwIfErrorPage, waitForSiteTools, withSite } from './site.ts';
import { WellKnownToolCache } from './well-known.ts';

/** Characters reserved in a reply for the host's lines around the result. */
const HEAD_CHARS = 3000;

export const invoke = defineTool({
  name: 'webmcp_invoke',
  core: true,
  description:
    'Call a tool from webmcp_discover, on the same url or tabId. Do not set confirm unless the user wants its effect.',
  annotations: { destructiveHint: true },
  positionals: ['tabId|url', 'tool', 'args'],
  input: z.strictObject({
    tool: z.string().min(1).max(200),
    args: z.record(z.string(), z.unknown()).optional(),
    confirm: z.boolean().optional(),
    ...siteArguments,
  }),
  budget: ({ defaultMaxChars, maxResultChars }) => Math.max(defaultMaxChars, maxResultChars + HEAD_CHARS),

  run: ({ tool: name, args = {}, confirm = false, ...target }, call): Promise<InvokeResult> => {
    const findRequestedTool = ({ locatedTools }: TabTools): LocatedSiteTool | undefined =>
      locatedTools.find(({ tool }) => tool.name === name);
    const hasRequiredTools = (tools: TabTools): boolean => findRequestedTool(tools) !== undefined;
    return withSite(call, { ...target, hasRequiredTools }, async (site) => {
      // The page validates the cached listing's `revision` when it runs the tool, which saves a round trip.
      const cachedListing = getCachedSiteTools(site.operation.tab);
      const cachedTool = cachedListing && findRequestedTool(cachedListing);
      if (
        cachedListing &&
        cachedTool?.tool.callable &&
        cachedTool.doc.frame === 0 &&
        isAllowedWithoutPrompt(cachedTool.tool, confirm)
      ) {
        const result = await invokeSiteTool(site, cachedListing, cachedTool, args, cachedListing.revision);
        if (result) return result;
      }
      const tabTools = await waitForSiteTools(site, hasRequiredTools, true);
      throwIfErrorPage(site, tabTools);
      const locatedTool = findRequestedTool(tabTools);
      if (!locatedTool?.tool.callable) throw await createMissingToolError(site, tabTools, name);
      await authorizeInvocation(call, { tool: locatedTool.tool, args, confirm, url: tabTools.url });
      const result = await invokeSiteTool(site, tabTools, locatedTool, args);
      if (result) return result;
      throw new ReynardError('page-changed', `${quote(name)} changed or was removed and did not run. Rediscover it.`);
    });
  },

  render(value) {
    const { tool, result, form, navigated, snapshot, changes, argsWarning, outputWarning, tabId } = value;
    const noResultText = value.unanswered
      ? 'may or may not have run: its page left before it answered'
      : 'returned nothing';
    const outcomeText = form ? `was ${form}` : result === undefined ? noResultText : 'returned';
    const lines = [
      `${quote(tool)} ${outcomeText}${navigated ? '. The page is now' : '. Page:'} ${describePage(value)}`,
      form === 'filled' &&
        `It was not sent: the site leaves that to a person. If the user agrees, ${tabId ? '' : 'fill it in a tab (camofox_open, tabId) and '}send it with camofox_act.`,
      argsWarning && `argsWarning: ${quote(argsWarning, 600)}`,
      outputWarning && `outputWarning: ${quote(outputWarning, 600)}`,
    ];
    const structured = isRecord(result) && 'structuredContent' in result;
    const text =
      typeof result === 'string'
        ? result
        : (!structured && getResultTexts(result)?.join('\n')) || JSON.stringify(result);
    return { head: lines.filter(Boolean).join('\n'), content: [text, snapshot ?? changes].filter(Boolean).join('\n') };
  },
});

async function createMissingToolError(site: Site, tabTools: TabTools, name: string): Promise<ReynardError> {
  const tools = tabTools.locatedTools.map(({ tool }) => tool);
  const caveat = getDiscoveryCaveat(tabTools.context, isRefreshNeeded(site, tabTools));
  const advertised = await site.operation.session.getOrCreateResource(WellKnownToolCache).getTools(tabTools.url);
  if ([...tools, ...advertised].some((tool) => tool.name === name)) {
    return new ReynardError(
      'not-callable',
      `The site lists ${quote(name)}, but it is not callable on this page. ${caveat || 'Try the page that it belongs to.'}`,
    );
  }
  const names = tools.filter(({ callable }) => callable).map((tool) => tool.name);
  const suggestion = names.length ? `Did you mean ${quote(findClosestChoice(name, names))}?` : 'It has none.';
  return new ReynardError(
    'unknown-tool',
    `${quote(tabTools.url)} has no tool ${quote(name)}. ${caveat || suggestion}`,
    {
      hint: names.length && !caveat ? 'list-site-tools' : undefined,
    },
  );
}
