/** The diff between two snapshots, as lines marked `-` and `+`. */

import { diffArrays } from 'diff';
import { truncateText } from '../runtime/text.ts';

const MAX_EDITS = 400;
/** Removed lines are shown only to locate the change. */
const MAX_REMOVED_LINES = 3;
const MAX_REMOVED_LINE_CHARS = 100;

/** Returns undefined if the diff exceeds `MAX_EDITS` or is not shorter than `after`. */
export function describeChanges(before: string, after: string): string | undefined {
  if (before === after) return '';
  const parts = diffArrays(before.split('\n'), after.split('\n'), { maxEditLength: MAX_EDITS });
  if (!parts) return undefined;
  const diffLines = parts.flatMap(({ added, removed, value }, index) => {
    if (added) return value.map((line) => `+ ${line}`);
    if (!removed) return [];
    // A removed line is omitted if an added line has the same refs.
    const next = parts[index + 1];
    const replacedRefs = new Set(next?.added ? next.value.map(getLineRefs) : []);
    const removedLines = value.filter((line) => !getLineRefs(line) || !replacedRefs.has(getLineRefs(line)));
    const lines = removedLines
      .slice(0, MAX_REMOVED_LINES)
      .map((line) => `- ${truncateText(line, MAX_REMOVED_LINE_CHARS)}`);
    return removedLines.length > MAX_REMOVED_LINES
      ? [...lines, `- (${removedLines.length - MAX_REMOVED_LINES} more lines)`]
      : lines;
  });
  const text = diffLines.join('\n');
  return text.length < after.length ? text : undefined;
}

function getLineRefs(line: string): string {
  return line.match(/\[e\d+\]/g)?.join() ?? '';
}
