/**
 * A tab's errors from every source. Duplicates are counted, and a burst of errors does not evict its cause. The host
 * keeps one log for each tab, and so does the extension for its popup and panel.
 */

import type { LogEntry, NetworkRequest } from '../protocol/console.ts';
import { truncateText } from './text.ts';

/** The first entries of a kind are the likeliest cause of the rest. */
const RETAINED_FIRST_ENTRIES = 10;

export class ConsoleLog {
  dropped = 0;
  droppedLines = 0;
  /** When the current page started loading, in epoch milliseconds. Older entries belong to earlier pages. */
  loadedAt = 0;
  readonly #limit: number;
  readonly #entries = new Map<string, LogEntry>();
  /** The keys of the log and info lines, oldest first. They have a separate capacity, and evict only each other. */
  readonly #lines = new Set<string>();
  #unreported = new Set<LogEntry>();

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** The entries other than log and info lines. */
  get entries(): LogEntry[] {
    return this.all.filter(({ kind }) => kind !== 'log');
  }

  /** All entries in order, including log and info lines. */
  get all(): LogEntry[] {
    return [...this.#entries.values()];
  }

  add(newEntry: Omit<LogEntry, 'at'>): void {
    if (!this.#limit) return;
    const key = `${newEntry.kind}\n${newEntry.text}\n${newEntry.stack}`;
    const existingEntry = this.#entries.get(key);
    const count = newEntry.count + (existingEntry && existingEntry.at >= this.loadedAt ? existingEntry.count : 0);
    const entry = Object.assign(existingEntry ?? {}, newEntry, { count, at: Date.now() });
    this.#entries.set(key, entry);
    if (entry.kind !== 'warning' && entry.kind !== 'log') this.#unreported.add(entry);
    if (entry.kind === 'log') this.#retainLogLine(key);
    else if (this.#entries.size - this.#lines.size > this.#limit) this.#evictEntry();
  }

  /** Returns the errors that no reply has reported yet, and marks them as reported. */
  takeUnreportedErrors(): LogEntry[] {
    const unreported = [...this.#unreported];
    this.#unreported = new Set();
    return unreported;
  }

  clear(): void {
    this.#entries.clear();
    this.#unreported.clear();
    this.#lines.clear();
    this.dropped = this.droppedLines = 0;
  }

  #retainLogLine(key: string): void {
    this.#lines.delete(key);
    this.#lines.add(key);
    if (this.#lines.size <= this.#limit) return;
    const [oldest = ''] = this.#lines;
    this.#lines.delete(oldest);
    this.#entries.delete(oldest);
    this.droppedLines++;
  }

  /** Evicts an entry of an earlier page if there is one, and otherwise one of the most frequent kind. */
  #evictEntry(): void {
    const errorEntries = [...this.#entries].filter(([, { kind }]) => kind !== 'log');
    const [largestGroup = []] = [...Map.groupBy(errorEntries, ([, entry]) => entry.kind).values()].sort(
      (a, b) => b.length - a.length,
    );
    const evictedEntry =
      errorEntries.find(([, entry]) => entry.at < this.loadedAt) ??
      largestGroup[Math.min(RETAINED_FIRST_ENTRIES, largestGroup.length >> 1)];
    if (!evictedEntry) return;
    this.#entries.delete(evictedEntry[0]);
    this.#unreported.delete(evictedEntry[1]);
    this.dropped++;
  }
}

/** Returns the entry for a `request` that has just got an error status or failed. Other updates return undefined. */
export function createFailureEntry(request: NetworkRequest): Omit<LogEntry, 'at'> | undefined {
  const { method, url, status = 0, failure, cancelled, endedAt } = request;
  const outcome = status >= 400 ? !endedAt && status : !cancelled && failure;
  return outcome
    ? { kind: 'request', text: `${method} ${truncateText(url, 500)} ${outcome}`, count: 1, exchange: request }
    : undefined;
}

/** Whether the browser's `failure` reason means that the page aborted the request. */
export function isCancellation(failure: string): boolean {
  return /ERR_ABORTED|NS_BINDING_ABORTED|NS_ERROR_ABORT|NS_BINDING_CANCELLED/.test(failure);
}
