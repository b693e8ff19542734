/** Buffers serialized text line by line, collapsing white space as a browser does. */

import { END_MARK } from '../../../native-host/protocol/page.ts';
import type { FormatOptions } from './formats.ts';
import { escapeNotation, PRESERVED_SPACE, renderNotation } from './notation.ts';

const GAP_BEFORE_PUNCTUATION = new RegExp(`${END_MARK} (?=[.,;:!?)](?:\\s|$))`, 'g');
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are internal markers, which page text must not contain
const MARKER_CHARACTERS = /[\u0001-\u0008]/g;

/** Removes the control characters that serve as internal markers from page text. */
export function stripMarkers(text: string): string {
  return text.replace(MARKER_CHARACTERS, '');
}

export function preserveSpaces(text: string): string {
  return text.replaceAll('\t', '  ').replaceAll(' ', PRESERVED_SPACE);
}

export class LineBuffer {
  completedLines: string[] = [];
  /** The prefix of every line. */
  indent = '';
  /** Replaces `indent` as the prefix of the next line, such as a list's bullet. */
  marker = '';
  #line = '';

  appendText(text: string): void {
    // Most white space is between blocks, where it would be trimmed anyway.
    if (this.#line || text.trim()) this.#line += text;
  }

  endLine(): void {
    if (!this.#line) return;
    const text = this.#line.replace(/\s{2,}|[^\S ]/g, ' ').trim();
    this.#line = '';
    if (text) this.pushLine(text);
  }

  /** Adds a finished line. */
  pushLine(text: string): void {
    this.completedLines.push((this.marker || this.indent) + text);
    this.marker = '';
  }

  addBlankLine(): void {
    this.endLine();
    if (this.completedLines.at(-1)) this.completedLines.push('');
  }

  /** Returns the lines that `write` adds, and restores the buffer's previous state. */
  captureLines(write: () => void): string[] {
    const { completedLines, indent, marker } = this;
    const line = this.#line;
    this.completedLines = [];
    this.indent = this.marker = this.#line = '';
    write();
    this.endLine();
    const capturedLines = this.completedLines;
    this.completedLines = completedLines;
    this.indent = indent;
    this.marker = marker;
    this.#line = line;
    return capturedLines;
  }

  /** With `style`, page text that looks like that style's notation is escaped. */
  toString(style?: FormatOptions): string {
    this.endLine();
    const text = this.completedLines.join('\n');
    return renderNotation(style ? escapeNotation(text, style) : text)
      .replace(GAP_BEFORE_PUNCTUATION, END_MARK)
      .trimEnd();
  }
}
