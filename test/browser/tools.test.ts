import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PNG } from 'pngjs';
import { expect } from 'vitest';
import { engine, test } from '../fixtures/browser.ts';

const getPngSize = (bytes) => [bytes.readUInt32BE(16), bytes.readUInt32BE(20)];

test('a page 20,000 px tall comes as a few tiles that a model accepts, and is saved whole', async ({
  agent,
  site,
  workspace,
}) => {
  await agent.open(
    site.page(
      '<body style="margin:0"><div style="height:2000px;background:#00f"></div><div style="height:18000px;background:#0f0"></div>',
    ),
  );
  const { images, text } = await agent.call('capture', { fullPage: true, savePath: 'shots/tall.png' });
  const tiles = images.map(({ data }) => Buffer.from(data, 'base64'));
  expect(tiles.map((tile) => getPngSize(tile)[1])).toEqual([2000, 2000, 2000, 2000, 2000]);
  expect(tiles.slice(0, 2).map((tile) => [...PNG.sync.read(tile).data.subarray(0, 3)])).toEqual([
    [0, 0, 255],
    [0, 255, 0],
  ]);
  expect(text).toContain('The rest is not shown');
  expect(getPngSize(readFileSync(join(workspace, 'shots/tall.png')))[1]).toBe(20_000);
});

test('a capture replaces a file only with overwrite, and stays in the workspace', async ({
  agent,
  site,
  workspace,
}) => {
  await agent.open(site.page('<button style="width:120px;height:40px">Go</button>'));
  await agent.call('capture', { savePath: 'a.jpg' });
  expect(readFileSync(join(workspace, 'a.jpg')).readUInt16BE()).toBe(0xffd8);
  expect((await agent.tryCallTool('capture', { savePath: 'a.jpg' })).error.code).toBe('file-exists');
  expect((await agent.tryCallTool('capture', { savePath: '../a.png' })).error.code).toBe('path-not-allowed');
  expect(
    (await agent.call('capture', { savePath: 'a.jpg', format: 'png', ref: 'e1', overwrite: true })).text,
  ).toContain('replacedExisting');
  expect(getPngSize(readFileSync(join(workspace, 'a.jpg')))).toEqual([120, 40]);
});

test('a PDF is saved where the engine can print', async ({ agent, site, workspace }) => {
  await agent.open(site.page('<h1>Receipt</h1>'));
  const { text } = await agent.tryCallTool('capture', { savePath: 'a.pdf' });
  if (engine === 'camoufox') expect(text).toMatch(/^unsupported: .*chromium/);
  else expect(readFileSync(join(workspace, 'a.pdf'), 'latin1')).toMatch(/^%PDF/);
});

test("eval runs once in the page's world, awaits, and describes what JSON cannot hold", async ({ agent, site }) => {
  await agent.open(
    site.page('<p id=p>Hi</p><script>let count = 0; window.app = {name: "den"}; app.self = app</script>'),
  );
  const expectedResults = {
    '++count': 1,
    '{a: count}': { a: 1 },
    'const n = await Promise.resolve(2); n * 2 // twice': 4,
    'if (count) return "early"; 0': 'early',
    'window.logout = function logout() { count += 100 }; 0': 0,
    'window.logout': '[function logout]',
    '() => logout;': '[function logout]',
    count: 1,
    '() => app': { name: 'den', self: '[circular]' },
    '[p, 5n, NaN, new Map([[1, 2]]), new Date(0), "\\u2028\\n🦊"]': [
      '<p id="p">Hi</p>',
      '5',
      'NaN',
      [[1, 2]],
      '1970-01-01T00:00:00.000Z',
      '\u2028\n🦊',
    ],
    'void 0': undefined,
  };
  for (const [expression, expected] of Object.entries(expectedResults))
    expect(await agent.evaluate(expression), expression).toEqual(expected);
  expect((await agent.tryCallTool('eval', { expression: 'count++; null.x' })).error).toMatchObject({
    code: 'script-threw',
    retrySafe: false,
  });
  expect((await agent.tryCallTool('eval', { expression: 'count++; (' })).error).toMatchObject({
    code: 'bad-arguments',
    retrySafe: true,
  });
  expect(await agent.evaluate('count')).toBe(2);
});

