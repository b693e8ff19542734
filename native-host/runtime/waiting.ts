/** Bounded and cancellable waiting. */

/** Settles as `work` does, or rejects with the signal's reason as soon as it aborts. */
export function raceWithSignal<T>(work: PromiseLike<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason);
    if (signal?.aborted) abort();
    else signal?.addEventListener('abort', abort, { once: true });
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal?.removeEventListener('abort', abort));
  });
}

/** Settles as `work` does, or resolves to undefined after `ms`. */
export function raceWithTimeout<T>(ms: number, work: PromiseLike<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    // After an event loop stall, timers fire before pending I/O is read. The second timer lets that I/O run first.
    let timer = setTimeout(() => (timer = setTimeout(resolve, 1, undefined)), Math.max(0, ms));
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}

export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  let timer: ReturnType<typeof setTimeout>;
  const timerPromise = new Promise<void>((resolve) => (timer = setTimeout(resolve, ms)));
  return raceWithSignal(timerPromise, signal).finally(() => clearTimeout(timer));
}

/** Lets code wait for a condition that is checked again whenever its owner reports a change. */
export class ChangeNotifier {
  readonly #waiters = new Set<() => void>();

  notify(): void {
    for (const checkCondition of this.#waiters) checkCondition();
  }

  /** Resolves to the condition's first truthy value, or to undefined after `ms`. */
  async waitUntil<T>(condition: () => T, ms: number, signal?: AbortSignal): Promise<T | undefined> {
    const initialValue = condition();
    if (initialValue) return initialValue;
    const { promise, resolve } = Promise.withResolvers<T | undefined>();
    const checkCondition = (): void => {
      const value = condition();
      if (!value) return;
      this.#waiters.delete(checkCondition);
      resolve(value);
    };
    this.#waiters.add(checkCondition);
    try {
      return await raceWithTimeout(ms, raceWithSignal(promise, signal));
    } finally {
      this.#waiters.delete(checkCondition);
      resolve(undefined);
    }
  }
}
