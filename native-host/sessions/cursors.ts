/** Paginates a long reply, and stores the full text so that later parts need no re-execution. */
import { randomBytes } from 'node:crypto';
import { quote, ReynardError } from '../protocol/errors.ts';

/** DeepSeek Harness truncates a result at 50,000 bytes. */
export const MAX_REPLY_BYTES = 48_000;
const MAX_TEXTS = 32;
const MAX_STORED_CHARS = 32_000_000;
/** The maximum length of a part's header line. */
const HEADER_CHARS = 130;

interface StoredText {
  text: string;
  /** Identifies the source in the headers of later parts, such as a tab id. */
  subject: string;
}

export class Cursors {
  readonly #stored = new Map<string, StoredText>();

  get isEmpty(): boolean {
    return this.#stored.size === 0;
  }

  /** Returns `text` if it fits in `maxChars`, otherwise its first part. `headerPrefix` starts the header line. */
  fit(text: string, maxChars: number, subject = '', headerPrefix = ''): string {
    if (text.length <= maxChars && Buffer.byteLength(text) <= MAX_REPLY_BYTES) return text;
    const id = randomBytes(3).toString('hex');
    this.#stored.set(id, { text, subject });
    let totalChars = [...this.#stored.values()].reduce((sum, stored) => sum + stored.text.length, 0);
    for (const [storedId, stored] of this.#stored) {
      if (storedId === id || (this.#stored.size <= MAX_TEXTS && totalChars <= MAX_STORED_CHARS)) break;
      this.#stored.delete(storedId);
      totalChars -= stored.text.length;
    }
    return formatPart(id, text, 0, maxChars, headerPrefix);
  }

  /** Returns the part at `cursor`. Idempotent. */
  resume(cursor: string, maxChars: number): string {
    const [, id = '', offset] = /^(?:cursor=)?([\da-f]{6})-(\d+)$/.exec(cursor.trim()) ?? [];
    const stored = this.#stored.get(id);
    if (!stored || Number(offset) >= stored.text.length) {
      throw new ReynardError(
        'cursor-expired',
        `This session holds no text for the cursor ${quote(cursor, 40)}. Read the page again.`,
      );
    }
    return formatPart(
      id,
      stored.text,
      Number(offset),
      maxChars,
      `${stored.subject && `${stored.subject} `}untrusted, `,
    );
  }

  clear(): void {
    this.#stored.clear();
  }
}

/** Returns a header line, followed by the unmodified slice of `text` from `start`. */
function formatPart(id: string, text: string, start: number, maxChars: number, headerPrefix: string): string {
  const candidateText = text.slice(start, start + maxChars - HEADER_CHARS);
  let { read: length } = new TextEncoder().encodeInto(candidateText, new Uint8Array(MAX_REPLY_BYTES - HEADER_CHARS));
  if (start + length < text.length) {
    const lineEnd = candidateText.lastIndexOf('\n', length - 1) + 1;
    if (lineEnd > length * 0.8) length = lineEnd;
    else if (/[\ud800-\udbff]/.test(candidateText[length - 1] ?? '')) length--;
  }
  const end = start + length;
  const header =
    end < text.length
      ? `${Math.floor((100 * end) / text.length)}% of ${text.length} chars; camofox_read cursor=${id}-${end} continues`
      : 'last part';
  return `${headerPrefix}${header}\n${text.slice(start, end)}`;
}
