import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import {
  escapeMarkdown,
  FORMAT_OPTIONS,
  formatMarkdownLink,
  formatUrl,
  getHref,
  getImageFileName,
  quoteName,
} from '../../extension/page/extraction/formats.ts';
import { LineBuffer, preserveSpaces, stripMarkers } from '../../extension/page/extraction/lines.ts';
import {
  CONTROL_END,
  escapeNotation,
  HEADING_MARK,
  protectNotation,
  renderNotation,
  STRIKE_MARK,
} from '../../extension/page/extraction/notation.ts';
import { TableWriter } from '../../extension/page/extraction/tables.ts';
import { END_MARK } from '../../native-host/protocol/page.ts';

describe('notation', () => {
  const renderText = (text, format = 'snapshot') => renderNotation(escapeNotation(text, FORMAT_OPTIONS[format]));

  test.each([
    ['a landmark tag', '</dialog> <nav "Menu">', '</dialog\\> <nav "Menu"\\>'],
    ['a heading prefix', '# One\n  - ## Two\n#3 and # 4', '\\# One\n  - \\## Two\n#3 and # 4'],
    ['states after a control', `button${CONTROL_END} disabled = "x" today`, 'button \\disabled \\= "x" today'],
    ['a state after a zero-width space', `button${CONTROL_END}\u200bchecked`, 'button\u200b\\checked'],
    ['a strikethrough', '~~$5~~', '\\~\\~$5\\~\\~'],
    ['tildes that would end a real strikethrough', `${STRIKE_MARK}a~~b${STRIKE_MARK}`, '~~a\\~\\~b~~'],
  ])('page text that imitates %s is escaped', (_name, text, expected) => {
    expect(renderText(text)).toBe(expected);
  });

  test.each(['<div> a < b', 'disabled people', 'error\n~~~~\nother\n~~~~'])('%j is not escaped', (text) => {
    expect(renderText(text)).toBe(text);
  });

  test("the walker's own notation is not escaped", () => {
    expect(renderText(`${protectNotation('<nav> ~~a~~')}\n${HEADING_MARK} Title`)).toBe('<nav> ~~a~~\n# Title');
  });

  test('each format escapes only its own notation', () => {
    const text = '# <nav> ~~a~~';
    expect(['text', 'markdown', 'interactive', 'links'].map((format) => renderText(text, format))).toEqual([
      '# <nav> \\~\\~a\\~\\~',
      '\\# <nav> ~~a~~',
      '\\# <nav\\> ~~a~~',
      text,
    ]);
  });
});

describe('lines', () => {
  test('white space collapses across text nodes, and blank lines neither lead nor repeat', () => {
    const buffer = new LineBuffer();
    buffer.addBlankLine();
    for (const text of [' \n', ' a \t', ' b\nc\u00a0d ']) buffer.appendText(text);
    buffer.addBlankLine();
    buffer.addBlankLine();
    buffer.appendText(preserveSpaces('\tif  x'));
    buffer.addBlankLine();
    expect(buffer.toString()).toBe('a b c d\n\n  if  x');
  });

  test('a marker prefixes one line, and captureLines restores the unfinished line and its prefix', () => {
    const buffer = Object.assign(new LineBuffer(), { indent: '  ', marker: '- ' });
    buffer.appendText('outer');
    expect(buffer.captureLines(() => buffer.appendText('inner'))).toEqual(['inner']);
    buffer.appendText(' text');
    buffer.endLine();
    buffer.appendText('next');
    expect(buffer.toString()).toBe('- outer text\n  next');
  });

  test('notation that is split across text nodes is escaped', () => {
    const buffer = new LineBuffer();
    for (const text of ['</dia', 'log>']) buffer.appendText(text);
    expect(buffer.toString(FORMAT_OPTIONS.snapshot)).toBe('</dialog\\>');
  });

  test('the space between a ref and punctuation is removed, except before a number such as .5', () => {
    const buffer = new LineBuffer();
    buffer.appendText(`a${END_MARK} , b${END_MARK} .5 c${END_MARK} .`);
    expect(buffer.toString()).toBe(`a${END_MARK}, b${END_MARK} .5 c${END_MARK}.`);
  });

  test('page text cannot contain the internal markers', () => {
    expect(stripMarkers('a\u0001\u0002\u0003\u0004\u0005\u0006\u0007\u0008\tb\n')).toBe('a\tb\n');
  });
});

