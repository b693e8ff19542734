import { z } from 'zod';
import { parseWebUrl } from '../../guards/addresses.ts';
import { describeSaved } from '../../guards/files.ts';
import { quote } from '../../protocol/errors.ts';
import { formatCount, truncateText } from '../../runtime/text.ts';
import { removeUserinfo } from '../../runtime/userinfo.ts';
import { defineTool } from '../tool.ts';
import type { CrawlResult } from './copy.ts';
import { MirrorDirectory } from './directory.ts';

export interface MirrorResult extends CrawlResult {
  /** The URL that `url` redirected to, if it has another origin. */
  finalUrl?: string;
}

const DEFAULT_MAX_PAGES = 10;
const MAX_URLS_PER_REASON = 8;

export const mirror = defineTool({
  name: 'camofox_mirror',
  description: `Save an offline copy of a site, ${DEFAULT_MAX_PAGES} pages by default. Not for data: use camofox_scrape.`,
  annotations: { destructiveHint: false },
  writesTo: 'outDir',
  deadline: 10,
  positionals: ['url', 'outDir'],
  input: z.strictObject({
    url: z.string(),
    outDir: z.string().min(1),
    maxPages: z.int().min(1).max(200).optional(),
    waitForSelector: z.string().optional(),
    overwrite: z.boolean().optional(),
    allowLinks: z.array(z.string().min(1)).max(100).optional().describe('Path prefixes to follow even if they may act'),
  }),

  async run(
    { url, outDir, maxPages = DEFAULT_MAX_PAGES, waitForSelector, overwrite = false, allowLinks = [] },
    call,
  ): Promise<MirrorResult> {
    const start = parseWebUrl(url);
    const { files, secrets } = call.session;
    const allowedPrefixes = allowLinks.map((prefix) => removeUserinfo(URL.parse(prefix, start)?.href ?? prefix));
    await using outputDirectory = new MirrorDirectory(files, secrets, outDir, overwrite);
    const { MirrorCrawler } = await import('./copy.ts');
    const crawlResult = await new MirrorCrawler(call, outputDirectory, {
      start,
      maxPages,
      selector: waitForSelector,
      allowedPrefixes,
    }).run();
    const firstPageUrl = crawlResult.pages[0]?.url ?? start.origin;
    return { ...crawlResult, finalUrl: new URL(firstPageUrl).origin === start.origin ? undefined : firstPageUrl };
  },

  render({ pages, assets, leftOut, stopped, saved, finalUrl, keptExisting, ownerOnly }) {
    const scriptsOffCount = pages.filter(({ scriptsOff }) => scriptsOff).length;
    const lines = [
      `${describeSaved(saved)}: ${formatCount(pages.length, 'page')}, ${formatCount(assets, 'asset')}, ${leftOut.length} left out.`,
      finalUrl && `The address led to another site, which is what was copied: ${quote(finalUrl)}.`,
      stopped && `It stopped early (${stopped}).`,
      keptExisting &&
        `The existing copy was kept, since ${stopped ? 'this one is incomplete' : 'some of its files failed to load'}.`,
      ownerOnly && 'The files are owner-only, since a signed-in copy may hold tokens.',
      scriptsOffCount &&
        `Scripts are switched off on ${formatCount(scriptsOffCount, 'page')}, keeping what they built.`,
    ];
    const reasons = [...Map.groupBy(leftOut, ({ why }) => why)].map(([why, items]) => {
      const unlistedCount = items.length - MAX_URLS_PER_REASON;
      const urls = items.slice(0, MAX_URLS_PER_REASON).map(({ url }) => truncateText(url, 200));
      return [`Left out, ${why}:`, ...urls, ...(unlistedCount > 0 ? [`and ${unlistedCount} more`] : [])].join('\n  ');
    });
    return { head: lines.filter(Boolean).join('\n'), content: reasons.join('\n') };
  },
});
