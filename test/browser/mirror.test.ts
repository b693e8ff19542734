import {
  existsSync,
  globSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { PNG } from 'pngjs';
import { expect } from 'vitest';
import { engine, test } from '../fixtures/browser.ts';
import { startPlainBrowser } from '../fixtures/plain-browser.ts';

const TRACE_VIEWER_DIRECTORY = join(import.meta.dirname, '../../node_modules/playwright-core/lib/vite/traceViewer');
const FONT = readFileSync(
  join(
    TRACE_VIEWER_DIRECTORY,
    readdirSync(TRACE_VIEWER_DIRECTORY).find((name) => name.endsWith('.ttf')),
  ),
);
const CIRCLE =
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 10 10"><circle id="dot" cx="5" cy="5" r="5"/></svg>';

/** The text of every file under `directory`, by relative path. */
function readTree(directory) {
  const names = globSync('**/*', { cwd: directory }).filter((name) => statSync(join(directory, name)).isFile());
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(directory, name), 'utf8')]));
}

function createSquarePng(seed) {
  const png = new PNG({ width: 40, height: 40 });
  return PNG.sync.write(
    Object.assign(png, { data: Buffer.alloc(6400, Buffer.from([seed * 53, seed * 97, seed * 31, 255])) }),
  );
}

/** Each image has a unique colour, so a screenshot comparison detects swapped files. */
function buildSite(site) {
  const imagePaths = [
    '/a/logo.png',
    '/b/logo.png',
    '/a/LOGO.png',
    '/%E7%8B%90%20%231.png',
    '/css/back.png',
    '/1x.png',
    '/2x.png',
    '/inline.png',
    '/set.png',
    '/cdn.png',
    '/..%2F..%2Fup.png',
  ];
  for (const [index, path] of imagePaths.entries()) site.file(path, createSquarePng(index + 1), 'image/png');
  site.route('/photo', ({ url }, response) =>
    response.writeHead(200, { 'content-type': 'image/png' }).end(createSquarePng(20 + Number(url.at(-1)))),
  );
  site.file('/font', FONT, 'font/ttf');
  site.file('/shape.svg', CIRCLE, 'image/svg+xml');
  site.file(
    '/css/main.php',
    gzipSync(`@import "deep/more.css";@namespace svg url(http://www.w3.org/2000/svg);
      /* url(commented.png) */ @font-face{font-family:Icons;src:url('../font?v=2#x')}
      .icon::before{font:30px Icons;content:"\\ea60\\ea61"} div{min-height:40px} .broken{color:;;background}
      .set{background:image-set("/set.png" 1x)} .mask{width:40px;background:teal;mask:url(/shape.svg)}`),
    'text/css',
    { headers: { 'content-encoding': 'gzip' } },
  );
  site.file(
    '/css/deep/more.css',
    '@import url(../main.php);.back{background:URL( ../back.png )}h1{color:purple}',
    'text/css',
  );
  site.file('/menu.js', 'function show() { document.title = "shown" }', 'text/javascript');
  site.file(
    '/app.js',
    `const list = document.body.appendChild(document.createElement('ul'));
    list.innerHTML = (await (await fetch('/items')).json()).map((item) => '<li>' + item).join('');
    document.head.appendChild(document.createElement('style')).sheet.insertRule('li{color:red}');
    const root = document.querySelector('#host').attachShadow({ mode: 'closed' });
    root.innerHTML = '<b>In a shadow</b><img src="/a/logo.png">';
    root.adoptedStyleSheets = [new CSSStyleSheet()];
    root.adoptedStyleSheets[0].replaceSync('b{color:green}');
    document.querySelector('canvas').getContext('2d').fillRect(5, 5, 20, 20);
    document.querySelector('input').value = 'typed';`,
    'text/javascript',
  );
  site.file('/items', '["one","two"]', 'application/json', { delay: 200 });
  const head = `<link rel=stylesheet href="/css/main.php" crossorigin><link rel=preload as=image href="/1x.png">`;
  site.page('<body style="background:gold">Framed', { path: '/frame' });
  site.page(
    `${head}<h1>App</h1><p id=host></p><canvas width=40 height=40></canvas><input><a href="/">Home</a><script type=module src="/app.js"></script>`,
    { path: '/app/' },
  );
  site.route('/item', ({ url }, response) =>
    response.writeHead(200, { 'content-type': 'text/html' }).end(`${head}<h1>Item ${url.at(-1)}</h1>`),
  );
  site.file(
    '/caf%C3%A9',
    Buffer.from('<meta charset=iso-8859-1><base href="/b/"><h1>Caf\xe9</h1><img src=logo.png>', 'latin1'),
    'text/html',
  );
  site.file('/old', '', 'text/plain', { status: 301, headers: { location: '/app/' } });
  return site.page(
    `${head}<meta http-equiv=Content-Security-Policy content="img-src http:"><script src="/menu.js"></script>
    <h1 class=icon onclick="show()">Den</h1><div class=back></div><div class=set></div><div class=mask></div>
    <div style="background:url(&quot;/inline.png&quot;)"></div>
    <img src=a/logo.png><img src=b/logo.png><img src=a/LOGO.png><img src="/狐 %231.png"><img src="/..%2F..%2Fup.png">
    <img src="/photo?id=1"><img src="/photo?id=2"><img srcset="/1x.png 1x, /2x.png 2x"><img src="${site.otherOrigin}/cdn.png">
    <svg width=40 height=40><use href="/shape.svg#dot"/></svg><iframe src="/frame"></iframe>
    <a href="/app/#top">App</a> <a href="/old">Old</a> <a href="/item?n=1">One</a> <a href="/item?n=2">Two</a> <a href="/café">Café</a>`,
    { path: '/' },
  );
}

