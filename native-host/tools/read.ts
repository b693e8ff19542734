import { z } from 'zod';
import { quote, ReynardError } from '../protocol/errors.ts';
import type { PageStats } from '../protocol/page.ts';
import { formatCount } from '../runtime/text.ts';
import { locateElement, parseTarget, resolveTab } from '../sessions/operations/locate.ts';
import { awaitParsing } from '../sessions/operations/parsing.ts';
import { type TabOperation, withTab } from '../sessions/operations/tab-operation.ts';
import { readTab } from '../sessions/reading/frame-merging.ts';
import { reportLiveMessages, reportPendingWork } from '../sessions/reading/pending-work.ts';
import { describeTab, getTabInfo, type TabInfo } from '../sessions/reading/view.ts';
import { describeWall, detectWallInPage, matchWall } from '../sessions/reading/walls.ts';
import { findInText } from './find.ts';
import { runWithStaleRefDetails } from './stale.ts';
import { defineTool, tabId } from './tool.ts';

const input = z.strictObject({
  mode: z.enum(['snapshot', 'text', 'markdown', 'links', 'images', 'html', 'stats']).optional(),
  interactive: z.boolean().optional().describe('Controls and headings only'),
  scope: z.string().min(1).optional().describe('Ref or CSS selector'),
  find: z.string().trim().min(1).max(1000).optional().describe('Only lines holding this text'),
  cursor: z.string().optional().describe('Continues any long reply'),
  maxChars: z.int().min(200).optional(),
  tabId,
});

export interface ReadResult extends Partial<TabInfo> {
  /** The full text that was read. With `cursor`, the requested part of the reply. */
  content: string;
  matches?: number;
  stats?: PageStats & { words: number; snapshotChars: number };
}

export const read = defineTool({
  name: 'camofox_read',
  core: true,
  description:
    'Read the current tab (or tabId), by default as a snapshot with [refs]. Not needed right after open or act, which show the page.',
  annotations: { readOnlyHint: true },
  positionals: ['mode'],
  input,
  budget: (_settings, { maxChars }) => maxChars,

  async run(args, call): Promise<ReadResult> {
    const { session } = call;
    if (args.cursor)
      return { content: session.cursors.resume(args.cursor, args.maxChars ?? session.settings.defaultMaxChars) };
    if (args.interactive && (args.mode ?? 'snapshot') !== 'snapshot')
      throw new ReynardError('bad-arguments', 'interactive requires mode "snapshot".');
    if (args.mode === 'stats' && (args.scope ?? args.find))
      throw new ReynardError('bad-arguments', 'Mode "stats" covers the whole page. Omit scope and find.');
    const target = args.scope === undefined ? undefined : parseTarget(args.scope);
    return withTab(call, resolveTab(session, args.tabId, target?.ref), async (operation) => {
      await awaitParsing(operation);
      reportPendingWork(operation, operation.tab.idle.listPendingUrls());
      const readPage = (): Promise<ReadResult> =>
        args.mode === 'stats' ? readStats(operation) : readText(operation, { ...args, mode: args.mode });
      return target ? runWithStaleRefDetails(operation, target, readPage) : readPage();
    });
  },

  render({ tabId, url = '', title = '', content, matches }) {
    if (tabId === undefined) return { head: content, isPart: true };
    const note =
      matches === undefined
        ? content
          ? ''
          : '\nThere is nothing of that kind to show.'
        : `\n${formatCount(matches, 'matching line')}.`;
    return { head: describeTab({ tabId, url, title }) + note, content };
  },
});

type TextArgs = Omit<z.output<typeof input>, 'mode'> & { mode?: Exclude<z.output<typeof input>['mode'], 'stats'> };

async function readText(
  operation: TabOperation,
  { mode = 'snapshot', interactive, scope, find }: TextArgs,
): Promise<ReadResult> {
  const format = interactive ? 'interactive' : mode;
  const located = scope === undefined ? undefined : await locateElement(operation, parseTarget(scope));
  const { tab } = operation;
  const isWholePage = !located && /^(snapshot|text|markdown)$/.test(format);
  const [page, messages = []] = await Promise.all([
    readTab(operation, { format, scope: located, partial: find !== undefined }),
    isWholePage ? tab.top?.call('takeLiveMessages').catch(() => []) : undefined,
  ]);
  tab.addLiveMessages(messages);
  if (isWholePage) reportLiveMessages(operation, [page.text, tab.lastSnapshot?.text ?? '']);
  if (format === 'snapshot' && !located && !find) operation.tab.lastSnapshot = page;
  // A scoped or filtered read can be short and mention a captcha or login without the page being blocked.
  const wall =
    isWholePage && !find && (format === 'snapshot' ? matchWall(page) : await detectWallInPage(operation, page));
  if (wall) operation.call.notices.add(describeWall(wall, operation.tab.driver.capabilities));
  const tabInfo = getTabInfo(operation.tab, page);
  return find === undefined ? { ...tabInfo, content: page.text } : { ...tabInfo, ...findInText(page.text, find) };
}

async function readStats(operation: TabOperation): Promise<ReadResult> {
  const counts = await operation.retryOnNavigation(async () =>
    operation.callPage(await operation.getTopDocument(), 'stats'),
  );
  const [textPage, snapshot] = await Promise.all([
    readTab(operation, { format: 'text' }),
    readTab(operation, { format: 'snapshot', partial: true }),
  ]);
  const stats = {
    ...counts,
    words: textPage.text.match(/\p{sc=Han}|[^\s\p{sc=Han}|]+/gu)?.length ?? 0,
    snapshotChars: snapshot.text.length,
  };
  const { viewport, width, height, language, ...rest } = stats;
  const lines = [
    Object.entries(rest)
      .map(([name, value]) => `${name} ${value}`)
      .join(', '),
    `language ${quote(language, 40)}, page ${width}x${height}, viewport ${viewport.width}x${viewport.height} at ${viewport.x},${viewport.y}`,
  ];
  return { ...getTabInfo(operation.tab, textPage), content: lines.join('\n'), stats };
}
