/** Delays all of a scrape's requests to an origin that has signalled a rate limit. */
import { quote, ReynardError } from '../../protocol/errors.ts';
import { pause } from '../../runtime/waiting.ts';
import { StatusError } from '../../sessions/operations/work-tab.ts';

const MAX_RETRIES = 3;
const INITIAL_DELAY_MS = 1000;
const MAX_DELAY_MS = 120_000;

export class Backoff {
  readonly #notBefore = new Map<string, number>();
  readonly #signal: AbortSignal;
  readonly #onWait: (message: string) => void;

  constructor(signal: AbortSignal, onWait: (message: string) => void) {
    this.#signal = signal;
    this.#onWait = onWait;
  }

  /** Runs `load` after the origin's delay, and retries on HTTP 429, or on HTTP 503 with Retry-After. */
  async run<T>({ origin }: URL, load: () => Promise<T>): Promise<T> {
    for (let retries = 0; ; retries++) {
      await this.#waitForOrigin(origin);
      try {
        return await load();
      } catch (error) {
        if (!(error instanceof StatusError)) throw error;
        const retryAfterMs = parseRetryAfterMs(error.retryAfter);
        if (error.status !== 429 && (error.status !== 503 || retryAfterMs === undefined)) throw error;
        const retryAt = Date.now() + (retryAfterMs ?? INITIAL_DELAY_MS * 2 ** retries);
        this.#notBefore.set(origin, Math.max(retryAt, this.#notBefore.get(origin) ?? 0));
        if (retries === MAX_RETRIES) throw error;
      }
    }
  }

  async #waitForOrigin(origin: string): Promise<void> {
    for (let ms: number; (ms = (this.#notBefore.get(origin) ?? 0) - Date.now()) > 0;) {
      const seconds = Math.ceil(ms / 1000);
      if (ms > MAX_DELAY_MS)
        throw new ReynardError('blocked', `${quote(origin)} is rate-limiting requests; retry after ${seconds} s.`);
      this.#onWait(`Waiting ${seconds} s, as ${origin} asked`);
      await pause(ms, this.#signal);
    }
  }
}

/** Retry-After holds seconds or a date. */
function parseRetryAfterMs(header = ''): number | undefined {
  const ms = /^\s*\d+(\.\d+)?\s*$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(ms) ? undefined : ms;
}