test('a mirrored site looks the same from disk with its server stopped, and no request fails', {
  timeout: 240_000,
}, async ({ agent, site, workspace, onTestFinished }) => {
  const { value } = await agent.call('mirror', { url: buildSite(site), outDir: 'copy' });
  expect(value.leftOut).toEqual([]);
  expect(value.pages.map(({ url, scriptsOff }) => [url.replace(site.origin, ''), scriptsOff])).toEqual([
    ['/', false],
    ['/frame', false],
    ['/app/', true],
    ['/item?n=1', false],
    ['/item?n=2', false],
    ['/caf%C3%A9', false],
  ]);
  expect(readdirSync(workspace)).toEqual(['copy']);
  expect(readdirSync(join(workspace, 'copy/assets'))).toEqual(expect.arrayContaining(['app.js', '2x.png', '狐-1.png']));

  const { page, close } = await startPlainBrowser(engine, site.port);
  onTestFinished(close);
  const captureScreenshot = async (url) => {
    await page.goto(url);
    if (url.includes('app')) await page.waitForSelector('li');
    await page.evaluate(() => document.fonts.ready.then(() => {}));
    return PNG.sync.read(await page.screenshot()).data;
  };
  const liveScreenshots = [];
  for (const { url } of value.pages) liveScreenshots.push(await captureScreenshot(url));
  await site.close();

  const failures = [];
  page.on('requestfailed', (request) => failures.push(request.url()));
  page.on('request', (request) => /^https?:/.test(request.url()) && failures.push(request.url()));
  page.on('pageerror', (error) => failures.push(error.message));
  const getFileUrl = (file) => pathToFileURL(join(workspace, 'copy', file)).href;
  for (const [index, { file }] of value.pages.entries()) {
    // Anti-aliasing may round an edge pixel's colour up or down.
    const changed = (await captureScreenshot(getFileUrl(file))).filter(
      (channelValue, byteIndex) => Math.abs(channelValue - liveScreenshots[index][byteIndex]) > 2,
    );
    expect(changed.length, `${file} looks the same`).toBe(0);
  }
  await page.goto(getFileUrl('index.html'));
  await page.click('h1');
  expect(await page.title()).toBe('shown');
  const files = value.pages.map(({ file }) => getFileUrl(file));
  expect(await page.$$eval('a', (links) => links.map(({ href }) => href))).toEqual([
    `${files[2]}#top`,
    ...files.slice(2),
  ]);
  expect(failures).toEqual([]);
});

