import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../fixtures/browser.ts';
import { readNdjson } from '../fixtures/ndjson.ts';

const createSchema = (properties) => ({ type: 'object', properties });
const TITLE_SCHEMA = createSchema({ title: { selector: 'h1' } });
const getTitles = ({ value }) => value.records.map(({ data, error }) => error?.code ?? data.title);

test('fields are typed as the page writes them, and what cannot be read is null with a note', async ({
  agent,
  site,
}) => {
  const url = site.page(`<html lang=de><base href="/shop/"><meta name=sku content=A-1>
    <h1> Kaffee<span hidden>x</span>mühle </h1><i id=a>1.299 €</i><i id=b lang=en>1.299</i><i id=c>auf Anfrage</i>
    <i id=d>12<sup>99</sup> €</i><a href="mehr?x=1">mehr</a><img src="/bild.png"><li>−5<li>2,5
    <input type=checkbox checked><button disabled></button><input type=password value=hunter22><p id=host></p>
    <script>host.attachShadow({ mode: 'closed' }).innerHTML = '<em>innen</em>'</script>`);
  const createNumberField = (selector) => ({ selector, type: 'number' });
  const { value } = await agent.call('scrape', {
    urls: [url],
    schema: createSchema({
      title: { selector: 'h1', type: 'string' },
      german: createNumberField('#a'),
      english: createNumberField('#b'),
      words: createNumberField('#c'),
      raised: createNumberField('#d'),
      missing: createNumberField('#none'),
      link: { selector: 'a', attr: 'href' },
      image: { selector: 'img', attr: 'src' },
      list: { ...createNumberField('li'), all: true },
      sku: { selector: 'meta[name=sku]' },
      ticked: { selector: 'input', type: 'boolean' },
      off: { selector: 'button', attr: 'disabled', type: 'boolean' },
      password: { selector: '[type=password]', attr: 'value' },
      shadow: { selector: 'em' },
    }),
  });
  expect(value.records[0].data).toEqual({
    title: 'Kaffeemühle',
    german: 1299,
    english: 1.299,
    words: null,
    raised: null,
    missing: null,
    link: `${site.origin}/shop/mehr?x=1`,
    image: `${site.origin}/bild.png`,
    list: [-5, 2.5],
    sku: 'A-1',
    ticked: true,
    off: true,
    password: '••••',
    shadow: 'innen',
  });
  expect(Object.keys(value.records[0].notes)).toEqual(['words', 'raised']);
});

test('content is waited for when it comes late, and never taken from the page before', async ({ newAgent, site }) => {
  site.file('/data', 'Fetched', 'text/plain', { delay: 2500 });
  const routed = site.page('<h1></h1><script>document.querySelector("h1").textContent = location.hash</script>');
  const urls = [
    site.page(
      '<h1>Loading…</h1><script>fetch("/data").then(async (r) => document.querySelector("h1").textContent = await r.text())</script>',
    ),
    site.page('<body><script>setTimeout(() => document.body.innerHTML = "<h1>Timed</h1>", 300)</script>'),
    site.page(`<script>location.replace("${site.page('<h1>Sent on</h1>')}")</script>`),
    site.page('<script>alert("hello"); onbeforeunload = (event) => event.preventDefault()</script><h1>Rude</h1>'),
    site.route('/streamed', (_request, response) => {
      response.writeHead(200, { 'content-type': 'text/html' }).write(`${' '.repeat(2000)}<h1>Half`);
      setTimeout(() => response.end(' and half</h1>'), 400);
    }),
    `${routed}#a`,
    `${routed}#b`,
    site.page('<p>No heading'),
  ];
  const result = await newAgent({ scrapeConcurrency: 1 }).call('scrape', { urls, schema: TITLE_SCHEMA });
  expect(getTitles(result)).toEqual(['Fetched', 'Timed', 'Sent on', 'Rude', 'Half and half', '#a', '#b', null]);
});

