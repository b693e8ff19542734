/** Regular expressions that match a secret in the encodings that pages, URLs and serializers produce. */

const MIN_MASKED_PREFIX_LENGTH = 6;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };
/** The separator that a field inserts between the groups of a card or account number, plain or URL-encoded. */
const SEPARATOR = '(?:[ \\u00a0.+-]|%20)?';
/** One character of a legacy encoding in a URL. The second byte of a Shift_JIS pair may be ASCII. */
const LEGACY_CHARACTER = '%[89a-fA-F][\\da-fA-F](?:%[\\da-fA-F]{2}|[@-~])??';
const WINDOWS_1252 = new TextDecoder('windows-1252').decode(Uint8Array.from({ length: 256 }, (_, byte) => byte));

/** Whether ordinary text is likely to contain `value` by chance: a short pronounceable word, or a short number. */
export function isCommonText(value: string): boolean {
  if (/^\d{1,4}$/.test(value)) return true;
  return (
    /^([A-Z]?[a-z]{1,8}|[A-Z]{1,8})$/.test(value) && value.length <= 8 && !/[^aeiouy]{5}|^[^aeiouy]+$/i.test(value)
  );
}

/** Matches `value`, or a prefix of it at the end of truncated text. */
export function createPattern(value: string): string {
  const trimmed = value.trim() || value;
  const isGrouped = /^[a-z\d -]{8,}$/i.test(trimmed) && (trimmed.match(/\d/g)?.length ?? 0) >= 6;
  const options = {
    ignoresCase: !isCommonText(trimmed),
    // Without enough ASCII around it, a legacy character would match any encoded text.
    acceptsLegacy: (trimmed.match(/[!-~]/g)?.length ?? 0) >= 4,
  };
  return [...(isGrouped ? trimmed.replace(/[ -]/g, '') : trimmed)]
    .map((character, index) => (isGrouped && index > 0 ? SEPARATOR : '') + createCharacterPattern(character, options))
    .map((pattern, index) => (index < MIN_MASKED_PREFIX_LENGTH ? pattern : `(?:${pattern}|(?=…))`))
    .join('');
}

function createCharacterPattern(
  character: string,
  { ignoresCase, acceptsLegacy }: { ignoresCase: boolean; acceptsLegacy: boolean },
): string {
  const cases = ignoresCase ? [character, character.toLowerCase(), character.toUpperCase()] : [character];
  if (/[a-z\d]/i.test(character)) return `[${[...new Set(cases)].join('')}]`;
  const patterns = [...new Set(cases.flatMap(listEncodings))].map(RegExp.escape);
  if (/\s/.test(character)) patterns.push('\\+', '\\s?');
  if (acceptsLegacy && character > '~') patterns.push(LEGACY_CHARACTER);
  return `(?:${patterns.join('|')})`;
}

/** The encodings of `character` in page text, a URL, JSON, Markdown or HTML. Longer encodings come first. */
function listEncodings(character: string): string[] {
  const encode = (bytes: Iterable<number>): string =>
    [...bytes].map((byte) => `%${byte.toString(16).padStart(2, '0')}`).join('');
  const byte = WINDOWS_1252.indexOf(character);
  const encoded = [encode(Buffer.from(character)), ...(byte < 0 ? [] : [encode([byte])])];
  // A form in a legacy encoding sends any other character as a character reference.
  const reference = `&#${character.codePointAt(0)};`;
  return [
    encodeURIComponent(reference),
    reference,
    ...encoded,
    ...encoded.map((encoding) => encoding.toUpperCase()),
    ENTITIES[character] ?? character,
    `\\\\\\${character}`,
    `\\${character}`,
    JSON.stringify(character).slice(1, -1),
    character,
  ];
}
