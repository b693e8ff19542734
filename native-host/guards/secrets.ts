/** Values that a session may type but must never output: the operator's secrets, and passwords that the model typed. */
import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { quote, ReynardError } from '../protocol/errors.ts';
import { type EchoRule, getContextKeys, getOccurrence, isEcho } from './secret-echoes.ts';
import { createPattern, isCommonText } from './secret-patterns.ts';

const secretsFileSchema = z.record(
  z.string(),
  z.object({
    value: z.string().min(1),
    username: z.string().optional(),
    origins: z.array(z.url({ protocol: /^https?$/ })).min(1),
  }),
);

export interface Secret {
  name: string;
  value: string;
  /** Set if the secret is also used for HTTP authentication on its `origins`. */
  username?: string;
  origins: string[];
}

interface Mask extends EchoRule {
  label: string;
}

/** Masking a shorter password would also mask ordinary text, and the masked positions would reveal the password. */
const MIN_MASKED_PASSWORD_LENGTH = 4;
const PASSWORD_LABEL = '[password]';
const MAX_STORED_PAGE_TEXTS = 3;

export class Secrets {
  /** True once a value from the secrets file has been typed, or a user has typed a password during a takeover. */
  hasTypedSecret = false;
  /** When a mask was last registered, in epoch milliseconds. */
  lastMaskedAt = 0;
  readonly #path: string | undefined;
  readonly #masks = new Map<string, Mask>();
  readonly #pageTexts: string[] = [];
  #pattern: RegExp | undefined;
  /** The mask for each capture group of `#pattern`. The remaining groups match labels. */
  #groups: Mask[] = [];

  constructor(path: string | undefined) {
    this.#path = path;
  }

