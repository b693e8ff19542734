/** Calls into the documents of a tab that has been taken over. */
import type { RemoteDocument } from '../../browser/extension-link/link.ts';
import { hasCode } from '../../protocol/errors.ts';
import type { FocusState } from '../../protocol/takeover.ts';
import { raceWithTimeout } from '../../runtime/waiting.ts';
import type { Tab } from '../../tab/tab.ts';

export interface Focus extends FocusState {
  doc: RemoteDocument;
}

/** An unresponsive frame delays input to another frame by at most this timeout. */
const FRAME_TIMEOUT_MS = 1000;

/** Returns the results of the calls that succeed within the timeout. */
export async function callDocuments<T>(
  docs: RemoteDocument[],
  call: (doc: RemoteDocument) => Promise<T>,
): Promise<T[]> {
  const results: T[] = [];
  await raceWithTimeout(FRAME_TIMEOUT_MS, Promise.allSettled(docs.map(async (doc) => results.push(await call(doc)))));
  return [...results];
}

/**
 * Follows the focus from the top document down through its frames, and waits for each to respond. Returns undefined
 * if the focused document has no content script.
 */
export async function findFocus(tab: Tab, retries = 2): Promise<Focus | undefined> {
  try {
    let doc = await tab.changes.waitUntil(() => tab.top, FRAME_TIMEOUT_MS);
    while (doc) {
      const state = await doc.call('getFocusState');
      if (!state.frame) return { ...state, doc };
      const { key } = state.frame;
      doc = tab.docs.find(({ id, frame }) => frame !== 0 && (id === key || frame === key));
    }
  } catch (error) {
    if (!hasCode(error, 'page-changed')) throw error;
    if (retries) return findFocus(tab, retries - 1);
  }
  return undefined;
}
