import { expect, test } from 'vitest';
import { expandMacroUrl } from '../../native-host/tools/search/sites.ts';

const getMacroHref = (macro, query, siteOrigins = []) => expandMacroUrl(macro, query, { siteOrigins }).href;

test.for(
  Object.entries({
    '@google_search': 'www.google.com/search?q=a%2Fb',
    '@youtube_search': 'www.youtube.com/results?search_query=a%2Fb',
    '@amazon_search': 'www.amazon.com/s?k=a%2Fb',
    '@reddit_search': 'www.reddit.com/search.json?q=a%2Fb&limit=25',
    '@reddit_subreddit': 'www.reddit.com/r/a%2Fb.json?limit=25',
    '@wikipedia_search': 'en.wikipedia.org/wiki/Special:Search?search=a%2Fb',
    '@twitter_search': 'twitter.com/search?q=a%2Fb',
    '@yelp_search': 'www.yelp.com/search?find_desc=a%2Fb',
    '@spotify_search': 'open.spotify.com/search/a%2Fb',
    '@netflix_search': 'www.netflix.com/search?q=a%2Fb',
    '@linkedin_search': 'www.linkedin.com/search/results/all/?keywords=a%2Fb',
    '@instagram_search': 'www.instagram.com/explore/tags/a%2Fb',
    '@tiktok_search': 'www.tiktok.com/search?q=a%2Fb',
    '@twitch_search': 'www.twitch.tv/search?term=a%2Fb',
  }),
)('%s leads to its site, with the query encoded', ([macro, address]) => {
  expect(getMacroHref(macro, 'a/b')).toBe(`https://${address}`);
});

test('only a subreddit needs no query, and the operator can name another address for a site', () => {
  expect(getMacroHref('@reddit_subreddit', '', ['reddit=https://old.reddit.com/'])).toBe(
    'https://old.reddit.com/r/all.json?limit=25',
  );
  expect(() => getMacroHref('@spotify_search', ' .. ')).toThrow('query must contain');
});
