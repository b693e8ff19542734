import { expect } from 'vitest';
import { test } from '../fixtures/browser.ts';
import { BUNDLE, SOURCE_MAP } from '../fixtures/bundle.ts';

const JAVASCRIPT_MIME_TYPE = 'text/javascript';
const getConsoleText = async (agent, args) => (await agent.call('console', args)).text;
const createScriptTag = (site, suffix, options) =>
  `<script src="${site.file('/js/app.js', BUNDLE + suffix, JAVASCRIPT_MIME_TYPE, options)}"></script>`;

test.for([
  ['a comment', '\n//# sourceMappingURL=app.js.map\n', {}],
  ['a header', '', { sourcemap: '/js/app.js.map' }],
  ['a data address', `\n//# sourceMappingURL=data:application/json;base64,${btoa(SOURCE_MAP)}`, {}],
])('frames are given in the original source when %s names the map', async ([, suffix, headers], { agent, site }) => {
  site.file('/js/app.js.map', `\ufeff)]}'\n${SOURCE_MAP}`, 'application/json');
  await agent.open(site.page(createScriptTag(site, suffix, { headers })));
  const text = await getConsoleText(agent, { find: 'cart.ts' });
  expect(text).toContain(`at t ${site.origin}/src/cart.ts:12:9`);
  expect(text).toContain(`at ${site.origin}/src/cart.ts:20:1`);
  await getConsoleText(agent);
  expect(site.requestsTo('/js/app.js')).toHaveLength(2);
});

test('a map behind the login is fetched with the cookies of the page', async ({ agent, site }) => {
  site.route('/js/app.js.map', ({ headers }, response) =>
    headers.cookie === 'user=ada' ? response.end(SOURCE_MAP) : response.writeHead(401).end(),
  );
  const headers = { 'set-cookie': 'user=ada; HttpOnly' };
  await agent.open(site.page(createScriptTag(site, '\n//# sourceMappingURL=app.js.map'), { headers }));
  expect(await getConsoleText(agent)).toContain('/src/cart.ts:12:9');
});

test.for(['directly', 'through a redirect'])(
  'a map cannot reach a refused host %s, and the frames stay as they were',
  async (route, { agent, site, forbidden }) => {
    const forbiddenUrl = forbidden.file('/app.js.map', SOURCE_MAP, 'application/json');
    const redirectUrl = site.file('/bounce', '', 'text/plain', { status: 302, headers: { location: forbiddenUrl } });
    await agent.open(
      site.page(createScriptTag(site, `\n//# sourceMappingURL=${route === 'directly' ? forbiddenUrl : redirectUrl}`)),
    );
    const text = await getConsoleText(agent);
    expect(text).toMatch(/Not source-mapped: .*app\.js.*Reynard refused/);
    expect(text).toContain(`at t ${site.origin}/js/app.js:1:`);
    expect(forbidden.connections).toBe(0);
  },
);

test('a broken map, or a script rebuilt since it loaded, gives a note and no wrong place', async ({ agent, site }) => {
  const suffix = '\n//# sourceMappingURL=app.js.map';
  site.file('/js/app.js.map', '<!doctype html>', 'text/html');
  await agent.open(site.page(createScriptTag(site, suffix)));
  expect(await getConsoleText(agent)).toContain('Its source map is not JSON');
  site.file('/js/app.js.map', SOURCE_MAP, 'application/json');
  site.file('/js/app.js', `let added;${BUNDLE}${suffix}`, JAVASCRIPT_MIME_TYPE);
  const text = await getConsoleText(agent);
  expect(text).toContain('It has changed since the page loaded it');
  expect(text).not.toContain('cart.ts');
});

test('the page of an inline script is not asked for again', async ({ agent, site }) => {
  await agent.open(site.page('<script>throw new Error("inline")</script>', { path: '/once' }));
  expect(await getConsoleText(agent)).toContain(`at ${site.origin}/once:`);
  expect(site.requestsTo('/once')).toHaveLength(1);
});

test("a failed request's body comes on demand, cut to size, without a second request", async ({ agent, site }) => {
  site.file('/order', '{"error":"Postcode fehlt für Köln"}', 'application/json', { status: 422 });
  site.file('/huge', 'x'.repeat(200_000), 'text/plain', { status: 500 });
  await agent.open(
    site.page(`<script>
      Promise.all([fetch('/order', {method: 'POST'}), fetch('/huge')].map(async (asked) => (await asked).text())).then(() => recordEvent('read'));
    </script>`),
  );
  await expect.poll(() => site.seen).toEqual(['read']);
  await expect.poll(async () => (await getConsoleText(agent)).match(/\/order 422|\/huge 500/g)).toHaveLength(2);
  expect(await getConsoleText(agent)).not.toContain('Postcode');
  const text = await getConsoleText(agent, { body: true });
  expect(text).toContain('/order 422\n  body: {"error":"Postcode fehlt für Köln"}');
  expect(text).toContain(`body: ${'x'.repeat(3000)}… (200000 bytes in all)`);
  expect(site.requestsTo('/order')).toHaveLength(1);
});

test('log and info lines show only when asked for, and a flood of them pushes out no error', async ({
  newAgent,
  site,
}) => {
  const agent = newAgent({ consoleMaxEntries: 10 });
  await agent.open(
    site.page(`<script>
      for (let i = 0; i < 8; i++) console.error('fault ' + i);
      for (let i = 0; i < 30; i++) console.log('tick', i);
      console.info('ready');
    </script>`),
  );
  await expect.poll(() => getConsoleText(agent, { show: 'all' })).toContain('log: ready');
  const allEntriesText = await getConsoleText(agent, { show: 'all' });
  expect(allEntriesText).toContain('log: tick 29');
  expect(allEntriesText).toContain('21 more did not fit');
  const errors = await getConsoleText(agent);
  expect(errors.match(/error: fault/g)).toHaveLength(8);
  expect(errors).not.toMatch(/tick|ready|dropped/);
});
