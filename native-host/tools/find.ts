/** Filters a serialized page to the matching lines, each with enough context to interpret and act on it. */
import { truncateText } from '../runtime/text.ts';

const LONG_LINE_CHARS = 600;
const CONTEXT_CHARS = 200;
/** A short line is often a label or a card's title, whose control is on a line nearby. */
const SHORT_LINE_CHARS = 80;
const CONTEXT_LINES_AFTER = 2;

export function findInText(text: string, find: string): { content: string; matches: number } {
  // The serializer backslash-escapes some punctuation, and any word that could be mistaken for a state.
  const toCharacterPattern = (character: string): string =>
    (/[\\*`[\]<>_"|~#=;)]/.test(character) ? '\\\\?' : '') + RegExp.escape(character);
  const words = find.split(/\s+/).map((word) => [...word].map(toCharacterPattern).join(''));
  // A phrase may span the markup of a link.
  const pattern = new RegExp(words.join('(?:" \\[e\\d+\\])?\\s+(?:\\w+ "|\\\\)?'), 'gi');
  const lines = text.split('\n');
  const selectedLines = new Map<number, string>();
  let matches = 0;
  let headingIndex: number | undefined;
  let tableHeaderIndex: number | undefined;
  const addContextLine = (index: number | undefined): void => {
    const line = lines[index ?? -1];
    if (index !== undefined && line && !selectedLines.has(index))
      selectedLines.set(index, truncateText(line, CONTEXT_CHARS));
  };
  lines.forEach((line, index) => {
    if (/^#+ /.test(line)) headingIndex = index;
    else if (line === '<table>') tableHeaderIndex = index + 1;
    else if (line === '</table>') tableHeaderIndex = undefined;
    if (line.search(pattern) < 0) return;
    matches++;
    selectedLines.set(index, line.length > LONG_LINE_CHARS ? extractExcerpts(line, pattern) : line);
    addContextLine(headingIndex);
    addContextLine(tableHeaderIndex);
    if (tableHeaderIndex === undefined && line.length < SHORT_LINE_CHARS)
      for (let contextIndex = index - 1; contextIndex <= index + CONTEXT_LINES_AFTER; contextIndex++)
        addContextLine(contextIndex);
  });
  const sortedLines = [...selectedLines].sort(([a], [b]) => a - b);
  const content = sortedLines
    .map(([index, line], position) =>
      position > 0 && sortedLines[position - 1]?.[0] !== index - 1 ? `…\n${line}` : line,
    )
    .join('\n');
  return { content: content.toWellFormed(), matches };
}

function extractExcerpts(line: string, pattern: RegExp): string {
  let text = '';
  let previousEnd = 0;
  for (const match of line.matchAll(pattern)) {
    const start = Math.max(previousEnd, match.index - CONTEXT_CHARS);
    const end = Math.max(previousEnd, match.index + match[0].length + CONTEXT_CHARS);
    text += (start > previousEnd ? '…' : '') + line.slice(start, end);
    previousEnd = end;
  }
  return previousEnd < line.length ? `${text}…` : text;
}
