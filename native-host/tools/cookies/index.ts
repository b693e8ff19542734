import { readFile, stat } from 'node:fs/promises';
import { domainToASCII } from 'node:url';
import { z } from 'zod';
import type { ContextDriver, Cookie } from '../../browser/driver.ts';
import { quote, ReynardError } from '../../protocol/errors.ts';
import { formatCount } from '../../runtime/text.ts';
import { defineTool, type ToolCall } from '../tool.ts';
import { type CookieEntry, type CookieFile, ensureHasCookie, parseCookieFile, parseCookieObjects } from './formats.ts';

export interface CookiesResult {
  imported: number;
  /** The number of imported cookies per domain. */
  domains: Record<string, number>;
  /** The number of cookies that `domainSuffix` excluded. */
  otherDomains: number;
  skipped: { where: string; name?: string; domain?: string; reason: string }[];
  /** The number of origins whose localStorage the file contains. localStorage is not imported. */
  storageOrigins: number;
}

const MAX_FILE_BYTES = 5 * 2 ** 20;
const MAX_COOKIES = 10_000;
const BATCH_SIZE = 100;

const getCookieHost = ({ domain }: Cookie): string => domain.replace(/^\./, '');
const getCookieKey = ({ domain, path, name, partitionKey }: Cookie): string =>
  JSON.stringify([domain, path, name, partitionKey]);

export const cookies = defineTool({
  name: 'camofox_cookies',
  description: 'Import cookies (cookies.txt or JSON) to sign this session in. Not for exporting or reading them.',
  annotations: { destructiveHint: false, openWorldHint: false },
  positionals: ['path'],
  input: z.strictObject({
    path: z.string().min(1).optional(),
    cookies: z.array(z.looseObject({}).meta({ opaque: true })).optional(),
    domainSuffix: z.string().min(1).optional(),
  }),

  async run({ path, cookies, domainSuffix }, call): Promise<CookiesResult> {
    if (!path === !cookies) throw new ReynardError('bad-arguments', 'Set either path or cookies.');
    const { entries, storageOrigins } = path
      ? await readCookieFile(call.session.files.readable(path))
      : { entries: parseCookieObjects(cookies ?? []), storageOrigins: 0 };
    ensureHasCookie(entries);
    const suffix = domainSuffix === undefined ? undefined : parseDomainSuffix(domainSuffix);
    const selectedEntries = entries.filter(
      ({ cookie }) => !cookie || !suffix || `.${getCookieHost(cookie)}`.endsWith(suffix),
    );
    if (selectedEntries.length > MAX_COOKIES)
      throw new ReynardError('too-large', `Cookie count exceeds ${MAX_COOKIES}. Filter with domainSuffix.`);
    await storeCookies(selectedEntries, call);
    const imported = selectedEntries.flatMap(({ cookie, skipped }) => (cookie && !skipped ? cookie : []));
    return {
      imported: imported.length,
      domains: Object.fromEntries(
        [...Map.groupBy(imported, getCookieHost)].map(([host, hostCookies]) => [host, hostCookies.length]),
      ),
      otherDomains: entries.length - selectedEntries.length,
      skipped: selectedEntries.flatMap(({ where, cookie, skipped }) =>
        skipped ? { where, name: cookie?.name, domain: cookie && getCookieHost(cookie), reason: skipped } : [],
      ),
      storageOrigins,
    };
  },

  render({ imported, domains, otherDomains, skipped, storageOrigins }) {
    const counts = Object.entries(domains).map(([domain, count]) => `${domain} ${count}`);
    const lines = [
      `Imported ${formatCount(imported, 'cookie')}${imported ? `: ${counts.join(', ')}. Open tabs need a refresh` : ''}.`,
      otherDomains && `Left out ${otherDomains} outside domainSuffix.`,
      storageOrigins && `The localStorage of ${formatCount(storageOrigins, 'origin')} was not imported.`,
      ...skipped.map(
        ({ where, name, domain, reason }) =>
          `Skipped ${where}${name === undefined ? '' : ` (${quote(name, 60)} of ${domain})`}: ${reason}.`,
      ),
    ];
    return { head: lines.filter(Boolean).join('\n') };
  },
});

function parseDomainSuffix(text: string): string {
  const domain = domainToASCII(text.trim().replace(/^\*?\./, ''));
  if (!domain) throw new ReynardError('bad-arguments', 'domainSuffix must be a domain, such as example.com.');
  return `.${domain}`;
}

async function readCookieFile(path: string): Promise<CookieFile> {
  if ((await stat(path)).size > MAX_FILE_BYTES)
    throw new ReynardError('too-large', `${quote(path)} is larger than 5 MB. Export only the sites that you need.`);
  const text = new TextDecoder().decode(await readFile(path));
  if (/[\0\ufffd]/.test(text))
    throw new ReynardError('bad-arguments', `${quote(path)} is not UTF-8 text. Save it as UTF-8, or export it again.`);
  return parseCookieFile(text);
}

/** Adds the cookies to each browser that the session uses, and sets `skipped` on those that were not stored. */
async function storeCookies(entries: CookieEntry[], call: ToolCall): Promise<void> {
  const { session, signal } = call;
  const validEntries = entries.filter((entry): entry is CookieEntry & { cookie: Cookie } => !entry.skipped);
  for (const duplicates of Map.groupBy(validEntries, ({ cookie }) => getCookieKey(cookie)).values())
    for (const earlier of duplicates.slice(0, -1)) earlier.skipped = 'a later one replaces it';
  const pending = validEntries.filter(({ skipped }) => !skipped);
  if (!pending.length) return;
  await session.getContext(call);
  for (const browser of session.scope.browsers) {
    const context = await session.scope.getContext(browser);
    for (let offset = 0; offset < pending.length && !signal.aborted; offset += BATCH_SIZE) {
      call.progress({ progress: offset, total: pending.length, message: 'Importing cookies' });
      await addCookieBatch(
        context,
        pending.slice(offset, offset + BATCH_SIZE).map(({ cookie }) => cookie),
      );
    }
    // Browsers silently drop some cookies, such as those over a domain's quota.
    const getKeyWithValue = (cookie: Cookie): string => getCookieKey({ ...cookie, partitionKey: cookie.value.trim() });
    const storedKeys = new Set((await context.getCookies()).map(getKeyWithValue));
    for (const entry of pending)
      if (!storedKeys.has(getKeyWithValue(entry.cookie)))
        entry.skipped = signal.aborted ? 'cancelled' : `${context.engine} refused it`;
  }
}

/** One invalid cookie makes a browser reject the whole `batch`, so a failed batch is retried per cookie. */
async function addCookieBatch(context: ContextDriver, batch: Cookie[]): Promise<void> {
  await context.addCookies(batch).catch(() => Promise.allSettled(batch.map((cookie) => context.addCookies([cookie]))));
}
