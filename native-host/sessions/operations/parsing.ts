/** Keeps a call from treating a partly parsed document, as in a popup or after a page's own navigation, as complete. */
import type { RemoteDocument } from '../../browser/extension-link/link.ts';
import { hasCode } from '../../protocol/errors.ts';
import type { Notice } from '../../protocol/notices.ts';
import type { ParsingState } from '../../protocol/page.ts';
import type { TabOperation } from './tab-operation.ts';

const NOTICES: Partial<Record<ParsingState | 'truncated', Notice>> = {
  'under-way': { summary: 'The page is still loading.' },
  stopped: { summary: 'The page was stopped before it had loaded, so parts may be missing.', hint: 'refresh-page' },
  truncated: {
    summary: 'The connection broke before the page was complete, so parts are missing.',
    hint: 'refresh-page',
  },
};

const parsedDocuments = new WeakSet<RemoteDocument>();

export function recordParsingState(doc: RemoteDocument, parsing: ParsingState): void {
  if (parsing === 'done') parsedDocuments.add(doc);
}

export function reportParsingState({ tab, call }: TabOperation, parsing: ParsingState): void {
  const notice = NOTICES[tab.isTruncated ? 'truncated' : parsing];
  if (notice) call.notices.add({ kind: 'page', ...notice });
}

/** Waits a few seconds for the top document to be parsed, and adds a notice on timeout. */
export function awaitParsing(operation: TabOperation): Promise<void> {
  return operation.retryOnNavigation(async () => {
    const top = await operation.getTopDocument();
    const parsing = parsedDocuments.has(top) ? 'done' : await operation.callPage(top, 'parsed');
    recordParsingState(top, parsing);
    reportParsingState(operation, parsing);
  });
}

/** For operations that also work without a content script, such as on the browser's error page. */
export function awaitParsingIfAny(operation: TabOperation): Promise<void> {
  return awaitParsing(operation).catch((error) => (hasCode(error, 'unsupported') ? undefined : Promise.reject(error)));
}
