/** Counts the host's calls and stores the latest ones, without their arguments or results. */
import type { FinishedCall } from '../tools/tool.ts';

export interface CallRecord extends Omit<FinishedCall, 'session'> {
  session: string;
}

export interface CallSummary {
  total: number;
  failed: number;
  /** From 0 to 1. This and the durations are null before the first call. */
  successRate: number | null;
  meanMs: number | null;
  p50Ms: number | null;
  p95Ms: number | null;
  /** Newest first. */
  last: CallRecord[];
  /** The calls that the durations are computed from, as `[startedAt, ms, ok]`, sorted by `startedAt`. */
  latency: [number, number, boolean][];
}

const MAX_RECORDS = 500;
const MAX_LISTED_RECORDS = 20;

export class CallHistory {
  readonly #records: CallRecord[] = [];
  #total = 0;
  #failed = 0;

  add({ session, tool, startedAt, ms, code }: FinishedCall): void {
    this.#total++;
    if (code) this.#failed++;
    if (this.#records.push({ session: session.name, tool, startedAt, ms, code }) > MAX_RECORDS) this.#records.shift();
  }

  summary(): CallSummary {
    const durations = this.#records.map(({ ms }) => ms).sort((a, b) => a - b);
    const getPercentile = (rank: number): number | null =>
      durations[Math.ceil((rank * durations.length) / 100) - 1] ?? null;
    return {
      total: this.#total,
      failed: this.#failed,
      successRate: this.#total ? (this.#total - this.#failed) / this.#total : null,
      meanMs: durations.length ? Math.round(durations.reduce((sum, ms) => sum + ms) / durations.length) : null,
      p50Ms: getPercentile(50),
      p95Ms: getPercentile(95),
      last: this.#records.slice(-MAX_LISTED_RECORDS).reverse(),
      latency: this.#records
        .toSorted((a, b) => a.startedAt - b.startedAt)
        .map(({ startedAt, ms, code }) => [startedAt, ms, !code]),
    };
  }
}
