/** Distinguishes a hung page from one that is only slow, or runs on a slow machine. */
import { availableParallelism, loadavg } from 'node:os';
import type { RemoteDocument } from '../browser/extension-link/link.ts';
import { raceWithTimeout } from '../runtime/waiting.ts';

/** Three times the longest task that real pages run on a fast machine. */
export const HANG_TIMEOUT_MS = 12_000;
/** Applies to a document that has already exceeded a full timeout, and has not responded since. */
const RECHECK_TIMEOUT_MS = 500;
const MAX_LOAD_FACTOR = 3;

const hungDocuments = new WeakSet<RemoteDocument>();

/** Whether `doc` responds to a ping within `timeoutMs`. True if `doc` is detached or undefined. */
export async function isResponsive(doc: RemoteDocument | undefined, timeoutMs: number): Promise<boolean> {
  if (!doc) return true;
  const response = doc
    .call('ping')
    .catch(() => {})
    .then(() => {
      hungDocuments.delete(doc);
      return true;
    });
  return (await raceWithTimeout(timeoutMs, response)) ?? false;
}

/** `timeoutMs` grows on an overloaded machine, where the page gets only a share of a core. */
export async function isHung(doc: RemoteDocument | undefined, timeoutMs = HANG_TIMEOUT_MS): Promise<boolean> {
  if (!doc) return false;
  const loadFactor = Math.min(Math.max((loadavg()[0] ?? 0) / availableParallelism() / 2, 1), MAX_LOAD_FACTOR);
  if (await isResponsive(doc, hungDocuments.has(doc) ? RECHECK_TIMEOUT_MS : timeoutMs * loadFactor)) return false;
  hungDocuments.add(doc);
  return true;
}
