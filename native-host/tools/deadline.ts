/** A call's timeout. The timer pauses while the call waits for a human or for a download with its own timeout. */
export class Deadline {
  readonly #controller = new AbortController();
  readonly #createError: () => Error;
  #remainingMs: number;
  #startedAt = 0;
  #pauseCount = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(timeoutMs: number, createError: () => Error) {
    this.#remainingMs = timeoutMs;
    this.#createError = createError;
    this.#startTimer();
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  async pauseDuring<T>(work: Promise<T>): Promise<T> {
    if (this.#pauseCount === 0) this.#remainingMs -= Date.now() - this.#startedAt;
    this.stop();
    try {
      return await work;
    } finally {
      if (--this.#pauseCount === 0) this.#startTimer();
    }
  }

  stop(): void {
    this.#pauseCount++;
    clearTimeout(this.#timer);
  }

  #startTimer(): void {
    this.#startedAt = Date.now();
    this.#timer = setTimeout(() => this.#controller.abort(this.#createError()), Math.max(0, this.#remainingMs));
  }
}
