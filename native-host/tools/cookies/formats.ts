/** Parses exported cookie files. No error or skip reason contains a cookie value or an unparsable line. */

import { isIP } from 'node:net';
import type { Cookie } from '../../browser/driver.ts';
import { ReynardError } from '../../protocol/errors.ts';

/** One line or item: a cookie, a parse failure, or a cookie with the reason to skip it. */
export interface CookieEntry {
  where: string;
  cookie?: Cookie;
  skipped?: string;
}

export interface CookieFile {
  entries: CookieEntry[];
  /** The number of origins whose localStorage a storage state also contains. */
  storageOrigins: number;
}

const SUPPORTED_FORMATS_HINT =
  "Expected Netscape cookies.txt, a cookie extension's JSON or a Playwright storage state.";
const MAX_EXPIRY_SECONDS = 253_402_300_799;
const SECONDS_FROM_1601 = 11_644_473_600;
const SAME_SITE = new Map<string, Cookie['sameSite']>([
  ['strict', 'Strict'],
  ['lax', 'Lax'],
  ['none', 'None'],
  ['no_restriction', 'None'],
]);
/** Matches a line whose tabs an editor or a chat client converted to spaces. */
const SPACE_SEPARATED_LINE = /^(\S+) +(\S+) +(\/\S*) +(\S+) +(\S+) +(\S+)(?: +(.*))?$/;

