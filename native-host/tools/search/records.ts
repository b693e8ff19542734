/** The records on a page of search results. */

import { z } from 'zod';
import type { ResultLayout, SearchRecord } from '../../protocol/harvest.ts';
import { truncateText } from '../../runtime/text.ts';
import type { TabOperation } from '../../sessions/operations/tab-operation.ts';

const redditListingSchema = z.object({
  data: z.object({
    children: z.array(
      z.object({
        data: z.object({
          title: z.string(),
          permalink: z.string(),
          subreddit: z.string().default(''),
          score: z.number().default(0),
          num_comments: z.number().default(0),
          selftext: z.string().default(''),
        }),
      }),
    ),
  }),
});

/** Returns undefined if no record can be extracted, and an empty array only if the site reports zero results. */
export async function extractSearchRecords(
  operation: TabOperation,
  layout: ResultLayout | 'reddit',
): Promise<SearchRecord[] | undefined> {
  if (layout === 'reddit') return extractRedditPosts(operation);
  const rawRecords = await operation.callPage(await operation.getTopDocument(), 'searchRecords', layout);
  const records = rawRecords.map((record) => ({ ...record, url: unwrapRedirectUrl(record.url) }));
  const distinct = [...Map.groupBy(records, ({ url }) => url).values()].map(([first]) => first as SearchRecord);
  const validRecords = distinct.filter(({ title, url }) => title && /^https?:/.test(url));
  return validRecords.length ? validRecords : undefined;
}

/** Google wraps some result links in its own redirect URL. */
function unwrapRedirectUrl(url: string): string {
  const link = URL.parse(url);
  return (link?.pathname === '/url' && (link.searchParams.get('url') ?? link.searchParams.get('q'))) || url;
}

async function extractRedditPosts(operation: TabOperation): Promise<SearchRecord[] | undefined> {
  const { decodeHTML } = await import('entities/decode');
  const { cells } = await operation.callPage(await operation.getTopDocument(), 'extract', {
    fields: [{ selector: 'pre' }],
  });
  try {
    return redditListingSchema.parse(JSON.parse(cells[0]?.[0]?.text ?? '')).data.children.map(({ data: post }) => ({
      title: decodeHTML(post.title),
      url: new URL(post.permalink, operation.tab.url).href,
      snippet: truncateText(
        `r/${post.subreddit}, ${post.score} points, ${post.num_comments} comments. ${decodeHTML(post.selftext)}`
          .replace(/\s+/g, ' ')
          .trim(),
        300,
      ),
    }));
  } catch {
    return undefined;
  }
}
