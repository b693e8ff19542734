/** Extracts one record from one page: a URL loaded in a hidden tab, or an open tab. */

import { parseWebUrl } from '../../guards/addresses.ts';
import { type ErrorCode, hasCode, ReynardError, toFailure } from '../../protocol/errors.ts';
import type { Cell } from '../../protocol/harvest.ts';
import { removeEchoedUserinfo, removeUserinfo } from '../../runtime/userinfo.ts';
import { locateElement } from '../../sessions/operations/locate.ts';
import { awaitParsing } from '../../sessions/operations/parsing.ts';
import type { TabOperation } from '../../sessions/operations/tab-operation.ts';
import { StatusError, type Visit, type WorkTab } from '../../sessions/operations/work-tab.ts';
import { describePendingRequests } from '../../sessions/reading/pending-work.ts';
import {
  createBlockedError,
  detectWallInPage,
  detectWallInTab,
  type PageContent,
} from '../../sessions/reading/walls.ts';
import { runWithStaleRefDetails } from '../stale.ts';
import type { Backoff } from './backoff.ts';
import { convertCells, type ExtractedRecord, type Field, hasLoadingValue, hasZeroValue, isComplete } from './fields.ts';

export interface ScrapeRecord extends Partial<ExtractedRecord> {
  /** The requested URL, without `user:password@`. */
  url: string;
  /** The URL after redirects, if it differs from `url`. */
  finalUrl?: string;
  httpStatus?: number;
  /** The name of the bot check or consent page that was detected although every field was found. */
  wall?: string;
  /** Names a request that was unfinished, and so may have had more data. */
  pending?: string;
  /** Set instead of `data`. */
  error?: { code: ErrorCode; message: string };
}

/** Errors not specific to one page: the other URLs would fail too, or load without the session's logins. */
const FATAL_ERROR_CODES: ErrorCode[] = [
  'bad-arguments',
  'browser-restarted',
  'session-expired',
  'engine-unavailable',
  'browser-launch-timeout',
];

export async function scrapeUrl(
  tab: WorkTab,
  givenUrl: string,
  fields: Field[],
  backoff: Backoff,
): Promise<ScrapeRecord> {
  const url = removeUserinfo(givenUrl);
  let address: URL | undefined;
  try {
    // A parse error quotes its input, so the form without credentials is parsed first.
    const publicAddress = parseWebUrl(url);
    const fullAddress = url === givenUrl ? publicAddress : addUserinfo(publicAddress, givenUrl);
    address = fullAddress;
    const { finalUrl, ...rest } = await backoff.run(address, () =>
      tab.visit(fullAddress, (visit) => extractRecord(visit, fullAddress, fields)),
    );
    return { url, ...(finalUrl !== publicAddress.href && { finalUrl }), ...rest };
  } catch (error) {
    if (hasCode(error, ...FATAL_ERROR_CODES)) throw error;
    const statusError = error instanceof StatusError ? error : undefined;
    const operation = statusError?.status === 404 ? undefined : statusError?.operation;
    const wall = operation && (await detectWallInTab(operation).catch(() => undefined));
    const { code, message } = operation && wall ? createBlockedError(wall, operation) : toFailure(error);
    const publicMessage = address ? removeEchoedUserinfo(message, address) : message;
    return { url, httpStatus: statusError?.status, error: { code, message: publicMessage } };
  }
}

function addUserinfo(address: URL, givenUrl: string): URL {
  const parsedUrl = URL.parse(givenUrl.replace(/^(?:https?:\/\/)?/i, `${address.protocol}//`));
  if (parsedUrl) return parsedUrl;
  throw new ReynardError('bad-url', 'The user name or password in the URL has a raw /, ? or #. Percent-encode it.');
}

function sanitizeCells(cells: Cell[][], address: URL | null, { session, mayEcho }: TabOperation): Cell[][] {
  const sanitizeCell = (cell: Cell): Cell => ({
    ...cell,
    text: cell.text && address ? removeEchoedUserinfo(cell.text, address) : cell.text,
  });
  return session.secrets.mask(
    cells.map((fieldCells) => fieldCells.map(sanitizeCell)),
    mayEcho,
  );
}

async function extractRecord(
  { operation, settling, response }: Visit,
  requestedUrl: URL,
  fields: Field[],
): Promise<Omit<ScrapeRecord, 'url'>> {
  const extractOnce = async (): Promise<{ page: PageContent; record: ExtractedRecord; hasHiddenCell: boolean }> => {
    const { cells, ...page } = await operation.callPage(await operation.getTopDocument(), 'extract', {
      fields,
      withText: true,
    });
    return {
      page: { ...page, url: removeUserinfo(page.url) },
      record: convertCells(
        fields,
        sanitizeCells(cells, requestedUrl, operation),
        response.getResponseHeader?.('content-language'),
      ),
      hasHiddenCell: cells.flat().some(({ hidden }) => hidden),
    };
  };
  // A hidden match may be the template of an element that is yet to be rendered.
  const { page, record } = await settling.read('content', {
    read: extractOnce,
    assess: (result) =>
      !isComplete(result.record) || result.hasHiddenCell
        ? 'loading'
        : hasZeroValue(result.record)
          ? 'provisional'
          : 'complete',
  });
  const pending = describePendingRequests(settling.pendingUrls);
  const isExpectedPage = isComplete(record) && page.url === removeUserinfo(requestedUrl.href);
  const wall = await (isExpectedPage
    ? detectWallInPage(operation, page, requestedUrl)
    : detectWallInTab(operation, requestedUrl));
  // A normal page, such as a contact form, may have a challenge beside its content. A login page never has the content.
  if (wall && (!isExpectedPage || wall.kind === 'login')) throw createBlockedError(wall, operation);
  if (
    hasLoadingValue(record, pending !== undefined || operation.tab.idle.state.hasTimers) ||
    (pending && hasZeroValue(record))
  )
    throw new ReynardError(
      'timeout',
      `A field still held a placeholder. ${pending ?? 'The page says that it is loading.'}`,
    );
  return {
    pending,
    finalUrl: page.url,
    httpStatus: operation.tab.network.navigation?.status,
    ...record,
    wall: wall?.name,
  };
}

export async function scrapeTab(operation: TabOperation, fields: Field[]): Promise<ScrapeRecord> {
  const extractCells = ({ ref, ...query }: Field): Promise<Cell[]> =>
    runWithStaleRefDetails(operation, { ref }, async () => {
      const { doc, id } = ref
        ? await locateElement(operation, { ref })
        : { doc: await operation.getTopDocument(), id: undefined };
      return (
        await operation.callPage(doc, 'extract', { fields: [{ ...query, id }], acceptsPartial: true })
      ).cells.flat();
    });
  await awaitParsing(operation);
  const cells: Cell[][] = [];
  for (const field of fields) cells.push(await extractCells(field));
  return {
    url: removeUserinfo(operation.tab.url),
    pending: describePendingRequests(operation.tab.idle.listPendingUrls()),
    ...convertCells(fields, sanitizeCells(cells, URL.parse(operation.tab.url), operation)),
    wall: (await detectWallInTab(operation))?.name,
  };
}