test('what was left out is listed with its reason, and no refused host or sign-out link is reached', async ({
  newAgent,
  site,
  forbidden,
  workspace,
}) => {
  const forbiddenUrl = forbidden.file('/secret.png', createSquarePng(1), 'image/png');
  site.file('/away.png', '', 'text/plain', { status: 302, headers: { location: forbiddenUrl } });
  for (const name of ['used', 'spare']) site.file(`/${name}.png`, createSquarePng(2), 'image/png');
  site.file('/style.css', `@import "${forbidden.origin}/x.css"; .none{background:url(spare.png)}`, 'text/css');
  for (const path of ['/second', '/third']) site.page('More', { path });
  const url =
    site.page(`<link rel=stylesheet href=/style.css><img src="${forbiddenUrl}"><img src=/away.png><img src=/gone.png><img src=/used.png>
    <a href=/logout>Out</a><a href=/paper.pdf>Paper</a><a href=/dead>Dead</a><a href=/second>2</a><a href=/third>3</a>
    <a href="${forbidden.origin}/">Elsewhere</a><iframe src="${forbidden.origin}/frame"></iframe>`);
  const { value, text } = await newAgent({ mirrorAssetLimit: 2 }).call('mirror', { url, outDir: 'copy', maxPages: 2 });
  expect(Object.fromEntries(value.leftOut.map(({ url, why }) => [new URL(url).pathname, why]))).toEqual({
    '/x.css': 'private-host-blocked',
    '/secret.png': 'private-host-blocked',
    '/away.png': 'private-host-blocked',
    '/gone.png': 'HTTP 404',
    '/spare.png': 'past mirrorAssetLimit (2)',
    '/logout': 'it would sign the session out',
    '/paper.pdf': 'not a page',
    '/dead': 'HTTP 404',
    '/third': 'past maxPages (2)',
    '/frame': "another site's frame",
  });
  expect(text).toContain(`Left out, past maxPages (2):\n  ${site.origin}/third`);
  expect([forbidden.connections, site.requestsTo('/logout').length]).toEqual([0, 0]);
  const html = readFileSync(join(workspace, 'copy/index.html'), 'utf8');
  expect(html).toContain(`<img><img><img><img src="assets/used.png">`);
  expect(html).toContain(`href="${site.origin}/third"`);
});

test("assets are fetched with the session's login, which no other host gets", async ({ agent, site, workspace }) => {
  const cookies = ['127.0.0.1', 'localhost'].map((domain) => ({
    name: 'id',
    value: 'fox',
    domain,
    sameSite: 'Strict',
  }));
  await agent.call('cookies', { cookies });
  site.route('/mine.png', ({ headers }, response) =>
    response
      .writeHead(headers.cookie === 'id=fox' ? 200 : 401, { 'content-type': 'image/png' })
      .end(createSquarePng(3)),
  );
  const url = site.page(`<img src=/mine.png><img src="${site.otherOrigin}/mine.png">`);
  const { value } = await agent.call('mirror', { url, outDir: '.' });
  expect(readFileSync(join(workspace, 'assets/mine.png'))).toEqual(createSquarePng(3));
  expect(value.leftOut).toEqual([{ url: `${site.otherOrigin}/mine.png`, why: 'HTTP 401' }]);
});

