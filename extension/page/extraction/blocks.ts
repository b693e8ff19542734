/** Serializes document structure for the DOM walker: headings, landmarks, lists, tables, code and emphasis. */
import { escapeMarkdown, type FormatOptions, formatMarkdownLink, quoteName } from './formats.ts';
import { type LineBuffer, stripMarkers } from './lines.ts';
import { getAriaName, getFallbackName } from './names.ts';
import { HEADING_MARK, protectNotation, STRIKE_MARK } from './notation.ts';
import { type Cell, TableWriter } from './tables.ts';

const LANDMARKS = new Map(
  Object.entries({
    nav: 'nav',
    navigation: 'nav',
    main: 'main',
    header: 'header',
    banner: 'header',
    footer: 'footer',
    contentinfo: 'footer',
    aside: 'aside',
    complementary: 'aside',
    form: 'form',
    search: 'search',
    dialog: 'dialog',
    alertdialog: 'dialog',
    alert: 'alert',
  }),
);
const EMPHASIS = new Map(Object.entries({ b: '**', strong: '**', em: '*', i: '*', s: '~~', del: '~~' }));
const CELL_ROLES = /^(cell|gridcell|columnheader|rowheader)$/;

function createListCounter(list: HTMLOListElement): { next: number; step: number } {
  const fromEnd = list.reversed && !list.hasAttribute('start');
  return { next: fromEnd ? list.querySelectorAll(':scope > li').length : list.start, step: list.reversed ? -1 : 1 };
}

export class BlockWriter {
  readonly #output: LineBuffer;
  readonly #style: FormatOptions;
  /** Text is omitted: the format excludes prose, or the text is a label that is written as its field's name. */
  omitsText: boolean;
  /** Inside a control or a heading, whose content becomes one line. */
  isCapturingName = false;
  preformatted = false;
  #table: TableWriter | undefined;
  #cells: Cell[] | undefined;
  /** The next number of an ordered list. */
  #listCounter: { next: number; step: number } | undefined;

  constructor(output: LineBuffer, style: FormatOptions) {
    this.#output = output;
    this.#style = style;
    this.omitsText = !style.prose;
  }

  get inTable(): boolean {
    return this.#table !== undefined;
  }