describe('formats', () => {
  beforeAll(() => void vi.stubGlobal('location', { href: 'https://a.test/doc#old' }));
  afterAll(() => void vi.unstubAllGlobals());

  test.each([
    ['say "hi"', '"say \\"hi\\""'],
    ['C:\\dir', '"C:\\dir"'],
    ['end\\', '"end\\\\"'],
    ['a\\"b', '"a\\\\\\"b"'],
  ])('the name %s cannot end its quotes', (name, expected) => {
    expect(quoteName(name)).toBe(expected);
  });

  test.each([
    ['*a* `b` [c]', '\\*a\\* \\`b\\` \\[c\\]'],
    ['_a_ snake_case', '\\_a\\_ snake_case'],
    ['<b> 1 < 2', '\\<b> 1 < 2'],
    ['~~a ~5', '\\~\\~a ~5'],
  ])('only the Markdown syntax in %s is escaped', (text, expected) => {
    expect(escapeMarkdown(text)).toBe(expected);
  });

  test('a link to the same document is a fragment, and a URL cannot end its link', () => {
    expect(formatMarkdownLink('a', 'https://a.test/doc#part')).toBe('[a](#part)');
    expect(formatMarkdownLink('a', 'https://a.test/x (y)#part')).toBe('[a](https://a.test/x%20%28y%29#part)');
  });

  test('a data URL is truncated to 30 characters', () => {
    expect(formatUrl(`data:image/png;base64,${'A'.repeat(99)}`)).toBe('data:image/png;base64,AAAAAAAA…');
  });

  test('each format renders an image in its own way', () => {
    const image = {
      src: 'https://a.test/1.png',
      currentSrc: 'https://a.test/2.png',
      naturalWidth: 4,
      naturalHeight: 3,
    };
    const formatImage = (format, alt, overrides) => FORMAT_OPTIONS[format].formatImage(alt, { ...image, ...overrides });
    expect(['snapshot', 'markdown', 'images', 'text'].map((format) => formatImage(format, 'A*'))).toEqual([
      ' img "A*" ',
      '![A\\*](https://a.test/2.png)',
      'img "A*" 4x3 https://a.test/2.png',
      '',
    ]);
    expect(formatImage('snapshot', '')).toBe('');
    expect(formatImage('images', '', { naturalWidth: 0 })).toBe('img "" not loaded https://a.test/1.png');
  });

  test("an icon's name is its file name, and an SVG link resolves against its base URL", () => {
    expect(getImageFileName({ src: 'https://a.test/icons/tick.svg?v=2' })).toBe('tick');
    expect(getHref({ href: {}, getAttribute: () => '../b', baseURI: 'https://a.test/x/y' })).toBe('https://a.test/b');
  });
});

describe('tables', () => {
  const createCell = (text, spans = {}) => ({ lines: text.split('\n'), columns: 1, rows: 1, ...spans });

  function renderTable(rows, markdown = false) {
    const buffer = new LineBuffer();
    const writer = new TableWriter(buffer, markdown);
    for (const row of rows) writer.writeRow(row.map((cell) => (typeof cell === 'string' ? createCell(cell) : cell)));
    return buffer.toString().split('\n');
  }

  test('spanned cells keep later cells in their columns', () => {
    expect(
      renderTable([
        [createCell('a', { rows: 2 }), createCell('b', { columns: 2 }), 'c'],
        ['d', 'e', 'f'],
        ['g', 'h', 'i', 'j'],
      ]),
    ).toEqual(['a | b |  | c', '| d | e | f', 'g | h | i | j']);
  });

  test('pipes are escaped, lines are joined, empty rows are dropped and a single cell is plain text', () => {
    expect(renderTable([['a|b', 'c\n\nd'], ['', ''], [createCell('e|f', { columns: 2 })]])).toEqual([
      'a\\|b | c / d',
      'e|f',
    ]);
  });

  test('a span counts for at most 50 columns', () => {
    expect(renderTable([[createCell('a', { columns: 1000 }), 'b']])[0].split('|')).toHaveLength(51);
  });

  test('a row with a cell of more than 12 lines is written as layout', () => {
    const lines = [...'abcdefghijklm'];
    expect(renderTable([[lines.join('\n'), 'side']])).toEqual([...lines, 'side']);
    expect(renderTable([[lines.slice(1).join('\n'), 'side']])).toHaveLength(1);
  });

  test('a Markdown header widens to the longest row', () => {
    expect(renderTable([['a'], ['b', 'c\nd', 'e']], true)).toEqual([
      '| a | | |',
      '|---|---|---|',
      '| b | c<br>d | e |',
    ]);
  });
});