test('a mirror replaces no file without overwrite, and writes nothing outside outDir', async ({
  agent,
  site,
  workspace,
  ownStateDir: outside,
}) => {
  site.file('/logo.png', createSquarePng(1), 'image/png');
  const url = site.page('<img src=/logo.png>');
  const tryMirror = (outDir, overwrite = false) => agent.tryCallTool('mirror', { url, outDir, overwrite });
  mkdirSync(join(workspace, 'copy/assets'), { recursive: true });
  writeFileSync(join(workspace, 'copy/assets/logo.png'), 'mine');
  expect((await tryMirror('copy')).value.saved.replacedExisting).toBe(false);
  expect((await tryMirror('copy')).error.code).toBe('file-exists');
  expect(readFileSync(join(workspace, 'copy/assets/logo.png'), 'utf8')).toBe('mine');
  expect((await tryMirror('copy', true)).text).toContain('replacedExisting');
  expect(readFileSync(join(workspace, 'copy/assets/logo.png'))).toEqual(createSquarePng(1));

  mkdirSync(join(workspace, 'linked'));
  symlinkSync(outside, join(workspace, 'linked/assets'));
  for (const outDir of [outside, 'linked', 'linked/assets'])
    expect((await tryMirror(outDir, true)).error.code).toBe('path-not-allowed');
  expect(readdirSync(outside)).toEqual([]);
  expect((await agent.tryCallTool('mirror', { url: `${site.origin}/none`, outDir: 'none' })).text).toContain(
    'HTTP 404',
  );
  expect(existsSync(join(workspace, 'none'))).toBe(false);
});

test('a cancelled mirror writes the pages that it had', async ({ agent, site, workspace }) => {
  const controller = new AbortController();
  const hangingUrl = site.route('/hangs', () => controller.abort());
  const url = site.page('<h1>First</h1><a href=/hangs>Next</a>');
  const { value } = await agent.call('mirror', { url, outDir: 'copy' }, { signal: controller.signal });
  expect(value).toMatchObject({ stopped: 'cancelled', leftOut: [{ url: hangingUrl, why: 'the mirror was stopped' }] });
  expect(readFileSync(join(workspace, 'copy/index.html'), 'utf8')).toContain(`<h1>First</h1><a href="${hangingUrl}">`);
});

test('a mirror keeps addresses that spell a typed password, and follows no sign-out link', async ({
  agent,
  site,
  workspace,
}) => {
  site.page('<p>You typed admin</p>', { path: '/admin/users' });
  const url = site.page(
    '<input id=p type=password><p>Hello admin<a href=/admin/users>Users</a><a href=/Account/LogoutUser>Out</a><a href=/doLogout>Bye</a>',
  );
  await agent.open(url);
  await agent.act('type', { selector: '#p', text: 'admin' });
  expect((await agent.call('mirror', { url, outDir: 'copy' })).value.pages).toHaveLength(2);
  expect(readFileSync(join(workspace, 'copy/index.html'), 'utf8')).toContain('Hello admin');
  expect(readFileSync(join(workspace, 'copy/admin-users.html'), 'utf8')).toContain('You typed [password]');
  expect(site.requests.filter(({ url }) => /logout/i.test(url))).toEqual([]);
});

test('a mirror requests no link that may act, lists each, and follows one that allowLinks names', async ({
  agent,
  site,
  workspace,
}) => {
  site.file(
    '/guard.js',
    `for (const a of document.querySelectorAll('a.risky')) a.onclick = () => confirm('Sure?')`,
    'text/javascript',
  );
  for (const path of ['/guide', '/docs/delete']) site.page('Text', { path });
  const actionLinks = {
    '/w?action=rollback&token=abc': '',
    '/n/a': `onclick="return confirm('Sure?')"`,
    '/n/b': 'data-method=delete',
    '/n/c': 'class=risky',
    '/n/d': 'title=Delete',
  };
  const anchors = Object.entries(actionLinks).map(([href, attributes]) => `<a href="${href}" ${attributes}>Go</a>`);
  const url = site.page(
    `<a href=/n/a>Unguarded</a>${anchors.join('')}<a href=/guide>Guide</a><a href=/docs/delete>API</a><script src=/guard.js></script>`,
    { path: '/' },
  );
  const { value } = await agent.call('mirror', { url, outDir: 'copy', allowLinks: ['/docs/'] });
  expect(new Set(site.requests.map(({ url }) => url))).toEqual(new Set(['/', '/guard.js', '/guide', '/docs/delete']));
  expect(value.leftOut).toEqual(
    Object.keys(actionLinks).map((href) => ({
      url: site.origin + href,
      why: expect.stringContaining('may change data'),
    })),
  );
  // The copy runs no scripts here, so a click would act without the confirmation.
  expect(readFileSync(join(workspace, 'copy/index.html'), 'utf8')).toContain('<a class="risky">');
  expect(value.ownerOnly).toBeUndefined();
});

