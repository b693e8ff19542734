/** Decides whether an occurrence of a secret is an echo of the typed value, or pre-existing page text. */

/** The text around one occurrence, within its line. */
export interface Occurrence {
  before: string;
  after: string;
}

const CONTEXT_LENGTH = 48;
/** Keywords that label the following text as a secret or an input, then any punctuation or markup in between. */
const LABEL =
  /(pass(word|wd|phrase|code)?|pwd?|\bpin|secret|token|cv[cv]|otp|typed|entered)[\w\]]*(\\?["']|[\s:=]|%3[ad]|<[^<>]*>|\b(is|was|value)\b)+$/i;
/** The occurrence is a part of a longer word, a path, a host name or an e-mail address. */
const JOINED_BEFORE = /([\p{L}\d_/@#$]|[\p{L}\d][.,-]|(^|[\s{}])\.|[\p{L}:]\\)$/u;
const JOINED_AFTER = /^([\p{L}\d_/@]|[.,-][\p{L}\d]|\\\p{L}{2})/u;
/** The occurrence is an identifier in code. */
const CODE_BEFORE = /\b(var|let|const|function|class)\s+$/;
const CODE_AFTER = /^(\s*=|[([])/;

export function getOccurrence(text: string, index: number, length: number): Occurrence {
  return {
    before: text.slice(Math.max(0, index - CONTEXT_LENGTH), index).replace(/.*\n/s, ''),
    after: text.slice(index + length, index + length + CONTEXT_LENGTH).replace(/\n.*/s, ''),
  };
}

/** The adjacent words, which identify the same text in another read format. */
export function getContextKeys({ before, after }: Occurrence): string[] {
  // A control's role and ref belong to the snapshot's notation, not to the page.
  const previous = /(\p{L}{2,})[^\p{L}\d"]*$/u.exec(before)?.[1];
  const next = /^[^\p{L}\d"]*(\p{L}{2,})/u.exec(after)?.[1];
  return [previous && `<${previous}`, next && `>${next}`].filter((key) => key !== undefined);
}

export interface EchoRule {
  /** Whether ordinary text is likely to contain the secret by chance. */
  isCommon: boolean;
  /** The context keys of the secret's occurrences in text that was read before it was typed. */
  knownContexts: Set<string>;
}

/** `mayEcho` is false for text from a document that cannot have received the secret. */
export function isEcho(occurrence: Occurrence, { isCommon, knownContexts }: EchoRule, mayEcho: boolean): boolean {
  const { before, after } = occurrence;
  const isPreexisting = (): boolean => getContextKeys(occurrence).some((key) => knownContexts.has(key));
  if (!isCommon) return LABEL.test(before) || !isPreexisting();
  // In an encoded query, `%3D` or `%20` ends in a letter or a digit.
  const decodedBefore = before.replace(/%3d$/i, '=').replace(/(%20|\\n)$/, ' ');
  if (JOINED_BEFORE.test(decodedBefore) || JOINED_AFTER.test(after)) return false;
  if (isPreexisting()) return false;
  return LABEL.test(decodedBefore) || (mayEcho && !CODE_BEFORE.test(before) && !CODE_AFTER.test(after));
}