  /** `writeChildren` serializes the content of `element`. */
  writeElement(element: Element, tag: string, role: string | undefined, writeChildren: () => void): void {
    const { markdown, prose } = this.#style;
    if (markdown && (tag === 'a' || tag === 'code' || EMPHASIS.has(tag)))
      this.#writeInlineMarkdown(element, tag, writeChildren);
    else if (this.isCapturingName) writeChildren();
    else if (this.#style.headings && (role === 'heading' || /^h[1-6]$/.test(tag)))
      this.#writeHeading(element, tag, writeChildren);
    else if (this.#style.landmarks && LANDMARKS.has(role ?? tag))
      this.#writeLandmark(LANDMARKS.get(role ?? tag) as string, element, writeChildren);
    else if (!prose) writeChildren();
    else if (tag === 'li' || role === 'listitem') this.#writeListItem(element, writeChildren);
    else if (tag === 'ul' || tag === 'ol') this.#writeList(element, tag, writeChildren);
    else if (tag === 'tr' || role === 'row') this.#writeRow(writeChildren);
    else if (tag === 'table' || role === 'table' || role === 'grid') this.#writeTable(writeChildren);
    else if (tag === 'pre') this.#writePreformatted(writeChildren);
    else if (markdown && (tag === 'p' || tag === 'blockquote'))
      this.#writeParagraph(tag === 'p' ? '' : '> ', writeChildren);
    else if (tag === 's' || tag === 'del') this.#writeStrikethrough(writeChildren);
    else writeChildren();
  }

  isCell(tag: string, role: string | undefined): boolean {
    return this.#cells !== undefined && (tag === 'td' || tag === 'th' || (role !== undefined && CELL_ROLES.test(role)));
  }

  writeCell(element: Element, writeContent: () => void): void {
    const cells = this.#cells;
    this.#cells = undefined;
    const { colSpan = 1, rowSpan = 1 } = element as HTMLTableCellElement;
    cells?.push({ lines: this.#output.captureLines(writeContent), columns: colSpan, rows: rowSpan || 1 });
    this.#cells = cells;
  }

  /** Captures the content of a control or a heading, as lines for the caller to join. */
  captureName(write: () => void): string[] {
    const [omitsText, isCapturingName, cells] = [this.omitsText, this.isCapturingName, this.#cells];
    this.omitsText = false;
    this.isCapturingName = true;
    this.#cells = undefined;
    const lines = this.#output.captureLines(write);
    this.omitsText = omitsText;
    this.isCapturingName = isCapturingName;
    this.#cells = cells;
    return lines;
  }

  #writeHeading(element: Element, tag: string, writeChildren: () => void): void {
    const level = Math.min(Number(element.getAttribute('aria-level') ?? tag[1]) || 2, 6);
    const text = this.captureName(writeChildren).filter(Boolean).join(' ');
    if (!text) return;
    this.#writeSeparatedBlock(() => this.#output.pushLine(`${HEADING_MARK.repeat(Math.max(level, 1))} ${text}`));
  }

  #writeLandmark(kind: string, element: Element, writeChildren: () => void): void {
    const output = this.#output;
    // Inside an article or a section, these are not landmarks.
    if ((kind === 'header' || kind === 'footer') && element.parentElement?.closest('article,section,aside,main,nav'))
      return void writeChildren();
    const name = stripMarkers(getAriaName(element));
    output.endLine();
    const start = output.completedLines.push(protectNotation(`<${kind}${name && ` ${quoteName(name)}`}>`));
    writeChildren();
    output.endLine();
    if (output.completedLines.length === start) output.completedLines.pop();
    else output.completedLines.push(protectNotation(`</${kind}>`));
  }

  #writeList(element: Element, tag: string, writeChildren: () => void): void {
    const listCounter = this.#listCounter;
    this.#listCounter =
      tag === 'ol' && getComputedStyle(element).listStyleType !== 'none'
        ? createListCounter(element as HTMLOListElement)
        : undefined;
    if (this.#output.indent) writeChildren();
    else this.#writeSeparatedBlock(writeChildren);
    this.#listCounter = listCounter;
  }

  #writeListItem(element: Element, writeChildren: () => void): void {
    const output = this.#output;
    const { indent, marker } = output;
    const listCounter = this.#listCounter;
    const number = listCounter && (element.hasAttribute('value') ? (element as HTMLLIElement).value : listCounter.next);
    if (listCounter) listCounter.next = Number(number) + listCounter.step;
    const bullet = listCounter ? `${number}. ` : '- ';
    output.endLine();
    output.marker = (output.marker || indent) + bullet;
    output.indent = indent + ' '.repeat(this.#style.markdown ? bullet.length : 1);
    writeChildren();
    output.endLine();
    output.indent = indent;
    if (output.marker) output.marker = marker;
  }

  #writeTable(writeChildren: () => void): void {
    const output = this.#output;
    const outer = this.#table;
    const table = new TableWriter(output, this.#style.markdown);
    this.#table = table;
    output.endLine();
    const start = output.completedLines.length;
    this.#writeSeparatedBlock(writeChildren);
    this.#table = outer;
    if (outer && table.hasRows) outer.hasNestedTable = true;
    if (!this.#style.landmarks || !table.hasRows) return;
    output.completedLines.splice(start, 0, protectNotation('<table>'));
    output.completedLines.push(protectNotation('</table>'));
  }

  #writeRow(writeChildren: () => void): void {
    const outer = this.#cells;
    const cells: Cell[] = [];
    this.#cells = cells;
    const nonCellLines = this.#output.captureLines(writeChildren);
    this.#cells = outer;
    if (nonCellLines.length) cells.push({ lines: nonCellLines, columns: 1, rows: 1 });
    (this.#table ?? new TableWriter(this.#output, this.#style.markdown)).writeRow(cells);
  }

  #writePreformatted(writeChildren: () => void): void {
    const preformatted = this.preformatted;
    this.preformatted = true;
    const lines = this.#output.captureLines(writeChildren);
    this.preformatted = preformatted;
    const fence = this.#style.markdown ? [lines.some((line) => line.includes('```')) ? '~~~~' : '```'] : [];
    this.#writeSeparatedBlock(() => {
      for (const line of [...fence, ...lines, ...fence]) this.#output.pushLine(line);
    });
  }

  #writeParagraph(prefix: string, writeChildren: () => void): void {
    const { indent } = this.#output;
    this.#writeSeparatedBlock(() => {
      this.#output.indent += prefix;
      writeChildren();
      this.#output.endLine();
      this.#output.indent = indent;
    });
  }

  /** Marks strikethrough text, so that an old price is not mistaken for the current one. */
  #writeStrikethrough(writeChildren: () => void): void {
    const text = this.#output.captureLines(writeChildren).join(' ');
    if (text) this.#output.appendText(` ${STRIKE_MARK}${text}${STRIKE_MARK} `);
  }

  #writeInlineMarkdown(element: Element, tag: string, writeChildren: () => void): void {
    if (this.preformatted) return void writeChildren();
    this.preformatted = tag === 'code';
    const lines =
      tag === 'a' || tag === 'code' ? this.captureName(writeChildren) : this.#output.captureLines(writeChildren);
    this.preformatted = false;
    const href = tag === 'a' ? (element as HTMLAnchorElement).href : undefined;
    const text =
      lines.filter(Boolean).join(' ') ||
      (href ? escapeMarkdown(stripMarkers(getAriaName(element) || getFallbackName(element))) : '');
    const source = element.textContent ?? '';
    const mark = tag === 'code' ? (text.includes('`') ? '`` ' : '`') : (EMPHASIS.get(tag) ?? '');
    const formatted =
      typeof href === 'string' && /^(https?|mailto|tel):/.test(href)
        ? formatMarkdownLink(text, href)
        : mark + text + [...mark].reverse().join('');
    this.#output.appendText((/^\s/.test(source) ? ' ' : '') + (text && formatted) + (/\s$/.test(source) ? ' ' : ''));
  }

  /** Markdown needs an empty line around a block. */
  #writeSeparatedBlock(write: () => void): void {
    const spaced = this.#style.markdown && !this.#output.marker;
    if (spaced) this.#output.addBlankLine();
    else this.#output.endLine();
    write();
    if (spaced) this.#output.addBlankLine();
    else this.#output.endLine();
  }
}