export function parseCookieFile(text: string): CookieFile {
  if (!/^\s*[[{]/.test(text) || /^\s*\[[\da-f:]+\]\s/i.test(text))
    return { entries: parseNetscapeLines(text), storageOrigins: 0 };
  let json: { cookies?: unknown; origins?: unknown };
  try {
    json = JSON.parse(text);
  } catch (error) {
    // The parser's own message would quote the file.
    const errorPosition = /line \d+ column \d+/.exec(String(error));
    throw new ReynardError(
      'bad-arguments',
      `The file is not valid JSON${errorPosition ? ` (${errorPosition})` : ''}. Export it again.`,
    );
  }
  const storageOrigins = Array.isArray(json.origins) ? json.origins.length : 0;
  return { entries: parseCookieObjects([json.cookies ?? json].flat()), storageOrigins };
}

export function ensureHasCookie(entries: CookieEntry[]): void {
  if (entries.some(({ cookie }) => cookie)) return;
  const [firstEntry] = entries;
  throw new ReynardError(
    'bad-arguments',
    `No cookie was found${firstEntry ? ` (${firstEntry.where}: ${firstEntry.skipped})` : ''}. ${SUPPORTED_FORMATS_HINT}`,
  );
}

function parseNetscapeLines(text: string): CookieEntry[] {
  return text.split(/\r\n|\r|\n/).flatMap((rawLine, index) => {
    const where = `line ${index + 1}`;
    const unquotedLine = unquoteFields(rawLine.trim());
    const line = unquotedLine.replace(/^#HttpOnly_/i, '');
    if (!line || line.startsWith('#')) return [];
    const fields = line.includes('\t')
      ? line.split('\t').map((field) => field.trim())
      : SPACE_SEPARATED_LINE.exec(line)?.slice(1);
    // Trimming the line removes the tab before an empty value.
    const [domain, subdomains, path, secure, expires, name, value = '', extra] = fields ?? [];
    if (
      name === undefined ||
      extra !== undefined ||
      ![subdomains, secure].every((flag) => /^(true|false)$/i.test(flag ?? ''))
    )
      return [{ where, skipped: 'not the seven tab-separated fields of a cookie' }];
    const httpOnly = line !== unquotedLine;
    return [
      createCookieEntry(where, {
        domain,
        hostOnly: !isTrueFlag(subdomains),
        path,
        secure,
        expires,
        name,
        value,
        httpOnly,
      }),
    ];
  });
}

/** A spreadsheet may put every field in quotes. No domain begins with one, though a value may. */
function unquoteFields(line: string): string {
  if (!line.startsWith('"')) return line;
  return line.replace(/(?<=^|\t)"([^\t]*)"(?=\t|$)/g, (_field, inner) => inner.replaceAll('""', '"'));
}

export function parseCookieObjects(items: unknown[]): CookieEntry[] {
  return items.map((item, index) => {
    const rawFields: Record<string, unknown> = Object(item);
    // Cookie Quick Manager uses different field names.
    const fields = 'Host raw' in rawFields ? convertQuickManagerFields(rawFields) : rawFields;
    return createCookieEntry(`cookie ${index + 1}`, {
      ...fields,
      expires: isTrueFlag(fields.session) ? 0 : (fields.expires ?? fields.expirationDate ?? fields.expiry),
    });
  });
}

function convertQuickManagerFields(rawFields: Record<string, unknown>): Record<string, unknown> {
  const getRawField = (name: string): unknown => rawFields[`${name} raw`];
  return {
    domain: getRawField('Host'),
    name: getRawField('Name'),
    value: getRawField('Content'),
    path: getRawField('Path'),
    expires: getRawField('Expires'),
    secure: getRawField('Send for'),
    httpOnly: getRawField('HTTP only'),
    hostOnly: getRawField('This domain only'),
    sameSite: getRawField('SameSite'),
  };
}

function isTrueFlag(flag: unknown): boolean {
  return /^(true|1)$/i.test(String(flag));
}

function createCookieEntry(where: string, fields: Record<string, unknown>): CookieEntry {
  const { name, value, path, partitionKey } = fields;
  if (typeof name !== 'string' || typeof value !== 'string')
    return { where, skipped: 'its name or value is missing, or is not text' };
  const domain = normalizeDomain(fields.domain || fields.url, fields.hostOnly);
  if (!domain) return { where, skipped: 'it has no valid domain' };
  const secure = isTrueFlag(fields.secure ?? String(fields.url).startsWith('https:'));
  const policy = String(fields.sameSite ?? '')
    .trim()
    .toLowerCase();
  const sameSite = SAME_SITE.get(policy);
  const partition: unknown = Object(partitionKey).topLevelSite ?? partitionKey;
  const expires = parseExpirySeconds(fields.expires);
  const cookie: Cookie = {
    name,
    value,
    domain,
    path: typeof path === 'string' && path.startsWith('/') ? path : '/',
    expires,
    secure,
    httpOnly: isTrueFlag(fields.httpOnly),
    // Firefox exports None for an unspecified SameSite, and browsers reject None without Secure.
    ...(sameSite && (secure || sameSite !== 'None') && { sameSite }),
    ...(typeof partition === 'string' && partition && { partitionKey: partition }),
  };
  if (/[\p{Cc};=]/u.test(name)) return { where, skipped: 'its name contains an invalid character' };
  if (/[\p{Cc};]/u.test(value)) return { where, cookie, skipped: 'its value contains an invalid character' };
  if (!sameSite && !/^(|unspecified|unset|default|-1)$/.test(policy))
    return { where, cookie, skipped: 'its sameSite is not Strict, Lax or None' };
  if (Number.isNaN(expires)) return { where, cookie, skipped: 'its expiry is not a time' };
  return expires !== -1 && expires * 1000 <= Date.now() ? { where, cookie, skipped: 'expired' } : { where, cookie };
}

/** The result has a leading dot if the cookie also applies to subdomains. */
function normalizeDomain(rawDomain: unknown, hostOnly: unknown): string | undefined {
  const [, dot, rest] = /^(?:https?:\/\/)?(\.?)(.+)$/.exec(typeof rawDomain === 'string' ? rawDomain.trim() : '') ?? [];
  const host = rest && URL.parse(`http://${rest}`)?.hostname;
  if (!host) return undefined;
  // A leading dot overrides `hostOnly`, which some exporters set incorrectly.
  const includesSubdomains = dot || (hostOnly !== undefined && hostOnly !== null && !isTrueFlag(hostOnly));
  return includesSubdomains && host.includes('.') && !isIP(host) ? `.${host}` : host;
}

/** Returns epoch seconds, or -1 for a session cookie. Browser databases use finer units; Chromium's epoch is 1601. */
function parseExpirySeconds(expiry: unknown): number {
  const isDate = typeof expiry === 'string' && /^\d{4}-\d\d-\d\dT|GMT$/.test(expiry);
  const timestamp = isDate ? Date.parse(expiry) / 1000 : /^session$/i.test(String(expiry)) ? 0 : Number(expiry ?? 0);
  if (timestamp <= 0) return -1;
  const seconds =
    timestamp > 1e16 ? timestamp / 1e6 - SECONDS_FROM_1601 : timestamp > 1e12 ? timestamp / 1000 : timestamp;
  return Math.min(Math.floor(seconds), MAX_EXPIRY_SECONDS);
}
