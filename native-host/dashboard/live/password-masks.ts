/**
 * Decides which values of a password field stay masked. Each value is masked while it is current. A value that was
 * only an intermediate state of typing is unmasked again, unless the page echoed or may have transmitted it.
 */
import type { Secrets } from '../../guards/secrets.ts';

/** A prefix such as "pass" or "2027", whose mask would hide unrelated text. */
const COMMON_TEXT = /^(\p{L}{1,9} ?|\d{1,4})$/u;

export class PasswordMasks {
  readonly #secrets: Pick<Secrets, 'hidePassword'>;
  /** The masks that may still be removed, each with the function that removes it. */
  readonly #provisionalMasks = new Map<string, () => void>();
  readonly #values = new Set<string>();
  #currentValues = new Set<string>();

  constructor(secrets: Pick<Secrets, 'hidePassword'>) {
    this.#secrets = secrets;
  }

  /** Masks `values`, the possible results of the next edit, in place of the results of the previous one. */
  replaceCurrent(values: string[]): void {
    this.#currentValues = new Set();
    this.addCurrent(values);
    for (const prefix of this.#findPrefixes()) if (COMMON_TEXT.test(prefix)) this.#unmask(prefix);
  }

  /** Masks further results of the latest edit. */
  addCurrent(values: string[]): void {
    for (const value of values.filter(Boolean)) {
      this.#currentValues.add(value);
      if (this.#values.has(value)) continue;
      this.#values.add(value);
      this.#provisionalMasks.set(value, this.#secrets.hidePassword(value));
    }
  }

  /** Makes the masks of the current values permanent, because the page may submit them. */
  commitCurrent(): void {
    for (const value of this.#currentValues) this.#provisionalMasks.delete(value);
  }

  /** Unmasks each intermediate value that occurs in `pageOutput` only as the start of a longer value or word, if at all. */
  unmaskPrefixes(pageOutput: string): void {
    const values = [...this.#values];
    const isEchoed = (prefix: string): boolean => {
      const longerValues = values.filter((value) => value !== prefix && value.startsWith(prefix));
      // Echoes may follow each other without a separator, so the value's own first letter does not continue a word.
      const wordEnd = /^\p{L}+$/u.test(prefix) ? `(?!(?!${[...prefix][0]})\\p{L})` : '';
      return pageOutput
        .matchAll(new RegExp(RegExp.escape(prefix) + wordEnd, 'gu'))
        .some(({ index }) => !longerValues.some((value) => pageOutput.startsWith(value, index)));
    };
    for (const prefix of this.#findPrefixes()) if (!isEchoed(prefix)) this.#unmask(prefix);
  }

  #findPrefixes(): string[] {
    const values = [...this.#values];
    return [...this.#provisionalMasks.keys()].filter(
      (prefix) =>
        !this.#currentValues.has(prefix) && values.some((value) => value !== prefix && value.startsWith(prefix)),
    );
  }

  #unmask(value: string): void {
    this.#provisionalMasks.get(value)?.();
    this.#provisionalMasks.delete(value);
    this.#values.delete(value);
  }
}
