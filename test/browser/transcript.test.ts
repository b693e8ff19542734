import { join } from 'node:path';
import { expect } from 'vitest';
import { findExecutable } from '../../native-host/browser/supervision/find-executable.ts';
import { test as base } from '../fixtures/browser.ts';

const YT_DLP = findExecutable({ commands: ['yt-dlp'], mac: [], windows: [] });
const VIDEO = 'https://youtu.be/abcdefghijk?si=x';

const test = base.extend({
  /** The fixture site mocks YouTube, and yt-dlp is missing unless `settings` sets `ytDlpPath`. */
  viewer: ({ newAgent, site, workspace }, use) =>
    use((settings) =>
      newAgent({ siteOrigins: [`youtube=${site.origin}`], ytDlpPath: join(workspace, 'none'), ...settings }),
    ),
});

const createJson3Captions = (...lines) =>
  JSON.stringify({ events: lines.map((utf8, index) => ({ tStartMs: index * 61_000, segs: [{ utf8 }] })) });
const createTrack = (languageCode, kind) => ({
  languageCode,
  kind,
  baseUrl: `/api/timedtext?v=abcdefghijk&lang=${languageCode}`,
});

/** Like the real player, the mock adds a `pot` token that the URLs in `captionTracks` lack. */
function serveWatchPage(site, captionTracks, playabilityStatus = { status: 'OK' }) {
  const captions = captionTracks && { playerCaptionsTracklistRenderer: { captionTracks } };
  const response = JSON.stringify({ playabilityStatus, videoDetails: { title: 'Foxes};' }, captions });
  site.page(
    `<div id=movie_player></div><script>var ytInitialPlayerResponse = ${response};var meta = 1;
    fetch('/api/timedtext?v=advertisement&lang=en&pot=1');
    movie_player.setOption = (_module, _option, { languageCode }) => fetch('/api/timedtext?v=abcdefghijk&pot=1&lang=' + languageCode);</script>`,
    { path: '/watch' },
  );
}

function serveCaptions(site, getResponseBody) {
  site.route('/api/timedtext', ({ url, headers }, response) => {
    const query = new URL(url, site.origin).searchParams;
    response
      .writeHead(200, { 'content-type': 'text/plain' })
      .end(query.get('v') === 'advertisement' ? createJson3Captions('Buy') : getResponseBody(query, headers));
  });
}

test("captions come in the requested language, with the session's login, and a long text is paged", async ({
  viewer,
  site,
}) => {
  const agent = viewer({ maxExtractChars: 1000 });
  await agent.call('cookies', { cookies: [{ name: 'id', value: 'fox', domain: '127.0.0.1' }] });
  serveWatchPage(site, [createTrack('en', 'asr'), createTrack('de-DE')]);
  serveCaptions(site, (query, { cookie }) =>
    createJson3Captions(...Array.from({ length: 61 }, (_, n) => `${query.get('lang')} ${cookie} ${n}`)),
  );
  const { text, value } = await agent.call('transcript', { url: VIDEO, languages: ['fr', 'de'] });
  expect(value).toMatchObject({ title: 'Foxes};', language: 'de-DE', automatic: false, source: 'browser' });
  expect(text).toContain('[00:00] de-DE id=fox 0\n[01:01] de-DE id=fox 1\n');
  const rest = await agent.read({ cursor: /cursor=(\S+)/.exec(text)[1] });
  expect(rest.text).toMatch(/\[1:01:00\] de-DE id=fox 60$/);
  expect((await agent.call('transcript', { url: VIDEO, languages: ['fr'] })).text).toContain(
    '"en" (automatic), from the browser. None of languages',
  );
});

test("when the listed address gives nothing or is refused, the player's own request is read", async ({
  viewer,
  site,
  forbidden,
}) => {
  const agent = viewer();
  serveCaptions(site, (query) => (query.has('pot') ? createJson3Captions('With a token') : ''));
  for (const listedTrack of [createTrack('en'), { languageCode: 'en', baseUrl: forbidden.origin }]) {
    serveWatchPage(site, [listedTrack]);
    expect((await agent.call('transcript', { url: VIDEO })).value.cues).toEqual([{ startMs: 0, text: 'With a token' }]);
  }
  expect(forbidden.connections).toBe(0);
});

test('no captions, withheld captions and a missing video are told apart', async ({ viewer, site }) => {
  const agent = viewer();
  serveCaptions(site, () => '');
  const getErrorText = async (...pageArgs) => {
    serveWatchPage(site, ...pageArgs);
    return (await agent.tryCallTool('transcript', { url: VIDEO })).text;
  };
  expect(await getErrorText(undefined)).toMatch(/^no-match: This video has no captions/);
  expect(await getErrorText([createTrack('en')])).toMatch(/^blocked: Captions withheld/);
  expect(await getErrorText(undefined, { status: 'LOGIN_REQUIRED', reason: 'Sign in' })).toMatch(
    /^blocked: Captions withheld.*Sign in/,
  );
  expect(await getErrorText(undefined, { status: 'ERROR', reason: 'Video unavailable' })).toMatch(
    /^navigate-failed: .*Video unavailable/,
  );
});

test('yt-dlp brings the captions, through the network guard', async ({ viewer, site, forbidden, skip }) => {
  skip(!YT_DLP, 'yt-dlp is not installed');
  const agent = viewer({ ytDlpPath: YT_DLP });
  const serveVtt = (server, language) =>
    server.file(`/${language}.vtt`, `WEBVTT\n\n00:01.000 --> 00:02.000\nIn ${language}\n`, 'text/vtt');
  const tracks = Object.entries({ en: site, de: site, fr: forbidden }).map(
    ([language, server]) => `<track kind="subtitles" srclang="${language}" src="${serveVtt(server, language)}">`,
  );
  site.page(`<title>Foxes</title><video src="/video.mp4">${tracks.join('')}</video>`, { path: '/watch' });
  const { value } = await agent.call('transcript', { url: VIDEO, languages: ['de'] });
  expect(value).toMatchObject({
    source: 'yt-dlp',
    available: ['en', 'de', 'fr'],
    cues: [{ startMs: 1000, text: 'In de' }],
  });
  expect(site.requests.map(({ url }) => url)).toEqual(['/watch?v=abcdefghijk', '/de.vtt']);
  site.page(`<video src="/video.mp4">${tracks[2]}</video>`, { path: '/watch' });
  expect((await agent.tryCallTool('transcript', { url: VIDEO })).text).toContain('yt-dlp brought no captions');
  expect(forbidden.connections).toBe(0);
});
