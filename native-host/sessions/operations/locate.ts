/** Finds the element that a ref or a selector names. */
import type { RemoteDocument } from '../../browser/extension-link/link.ts';
import { hasCode, quote, ReynardError } from '../../protocol/errors.ts';
import type { PageMethods } from '../../protocol/page.ts';
import { isResponsive } from '../../tab/hang-detection.ts';
import type { Tab } from '../../tab/tab.ts';
import { FRAME_RESPONSE_TIMEOUT_MS } from '../reading/frame-merging.ts';
import { type ElementLocation, isRef } from '../refs.ts';
import type { Session } from '../session.ts';
import { awaitParsing } from './parsing.ts';
import type { TabOperation } from './tab-operation.ts';

export interface Target {
  ref?: string;
  selector?: string;
}

type SelectorMatches = ReturnType<PageMethods['query']> & { doc: RemoteDocument };

export function parseTarget(refOrSelector: string): Target {
  return isRef(refOrSelector) ? { ref: refOrSelector } : { selector: refOrSelector };
}

export function describeTarget({ ref, selector }: Target): string {
  return ref ?? quote(selector ?? '', 100);
}

/** Returns the tab `tabId`, else the tab that contains `ref`, else the current tab. */
export function resolveTab(session: Session, tabId: string | undefined, ref?: string): Tab {
  const doc = tabId === undefined && ref ? session.refs.find(ref)?.doc : undefined;
  return session.tabs.use(tabId ?? session.tabs.all.find((tab) => doc && tab.docs.includes(doc))?.id);
}

/** Runs `query` on the top document and, unless its result `isSufficient`, on every responsive frame. */
export async function queryDocuments<T>(
  operation: TabOperation,
  query: (doc: RemoteDocument) => Promise<T>,
  isSufficient: (result: T) => boolean,
): Promise<T[]> {
  const topResult = await operation.retryOnNavigation(async () => query(await operation.getTopDocument()));
  if (isSufficient(topResult)) return [topResult];
  const frames = operation.tab.docs.filter((doc) => doc.frame !== 0);
  const frameResults = await Promise.all(
    frames.map(async (doc) => {
      if (!(await isResponsive(doc, FRAME_RESPONSE_TIMEOUT_MS))) return [];
      return query(doc).then(
        (result) => [result],
        (error) => (hasCode(error, 'page-changed') ? [] : Promise.reject(error)),
      );
    }),
  );
  return [topResult, ...frameResults.flat(1)] as T[];
}

export async function findSelectorMatches(operation: TabOperation, selector: string): Promise<SelectorMatches[]> {
  const allMatches = await queryDocuments(
    operation,
    async (doc) => ({ doc, ...(await operation.callPage(doc, 'query', { selector })) }),
    ({ visible }) => visible,
  );
  const anyVisible = allMatches.some(({ visible }) => visible);
  return allMatches.filter(({ count, visible }) => count > 0 && visible === anyVisible);
}

export async function locateElement(operation: TabOperation, { ref, selector = '' }: Target): Promise<ElementLocation> {
  const { refs } = operation.session;
  if (ref !== undefined) {
    const elementLocation = refs.find(ref);
    if (elementLocation && operation.tab.docs.includes(elementLocation.doc)) return elementLocation;
    const reason = elementLocation
      ? 'it belongs to another tab'
      : refs.isAllocated(ref)
        ? 'its page has been left or reloaded'
        : 'no snapshot has given that ref';
    throw new ReynardError('stale-ref', reason);
  }
  await awaitParsing(operation);
  const matches = await findSelectorMatches(operation, selector);
  const count = matches.reduce((sum, match) => sum + match.count, 0);
  const [firstMatch] = matches;
  if (!firstMatch)
    throw new ReynardError(
      'no-match',
      `Nothing in tab ${operation.tab.id} matches ${quote(selector)}. Read the page and use a ref.`,
    );
  if (count === 1) return { doc: firstMatch.doc, id: firstMatch.ids[0] as number };
  const choices = matches.flatMap(({ doc, ids, labels }) =>
    ids.map((id, index) => `${labels[index] ?? 'element'} [${refs.createRefAllocator(doc)(id)}]`),
  );
  throw new ReynardError(
    'ambiguous-selector',
    `${count} elements in tab ${operation.tab.id} match ${quote(selector)}. Use a ref: ${choices.slice(0, 5).join(', ')}.`,
  );
}

/** Returns the ancestor frame elements of `doc`, innermost first. */
export async function getAncestorFrames(operation: TabOperation, doc: RemoteDocument): Promise<ElementLocation[]> {
  if (doc.frame === 0) return [];
  const queryFrameElement = async (parent: RemoteDocument) => ({
    doc: parent,
    id: await operation.callPage(parent, 'frameElement', { doc: doc.id, frame: doc.frame }),
  });
  const frameOwner = (await queryDocuments(operation, queryFrameElement, ({ id }) => id !== undefined)).find(
    ({ id }) => id !== undefined,
  );
  if (frameOwner?.id === undefined) throw new ReynardError('stale-ref', 'its frame is no longer on the page');
  return [{ doc: frameOwner.doc, id: frameOwner.id }, ...(await getAncestorFrames(operation, frameOwner.doc))];
}