  get(name: string): Secret {
    if (!this.#path)
      throw new ReynardError(
        'bad-arguments',
        'No secrets are configured. The operator sets their file in the secrets setting.',
      );
    const entries = this.#readSecretsFile(this.#path);
    const secret = Object.hasOwn(entries, name) ? entries[name] : undefined;
    if (!secret)
      throw new ReynardError(
        'bad-arguments',
        `There is no secret ${quote(name)}. The names are: ${Object.keys(entries).join(', ')}.`,
      );
    return toSecret(name, secret);
  }

  /** The first secret that has a `username` and lists `origin`. */
  findHttpSecret(origin: string): Required<Secret> | undefined {
    return Object.entries(this.#path ? this.#readSecretsFile(this.#path) : {})
      .map(([name, entry]) => toSecret(name, entry))
      .find((secret): secret is Required<Secret> => secret.username !== undefined && secret.origins.includes(origin));
  }

  /** Stores the page `text`, so that text present before a secret was typed is not mistaken for its echo. */
  rememberReading(text: string): void {
    if (this.#pageTexts.push(text) > MAX_STORED_PAGE_TEXTS) this.#pageTexts.shift();
  }

  /** Throws unless `secret` may be typed on `origin`. Later replies replace its value and `variants` with its name. */
  authorizeTyping(secret: Secret, origin: string, variants: string[] = []): void {
    if (!secret.origins.includes(origin)) {
      throw new ReynardError(
        'not-actionable',
        `The secret ${secret.name} is typed only on ${secret.origins.join(', ')}, and this field is on ${quote(origin)}.`,
      );
    }
    this.hasTypedSecret = true;
    for (const value of [secret.value, ...variants]) this.#addMask(value, getSecretLabel(secret));
  }

  /** Also masks `variant`, which is the masked `value` as reformatted by a field. */
  maskVariant(value: string, variant: string): void {
    const label = this.#masks.get(value)?.label;
    // An editor's text may contain more than the secret, which the existing mask already matches.
    if (label && variant.trim().length >= MIN_MASKED_PASSWORD_LENGTH && this.mask(variant) === variant)
      this.#addMask(variant, label);
  }

  /** Masks `password`. Returns a function that removes the mask, if this call added it. */
  hidePassword(password: string): () => void {
    this.lastMaskedAt = Date.now();
    if (password.length < MIN_MASKED_PASSWORD_LENGTH || this.#masks.has(password)) return () => {};
    this.#addMask(password, PASSWORD_LABEL);
    return () => {
      if (this.#masks.get(password)?.label === PASSWORD_LABEL && this.#masks.delete(password)) this.#compilePattern();
    };
  }

  throwIfSecretTyped(action: string): void {
    if (this.hasTypedSecret)
      throw new ReynardError(
        'unsupported',
        `This session has typed a secret, which ${action} could reveal. Use another session, or camofox_tabs resetSession.`,
      );
  }

  /** Replaces echoes of masked values in every string of the JSON `value`. `mayEcho` is as for `isEcho`. */
  mask<T>(value: T, mayEcho = true): T {
    const pattern = this.#pattern;
    if (!pattern) return value;
    const maskText = (text: string): string =>
      text.replace(pattern, (match: string, ...rest: unknown[]) => {
        const mask = this.#groups[rest.findIndex((group) => group !== undefined)];
        return mask && isEcho(getOccurrence(text, rest.at(-2) as number, match.length), mask, mayEcho)
          ? mask.label
          : match;
      });
    // Object keys come from the host, except inside the `result` of a script or a site's tool.
    const visit = (item: unknown, isPageData: boolean): unknown => {
      if (typeof item === 'string') return maskText(item);
      if (isPageData && typeof item === 'number' && maskText(String(item)) !== String(item))
        return visit(String(item), true);
      if (Array.isArray(item)) return item.map((inner) => visit(inner, isPageData));
      if (!item || typeof item !== 'object') return item;
      return Object.fromEntries(
        Object.entries(item).map(([key, inner]) => [
          isPageData ? visit(key, true) : key,
          visit(inner, isPageData || key === 'result'),
        ]),
      );
    };
    return visit(value, false) as T;
  }

  /** Masks `text` that was fetched by URL, and so cannot have received typed input. */
  maskFetched(text: string): string {
    return this.mask(text, false);
  }

  #addMask(value: string, label: string): void {
    this.lastMaskedAt = Date.now();
    const pattern = new RegExp(createPattern(value), 'g');
    const contextKeys = this.#pageTexts.flatMap((text) =>
      [...text.matchAll(pattern)].flatMap((match) => getContextKeys(getOccurrence(text, match.index, match[0].length))),
    );
    // Text read after the same `value` was first typed may contain its echo.
    const knownContexts = this.#masks.get(value)?.knownContexts ?? new Set(contextKeys);
    this.#masks.set(value, { label, isCommon: isCommonText(value.trim()), knownContexts });
    this.#compilePattern();
  }

  #compilePattern(): void {
    const masks = [...this.#masks].sort(([a], [b]) => b.length - a.length);
    this.#groups = masks.map(([, mask]) => mask);
    // A label matches as itself, so that masking is idempotent.
    const labels = [...new Set(this.#groups.map(({ label }) => label))];
    const sources = [...masks.map(([text]) => createPattern(text)), ...labels.map(RegExp.escape)];
    this.#pattern = masks.length ? new RegExp(sources.map((source) => `(${source})`).join('|'), 'g') : undefined;
  }

  #readSecretsFile(path: string): z.infer<typeof secretsFileSchema> {
    const bytes = readFileSync(path);
    // Other encodings cannot be detected reliably, and a wrong guess would type a wrong password.
    if (!isUtf8(bytes))
      throw new ReynardError(
        'bad-arguments',
        'The secrets file is not UTF-8: it may be Windows-1252 or UTF-16. Save it as UTF-8.',
      );
    try {
      return secretsFileSchema.parse(JSON.parse(new TextDecoder().decode(bytes)));
    } catch {
      // The parser's own message would quote the file.
      throw new ReynardError(
        'bad-arguments',
        'The secrets file is not UTF-8 JSON of the form {"NAME": {"value": "…", "origins": ["https://example.com"]}}.',
      );
    }
  }
}

function toSecret(name: string, entry: z.infer<typeof secretsFileSchema>[string]): Secret {
  return { ...entry, name, origins: entry.origins.map((origin) => new URL(origin).origin) };
}

export function getSecretLabel({ name }: Secret): string {
  return `[secret ${name}]`;
}