test('a signed-in copy is owner-only, and holds no typed password or URL credentials', async ({
  agent,
  site,
  workspace,
}) => {
  const password = 'den-key-42';
  const serveProtected = (path, type, body) =>
    site.route(path, ({ headers }, response) =>
      headers.authorization === `Basic ${btoa('fox:url-pass-7')}`
        ? response.writeHead(200, { 'content-type': type }).end(body)
        : response.writeHead(401, { 'www-authenticate': 'Basic realm="den"' }).end(),
    );
  serveProtected('/config.js', 'text/javascript', `var config = "${password}"`);
  serveProtected(`/user/${password}`, 'text/html', '<body><script>document.body.append(document.URL)</script>');
  const url = serveProtected(
    '/',
    'text/html',
    `<script src=/config.js></script><p data-p="${password}"><!-- ${password} --><a href="/user/${password}">Me</a>
    <a href="/missing?p=${password}">Gone</a><form></form>`,
  );
  await agent.open(site.page('<input id=p type=password>'));
  await agent.act('type', { selector: '#p', text: password });
  const result = await agent.call('mirror', { url: url.replace('//', '//fox:url-pass-7@'), outDir: 'copy' });
  const files = readTree(join(workspace, 'copy'));
  expect(Object.keys(files).sort()).toEqual(['assets/config.js', 'index.html', 'user-password.html']);
  expect(files['index.html']).toContain('href="user-password.html"');
  expect(JSON.stringify([files, result])).not.toMatch(/den-key-42|url-pass-7|fox[:@]/);
  const getMode = (name) => statSync(join(workspace, 'copy', name)).mode & 0o777;
  expect(['.', 'assets', ...Object.keys(files)].map(getMode)).toEqual([0o700, 0o700, 0o600, 0o600, 0o600]);
});

test('overwrite replaces a copy only with a complete and current one', async ({ agent, site, workspace }) => {
  const headers = { 'cache-control': 'max-age=3600' };
  const serveVersion = (version) => {
    site.file('/style.css', `/* ${version} */`, 'text/css', { headers });
    site.page(version, { path: '/second', headers });
    return site.page(`<link rel=stylesheet href=/style.css>${version}<a href=/second>Next</a>`, { path: '/', headers });
  };
  const args = { url: serveVersion('old'), outDir: 'copy', overwrite: true };
  await agent.call('mirror', args);
  const oldFiles = readTree(join(workspace, 'copy'));

  const controller = new AbortController();
  serveVersion('new');
  site.route('/second', () => controller.abort());
  const { value } = await agent.call('mirror', args, { signal: controller.signal });
  expect(readFileSync(value.saved.path, 'utf8')).toContain('new<a');
  site.page('Down', { path: '/second', status: 500 });
  expect((await agent.call('mirror', args)).text).toContain('The existing copy was kept');
  expect(readTree(join(workspace, 'copy'))).toEqual(oldFiles);

  serveVersion('new');
  await agent.call('mirror', args);
  expect(JSON.stringify(readTree(join(workspace, 'copy')))).toBe(JSON.stringify(oldFiles).replaceAll('old', 'new'));
});

test("mirror and scrape encode a link's query in the encoding of its page", async ({ agent, site }) => {
  const html = Buffer.from('<a href="/find?q=\x93\xfa\x96\x7b">Japan</a>', 'latin1');
  const url = site.file('/', html, 'text/html; charset=shift_jis');
  const expectedUrl = `${site.page('Found', { path: '/find' })}?q=%93%FA%96{`;
  const schema = { properties: { link: { selector: 'a', attr: 'href' } } };
  const { records } = (await agent.call('scrape', { urls: [url], schema })).value;
  await agent.call('mirror', { url, outDir: 'copy' });
  const requestedUrls = site.requestsTo('/find').map((request) => site.origin + request.url);
  expect([records[0].data.link, ...requestedUrls].map((each) => each.replace('%7B', '{'))).toEqual([
    expectedUrl,
    expectedUrl,
  ]);
});
