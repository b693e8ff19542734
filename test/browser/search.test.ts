import { expect } from 'vitest';
import { SITE_NAMES } from '../../native-host/protocol/search-sites.ts';
import { test as base } from '../fixtures/browser.ts';

const test = base.extend({
  /** Maps every search site's origin to the fixture site. */
  agent: ({ newAgent, site }, use) =>
    use(
      newAgent({
        siteOrigins: SITE_NAMES.filter((name) => name !== 'subreddit').map((name) => `${name}=${site.origin}`),
      }),
    ),
});

const MOCK_RESULT_PAGES = {
  google: [
    '/search',
    `<div id=search><div data-hveid=1><div data-hveid=2><a href="/url?q=http://localhost/fox"><h3>Red fox</h3></a><div class=VwiC3b>Small &amp; quick</div></div>
    <div class=g><a href="javascript:void 0"><h3>People also ask</h3></a></div></div></div>`,
    'http://localhost/fox',
  ],
  youtube: [
    '/results',
    `<body><script>setTimeout(() => document.body.innerHTML = '<ytd-video-renderer><a id=video-title href=/fox>Red fox</a><p class=metadata-snippet-text>Small &amp; quick</p></ytd-video-renderer>', 300)</script>`,
  ],
  amazon: [
    '/s',
    '<div data-component-type=s-search-result><a href=/fox><h2>Red fox</h2></a><span class=a-price><span class=a-offscreen>Small &amp; quick</span></span></div>',
  ],
  wikipedia: [
    '/wiki/Special:Search',
    '<li class=mw-search-result><div class=mw-search-result-heading><a href=/fox>Red <b>fox</b></a></div><div class=searchresult>Small &amp; quick</div>',
  ],
  twitter: [
    '/search',
    '<article data-testid=tweet><div data-testid=User-Name>Red fox</div><a href=/fox><time>1h</time></a><div data-testid=tweetText>Small &amp; quick</div></article>',
  ],
  yelp: ['/search', '<li><h3><a href=/biz/fox>Red fox</a></h3><p>Small &amp; quick', '/biz/fox'],
  spotify: [
    '/search/fox',
    '<div data-testid=tracklist-row><a href=/track/fox>Red fox</a><a href=/artist/a>Small &amp; quick</a></div>',
    '/track/fox',
  ],
};

test('results come as records of title, URL and snippet', async ({ agent, site }) => {
  let tabId: string | undefined;
  for (const [name, [path, html, link = '/fox']] of Object.entries(MOCK_RESULT_PAGES)) {
    site.page(html, { path });
    const { value } = await agent.call('search', { site: name, query: 'fox', tabId });
    expect(value.results, name).toEqual([
      { title: 'Red fox', url: new URL(link, site.origin).href, snippet: 'Small & quick' },
    ]);
    tabId = value.tabId;
  }
});

test("Reddit's JSON becomes records, and an empty listing is no results", async ({ agent, site }) => {
  const createListing = (...posts) => JSON.stringify({ data: { children: posts.map((data) => ({ data })) } });
  const post = {
    title: 'Q&amp;A',
    permalink: '/r/foxes/1/',
    subreddit: 'foxes',
    score: 5,
    num_comments: 2,
    selftext: 'Ask\nme',
  };
  site.file('/r/foxes.json', createListing(post), 'application/json');
  site.file('/search.json', createListing(), 'application/json');
  expect((await agent.call('search', { site: 'subreddit', query: 'r/foxes' })).value.results).toEqual([
    { title: 'Q&A', url: `${site.origin}/r/foxes/1/`, snippet: 'r/foxes, 5 points, 2 comments. Ask me' },
  ]);
  expect((await agent.call('search', { site: 'reddit', query: 'zzz' })).text).toContain('0 results');
});

test('a page with no records is read as usual, and a macro opens the same address', async ({ agent, site }) => {
  site.page('<h1>Streams</h1>', { path: '/search' });
  const query = 'a&b #c/é';
  expect((await agent.call('search', { site: 'twitch', query })).value.snapshot).toBe('# Streams');
  expect((await agent.call('search', { site: 'X', query })).value.snapshot).toBe('# Streams');
  expect((await agent.open('@twitch_search', { query })).value.snapshot).toBe('# Streams');
  const encodedQuery = 'a%26b%20%23c%2F%C3%A9';
  expect(site.requests.map(({ url }) => url)).toEqual([
    `/search?term=${encodedQuery}`,
    `/search?q=${encodedQuery}`,
    `/search?term=${encodedQuery}`,
  ]);
  expect((await agent.tryCallTool('open', { url: '@gogle_search', query })).text).toContain(
    'Did you mean @google_search?',
  );
});

test('a consent, login or bot wall is reported as that', async ({ agent, site }) => {
  site.page('<h1>Before you continue to Google</h1><button>Reject all</button>', { path: '/search' });
  site.file('/search/results/all/', '', 'text/plain', {
    status: 302,
    headers: { location: site.page('Welcome', { path: '/login' }) },
  });
  site.page('Enter the characters you see below', { path: '/s' });
  site.page('Whoa there', { path: '/search.json', status: 403 });
  const expectedPatterns = {
    google: /consent[\s\S]*"Reject all" \[e/,
    linkedin: /login page/,
    amazon: /CAPTCHA/,
    reddit: /HTTP 403/,
  };
  for (const [name, expectedPattern] of Object.entries(expectedPatterns)) {
    const { error, text } = await agent.tryCallTool('search', { site: name, query: 'fox' });
    expect([error?.code, text]).toEqual(['blocked', expect.stringMatching(expectedPattern)]);
  }
});
