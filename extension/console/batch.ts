/** The console messages of one burst, with repeats counted and the number of entries bounded. */
import type { ConsoleEntry } from '../../native-host/protocol/extension.ts';

export interface BatchEntry extends Pick<ConsoleEntry, 'kind' | 'text' | 'count'> {
  /** The unparsed stack trace. */
  stack: string;
  /** The sequence number across the messages of all kinds. */
  index: number;
}

const MAX_LEADING_ENTRIES = 80;
const MAX_TRAILING_ENTRIES = 10;
const MAX_PATTERNS = 10_000;
const OVERFLOW_TEXT = '(further messages of one burst)';

/**
 * Holds the messages of one kind. It keeps the first ones and two windows of the latest: one for messages that differ
 * from an earlier one only in digits, and one for the rest, so that a loop's messages cannot evict a distinct error.
 */
export class ConsoleBatch {
  readonly #entries = new Map<string, BatchEntry>();
  readonly #patterns = new Set<string>();
  readonly #latestSimilar: BatchEntry[] = [];
  readonly #latestDistinct: BatchEntry[] = [];

  get entries(): BatchEntry[] {
    return [...this.#entries.values()];
  }

  add(entry: BatchEntry): void {
    const { text } = entry;
    const existingEntry = this.#entries.get(text);
    if (existingEntry) return void existingEntry.count++;
    const pattern = text.replace(/\d+/g, '0');
    const latest = this.#patterns.has(pattern) ? this.#latestSimilar : this.#latestDistinct;
    if (this.#patterns.size < MAX_PATTERNS) this.#patterns.add(pattern);
    if (this.#entries.size >= MAX_LEADING_ENTRIES && latest.push(entry) > MAX_TRAILING_ENTRIES)
      this.#evictEntry(latest.shift() as BatchEntry);
    this.#entries.set(text, entry);
  }

  #evictEntry(entry: BatchEntry): void {
    this.#entries.delete(entry.text);
    const overflow = this.#entries.get(OVERFLOW_TEXT);
    if (overflow) overflow.count += entry.count;
    else this.#entries.set(OVERFLOW_TEXT, { ...entry, text: OVERFLOW_TEXT });
  }
}
