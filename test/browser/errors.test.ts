import { expect } from 'vitest';
import { engine, test } from '../fixtures/browser.ts';

const getConsoleLines = async (agent, args) =>
  (await agent.call('console', args)).value.entries.map(({ kind, text, count }) => `${kind} ${count} ${text}`);

test("the console has a page's errors from its first script on, and nothing harmless", async ({ agent, site }) => {
  const failingUrl = site.file('/api', '{}', 'application/json', { status: 500 });
  const hangingUrl = site.route('/never', () => {});
  const worker = site.file('/worker.js', 'console.error("in the worker")', 'text/javascript');
  const frame = site.cross(site.page('<script>console.error("in the frame")</script>'));
  const url = site.page(`<script>function first() { throw new TypeError('first script') } first()</script><script>
    console.log('chatter'); console.info('chatter');
    for (let n = 0; n < 3; n++) console.warn('careful with %s', 'this', { a: [1], get b() { recordEvent('getter') } });
    Promise.reject(new RangeError('nobody caught me'));
    fetch('${failingUrl}');
    const controller = new AbortController();
    fetch('${hangingUrl}', controller).catch(() => {});
    setTimeout(() => controller.abort(), 50);
    new Worker('${worker}');
  </script><img src="/missing.png"><iframe src="${frame}"></iframe>`);
  expect((await agent.open(url)).text).toMatch(/\d new errors \(camofox_console\): "TypeError: first script"/);
  await expect
    .poll(async () => (await getConsoleLines(agent)).map((line) => line.replace(/^request \d/, 'request 1')).sort())
    .toEqual([
      'error 1 in the frame',
      // Stock Firefox does not report a worker's console.
      ...(engine === 'firefox' ? [] : ['error 1 in the worker']),
      'exception 1 TypeError: first script',
      'exception 1 Unhandled rejection: RangeError: nobody caught me',
      `request 1 GET ${failingUrl} 500`,
      `request 1 GET ${site.origin}/missing.png 404`,
      expect.stringMatching(/^warning 3 careful with this \{a: \[1\]/),
    ]);
  expect((await agent.call('console', { kind: 'exception', find: 'first' })).value.entries[0].stack).toMatch(
    new RegExp(`^first ${url}:\\d+:\\d+`),
  );
  expect((await agent.tryCallTool('console', { clear: true, find: 'first' })).error.code).toBe('bad-arguments');
  await agent.call('console', { clear: true });
  expect(await getConsoleLines(agent)).toEqual([]);
});

test('errors of an earlier page are set apart from those of the page on show', async ({ agent, site }) => {
  await agent.open(site.page('<script>console.error("old fault")</script>'));
  await agent.open(site.page('Fixed'), { tabId: 't1' });
  expect((await agent.call('console')).text).toMatch(
    /0 entries since this page began to load.*From earlier pages:\nerror: old fault/s,
  );
});

test('network lists API calls before assets', async ({ agent, site }) => {
  const style = site.file('/a.css', '', 'text/css');
  const api = site.file('/api', '{}', 'application/json');
  const url = site.page(`<link rel=stylesheet href="${style}"><script>fetch('${api}', {method: 'POST'})</script>`);
  await agent.open(url);
  const listRequests = async () =>
    (await agent.call('console', { show: 'network' })).value.requests.map(({ method, url, status }) => [
      method,
      url,
      status,
    ]);
  await expect.poll(listRequests).toEqual([
    ['GET', url, 200],
    ['POST', api, 200],
    ['GET', style, 200],
  ]);
});

test('a flood of errors stays within the cap, and the first exception is still listed', async ({ newAgent, site }) => {
  const agent = newAgent({ consoleMaxEntries: 30 });
  await agent.open(
    site.page(`<script>throw new Error('the cause')</script><script>
      let n = 0;
      const flood = setInterval(() => { if (n === 150) clearInterval(flood); fetch('/gone?' + n); console.error('noise ' + n); throw new Error('effect ' + n++); }, 20);
    </script>`),
  );
  await expect.poll(async () => (await agent.call('console')).value.dropped).toBeGreaterThan(300);
  const lines = await getConsoleLines(agent);
  expect(lines).toHaveLength(30);
  expect(lines).toContain('exception 1 Error: the cause');
  expect((await agent.call('console', { show: 'network' })).value.requests.length).toBeLessThanOrEqual(60);
});

test("after hundreds of requests, the first failure's body is still there and those in between have been freed", async ({
  agent,
  site,
}) => {
  site.route('/fail', ({ url }, response) =>
    response.writeHead(500, { 'content-type': 'text/plain' }).end(`Reason ${url}`),
  );
  site.file('/ok', '', 'text/plain');
  await agent.open(site.page('Busy'));
  await agent.evaluate(
    `for (let n = 0; n < 400; n++) await (await fetch(n < 60 ? '/fail?n=' + n + '.' : '/ok')).text()`,
  );
  const getResponseBody = async (find) => (await agent.call('console', { body: true, find })).value.entries[0].body;
  expect([await getResponseBody('n=0.'), await getResponseBody('n=55.')]).toEqual([
    'Reason /fail?n=0.',
    '(the browser no longer has it)',
  ]);
});

test('network says how many requests did not fit', async ({ newAgent, site }) => {
  const agent = newAgent({ consoleMaxEntries: 10 });
  site.file('/api', '{}', 'application/json');
  await agent.open(site.page('Here'));
  await agent.evaluate('for (let n = 0; n < 14; n++) await fetch("/api?" + n).then((answer) => answer.text())');
  await expect
    .poll(async () => (await agent.call('console', { show: 'network' })).text)
    .toContain('; 5 more did not fit');
});

test('a huge list is logged by its first items', async ({ agent, site }) => {
  await agent.open(site.page('<script>console.error(new Uint8Array(5e7).fill(7), [1, , 3], {a: [2]})</script>'));
  expect((await agent.call('console')).text).toContain(`[${'7, '.repeat(12)}…] [1, undefined, 3] {a: [2]}`);
});
