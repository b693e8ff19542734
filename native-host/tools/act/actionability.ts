/** Retries an action until its target exists, is enabled and is not covered, or a timeout expires. */
import { hasCode, ReynardError } from '../../protocol/errors.ts';
import type { ActionabilityFailure } from '../../protocol/page.ts';
import { pause } from '../../runtime/waiting.ts';
import { describeTarget, locateElement, type Target } from '../../sessions/operations/locate.ts';
import { PAGE_POLL_INTERVAL_MS } from '../../sessions/operations/polling.ts';
import type { TabOperation } from '../../sessions/operations/tab-operation.ts';
import type { ElementLocation } from '../../sessions/refs.ts';

const ACTIONABILITY_TIMEOUT_MS = 2000;

export function isActionabilityFailure(outcome: unknown): outcome is ActionabilityFailure {
  return typeof outcome === 'object' && outcome !== null && 'failureReason' in outcome;
}

/** Retries `attempt` while it returns an `ActionabilityFailure`, in which case it must have had no side effect. */
export async function retryUntilActionable<T>(
  operation: TabOperation,
  target: Target & { ms?: number },
  attempt: (element: ElementLocation) => Promise<T | ActionabilityFailure>,
): Promise<T> {
  const deadline = Date.now() + (target.ms ?? ACTIONABILITY_TIMEOUT_MS);
  for (;;) {
    const hadActed = operation.call.mayHaveActed;
    let failure: unknown;
    try {
      const outcome = await attempt(await locateElement(operation, target));
      if (!isActionabilityFailure(outcome)) return outcome;
      failure = new ReynardError(
        'not-actionable',
        `${describeTarget(target)} in tab ${operation.tab.id} cannot be used: ${outcome.failureReason}. Resolve that first, or increase ms.`,
      );
    } catch (error) {
      // A selector may match again after a re-render. A ref never will.
      const isTransient =
        target.ref === undefined && hasCode(error, 'no-match', 'stale-ref') && operation.call.mayHaveActed === hadActed;
      if (!isTransient) throw error;
      failure = error;
    }
    if (Date.now() >= deadline) throw failure;
    await operation.run(() => pause(PAGE_POLL_INTERVAL_MS));
  }
}
