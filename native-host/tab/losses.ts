/** Errors for a tab that no longer exists: it was closed, or its browser exited. */
import type { ContextDriver, TabDriver } from '../browser/driver.ts';
import { ReynardError } from '../protocol/errors.ts';
import { pause, raceWithSignal } from '../runtime/waiting.ts';

const CAUSE_TIMEOUT_MS = 500;

export function createTabNotFoundError(reason: string): ReynardError {
  return new ReynardError('tab-not-found', reason, { hint: 'list-tabs' });
}

export function createBrowserRestartedError(engine: string): ReynardError {
  return new ReynardError(
    'browser-restarted',
    `The browser (${engine}) ended, and this session's tabs and logins in it are gone.`,
    { hint: 'restart-browser' },
  );
}

export function createExpiryError(): ReynardError {
  return new ReynardError(
    'session-expired',
    'This session was idle for longer than scopeIdleMs, so its tabs and logins are gone.',
    { hint: 'restart-session' },
  );
}

/** Playwright rejects calls before it reports the cause. Rejects with `causeSignal`'s reason if it aborts in time. */
export function awaitCause(causeSignal: AbortSignal): Promise<void> {
  return pause(CAUSE_TIMEOUT_MS, causeSignal);
}

/** Waits for `opening`. A tab that opens after `signal` has aborted is closed. */
export async function waitForTabOpen<D extends TabDriver>(
  opening: Promise<D>,
  { engine, ended }: Pick<ContextDriver, 'engine' | 'ended'>,
  signal: AbortSignal,
): Promise<D> {
  try {
    return await raceWithSignal(raceWithSignal(opening, ended), signal);
  } catch (error) {
    opening.then((lateDriver) => lateDriver.close()).catch(() => {});
    signal.throwIfAborted();
    // The browser may have just exited, with the exit not yet detected.
    await awaitCause(ended).catch(() => {});
    throw ended.aborted ? createBrowserRestartedError(engine) : error;
  }
}
