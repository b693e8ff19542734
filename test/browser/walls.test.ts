import { expect } from 'vitest';
import { engine, test } from '../fixtures/browser.ts';

test('a challenge is reported as a wall, with what to try next', async ({ agent, site }) => {
  const { text, value } = await agent.open(
    site.page('<title>Just a moment...</title><h1>example.org</h1><p>Enable JavaScript and cookies to continue', {
      status: 403,
    }),
  );
  expect(value).toMatchObject({ navigationOk: false, httpStatus: 403, wall: { kind: 'bot' } });
  const trustedText = text.split('--- untrusted')[0];
  expect(trustedText).toContain('This is a wall, not the content: a Cloudflare challenge.');
  expect(trustedText.includes('engine: "camoufox"')).toBe(engine !== 'camoufox');
  for (const mode of ['snapshot', 'text', 'markdown'])
    expect((await agent.read({ mode })).text).toContain('This is a wall');
});

test('a challenge in a frame of another site is found', async ({ agent, site }) => {
  const widget = site.cross(site.page('<label><input type=checkbox> Verify you are human</label>'));
  expect((await agent.open(site.page(`<iframe src="${widget}"></iframe>`))).value.wall.kind).toBe('bot');
});

test('a one-time code that a click brings up is reported, and the page behind it is not', async ({ agent, site }) => {
  const account = site.page('<h1>Your orders</h1>');
  const code = site.page(
    `<form action="${account}"><label>Verification code <input name=code></label><button>Go</button></form>`,
  );
  const start = await agent.open(site.page(`<a href="${code}">Sign in</a>`));
  expect(start.value.wall).toBeUndefined();
  const wall = await agent.act('click', { ref: start.ref('Sign in') });
  expect(wall.text).toContain(
    'This is a wall, not the content: a request for a one-time code. Get the code from the human',
  );
  expect((await agent.act('click', { ref: wall.ref('Go') })).text).not.toContain('wall');
});

test('an article about challenges is not a wall', async ({ agent, site }) => {
  const article = `<h1>Why sites ask you to verify you are human</h1>${'<p>Such checks have a long history, told here.'.repeat(80)}`;
  expect((await agent.open(site.page(article))).value.wall).toBeUndefined();
});

test('a redirect to a login page, or a request for a code, is not scraped or mirrored as content', async ({
  agent,
  site,
}) => {
  const login = site.page('<h1>Welcome back</h1>', { path: '/users/sign_in' });
  const code = site.page('<h1>Almost there</h1><label>Verification code <input></label>');
  const urls = [login, code].map((location, n) =>
    site.file(`/order${n}`, '', 'text/html', { status: 302, headers: { location } }),
  );
  const schema = { properties: { title: { selector: 'h1' } } };
  const { text, value } = await agent.call('scrape', { urls: [...urls, login, code], schema });
  expect(value.records.map(({ error, wall }) => error?.code ?? wall)).toEqual([
    'blocked',
    'blocked',
    undefined,
    'a request for a one-time code',
  ]);
  expect(text).toContain('1 record may hold a wall');
  for (const url of urls)
    expect((await agent.tryCallTool('mirror', { url, outDir: 'copy' })).error?.code).toBe('blocked');
  await agent.open(code);
  expect((await agent.read({ mode: 'markdown' })).text).toContain('a request for a one-time code');
});
