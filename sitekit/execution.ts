/** Cancellation of a tool call that the page itself makes through a polyfill. */

/** Rejects with `signal.reason` as soon as it aborts. The signal given to `execute` aborts only while the call is pending. */
export function executeAbortable(
  execute: (signal: AbortSignal) => unknown,
  signal: AbortSignal | undefined,
  onCancel?: () => void,
): Promise<unknown> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const controller = new AbortController();
    const cancel = (): void => {
      reject(signal?.reason);
      controller.abort();
      onCancel?.();
    };
    signal?.addEventListener('abort', cancel);
    new Promise((resolveResult) => resolveResult(execute(controller.signal)))
      .finally(() => signal?.removeEventListener('abort', cancel))
      .then(resolve, reject);
  });
}
