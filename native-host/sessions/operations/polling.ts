/** Polls a page until a condition is true. */

import { hasCode, quote, ReynardError } from '../../protocol/errors.ts';
import { describePendingRequests } from '../reading/pending-work.ts';
import { findSelectorMatches } from './locate.ts';
import type { TabOperation } from './tab-operation.ts';

export const PAGE_POLL_INTERVAL_MS = 40;
const DEFAULT_WAIT_TIMEOUT_MS = 10_000;

export async function pollUntil(
  operation: TabOperation,
  description: string,
  checkCondition: () => Promise<boolean>,
  timeoutMs: number = DEFAULT_WAIT_TIMEOUT_MS,
): Promise<undefined> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const startedAt = Date.now();
    const isTransient = (error: unknown): boolean =>
      hasCode(error, 'page-changed') || (hasCode(error, 'page-unresponsive') && Date.now() < deadline);
    if (await checkCondition().catch((error) => (isTransient(error) ? false : Promise.reject(error)))) return undefined;
    if (Date.now() >= deadline)
      throw new ReynardError(
        'timeout',
        `Tab ${operation.tab.id} did not show ${description} within ${timeoutMs} ms. ${describePendingRequests(operation.tab.idle.listPendingUrls()) ?? 'Read the page, or wait longer.'}`,
      );
    // On a large page, polling must not use most of the main thread's time.
    await operation.sleep(
      Math.min(Math.max(PAGE_POLL_INTERVAL_MS, 2 * (Date.now() - startedAt)), deadline - Date.now()),
    );
  }
}

export function waitForSelector(operation: TabOperation, selector: string, timeoutMs?: number): Promise<undefined> {
  return pollUntil(
    operation,
    quote(selector),
    async () => (await findSelectorMatches(operation, selector)).some(({ visible }) => visible),
    timeoutMs,
  );
}
