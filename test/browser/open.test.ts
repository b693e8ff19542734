import { join } from 'node:path';
import { expect } from 'vitest';
import { engine, test } from '../fixtures/browser.ts';

test('opening a page gives its tab, status and snapshot, and the first reply names the engine', async ({
  agent,
  site,
}) => {
  const url = site.page('<title>Den</title><h1>Welcome</h1><a href="/x">Next</a>');
  const first = await agent.open(url);
  expect(first.value).toMatchObject({
    tabId: 't1',
    url,
    title: 'Den',
    navigationOk: true,
    httpStatus: 200,
    snapshot: '# Welcome\nlink "Next" [e1]',
  });
  expect(first.text).toContain(`Engine: ${engine}`);
  expect((await agent.open(url)).text).not.toContain('Engine:');
});

test('an error status is reported with the page that came with it', async ({ agent, site }) => {
  const { value, text } = await agent.open(site.page('<h1>Gone away</h1>', { status: 410 }));
  expect(value).toMatchObject({ navigationOk: false, httpStatus: 410, snapshot: '# Gone away' });
  expect(text).toContain('HTTP 410');
});

test('tabId navigates that tab, through redirects', async ({ agent, site }) => {
  await agent.open(site.page('one'));
  const target = site.page('two');
  const { value } = await agent.open(
    site.file('/hop', '', 'text/plain', { status: 302, headers: { location: target } }),
    { tabId: 't1' },
  );
  expect(value).toMatchObject({ tabId: 't1', url: target, httpStatus: 200, snapshot: 'two' });
});

test('a page that redirects itself by script gives the page that it leads to', async ({ agent, site }) => {
  const target = site.page('arrived');
  expect((await agent.open(site.page(`<script>location.replace('${target}')</script>`))).value).toMatchObject({
    url: target,
    snapshot: 'arrived',
  });
});

test('waitForSelector holds the reply until the element shows', async ({ agent, site }) => {
  const url = site.page(
    `<script>setTimeout(() => document.body.innerHTML = '<p id=late>Here now</p>', 900)</script><body>`,
  );
  expect((await agent.open(url, { waitForSelector: '#late' })).value.snapshot).toBe('Here now');
});

test('bad arguments, a bad URL, a dead server and a closed tab each give a code and a next step, and the session goes on', async ({
  newAgent,
  site,
  deadOrigin,
}) => {
  const agent = newAgent({ allowHosts: ['127.0.0.1'] });
  const getErrorText = async (tool, args) => (await agent.tryCallTool(tool, args)).text;
  const url = site.page('<p>Alive</p>');
  await agent.open(url);
  expect(await getErrorText('open', { uri: url })).toMatch(/^bad-arguments: .*"uri".*Did you mean url\?/);
  expect(await getErrorText('act', { action: 'clik', ref: 'e1' })).toMatch(/^bad-arguments: .*Did you mean click\?/);
  expect(await getErrorText('act', { action: 'click' })).toMatch(
    /^bad-arguments: click needs ref or selector or x and y/,
  );
  expect(await getErrorText('act', { action: 'click', selector: 'a[' })).toMatch(
    /^bad-arguments: .*not a CSS selector/,
  );
  for (const invalidUrl of ['not a url', 'file:///etc/passwd', 'javascript:alert(1)', 'about:config']) {
    expect(await getErrorText('open', { url: invalidUrl })).toMatch(/^bad-url: .*https URL, such as/);
  }
  expect(await getErrorText('open', { url: deadOrigin })).toMatch(
    /^network: .*ECONNREFUSED.*Check that the server is running/,
  );
  expect((await agent.read()).value).toMatchObject({ tabId: 't1', content: 'Alive' });
  await agent.call('tabs', { action: 'close' });
  expect(await getErrorText('read', { tabId: 't1' })).toMatch(/^tab-not-found: Tab t1 was closed.*camofox_open/);
  expect((await agent.open(url)).value.snapshot).toBe('Alive');
});

