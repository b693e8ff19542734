/** Reads a list of URLs from text: one per line, a column of a spreadsheet export, or a JSON array. */
import { isUtf8 } from 'node:buffer';
import { readFile, stat } from 'node:fs/promises';
import { z } from 'zod';
import { quote, ReynardError } from '../../protocol/errors.ts';
import { removeUserinfo } from '../../runtime/userinfo.ts';

const MAX_URL_COUNT = 500;
const MAX_URL_CHARS = 8192;
const MAX_FILE_BYTES = 5 * 2 ** 20;
const URL_START = /^([a-z][\w+.-]*:\/\/|(localhost|([\w-]+\.)+[a-z]{2,}|\d+(\.\d+){3})(:\d+)?([/?#]|$))/i;
const URL_HEADER = /^(urls?|links?|address(es)?|href|loc|page|website)$/i;
const BYTE_ORDER_MARKS: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' };

/** The URLs of the `urls` argument, whose items may each be a list, followed by those of the file at `path`. */
export async function collectUrls(items: string[], path: string | undefined): Promise<string[]> {
  const isList = (item: string): boolean => /[\r\n]|\shttps?:\/\//i.test(item.trim());
  const urls = items.flatMap((item) => (isList(item) ? parseUrlList(item, 'urls') : [item.trim()]));
  const allUrls = path ? urls.concat(parseUrlList(await readText(path), 'urlsFile')) : urls;
  if (!allUrls.length || allUrls.length > MAX_URL_COUNT)
    throw new ReynardError('bad-arguments', `Got ${allUrls.length} URLs; expected 1 to ${MAX_URL_COUNT} per call.`);
  if (allUrls.some((url) => url.length > MAX_URL_CHARS))
    throw new ReynardError('bad-arguments', `A URL exceeds the limit of ${MAX_URL_CHARS} characters.`);
  return allUrls;
}

async function readText(path: string): Promise<string> {
  const { size } = await stat(path);
  if (size > MAX_FILE_BYTES)
    throw new ReynardError('too-large', `urlsFile has ${size} bytes; the limit is ${MAX_FILE_BYTES} bytes.`);
  const bytes = await readFile(path);
  const encoding = BYTE_ORDER_MARKS[bytes.toString('hex', 0, 2)] ?? (isUtf8(bytes) ? 'utf-8' : 'windows-1252');
  return new TextDecoder(encoding).decode(bytes);
}

/** `parameter` names the source in errors. Lines before the first URL are titles or a header. */
function parseUrlList(text: string, parameter: string): string[] {
  const jsonUrls = parseJsonArray(text);
  if (jsonUrls) return jsonUrls;
  const urls: string[] = [];
  let header = '';
  for (const [index, rawLine] of text.split(/\r\n?|[\n\u2028\u2029]/).entries()) {
    // Removes invisible characters, a DOS end-of-file mark and a comment.
    const line = rawLine.replace(/[\u200b\ufeff]|[^\P{Cc}\t]|(^|\s)(#|\/\/ ).*/gu, '');
    if (/^[\s,;"]*$/.test(line)) continue;
    const lineUrls = findUrls(line, header);
    if (lineUrls?.length) urls.push(...lineUrls);
    else if (lineUrls && !urls.length && findUrlColumn(header, getDelimiter(line, header)) < 1) header = line;
    else
      throw new ReynardError(
        'bad-arguments',
        `Line ${index + 1} of ${parameter} is ${quote(removeUserinfo(line), 100)}; expected one URL per line, or a table with a header row that has a "url" column. Encode a space in a URL as %20.`,
      );
  }
  return urls;
}

function parseJsonArray(text: string): string[] | undefined {
  try {
    return z.array(z.string().trim()).parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** Undefined if the line is ambiguous. */
function findUrls(line: string, header: string): string[] | undefined {
  const delimiter = getDelimiter(line, header);
  const cells = splitCells(line, delimiter);
  const columnIndex = findUrlColumn(header, delimiter);
  const candidates = (cells.length > 1 && columnIndex >= 0 ? cells.slice(columnIndex, columnIndex + 1) : cells)
    .map((cell) =>
      cell.replace(/^([-*•]|\d+[.)])\s+/, '').replace(/^(?:<(.*)>|'(.*)'|“(.*)”|\[.*\]\((.*)\))$/, '$1$2$3$4'),
    )
    .filter((cell) => URL_START.test(cell) || URL_START.test(removeUserinfo(cell).replace(/^[^/:]*$/, '')));
  // With a header, two URLs in a row are different columns, such as a page and its image.
  if (header && candidates.length > 1) return undefined;
  const urls = candidates.flatMap((cell) => cell.split(/\s+/));
  return urls.every((url) => URL_START.test(removeUserinfo(url))) ? urls : undefined;
}

/** A comma or semicolon is valid inside a URL, so it is a delimiter only if `header` or `line` indicates that. */
function getDelimiter(line: string, header: string): string {
  const headerDelimiter = ['\t', ';', ','].find(
    (delimiter) => findUrlColumn(header, delimiter) >= 0 && header.includes(delimiter),
  );
  if (headerDelimiter) return headerDelimiter;
  if (line.includes('\t')) return '\t';
  const hasEvidence = (delimiter: string): boolean =>
    line.includes(delimiter) &&
    (new RegExp(`${delimiter}(?! )`).test(header) ||
      new RegExp(`^[^/]*${delimiter}|["\\s]${delimiter}|${delimiter}(["\\s]|$)|^[^?]*${delimiter}https?://`).test(
        line,
      ));
  return [';', ','].find(hasEvidence) ?? '\t';
}

function findUrlColumn(header: string, delimiter: string): number {
  return splitCells(header, delimiter).findIndex((name) => URL_HEADER.test(name));
}

function splitCells(line: string, delimiter: string): string[] {
  const cell = new RegExp(`(?:^|${delimiter})(?: *"((?:[^"]|"")*)" *(?=${delimiter}|$)|([^${delimiter}]*))`, 'g');
  // The leading space gives an empty first cell a match of its own.
  return Array.from(` ${line}`.matchAll(cell), ([, quoted, plain = '']) =>
    (quoted?.replaceAll('""', '"') ?? plain).trim(),
  );
}
