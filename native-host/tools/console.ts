import { z } from 'zod';
import { LOG_KINDS, type LogEntry, type NetworkRequest } from '../protocol/console.ts';
import { ReynardError } from '../protocol/errors.ts';
import { formatCount, truncateText } from '../runtime/text.ts';
import { raceWithTimeout } from '../runtime/waiting.ts';
import { getMappedStack, mapFrames } from '../sessions/reading/source-frames.ts';
import { describeTab, getTabInfo, type TabInfo } from '../sessions/reading/view.ts';
import type { Session } from '../sessions/session.ts';
import type { Tab } from '../tab/tab.ts';
import { defineTool, tabId } from './tool.ts';

const MAX_BODIES = 5;
const MAX_BODY_CHARS = 3000;
const BODY_TIMEOUT_MS = 3000;

export interface ConsoleResult extends TabInfo {
  /** `earlier` marks entries logged before the current page began to load. */
  entries?: (Pick<LogEntry, 'kind' | 'text' | 'stack' | 'count'> & { earlier: boolean; body?: string })[];
  requests?: (Pick<NetworkRequest, 'method' | 'url' | 'type' | 'status' | 'failure'> & { ms?: number })[];
  dropped: number;
  /** The number of items that `kind` or `find` filtered out. */
  unmatched: number;
  /** Warnings, such as for source maps that could not be used. */
  notes?: string[];
}

export const consoleTool = defineTool({
  name: 'camofox_console',
  core: true,
  description:
    "Why a page is broken: its exceptions, console errors and failed requests, or all its requests. Not for the page's content.",
  annotations: { readOnlyHint: true },
  positionals: ['show'],
  immediate: true,
  input: z.strictObject({
    show: z.enum(['errors', 'all', 'network']).optional(),
    kind: z.enum(LOG_KINDS).optional(),
    find: z.string().optional().describe('Only entries holding this text'),
    body: z.boolean().optional().describe("Add failed requests' bodies"),
    clear: z.boolean().optional(),
    tabId,
  }),

  async run({ show = 'errors', kind, find = '', body, clear, tabId }, call): Promise<ConsoleResult> {
    const { session } = call;
    if (!session.settings.captureConsole)
      throw new ReynardError('unsupported', 'Console capture is disabled by the captureConsole setting.');
    if (body && show === 'network')
      throw new ReynardError('bad-arguments', 'body applies only to failed requests in the error log. Omit show.');
    if (kind && show === 'network')
      throw new ReynardError('bad-arguments', 'kind filters only the error log. Omit show, or use find.');
    if (clear && (kind || find))
      throw new ReynardError(
        'bad-arguments',
        'clear empties the whole log, regardless of filters. Omit kind and find.',
      );
    const tab = session.tabs.use(tabId);
    // Matches masked text, or `find` could confirm a guess of a secret.
    const matchesFilter = (...texts: unknown[]): boolean =>
      session.secrets.mask(texts.join(' ')).toLowerCase().includes(find.toLowerCase());
    if (show === 'network') {
      const allRequests = listPageRequests(tab);
      const requests = allRequests.filter(({ method, url, type, status }) => matchesFilter(method, url, type, status));
      const { dropped } = tab.network;
      if (clear) tab.network.clear();
      return { ...getTabInfo(tab), requests, dropped, unmatched: allRequests.length - requests.length };
    }
    const log = tab.console;
    const includesLogLines = show === 'all' || kind === 'log';
    const allEntries = includesLogLines ? log.all : log.entries;
    const kindEntries = allEntries.filter((entry) => !kind || entry.kind === kind);
    const dropped = log.dropped + (includesLogLines ? log.droppedLines : 0);
    // Before the downloads below, so that entries logged during them are neither lost nor marked as reported.
    log.takeUnreportedErrors();
    if (clear) log.clear();
    const notes = await mapFrames(call, tab, kindEntries);
    const matchedEntries = kindEntries.filter((entry) => matchesFilter(entry.text, getMappedStack(entry)));
    const entriesWithResponse = matchedEntries.filter(
      ({ exchange, kind }) => body && kind === 'request' && (!exchange || exchange.status),
    );
    const latestWithResponse = entriesWithResponse.sort((a, b) => a.at - b.at).slice(-MAX_BODIES);
    if (entriesWithResponse.length > MAX_BODIES)
      notes.push(`Only the latest ${MAX_BODIES} bodies are shown. Pick others with find.`);
    const entries = matchedEntries.map(async (entry) => ({
      kind: entry.kind,
      text: entry.text,
      stack: getMappedStack(entry),
      count: entry.count,
      earlier: entry.at < log.loadedAt,
      ...(latestWithResponse.includes(entry) && { body: await readResponseBody(entry.exchange, session) }),
    }));
    const unmatched = allEntries.length - matchedEntries.length;
    return {
      ...getTabInfo(tab),
      entries: await Promise.all(entries),
      dropped,
      unmatched,
      ...(notes.length > 0 && { notes }),
    };
  },

  render({ entries = [], requests, dropped, unmatched, notes = [], ...tabInfo }) {
    const droppedText = dropped ? `; ${dropped} more did not fit (consoleMaxEntries)` : '';
    const omittedText = `${droppedText}.${unmatched ? ` The filter left out ${unmatched}.` : ''}`;
    if (requests) {
      const lines = requests.map(({ method, url, type, status, failure, ms }) =>
        [method, url, status, failure, type, ms === undefined ? 'pending' : `${ms} ms`].filter(Boolean).join(' '),
      );
      return {
        head: `${describeTab(tabInfo)}\n${formatCount(requests.length, 'request')}${omittedText}`,
        content: lines.join('\n'),
      };
    }
    const { current = [], earlier = [] } = Object.groupBy(entries, (entry) => (entry.earlier ? 'earlier' : 'current'));
    const formatEntry = ({ kind, text, stack, count, body }: (typeof entries)[number]): string =>
      `${kind}${count > 1 ? ` x${count}` : ''}: ${text}${stack?.replace(/^/gm, 'at ').replace(/^/, '\n') ?? ''}${body === undefined ? '' : `\nbody: ${body}`}`.replaceAll(
        '\n',
        '\n  ',
      );
    return {
      head: [
        describeTab(tabInfo),
        `${formatCount(current.length, 'entry', 'entries')} since this page began to load${omittedText}`,
        ...notes,
      ].join('\n'),
      content: [
        ...current.map(formatEntry),
        ...(earlier.length ? ['From earlier pages:', ...earlier.map(formatEntry)] : []),
      ].join('\n'),
    };
  },
});

