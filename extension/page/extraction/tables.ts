/** Writes a table's rows with their cells in the right columns. */
import type { LineBuffer } from './lines.ts';

/** A cell with more lines than this is page layout, not data. */
const MAX_CELL_LINES = 12;
const MAX_SPAN = 50;

export interface Cell {
  lines: string[];
  columns: number;
  rows: number;
}

export class TableWriter {
  /** Whether any row was written as cells. */
  hasRows = false;
  /** Whether it contains a nested table, which makes it a layout table. */
  hasNestedTable = false;
  readonly #output: LineBuffer;
  readonly #markdown: boolean;
  /** For each column, how many more rows a cell above covers. */
  readonly #remainingRowSpans: number[] = [];
  #headerIndex = -1;
  #columnCount = 0;

  constructor(output: LineBuffer, markdown: boolean) {
    this.#output = output;
    this.#markdown = markdown;
  }

  writeRow(cells: Cell[]): void {
    const isLayout = this.hasNestedTable || cells.some(({ lines }) => lines.length > MAX_CELL_LINES);
    this.hasNestedTable = false;
    const texts = this.#assignColumns(cells);
    if (isLayout || (texts.length < 2 && !this.#markdown)) {
      if (this.#markdown) this.#output.addBlankLine();
      for (const { lines } of cells) for (const line of lines) this.#output.pushLine(line);
      this.#headerIndex = -1;
    } else if (texts.some(Boolean)) {
      this.hasRows = true;
      if (this.#markdown) this.#writeMarkdownRow(texts);
      else this.#output.pushLine(texts.join(' | ').trim());
    }
  }

  #assignColumns(cells: Cell[]): string[] {
    const texts: string[] = [];
    const remainingRowSpans = this.#remainingRowSpans;
    for (const { lines, columns, rows } of cells) {
      while (remainingRowSpans[texts.length]) texts.push('');
      const text =
        lines.length === 1 ? (lines[0] as string) : lines.filter(Boolean).join(this.#markdown ? '<br>' : ' / ');
      for (let column = 0; column < (cells.length > 1 ? Math.min(columns, MAX_SPAN) : 1); column++) {
        remainingRowSpans[texts.length] = rows;
        texts.push(column ? '' : text.replaceAll('|', '\\|'));
      }
    }
    for (let column = 0; column < remainingRowSpans.length; column++)
      remainingRowSpans[column] = Math.max(0, (remainingRowSpans[column] ?? 0) - 1);
    return texts;
  }

  #writeMarkdownRow(texts: string[]): void {
    const { completedLines } = this.#output;
    if (this.#headerIndex < 0) {
      this.#output.addBlankLine();
      this.#headerIndex = completedLines.length;
      this.#columnCount = texts.length;
      this.#output.pushLine(`| ${texts.join(' | ')} |`);
      this.#output.pushLine(`|${'---|'.repeat(texts.length)}`);
      return;
    }
    // Markdown drops cells that the header has no column for.
    for (; this.#columnCount < texts.length; this.#columnCount++) {
      completedLines[this.#headerIndex] += ' |';
      completedLines[this.#headerIndex + 1] += '---|';
    }
    this.#output.pushLine(`| ${texts.join(' | ')} |`);
  }
}