test('with allowEvaluate off there is no eval, and the rest works', async ({ newAgent, site }) => {
  const agent = newAgent({ allowEvaluate: false });
  await agent.open(site.page('Text'));
  expect(agent.client.tools.map(({ name }) => name)).not.toContain('camofox_eval');
  expect((await agent.tryCallTool('eval', { expression: 'recordEvent(1)' })).text).toMatch(
    /^unknown-tool: .*allowEvaluate/,
  );
  expect(site.seen).toEqual([]);
});

test('a call that outlasts its deadline times out, and one behind it never runs', async ({ newAgent, agent, site }) => {
  await agent.open(site.page('Warm'));
  const shortTimeoutAgent = newAgent({ requestTimeoutMs: 8000, maxConcurrentPerUser: 1 });
  await shortTimeoutAgent.open(site.page('Text'));
  const results = await Promise.all([
    shortTimeoutAgent.tryCallTool('eval', { expression: 'new Promise(() => {})' }),
    shortTimeoutAgent.tryCallTool('act', { action: 'wait', ms: 8000 }),
  ]);
  expect(results[0].error).toMatchObject({ code: 'timeout', retrySafe: false });
  expect(results[1].error.code).toMatch(/timeout$/);
  expect(await shortTimeoutAgent.evaluate('1')).toBe(1);
});

test('past maxTabs the least recently used tab closes, and the reply says so', async ({ newAgent, site }) => {
  const agent = newAgent({ maxTabs: 2 });
  const url = site.page('Text');
  await agent.open(url);
  await agent.open(url);
  await agent.read({ tabId: 't1' });
  expect((await agent.open(url)).text).toContain('Tab t2 was closed to make room');
  expect((await agent.call('tabs')).value.tabs.map(({ tabId, current }) => [tabId, current])).toEqual([
    ['t1', false],
    ['t3', true],
  ]);
  expect((await agent.call('tabs', { action: 'closeAll' })).value.tabs).toEqual([]);
});

test('sessions have their own cookies and tabs, and resetSession forgets a login', async ({ agent, site }) => {
  const cookieEchoUrl = site.route('/who', ({ headers }, response) =>
    response.writeHead(200, { 'content-type': 'text/html' }).end(headers.cookie ?? 'nobody'),
  );
  const getSessionCookie = async (session) =>
    (await agent.call('open', { url: cookieEchoUrl }, { session })).value.snapshot;
  await agent.call('open', { url: site.page('In', { headers: { 'set-cookie': 'user=a' } }) }, { session: 'a' });
  expect((await agent.tryCallTool('tabs', { action: 'close', tabId: 't1' }, { session: 'b' })).error.code).toBe(
    'tab-not-found',
  );
  expect([await getSessionCookie('a'), await getSessionCookie('b')]).toEqual(['user=a', 'nobody']);
  const status = await agent.call('status', {}, { session: 'b' });
  expect(status.value.otherSessions).toContain(2);
  expect(status.value.tabs).toHaveLength(1);
  await agent.call('tabs', { action: 'cleanup' }, { session: 'b' });
  expect(await getSessionCookie('a')).toBe('user=a');
  await agent.call('tabs', { action: 'resetSession' }, { session: 'a' });
  expect(await getSessionCookie('a')).toBe('nobody');
});

test("with perSessionScope off, a client's sessions share their logins", async ({ newAgent, site }) => {
  const agent = newAgent({ perSessionScope: false });
  await agent.call('open', { url: site.page('In', { headers: { 'set-cookie': 'user=a' } }) }, { session: 'a' });
  await agent.call('open', { url: site.page('Who', { path: '/who' }) }, { session: 'b' });
  expect(site.requestsTo('/who')[0].headers.cookie).toBe('user=a');
});

test('a tab behind another is drawn at full speed when it is used, and its page sees no switch', async ({
  agent,
  site,
}) => {
  const url = site.page(`<p id=p></p><button onclick="count(30)">Go</button><script>
    function count(left) { p.textContent = left || 'Done'; if (left) requestAnimationFrame(() => count(left - 1)); }
    document.onvisibilitychange = () => recordEvent(document.visibilityState);
  </script>`);
  const { ref } = await agent.open(url);
  await agent.open(site.page('In front'));
  // If the tab were throttled to one frame per second, the wait would time out.
  const { text } = await agent.act('click', { ref: ref('Go'), then: [{ action: 'wait', text: 'Done', ms: 10_000 }] });
  expect(text).toContain('Done');
  expect(site.seen).toEqual([]);
});