/** Returns the response body that the browser received. The request is never resent. */
async function readResponseBody(request: NetworkRequest | undefined, { secrets }: Session): Promise<string> {
  if (!request?.body) return "(not available in a tab shared from the operator's browser)";
  const bytes = await raceWithTimeout(
    BODY_TIMEOUT_MS,
    request.body().catch(() => null),
  );
  if (bytes === undefined) return '(still arriving, or the page never read it)';
  if (bytes === null) return '(the browser no longer has it)';
  if (bytes.subarray(0, 1000).includes(0)) return `(${bytes.length} bytes that are not text)`;
  // Masks before truncating, which could otherwise leave part of a secret.
  const text = secrets.mask(bytes.toString('utf8', 0, MAX_BODY_CHARS * 8));
  if (text.length <= MAX_BODY_CHARS) return text || '(empty, or not kept by the browser)';
  return `${text.slice(0, MAX_BODY_CHARS).toWellFormed()}… (${bytes.length} bytes in all)`;
}

function listPageRequests({ network, console }: Tab): NonNullable<ConsoleResult['requests']> {
  return network.requests
    .filter(({ startedAt }) => startedAt >= console.loadedAt)
    .map(({ method, url, type, status, failure, cancelled, startedAt, endedAt }) => ({
      method,
      url: truncateText(url, 500),
      type,
      status,
      failure: cancelled ? 'cancelled' : failure,
      ms: endedAt && endedAt - startedAt,
    }));
}
