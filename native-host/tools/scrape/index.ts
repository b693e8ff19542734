import { z } from 'zod';
import { describeSaved, type SavedFile } from '../../guards/files.ts';
import { type ErrorCode, hasCode, ReynardError, toFailure } from '../../protocol/errors.ts';
import { formatCount } from '../../runtime/text.ts';
import { resolveTab } from '../../sessions/operations/locate.ts';
import { withTab } from '../../sessions/operations/tab-operation.ts';
import { WorkTab } from '../../sessions/operations/work-tab.ts';
import { defineTool, type ToolCall, tabId } from '../tool.ts';
import { Backoff } from './backoff.ts';
import { type Field, parseFields, recordSchema } from './fields.ts';
import { ScrapeOutput } from './output.ts';
import { type ScrapeRecord, scrapeTab, scrapeUrl } from './pages.ts';
import { collectUrls } from './url-list.ts';

export interface ScrapeResult {
  /** Set only when an open tab was read instead of `urls`. */
  tabId?: string;
  scraped: number;
  failed: number;
  /** How many of the scraped records have a `wall`. */
  walled: number;
  /** The number of URLs without a record, because of `maxItems` or because the scrape stopped. */
  notTried: number;
  /** The error that stopped the scrape early. */
  stopped?: ErrorCode;
  /** In the order of `urls`. With `outputPath`, only the first few successes and the first few failures. */
  records: ScrapeRecord[];
  saved?: SavedFile;
  /** The result is incomplete, so the existing file was not overwritten. */
  keptExisting?: true;
}

type RecordHandler = (record: ScrapeRecord, index: number) => Promise<void>;

const MAX_SAMPLE_RECORDS = 3;
/** Without `outputPath`, records stay in memory. */
const MAX_BUFFERED_CHARS = 16_000_000;

export const scrape = defineTool({
  name: 'camofox_scrape',
  description:
    'Extract one JSON record from each URL, or from the current tab. Not for reading prose: use camofox_read.',
  annotations: { destructiveHint: false },
  writesTo: 'outputPath',
  deadline: 15,
  positionals: ['urls'],
  input: z.strictObject({
    urls: z.array(z.string()).min(1).max(500).optional(),
    urlsFile: z.string().min(1).optional(),
    schema: recordSchema.meta({
      opaque: true,
      description: '{properties:{NAME:{selector or x-ref,attr?,all?,type?:string|number|boolean}}}',
    }),
    maxItems: z.int().min(1).optional(),
    outputPath: z.string().min(1).optional(),
    overwrite: z.boolean().optional(),
    tabId,
  }),

  async run({ urls: urlItems, urlsFile, schema, maxItems, outputPath, overwrite, tabId }, call): Promise<ScrapeResult> {
    const { session } = call;
    const fields = parseFields(schema);
    const urlsPath = urlsFile && session.files.readable(urlsFile);
    const urls = urlItems || urlsPath ? await collectUrls(urlItems ?? [], urlsPath) : undefined;
    const ref = fields[0]?.ref;
    if (urls && (ref || tabId))
      throw new ReynardError('bad-arguments', 'x-ref and tabId read an open tab. With urls, use only selectors.');
    const tab = urls ? undefined : resolveTab(session, tabId, ref);
    const file = outputPath ? await ScrapeOutput.open(session.files, outputPath, overwrite) : undefined;
    const counts = { scraped: 0, failed: 0, walled: 0 };
    const records: ScrapeRecord[] = [];
    let bufferedChars = 0;
    const addRecord: RecordHandler = async (record, index) => {
      await file?.append(session.secrets.mask(record, call.mayEcho));
      if (record.wall) counts.walled++;
      if (++counts[record.error ? 'failed' : 'scraped'] > MAX_SAMPLE_RECORDS && file) return;
      records[index] = record;
      bufferedChars += JSON.stringify(record).length;
      if (bufferedChars > MAX_BUFFERED_CHARS && !file)
        throw new ReynardError('too-large', 'Too large; set outputPath.');
    };
    let stopped: ErrorCode | undefined;
    try {
      if (tab) await addRecord(await withTab(call, tab, (operation) => scrapeTab(operation, fields)), 0);
      else await scrapeUrls(call, urls?.slice(0, maxItems) ?? [], fields, addRecord);
    } catch (error) {
      if (hasCode(error, 'bad-arguments') || !records.length) {
        await file?.discard();
        throw error;
      }
      stopped = toFailure(error).code;
    }
    const notTried = (urls?.length ?? 1) - counts.scraped - counts.failed;
    const output = await file?.finish(stopped !== undefined);
    return { tabId: tab?.id, ...counts, notTried, stopped, records: records.flat(), ...output };
  },

  render({ tabId, scraped, failed, walled, notTried, stopped, records, saved, keptExisting }) {
    const notTriedText = notTried ? `, ${notTried} not tried (${stopped ?? 'maxItems'})` : '';
    const lines = [
      `${tabId ? `${tabId}: ` : ''}${scraped} scraped, ${failed} failed${notTriedText}.`,
      stopped === 'too-large' && 'Too much data; set outputPath.',
      walled && `${formatCount(walled, 'record')} may hold a wall and not the content: see "wall".`,
      keptExisting &&
        `The existing file was kept, since ${stopped ? 'the scrape stopped early' : 'some pages could not be read'}.`,
      saved && `${describeSaved(saved)}${records.length < scraped + failed ? '. Some of its lines follow.' : ''}`,
    ];
    return {
      head: lines.filter(Boolean).join('\n'),
      content: records.map((record) => JSON.stringify(record)).join('\n'),
    };
  },
});

/** Up to `scrapeConcurrency` tabs take `urls` from a shared queue. The first fatal error aborts them all. */
async function scrapeUrls(
  parentCall: ToolCall,
  urls: string[],
  fields: Field[],
  addRecord: RecordHandler,
): Promise<void> {
  const abortController = new AbortController();
  const signal = AbortSignal.any([parentCall.signal, abortController.signal]);
  // These pages are loaded by URL, so none contains an echo of typed text.
  parentCall.mayEcho ??= false;
  const call = { ...parentCall, signal };
  let completedCount = 0;
  const reportProgress = (message: string): void =>
    call.progress({ progress: completedCount, total: urls.length, message });
  const backoff = new Backoff(signal, reportProgress);
  const queue = urls.entries();
  const runWorker = async (): Promise<void> => {
    const tab = new WorkTab(call, { collectsData: true });
    try {
      for (const [index, url] of queue) {
        const record = await scrapeUrl(tab, url, fields, backoff);
        signal.throwIfAborted();
        await addRecord(record, index);
        completedCount++;
        reportProgress(`${completedCount} of ${urls.length} pages`);
      }
    } catch (error) {
      abortController.abort(error);
    } finally {
      void tab.close();
    }
  };
  await Promise.all(Array.from({ length: Math.min(urls.length, call.session.settings.scrapeConcurrency) }, runWorker));
  abortController.signal.throwIfAborted();
}
