/** Reads a tab's documents as one text, with the session's refs and with its secrets masked. */
import type { RemoteDocument } from '../../browser/extension-link/link.ts';
import { hasCode } from '../../protocol/errors.ts';
import type { ReadFormat, SerializedDocument } from '../../protocol/page.ts';
import { mergeFrames } from '../../runtime/frame-merging.ts';
import { isResponsive } from '../../tab/hang-detection.ts';
import type { TabOperation } from '../operations/tab-operation.ts';
import type { ElementLocation } from '../refs.ts';

export interface PageText extends Pick<SerializedDocument, 'text' | 'title' | 'url' | 'contentType'> {
  doc: RemoteDocument;
}

export interface ReadOptions {
  format: ReadFormat | 'html';
  scope?: ElementLocation;
  /** The agent receives only part of the text. */
  partial?: boolean;
}

/** An out-of-process frame can hang while its parent document is responsive. */
export const FRAME_RESPONSE_TIMEOUT_MS = 1000;

export async function readTab(operation: TabOperation, options: ReadOptions): Promise<PageText> {
  const page = await operation.retryOnNavigation(async () =>
    readDocument(operation, options.scope?.doc ?? (await operation.getTopDocument()), options),
  );
  if (page.doc.frame === 0) operation.tab.title = page.title;
  // Masked before any search or truncation.
  const text = operation.session.secrets.mask(page.text, operation.mayEcho);
  operation.session.secrets.rememberReading(text);
  return { ...page, text };
}

async function readDocument(
  operation: TabOperation,
  root: RemoteDocument,
  { format, scope, partial }: ReadOptions,
): Promise<PageText> {
  const { text, title, url, contentType } = await (format === 'html'
    ? operation.callPage(root, 'html', { scope: scope?.id })
    : mergeFrames(root, {
        format,
        getDocuments: () => operation.tab.docs,
        serialize: (doc) =>
          operation.callPage(doc, 'read', { format, scope: doc === root ? scope?.id : undefined, partial }),
        formatRefs: (doc, ids) => ids.map(operation.session.refs.createRefAllocator(doc)).map((ref) => `[${ref}]`),
        readFrame,
      }));
  return { doc: root, text, title, url, contentType };
}

async function readFrame(doc: RemoteDocument, read: () => Promise<string>): Promise<string> {
  if (!(await isResponsive(doc, FRAME_RESPONSE_TIMEOUT_MS))) return '(a frame that does not respond)';
  try {
    return await read();
  } catch (error) {
    if (hasCode(error, 'page-changed', 'page-unresponsive')) return '(a frame that is loading)';
    throw error;
  }
}
