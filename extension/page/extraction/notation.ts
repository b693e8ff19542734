/**
 * Escapes page text that could be parsed as snapshot notation. The DOM walker writes its own notation with control
 * characters, which page text cannot contain. Anything that matches the notation in the final text, across any number
 * of text nodes, therefore comes from the page and is escaped with a backslash.
 */
import type { FormatOptions } from './formats.ts';

/** Placeholder for a space that must not be collapsed. */
export const PRESERVED_SPACE = '\u0004';
const LESS_THAN = '\u0005';
const TILDE = '\u0006';
/** Follows a control's last state. */
export const CONTROL_END = '\u0007';
export const HEADING_MARK = '\u0008';
export const STRIKE_MARK: string = TILDE + TILDE;

const SPACE = `[ ${PRESERVED_SPACE}]`;
const BLANK = `[ ${PRESERVED_SPACE}\\p{Cf}]*`;
const STATE_NAMES = 'checked|mixed|pressed|selected|expanded|collapsed|current|disabled|readonly|required|invalid';
const STATE = `(?:(?:${STATE_NAMES})\\b|(?:=|placeholder)${BLANK}"[^"\\n${CONTROL_END}]*"?|options:|range${SPACE}-?\\d[-\\d.]*)`;
const ANY_STATE = new RegExp(STATE, 'gu');
const STATES_AFTER_CONTROL = new RegExp(`${CONTROL_END}(?:${BLANK}${STATE})+`, 'gu');
const TAG_NAMES = 'nav|main|header|footer|aside|form|search|dialog|alert|table|frame';
const TAG = new RegExp(String.raw`(</?(?:${TAG_NAMES})(?:${SPACE}"(?:[^"\\\n]|\\.)*")?)>`, 'g');
const HEADING_PREFIX = /^((?: |- |\d+\. )*)(?=#{1,6} )/gm;
const STRIKE_DELIMITER = new RegExp(`~{2,}|${STRIKE_MARK}`, 'g');

/** Exempts `text` from escaping. It is notation, or is already delimited by quotes. */
export function protectNotation(text: string): string {
  return /[<~]/.test(text) ? text.replaceAll('<', LESS_THAN).replaceAll('~', TILDE) : text;
}

/** Escapes the page text in `text` that matches the notation of the given `FormatOptions`. */
export function escapeNotation(
  text: string,
  { controls, landmarks, headings, prose, markdown }: FormatOptions,
): string {
  let escaped = text;
  if (controls === 'all')
    escaped = escaped.replace(STATES_AFTER_CONTROL, (states) => states.replace(ANY_STATE, '\\$&'));
  if (landmarks) escaped = escaped.replace(TAG, '$1\\>');
  if (headings) escaped = escaped.replace(HEADING_PREFIX, '$1\\');
  if (prose && !markdown && escaped.includes('~~')) escaped = escaped.split('\n').map(escapeStrikes).join('\n');
  return escaped;
}

/** A single run of tildes on a line, such as a compiler's underline, delimits nothing. */
function escapeStrikes(line: string): string {
  const delimiterCount = line.match(STRIKE_DELIMITER)?.length ?? 0;
  return delimiterCount > 1 ? line.replace(/~{2,}/g, (run) => '\\~'.repeat(run.length)) : line;
}

export function renderNotation(text: string): string {
  return text
    .replaceAll(PRESERVED_SPACE, ' ')
    .replaceAll(LESS_THAN, '<')
    .replaceAll(TILDE, '~')
    .replaceAll(CONTROL_END, '')
    .replaceAll(HEADING_MARK, '#');
}
