/** Parses locale-formatted numbers. For ambiguous text, it returns null with a reason instead of guessing. */

export type ParseResult<T> = { value: T } | { value: null; why: string };

export interface NumberContext {
  /** A BCP 47 tag, which determines whether "1.299" means 1.299 or 1299. */
  language?: string;
  /** The text is machine-readable, so it uses a decimal point regardless of `language`. */
  coded?: boolean;
}

const NUMERAL = /(?:(?<![\p{L}\d.,])[.,])?\d+(?:[.,]\d+|[ '’]\d{3}(?!\d))*(?:e[+-]?\d+(?!\p{L}))?/giu;
const GROUPED = /^[1-9]\d{0,2}(?:(\D)\d{3}(?:\1\d{3})*|(?:,\d{2})+,\d{3})$/;
const CURRENCY_CODES = 'USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|INR|BRL|SEK|NOK|DKK|PLN|CZK|RON';
const CURRENCY = String.raw`(?:[A-Z]{0,3}\p{Sc}|${CURRENCY_CODES}) ?`;
const MINUS = new RegExp(String.raw`(?:(?:^|[^\p{L}\d-]|${CURRENCY_CODES})-|− ?)(?:${CURRENCY})?$`, 'u');
const DASH = /[-−] ?(?:[\p{L}\p{Sc}.]{1,4} ?)?$/u;
const SCALE_WORDS =
  /^ ?(?:[万萬亿億千百만억천]|(?:[kKMBT]|bn|mn|mln|mld|mio|Mio|Mrd|Md|Tsd|tys|mil|mi|lakhs?|crores?|Cr|тыс|млн|млрд)(?!\p{L}))/u;
const SCALE_NAMES = /^ ?(?:hundred|thousand|[mb]illi[oóa]|millon|mili[oa]|milh[ãõ]|trillion)/i;
const MAX_EXACT_DIGITS = 15;

const createParseFailure = (reason: string): ParseResult<number> => ({ value: null, why: reason });

export function parseNumber(rawText: string, context: NumberContext = {}): ParseResult<number> {
  const text = normalizeNumberText(rawText);
  const [match, secondMatch] = text.matchAll(NUMERAL);
  if (!match) return createParseFailure('holds no number');
  if (secondMatch || /(?<!\p{L})\p{No}/u.test(text)) return createParseFailure('holds more than one number');
  const [prefix, suffix] = [text.slice(0, match.index), text.slice(match.index + match[0].length)];
  if (isScaled(prefix, suffix)) return createParseFailure('is abbreviated');
  const sign = getSign(prefix, suffix);
  if (!sign) return createParseFailure('may or may not be negative');
  const [numeral = '', exponent = '0'] = match[0].split(/e/i);
  const decimalIndex = findDecimalSeparator(numeral, prefix, context);
  if (decimalIndex === undefined)
    return createParseFailure('could have decimals or thousands, and the page does not say which');
  const [integerPart, fraction] =
    decimalIndex < 0 ? [numeral, ''] : [numeral.slice(0, decimalIndex), numeral.slice(decimalIndex + 1)];
  if (/\D/.test(fraction) || (/\D/.test(integerPart) && !GROUPED.test(integerPart)))
    return createParseFailure('is not written as a number');
  const digits = integerPart.replace(/\D/g, '');
  const value = sign * Number(`${digits || 0}.${fraction || 0}e${exponent}`);
  if (!Number.isFinite(value) || (digits.length > MAX_EXACT_DIGITS && !Number.isSafeInteger(value)))
    return createParseFailure('has more digits than a number holds');
  return { value: value + 0 };
}

/** Normalizes digits, separators and spaces to ASCII. Pads Arabic decimals, so that they cannot parse as thousands. */
function normalizeNumberText(text: string): string {
  return text
    .replace(/\p{Cf}/gu, '')
    .replace(/\s+/g, ' ')
    .replace(/[^\P{Nd}0-9]/gu, toAsciiDigit)
    .replace(/．/g, '.')
    .replace(/，/g, ',')
    .replace(/٬/g, "'")
    .replace(/٫(\d+)/g, (_all, decimals) => `.${decimals.padEnd(4, '0')}`)
    .replace(/[‐-―﹣－]/g, '-')
    .trim();
}

/** Unicode encodes every script's digits as ten consecutive code points, starting at zero. */
function toAsciiDigit(digit: string): string {
  const code = digit.codePointAt(0) as number;
  let zero = code;
  while (/\p{Nd}/u.test(String.fromCodePoint(zero - 1))) zero--;
  return String((code - zero) % 10);
}

function isScaled(prefix: string, suffix: string): boolean {
  // After a space and without a currency, "m" is metres and "mi" miles.
  const hasCurrency = /\p{Sc}/u.test(prefix + suffix);
  if (/^ mi?(?!\p{L})/u.test(suffix)) return hasCurrency;
  return SCALE_WORDS.test(suffix) || SCALE_NAMES.test(suffix) || /^[mb](?![\p{L}\p{No}])/u.test(suffix);
}

function getSign(prefix: string, suffix: string): 1 | -1 | undefined {
  if (MINUS.test(prefix)) return -1;
  // Parentheses or a trailing minus mean a negative amount in accounting, but shops also use them for positive ones.
  const isParenthesized = /^\P{L}*\(\P{L}*$/u.test(prefix) && /^\P{L}*\)/u.test(suffix);
  return isParenthesized || DASH.test(prefix) || /^[-−](?!\p{L})/u.test(suffix) ? undefined : 1;
}

/** Returns the index of the decimal separator, -1 if there is none, or undefined if it is ambiguous. */
function findDecimalSeparator(numeral: string, prefix: string, { language, coded }: NumberContext): number | undefined {
  const separatorIndex = Math.max(numeral.lastIndexOf('.'), numeral.lastIndexOf(','));
  const separator = numeral[separatorIndex];
  if (!separator || numeral.indexOf(separator) < separatorIndex) return -1;
  if (!/^[1-9]\d{0,2}[.,]\d{3}$/.test(numeral)) return separatorIndex;
  const { decimal, group } = getLocaleSeparators(language);
  if (separator === '.' && coded) return group === '.' ? undefined : separatorIndex;
  if (separator === decimal) return separatorIndex;
  // Prices with these currency prefixes do not use a decimal comma.
  return separator === group || (!decimal && separator === ',' && /(?<![A-Z])[$£¥₹] ?$/.test(prefix)) ? -1 : undefined;
}

function getLocaleSeparators(language = ''): { decimal?: string; group?: string } {
  try {
    const [locale] = Intl.NumberFormat.supportedLocalesOf(language.trim().replaceAll('_', '-'));
    const parts = locale ? new Intl.NumberFormat(locale, { numberingSystem: 'latn' }).formatToParts(1234567.5) : [];
    return Object.fromEntries(parts.map(({ type, value }) => [type, value]));
  } catch {
    return {};
  }
}