test('a bad URL gets an error record, the rest go on, and nothing reaches a refused host', async ({
  agent,
  site,
  forbidden,
}) => {
  const forbiddenUrl = forbidden.page('<h1>Secret</h1>');
  const urls = [
    forbiddenUrl,
    site.file('/away', '', 'text/plain', { status: 302, headers: { location: forbiddenUrl } }),
    'ftp://localhost/',
    site.route('/reset', (_request, response) => response.destroy()),
    site.file('/empty', '', 'text/plain', { status: 500 }),
    site.file('/file', 'x', 'application/zip', { headers: { 'content-disposition': 'attachment' } }),
    site.page('<title>Just a moment...</title>Checking your browser before you go on', { status: 403 }),
    site.page(`<h1>Fine</h1><img src="${forbiddenUrl}">`),
  ];
  const result = await agent.call('scrape', { urls, schema: TITLE_SCHEMA });
  expect(getTitles(result)).toEqual([
    'private-host-blocked',
    'private-host-blocked',
    'bad-url',
    expect.stringMatching(/network|navigate-failed/),
    'navigate-failed',
    'unsupported',
    'blocked',
    'Fine',
  ]);
  expect(result.value.records[4].httpStatus).toBe(500);
  expect(forbidden.connections).toBe(0);
  expect((await agent.call('tabs', { action: 'list' })).value.tabs).toEqual([]);
});

test('a 429 holds the next request back for Retry-After, and a very long one ends the requests', async ({
  newAgent,
  site,
}) => {
  const requestTimes = [];
  const rateLimitedUrl = site.route('/busy', (_request, response) => {
    if (requestTimes.push(Date.now()) === 1) response.writeHead(429, { 'retry-after': '2' }).end();
    else response.writeHead(200, { 'content-type': 'text/html' }).end('<h1>At last</h1>');
  });
  const longRetryAfterUrl = site.page('Go away', {
    status: 429,
    headers: { 'retry-after': new Date(Date.now() + 3.6e6).toUTCString() },
  });
  const urls = [rateLimitedUrl, longRetryAfterUrl, site.page('<h1>Never</h1>', { path: '/never' })];
  const result = await newAgent({ scrapeConcurrency: 1 }).call('scrape', { urls, schema: TITLE_SCHEMA });
  expect(getTitles(result)).toEqual(['At last', 'blocked', 'blocked']);
  expect(requestTimes[1] - requestTimes[0]).toBeGreaterThanOrEqual(1990);
  expect(site.requestsTo('/never')).toEqual([]);
});

test('a cancelled scrape keeps the lines that it had finished', async ({ newAgent, site, workspace }) => {
  const controller = new AbortController();
  const urls = [site.page('<h1>One</h1>'), site.route('/hangs', () => controller.abort()), site.page('<h1>Three</h1>')];
  const args = { urls, schema: TITLE_SCHEMA, outputPath: 'part.ndjson' };
  const { value } = await newAgent({ scrapeConcurrency: 1 }).call('scrape', args, { signal: controller.signal });
  expect(value).toMatchObject({ scraped: 1, failed: 0, notTried: 2, stopped: 'cancelled' });
  expect(readNdjson(join(workspace, 'part.ndjson'))).toMatchObject([{ data: { title: 'One' } }]);
});