test('a link to a dead server says that the click ran and why the page did not come, and back recovers', async ({
  newAgent,
  site,
  deadOrigin,
}) => {
  const agent = newAgent({ allowHosts: ['127.0.0.1'] });
  await agent.open(site.page(`<a href="${deadOrigin}/">Away</a>`));
  const { text, error } = await agent.tryCallTool('act', { action: 'click', ref: 'e1' });
  expect(text).toMatch(/^network: The click in tab t1 ran, but then: Could not connect/);
  expect(error.retrySafe).toBe(false);
  expect((await agent.tryCallTool('read')).text).toMatch(/^unsupported: Tab t1 shows the browser's error page/);
  expect((await agent.act('back')).text).toContain('link "Away"');
});

test('a server that never answers times out, and the tab keeps its page', async ({ newAgent, site }) => {
  const agent = newAgent({ navigationTimeoutMs: 4000 });
  await agent.open(site.page('still here'));
  expect((await agent.tryCallTool('open', { url: site.route('/never', () => {}), tabId: 't1' })).text).toMatch(
    /^timeout: .*navigationTimeoutMs/,
  );
  expect((await agent.read()).value.content).toBe('still here');
});

test('JSON and plain text read as they were sent', async ({ agent, site }) => {
  const json = '{"name": "fox",\n  "tags": ["<b>", 1]}';
  expect((await agent.open(site.file('/a.json', json, 'application/json'))).value.snapshot).toBe(json);
  expect((await agent.open(site.file('/a.txt', 'one\n\n  two', 'text/plain'))).value.snapshot).toBe('one\n\n  two');
});

test('an image says what it is, and a PDF is saved', async ({ newAgent, site, workspace }) => {
  const agent = newAgent({ downloadDir: workspace });
  await agent.open(site.page('<h1>Print me</h1>'));
  const png = Buffer.from((await agent.call('capture')).images[0].data, 'base64');
  expect((await agent.open(site.file('/a.png', png, 'image/png'))).text).toContain(
    'This is image/png, not a page. camofox_capture shows it.',
  );
  const { text } = await agent.open(site.file('/paper.pdf', '%PDF-1.4\n%%EOF\n', 'application/pdf'));
  expect(text).toContain(`Downloaded "${join(workspace, 'paper.pdf')}"`);
});

test.for([
  ['gbk', [0xc4, 0xe3, 0xba, 0xc3], '你好'],
  ['shift_jis', [0x93, 0xfa, 0x96, 0x7b], '日本'],
])('a page in %s reads correctly', async ([charset, bytes, expected], { agent, site }) => {
  const body = Buffer.concat([Buffer.from(`<meta charset=${charset}><p>`), Buffer.from(bytes)]);
  expect((await agent.open(site.file('/legacy', body, 'text/html'))).value.snapshot).toBe(expected);
});

test('a tab that was made before its session began works like any other', async ({ agent, newAgent, site }) => {
  const url = site.page('<button onclick="recordEvent(document.cookie)">Go</button>');
  await agent.open(site.page('First', { headers: { 'set-cookie': 'user=a' } }));
  const laterAgent = newAgent();
  await laterAgent.client.connect();
  await agent.act('wait', { ms: 1500 });
  await laterAgent.act('click', { ref: (await laterAgent.open(url)).ref('Go') });
  expect(site.seen).toEqual(['']);
});

test('neither refresh nor back sends a form again', async ({ agent, site }) => {
  const next = site.page('Next');
  const file = site.file('/receipt', 'paid', 'application/octet-stream');
  site.page(`<a href="${file}">Receipt</a> <a href="${next}">On</a>`, {
    path: '/done',
    headers: { 'cache-control': 'no-store' },
  });
  await agent.open(site.page('<form method=post action=/done><button>Order</button></form>'));
  for (const selector of ['button', 'text=Receipt']) {
    await agent.act('click', { selector });
    expect((await agent.tryCallTool('act', { action: 'refresh' })).text).toMatch(
      /^not-actionable: .*send that form again/,
    );
  }
  await agent.act('click', { selector: 'text=On' });
  expect((await agent.tryCallTool('act', { action: 'back' })).text).toContain('The form was not sent again');
  expect((await agent.tryCallTool('act', { action: 'refresh' })).text).toContain('send that form again');
  expect(site.requestsTo('/done').filter(({ method }) => method === 'POST')).toHaveLength(1);
});

test('the page that a form redirects to can be refreshed', async ({ agent, site }) => {
  site.file('/order', '', 'text/html', {
    status: 303,
    headers: { location: site.page('Thanks', { path: '/thanks' }) },
  });
  await agent.open(site.page('<form method=post action=/order><button>Order</button></form>'));
  await agent.act('click', { selector: 'button', then: [{ action: 'refresh' }] });
  expect([site.requestsTo('/order').length, site.requestsTo('/thanks').length]).toEqual([1, 2]);
});

test('a page whose answer arrives as its call is cancelled is there whole for the next call', async ({
  agent,
  site,
}) => {
  await agent.open(site.page('Before'));
  for (let iteration = 0; iteration < 5; iteration++) {
    const controller = new AbortController();
    const url = site.route(`/late${iteration}`, (_request, response) =>
      response
        .writeHead(200, { 'content-type': 'text/html' })
        .end('<p id=out></p><script>out.append("Whole")</script>', () =>
          setTimeout(() => controller.abort(), 3 * iteration),
        ),
    );
    await agent.tryCallTool('open', { url, tabId: 't1' }, { signal: controller.signal });
    expect((await agent.read()).text).toMatch(/(Whole|Before)$/);
  }
});
