/** A session's refs. One counter serves all its tabs and documents, so no ref is reused. */
import type { RemoteDocument } from '../browser/extension-link/link.ts';
import { quote, ReynardError } from '../protocol/errors.ts';
import { REF_PATTERN } from '../protocol/page.ts';

/** An element, identified by its document and its id in that document. */
export interface ElementLocation {
  doc: RemoteDocument;
  id: number;
}

export class Refs {
  lastNumber = 0;
  readonly #elements = new Map<number, ElementLocation>();
  readonly #numbers = new Map<RemoteDocument, Map<number, number>>();

  /** Returns a function that maps an element id in `doc` to its ref, allocating one if needed. */
  createRefAllocator(doc: RemoteDocument): (id: number) => string {
    this.#removeDetachedDocuments();
    const numbers = this.#numbers.get(doc) ?? new Map<number, number>();
    this.#numbers.set(doc, numbers);
    return (id) => {
      let number = numbers.get(id);
      if (number === undefined) {
        number = ++this.lastNumber;
        numbers.set(id, number);
        this.#elements.set(number, { doc, id });
      }
      return `e${number}`;
    };
  }

  /** Returns the element for `ref`, or undefined if its document is detached. */
  find(ref: string): ElementLocation | undefined {
    const number = parseRefNumber(ref);
    if (number === undefined)
      throw new ReynardError(
        'bad-arguments',
        `${quote(ref)} is not a ref. Take one such as e5 from a snapshot, or use selector.`,
      );
    const elementLocation = this.#elements.get(number);
    return elementLocation?.doc.alive ? elementLocation : undefined;
  }

  isAllocated(ref: string): boolean {
    return (parseRefNumber(ref) ?? Infinity) <= this.lastNumber;
  }

  #removeDetachedDocuments(): void {
    for (const [doc, numbers] of this.#numbers) {
      if (doc.alive) continue;
      for (const number of numbers.values()) this.#elements.delete(number);
      this.#numbers.delete(doc);
    }
  }
}

function parseRefNumber(ref: string): number | undefined {
  const digits = REF_PATTERN.exec(ref.trim())?.[1];
  return digits === undefined ? undefined : Number(digits);
}

export function isRef(text: string): boolean {
  return parseRefNumber(text) !== undefined;
}