test('a file is replaced only with overwrite and a result, and never outside the workspace', async ({
  agent,
  site,
  workspace,
  ownStateDir: outside,
}) => {
  const existingPath = join(workspace, 'kept.ndjson');
  writeFileSync(existingPath, 'mine');
  symlinkSync(outside, join(workspace, 'link'));
  const urls = [site.page('<h1>New</h1>'), site.page('<h1>Extra</h1>')];
  const tryScrape = (args) =>
    agent.tryCallTool('scrape', { urls, schema: TITLE_SCHEMA, outputPath: 'kept.ndjson', ...args });
  expect((await tryScrape()).error.code).toBe('file-exists');
  for (const outputPath of [join(outside, 'x'), 'link/x', '.git/x'])
    expect((await tryScrape({ outputPath })).error.code).toBe('path-not-allowed');
  expect((await tryScrape({ overwrite: true, schema: createSchema({ a: { selector: 'h1[' } }) })).text).toMatch(
    /^bad-arguments: .*h1\[/,
  );
  expect([readFileSync(existingPath, 'utf8'), existsSync(join(outside, 'x'))]).toEqual(['mine', false]);
  expect((await tryScrape({ overwrite: true, maxItems: 1 })).text).toMatch(
    /1 not tried \(maxItems\)[\s\S]*replacedExisting/,
  );
  expect(readNdjson(existingPath)).toMatchObject([{ data: { title: 'New' } }]);
  expect(readdirSync(workspace).sort()).toEqual(['kept.ndjson', 'link']);
});

test('x-ref hints read the current tab, and a stale one is refused', async ({ agent, site }) => {
  const page = await agent.open(site.page('<a href="/next">Next</a><input aria-label=Count value=12>'));
  const schema = createSchema({
    link: { 'x-ref': page.ref('Next'), attr: 'href' },
    count: { 'x-ref': page.ref('Count'), type: 'integer' },
  });
  expect((await agent.call('scrape', { schema })).value.records[0].data).toEqual({
    link: `${site.origin}/next`,
    count: 12,
  });
  await agent.act('refresh');
  expect((await agent.tryCallTool('scrape', { schema })).error.code).toBe('stale-ref');
});

test('a scrape stops when its browser dies, and does not go on without the login', async ({
  newAgent,
  ownStateDir,
  site,
}) => {
  const agent = newAgent({ stateDir: ownStateDir, scrapeConcurrency: 1 });
  const killBrowserUrl = site.route('/fatal', async () =>
    process.kill((await agent.call('status')).value.engines[0].pid, 'SIGKILL'),
  );
  const urls = [site.page('<h1>One</h1>'), killBrowserUrl, site.page('<h1>Three</h1>', { path: '/three' })];
  expect((await agent.call('scrape', { urls, schema: TITLE_SCHEMA })).value).toMatchObject({
    scraped: 1,
    stopped: 'browser-restarted',
  });
  expect(site.requestsTo('/three')).toEqual([]);
});

test('a scrape that reads no page leaves the file that it was to replace', async ({ agent, site, workspace }) => {
  writeFileSync(join(workspace, 'prices.ndjson'), 'good\n');
  const schema = { properties: { price: { selector: '.price' } } };
  const { text } = await agent.call('scrape', {
    urls: [`${site.origin}/gone`],
    schema,
    outputPath: 'prices.ndjson',
    overwrite: true,
  });
  expect(text).toContain('The existing file was kept');
  expect(readFileSync(join(workspace, 'prices.ndjson'), 'utf8')).toBe('good\n');
});

test('a scrape that stops early leaves the old file, and saves its lines beside it', async ({
  newAgent,
  site,
  workspace,
}) => {
  writeFileSync(join(workspace, 'all.ndjson'), 'good\n');
  const controller = new AbortController();
  const urls = [site.page('<h1>One</h1>'), site.route('/hangs', () => controller.abort())];
  const args = { urls, schema: TITLE_SCHEMA, outputPath: 'all.ndjson', overwrite: true };
  const { value } = await newAgent({ scrapeConcurrency: 1 }).call('scrape', args, { signal: controller.signal });
  expect(readFileSync(join(workspace, 'all.ndjson'), 'utf8')).toBe('good\n');
  expect(readNdjson(value.saved.path)).toMatchObject([{ data: { title: 'One' } }]);
});

test('content that a page makes when, or a while after, its images have loaded is waited for', async ({
  newAgent,
  site,
}) => {
  const image = site.file('/slow.png', '', 'image/png', { delay: 400 });
  const renderScript = 'document.body.append(Object.assign(document.createElement("h1"), { textContent: "Late" }))';
  const urls = [renderScript, `setTimeout(() => ${renderScript}, 200)`].map((code) =>
    site.page(`<body onload='${code}'><img src="${image}">`),
  );
  const { value } = await newAgent({ scrapeConcurrency: 1 }).call('scrape', { urls, schema: TITLE_SCHEMA });
  expect(value.records.map(({ data }) => data.title)).toEqual(['Late', 'Late']);
});

test('a scrape goes on after a page that hangs', async ({ newAgent, site }) => {
  const urls = [site.page('<script>for (;;);</script>'), site.page('<h1>Next</h1>')];
  const { records } = (await newAgent({ scrapeConcurrency: 1 }).call('scrape', { urls, schema: TITLE_SCHEMA })).value;
  expect(records).toMatchObject([
    { error: { code: 'page-unresponsive', message: `"${urls[0]}" runs a script that keeps it from answering.` } },
    { data: { title: 'Next' } },
  ]);
});

test("a scrape keeps a page's own text that spells a typed password, and masks its echo", async ({
  agent,
  site,
  workspace,
}) => {
  await agent.open(site.page('<input type=password>'));
  await agent.act('type', { selector: 'input', text: 'admin' });
  const urls = [site.page('<a href=/admin/users>admin</a><p>Your password is admin', { path: '/admin/list' })];
  const schema = {
    properties: { role: { selector: 'a' }, link: { selector: 'a', attr: 'href' }, echo: { selector: 'p' } },
  };
  const { text } = await agent.call('scrape', { urls, schema, outputPath: 'admin.ndjson' });
  expect(text).toContain(join(workspace, 'admin.ndjson'));
  expect(JSON.parse(readFileSync(join(workspace, 'admin.ndjson'), 'utf8'))).toMatchObject({
    url: urls[0],
    data: { role: 'admin', link: `${site.origin}/admin/users`, echo: 'Your password is [password]' },
  });
});

test('overwrite keeps the old file unless each failed URL had failed in it too', async ({ agent, site, workspace }) => {
  const path = join(workspace, 'out.ndjson');
  const urls = [
    site.page('<h1>One</h1>', { path: '/1' }),
    site.page('<h1>Two</h1>', { path: '/2' }),
    `${site.origin}/dead`,
  ];
  const args = { urls, schema: TITLE_SCHEMA, outputPath: 'out.ndjson', overwrite: true };
  await agent.call('scrape', args);
  const oldText = readFileSync(path, 'utf8');
  site.page('<h1>Changed</h1>', { path: '/1' });
  site.page('Down', { path: '/2', status: 500 });
  expect(readNdjson((await agent.call('scrape', args)).value.saved.path)).toHaveLength(3);
  expect(readFileSync(path, 'utf8')).toBe(oldText);
  site.page('<h1>Two</h1>', { path: '/2' });
  await agent.call('scrape', args);
  expect(readFileSync(path, 'utf8')).toContain('Changed');
});

test('fields hold what the page shows, a login page is no data, and no record has URL credentials', async ({
  agent,
  site,
  workspace,
}) => {
  const css = '.loss::before{content:"-" attr(data-unit) / "minus"} .old{display:none} #n::after{content:counter(n)}';
  site.file('/late.css', css, 'text/css', { delay: 300 });
  const shop = site.page(`<link rel=stylesheet href=/late.css><h1>Shop</h1><b class=loss data-unit=$>250</b>
    <i class=old>0</i><i>49<span style="visibility:hidden">7</span></i><u id=n>1</u><a href=/next>Next</a>`);
  const login = site.page(
    '<title>Login required - Wiki</title><h1>Login required</h1><b>1</b><i>1</i><u>1</u><a href=/>Log in</a>',
  );
  const urls = [shop, login, `${site.origin}/gone`, 'ftp://localhost/'];
  const urlsWithCredentials = urls.map((url) => url.replace('//', '//fox:url-pass-7@'));
  writeFileSync(join(workspace, 'urls.txt'), urlsWithCredentials.slice(2).join('\r\n'));
  const createNumberField = (selector) => ({ selector, type: 'number' });
  const schema = createSchema({
    loss: createNumberField('b'),
    price: createNumberField('i'),
    counter: createNumberField('u'),
    link: { selector: 'a', attr: 'href' },
  });
  const args = {
    urls: [urlsWithCredentials.slice(0, 2).join('\n')],
    urlsFile: 'urls.txt',
    schema,
    outputPath: 'out.ndjson',
  };
  const { records } = (await agent.call('scrape', args)).value;
  expect(records.map(({ url }) => url)).toEqual(urls);
  expect(records.map(({ data, error }) => data ?? error.code)).toEqual([
    { loss: -250, price: 49, counter: null, link: `${site.origin}/next` },
    'blocked',
    'navigate-failed',
    'bad-url',
  ]);
  expect(readFileSync(join(workspace, 'out.ndjson'), 'utf8')).not.toMatch(/fox[:@]|url-pass-7/);
});
