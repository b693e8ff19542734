import { hasCode, ReynardError } from '../protocol/errors.ts';
import { describeTarget, type Target } from '../sessions/operations/locate.ts';
import type { TabOperation } from '../sessions/operations/tab-operation.ts';
import { captureView } from '../sessions/reading/view.ts';

/** Extends a `stale-ref` error, whose `message` is only the reason, with the ref and a fresh snapshot. */
export async function createStaleRefError(
  operation: TabOperation,
  target: Target,
  { message }: ReynardError,
): Promise<ReynardError> {
  const content = (await captureView(operation, true).catch(() => undefined))?.snapshot;
  const hint = content ? 'Choose again from the fresh snapshot below.' : 'Read the page again.';
  return new ReynardError(
    'stale-ref',
    `${describeTarget(target)} is stale in tab ${operation.tab.id}: ${message}. ${hint}`,
    {
      content,
    },
  );
}

/** Runs `work`, and adds the ref of `target` and a fresh snapshot to a `stale-ref` error that it throws. */
export async function runWithStaleRefDetails<T>(
  operation: TabOperation,
  target: Target,
  work: () => Promise<T>,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw hasCode(error, 'stale-ref') ? await createStaleRefError(operation, target, error) : error;
  }
}
