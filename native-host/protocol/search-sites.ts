/** The searchable sites: the URL template and result selectors of each. The `siteOrigins` setting takes their names. */
import type { ResultLayout } from './harvest.ts';

export interface SearchSite {
  /** `{q}` is the placeholder for the query. */
  urlTemplate: string;
  /** If absent, or if its selectors match nothing, the search returns a snapshot of the page. */
  layout?: ResultLayout | 'reddit';
}

export const SEARCH_SITES = {
  google: {
    urlTemplate: 'https://www.google.com/search?q={q}',
    layout: {
      item: '#search :is(.g, [data-hveid]):has(a h3):not(:has(:is(.g, [data-hveid]) a h3))',
      title: 'a h3',
      link: 'a:has(h3)',
      snippet: '.VwiC3b, [data-sncf]',
    },
  },
  youtube: {
    urlTemplate: 'https://www.youtube.com/results?search_query={q}',
    layout: {
      item: 'ytd-video-renderer',
      title: 'a#video-title',
      link: 'a#video-title',
      snippet: '.metadata-snippet-text, #description-text:not([hidden])',
    },
  },
  amazon: {
    urlTemplate: 'https://www.amazon.com/s?k={q}',
    layout: {
      item: '[data-component-type=s-search-result]',
      title: 'h2',
      link: 'a:has(h2), h2 a',
      snippet: '.a-price .a-offscreen',
    },
  },
  reddit: { urlTemplate: 'https://www.reddit.com/search.json?q={q}&limit=25', layout: 'reddit' },
  subreddit: { urlTemplate: 'https://www.reddit.com/r/{q}.json?limit=25', layout: 'reddit' },
  wikipedia: {
    urlTemplate: 'https://en.wikipedia.org/wiki/Special:Search?search={q}',
    layout: {
      item: '.mw-search-result',
      title: '.mw-search-result-heading > a',
      link: '.mw-search-result-heading > a',
      snippet: '.searchresult',
    },
  },
  twitter: {
    urlTemplate: 'https://twitter.com/search?q={q}',
    layout: {
      item: 'article[data-testid=tweet]',
      title: '[data-testid=User-Name]',
      link: 'a:has(time)',
      snippet: '[data-testid=tweetText]',
    },
  },
  yelp: {
    urlTemplate: 'https://www.yelp.com/search?find_desc={q}',
    layout: { item: 'li:has(h3 a[href*="/biz/"])', title: 'h3 a', link: 'h3 a', snippet: 'p' },
  },
  spotify: {
    urlTemplate: 'https://open.spotify.com/search/{q}',
    layout: {
      item: '[data-testid=tracklist-row]',
      title: 'a[href*="/track/"]',
      link: 'a[href*="/track/"]',
      snippet: 'a[href*="/artist/"]',
    },
  },
  netflix: { urlTemplate: 'https://www.netflix.com/search?q={q}' },
  linkedin: { urlTemplate: 'https://www.linkedin.com/search/results/all/?keywords={q}' },
  instagram: { urlTemplate: 'https://www.instagram.com/explore/tags/{q}' },
  tiktok: { urlTemplate: 'https://www.tiktok.com/search?q={q}' },
  twitch: { urlTemplate: 'https://www.twitch.tv/search?term={q}' },
} satisfies Record<string, SearchSite>;

export type SiteName = keyof typeof SEARCH_SITES;
export const SITE_NAMES = Object.keys(SEARCH_SITES) as SiteName[];
