/** Notices for a reply, such as a finished download. */
import type { Notice } from '../protocol/notices.ts';

const MAX_NOTICES = 12;

/**
 * Trusted text: any page content in it must be quoted. A string is a `summary` with no kind or hint. A function is
 * evaluated when the reply is built.
 */
type NoticeSource = Notice | string | (() => string);

export class Notices {
  /** Keyed by text, so that a repeated notice appears once. */
  readonly #sources = new Map<unknown, NoticeSource>();
  #exemptCount = 0;
  #droppedCount = 0;

  add(source: NoticeSource): void {
    if (this.#sources.size - this.#exemptCount < MAX_NOTICES)
      this.#sources.set(typeof source === 'object' ? source.summary : source, source);
    else this.#droppedCount++;
  }

  /** Adds a `line` that is exempt from `MAX_NOTICES`, such as a download's path, which is reported nowhere else. */
  addUncounted(line: string): void {
    if (!line) return;
    this.#sources.set(Symbol(), line);
    this.#exemptCount++;
  }

  take(): Notice[] {
    const notices = [...this.#sources.values()].map((source) =>
      typeof source === 'object' ? source : { summary: typeof source === 'string' ? source : source() },
    );
    if (this.#droppedCount) notices.push({ summary: `${this.#droppedCount} more events are not listed.` });
    this.#sources.clear();
    this.#droppedCount = this.#exemptCount = 0;
    return notices;
  }
}
