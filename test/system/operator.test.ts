import { once } from 'node:events';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { unzipSync } from 'fflate';
import { PNG } from 'pngjs';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished } from 'vitest';
import { ExtensionLink } from '../../native-host/browser/extension-link/link.ts';
import { getDistPath, getSocketPath, getStatePaths } from '../../native-host/os/paths.ts';
import { killRecordedProcess, readProcessRecord } from '../../native-host/os/processes.ts';
import { findRef } from '../fixtures/agent.ts';
import { BUNDLE, SOURCE_MAP } from '../fixtures/bundle.ts';
import {
  clickControl,
  createUser,
  dispatchControlEvent,
  fillControl,
  launchOperator,
  OPERATOR_BROWSERS,
  waitForText,
} from '../fixtures/operator.ts';
import { test } from '../fixtures/scratch.ts';
import { startSite } from '../fixtures/site.ts';

// On other platforms, browsers look up native hosts in the real user's directories or registry.
const isLinux = process.platform === 'linux';
const SHARE = 'Share this tab with the agent';
const NEXT_AGENT = 'The next agent that makes its first call';
const AGENT_NAME = `test (pid ${process.pid})`;
const MARKUP = '<img src=x onerror=alert(1)>';

const getTitle = (page) => page.evaluate(() => document.title);
const listFiles = (directory) =>
  readdirSync(directory, { recursive: true }).filter((path) => statSync(join(directory, path)).isFile());

/** Serves an account page with a form, a frame and a site tool. Returns the login URL that redirects to it. */
function serveAccount(site) {
  const frame = site.cross(site.page(`<button onclick="recordEvent('framed')">Inside</button>`));
  site.route('/api/orders', ({ headers }, response) => response.end(JSON.stringify({ of: headers.cookie })));
  site.file('/saved', '<!doctype html><h1>Saved</h1>', 'text/html');
  site.page(
    `<title>Account</title><body style="background:#0a0"><h1>Hello Ada</h1>
    <form action="/saved" method="post"><label>Note <input name="note"></label><label>Phone <input name="tel" type="tel"></label></form>
    <button onclick="document.forms[0].submit()">Save</button>
    <button onclick="recordEvent(event.isTrusted); console.error('Out of ink'); console.log('printing'); fetch('/api/print')">Print</button>
    <a href="${site.cross(site.page('<h1>Bank balance</h1>'))}?account=private">Bank</a>
    <iframe src="${frame}" style="margin:40px;border:9px solid"></iframe>
    <script>document.modelContext?.registerTool({
      name: 'orders', description: 'Lists orders', inputSchema: {type: 'object', properties: {}}, annotations: {readOnlyHint: true},
      execute: async () => (await fetch('/api/orders')).json(),
    })</script>`,
    { path: '/account' },
  );
  const headers = { 'set-cookie': 'user=ada; HttpOnly', location: '/account' };
  return site.file('/login', '', 'text/plain', { status: 302, headers });
}

test.runIf(isLinux)(
  'install registers the host for each browser, and uninstall leaves nothing',
  async ({ workspace }) => {
    const home = join(workspace, "Zoë's home");
    mkdirSync(home);
    const user = createUser(home);
    const output = await user.cli('install', 'extension');
    expect(output).toContain(getDistPath('extension', 'chrome'));
    expect(output).toContain('Release Firefox keeps only signed add-ons');
    const manifests = listFiles(home).filter((path) => path.endsWith('.json'));
    expect(manifests.map((path) => path.split('/').at(-3)).sort()).toEqual([
      '.mozilla',
      'chromium',
      'google-chrome',
      'microsoft-edge',
    ]);
    for (const path of manifests)
      expect(statSync(JSON.parse(readFileSync(join(home, path))).path).mode & 0o777).toBe(0o700);
    await user.cli('uninstall', 'extension');
    expect(listFiles(home)).toEqual([]);
    expect(await user.cli('uninstall', 'extension')).toContain('was not registered');
  },
);

test.for(['chrome', 'firefox'])('the %s zip holds the built extension, which runs in no page by itself', (name) => {
  const files = unzipSync(readFileSync(getDistPath('extension', `reynard-${name}.zip`)));
  expect(Object.keys(files).sort()).toEqual(
    listFiles(getDistPath('extension', name))
      .map((path) => path.replaceAll('\\', '/'))
      .sort(),
  );
  const manifest = JSON.parse(Buffer.from(files['manifest.json']));
  expect(manifest).toMatchObject({ action: { default_popup: 'popup.html' }, devtools_page: 'devtools.html' });
  expect(manifest.content_scripts ?? manifest.web_accessible_resources).toBeUndefined();
});

describe.runIf(isLinux).for(OPERATOR_BROWSERS)("in an operator's own %s", (name) => {
  const hasTrustedInput = name === 'chromium';
  let user;
  let browser;
  let mockProxy;
  beforeAll(async () => {
    user = createUser(realpathSync(mkdtempSync(join(tmpdir(), 'reynard-test-'))));
    mockProxy = await startSite();
    await user.cli('install', 'extension');
    browser = await launchOperator(name, user, mockProxy);
  });
  afterEach(() => browser.closeTabs());
  afterAll(async () => {
    await browser?.close();
    await user.cli('stop');
    await mockProxy.close();
    rmSync(user.home, { recursive: true, force: true, maxRetries: 5 });
  });

  async function connectAgent(directory) {
    const agent = await user.connect(directory);
    onTestFinished(() => agent.close());
    return agent;
  }
  /** Opens a page and shares it with a new agent, whose session is the only one. */
  async function shareTab(url) {
    const [agent, page] = await Promise.all([connectAgent(), browser.open(url)]);
    await agent.call('tabs');
    const popup = await browser.view('popup', page);
    await fillControl(popup, 'Session', `${AGENT_NAME} in shop`);
    await clickControl(popup, SHARE);
    await waitForText(popup, `Shared as t1 with ${AGENT_NAME} in shop`);
    return { agent, page, popup };
  }

  test('an MCP client reads and operates a shared, signed-in tab, calls its tool, and sees no other tab', async ({
    site,
  }) => {
    const other = await browser.open(site.page('<title>Diary</title><body style="background:red"><h1>Private</h1>'));
    const { agent, page, popup } = await shareTab(serveAccount(site));
    await expect.poll(async () => [await browser.badgeOf(page), await browser.badgeOf(other)]).toEqual(['AI', '']);
    await popup.close();
    await other.bringToFront();

    const tabs = await agent.call('tabs');
    expect(tabs).toContain(`t1 ${site.origin}/account "Account" (shared by the operator)`);
    expect(tabs).not.toMatch(/Diary|t2/);
    expect((await agent.tryCallTool('read', { tabId: 't2' })).text).toMatch(/^tab-not-found/);
    await expect.poll(() => agent.call('read')).toContain('button "Inside"');
    const snapshot = await agent.call('read');
    expect(snapshot).toContain('# Hello Ada');

    await agent.call('act', { action: 'click', ref: findRef(snapshot, 'Inside') });
    await agent.call('act', { action: 'click', ref: findRef(snapshot, 'Print') });
    expect(site.seen).toEqual(['framed', hasTrustedInput]);
    await expect.poll(() => agent.call('console')).toContain(`request: GET ${site.origin}/api/print 404`);
    // The page reports console entries and the browser reports requests, so their order is not deterministic.
    const log = await agent.call('console', { show: 'all', body: true });
    expect(log).toMatch(/error: Out of ink.*log: printing/s);
    expect(log).toContain('404\n  body: (not available');

    const screenshot = await agent.tryCallTool('capture');
    const { width, height, data } = PNG.sync.read(screenshot.image);
    expect(screenshot.text).toContain(`${width}x${height}`);
    expect([...data.subarray(-4)]).toEqual([0, 0xaa, 0, 255]);

    expect(await agent.call('webmcp_discover', { refresh: true })).toContain('orders');
    expect(await agent.call('webmcp_invoke', { tool: 'orders' })).toContain('user=ada');

    const then = [
      { action: 'type', selector: '[name=tel]', text: '+49 (1)' },
      { action: 'click', selector: 'text=Save' },
    ];
    expect(await agent.call('act', { action: 'type', selector: '[name=note]', text: 'Grüße 你好', then })).toContain(
      '# Saved',
    );
    const [saved] = site.requestsTo('/saved');
    expect(Object.fromEntries(new URLSearchParams(saved.body))).toEqual({ note: 'Grüße 你好', tel: '+49 (1)' });
    expect(saved.headers.cookie).toBe('user=ada');
    expect(await agent.call('act', { action: 'back' })).toContain('# Hello Ada');
    await expect.poll(() => browser.badgeOf(page)).toBe('AI');

    // A same-origin tab that loads while this one is shared is not modified.
    await other.reload();
    expect(await other.evaluate(() => [typeof document.modelContext, sessionStorage.length])).toEqual(['undefined', 0]);
  });

  test('keys, drags and uploads arrive, and what cannot work says so', async ({ site }) => {
    const { agent } = await shareTab(
      site.page(`<form onsubmit="recordEvent(this.q.value); return false"><input name="q"></form>
        <input type="file" onchange="this.files[0].text().then(recordEvent)">
        <p id="card" draggable="true" ondragstart="event.dataTransfer.setData('text/plain', 'card')">Card</p>
        <p id="bin" style="padding:40px" ondragover="event.preventDefault()" ondrop="event.preventDefault(); recordEvent('dropped')">Bin</p>`),
    );
    const keys = ['Backspace', 'Shift+KeyX', 'Enter'].map((key) => ({ action: 'press', key }));
    await agent.call('act', { action: 'type', selector: '[name=q]', text: 'foxy', then: keys });
    await agent.call('act', { action: 'drag', selector: '#card', to: '#bin' });
    writeFileSync(join(user.home, 'shop', 'note.txt'), 'a note');
    await agent.call('act', { action: 'upload', paths: ['note.txt'] });
    await expect.poll(() => site.seen).toEqual(['foxX', 'dropped', 'a note']);
    for (const [tool, args] of [
      ['eval', { expression: 'recordEvent("ran")' }],
      ['act', { action: 'viewport', width: 400, height: 400 }],
      ['act', { action: 'press', key: 'Control+v' }],
      ['open', { tabId: 't1', url: 'https://elsewhere.invalid/' }],
    ])
      expect((await agent.tryCallTool(tool, args)).text).toMatch(/^unsupported/);
    expect(site.seen).toHaveLength(3);
  });

  test.runIf(hasTrustedInput)('a dialog is answered by the agent, or by the operator', async ({ site }) => {
    const { agent, page } = await shareTab(site.page(`<button onclick="recordEvent(confirm('Sure?'))">Go</button>`));
    const click = { action: 'click', selector: 'button' };
    expect(await agent.call('act', click)).toContain('confirm "Sure?"');
    await agent.call('act', { action: 'dialog', accept: true });
    const [dialog] = await Promise.all([page.waitForEvent('dialog'), agent.call('act', click)]);
    await dialog.dismiss();
    await expect.poll(async () => (await agent.tryCallTool('read')).text).toContain('button "Go"');
    expect(site.seen).toEqual([true, false]);
  });

  test.runIf(hasTrustedInput)('a tab is shared, and unshared, with the keyboard alone', async ({ site }) => {
    const [agent, page] = await Promise.all([connectAgent(), browser.open(site.page('<title>Keys</title>'))]);
    await agent.call('tabs');
    const popup = await browser.view('popup', page);
    await waitForText(popup, 'shop');
    for (const key of ['Tab', 'ArrowDown', 'Tab', 'Enter']) await popup.keyboard.press(key);
    await expect.poll(() => agent.call('tabs')).toContain('"Keys" (shared');
    await waitForText(popup, 'Stop sharing');
    await popup.keyboard.press('Enter');
    await expect.poll(() => agent.call('tabs')).toContain('No open tabs');
  });

  test('sharing ends with one click, by the agent, or on leaving the origin, and the tab stays open', async ({
    site,
  }) => {
    const { agent, page, popup } = await shareTab(serveAccount(site));
    await clickControl(popup, 'Stop sharing');
    await expect
      .poll(async () => (await agent.tryCallTool('read', { tabId: 't1' })).text)
      .toContain('the operator stopped sharing it');
    await expect.poll(() => browser.badgeOf(page)).toBe('');

    await clickControl(popup, SHARE);
    await waitForText(popup, 'Shared as t2');
    expect(await agent.call('tabs', { action: 'close' })).toContain('the operator keeps the tab');
    await waitForText(popup, 'Sharing ended: the agent let it go');
    expect(await getTitle(page)).toBe('Account');

    await clickControl(popup, SHARE);
    await waitForText(popup, 'Shared as t3');
    const replies = [await agent.call('act', { action: 'click', selector: 'text=Bank' })];
    await expect.poll(() => browser.badgeOf(page)).toBe('');
    const recordCaptureReply = async () =>
      replies[replies.push((await agent.tryCallTool('capture', { tabId: 't3' })).text) - 1];
    await expect
      .poll(recordCaptureReply)
      .toContain(`tab-not-found: Tab t3 is no longer shared: the tab left ${site.origin}`);
    replies.push(await agent.call('tabs'));
    expect(replies.join()).not.toMatch(/balance|private|localhost/);
    await waitForText(page, 'Bank balance');
    await waitForText(await browser.view('popup', page), `Sharing ended: the tab left ${site.origin}`);
  });

  test('errors from before the sharing are handed over, a failure has its true cause, and a closed tab goes', async ({
    site,
  }) => {
    site.route('/down', (_request, response) => response.destroy());
    const html = '<a href="/down">Down</a><script>sessionStorage.clear(); throw new Error("at load")</script>';
    const [agent, page] = await Promise.all([connectAgent(), browser.open(site.page(html))]);
    await agent.call('tabs');
    const popup = await browser.view('popup', page);
    await clickControl(popup, 'Show errors');
    await clickControl(popup, 'Reload the page');
    await waitForText(popup, 'Error: at load');
    await fillControl(popup, 'Session', `${AGENT_NAME} in shop`);
    await clickControl(popup, SHARE);
    await waitForText(popup, 'Shared as t1');
    expect(await agent.call('console')).toContain('exception: Error: at load');
    // The session's network guard blocks this host, which discovery triggers by fetching the well-known files.
    await agent.call('webmcp_discover');
    const { text } = await agent.tryCallTool('act', { action: 'click', selector: 'a' });
    expect(text).toMatch(/^network: .*could not load ".*\/down"/);
    expect(await agent.call('tabs')).toContain(`t1 ${site.origin}/down`);
    expect(await agent.call('act', { action: 'back' })).toContain('link "Down"');
    await page.close();
    await expect.poll(() => agent.call('tabs')).toContain('No open tabs');
  });

  test('the operator picks the session, and the extension finds a host that restarts', async ({ site }) => {
    await user.cli('stop');
    const page = await browser.open(site.page('<title>Plans</title>'));
    const popup = await browser.view('popup', page);
    await waitForText(popup, 'reynard host');
    const [first, second] = await Promise.all([connectAgent('first'), connectAgent('second')]);
    for (const agent of [first, second]) await agent.call('tabs');
    await expect
      .poll(() => popup.evaluate(() => document.querySelector('select')?.selectedOptions[0].text))
      .toBe('Choose one…');
    expect(statSync(getSocketPath(user.stateDir, 'operator')).mode & 0o777).toBe(0o600);
    expect(await popup.evaluate(() => document.querySelector('button.primary').disabled)).toBe(true);
    await fillControl(popup, 'Session', `2. ${AGENT_NAME} in second`);
    await clickControl(popup, SHARE);
    await waitForText(popup, `Shared as t1 with ${AGENT_NAME} in second`);
    expect([await first.call('tabs'), await second.call('tabs')]).toEqual([
      'No open tabs.',
      expect.stringContaining('Plans'),
    ]);

    await killRecordedProcess(readProcessRecord(getStatePaths(user.stateDir).lock), 5000);
    await waitForText(popup, 'Sharing ended: the host stopped');
    // A client that has made no call has no session yet.
    const lateAgent = await connectAgent('late');
    await fillControl(popup, 'Session', NEXT_AGENT);
    await clickControl(popup, SHARE);
    await waitForText(popup, 'Shared with the next agent');
    await expect.poll(() => lateAgent.call('tabs')).toContain('Plans');
    await lateAgent.close();
    await waitForText(popup, 'Sharing ended');
    expect(await getTitle(page)).toBe('Plans');
  });

  test("a tab goes to neither another workspace's agent nor a check, unless the operator chose it", async ({
    site,
  }) => {
    const url = site.page('<title>Plans</title>');
    const [other, intended, page] = await Promise.all([
      connectAgent('other'),
      connectAgent('intended'),
      browser.open(url),
    ]);
    await other.call('tabs');
    const popup = await browser.view('popup', page);
    await waitForText(popup, 'An agent is listed once');
    expect(await popup.evaluate(() => document.querySelector('button.primary').disabled)).toBe(true);
    await fillControl(popup, 'Session', NEXT_AGENT);
    await clickControl(popup, SHARE);
    await waitForText(popup, 'Shared with the next agent');
    // The guard refuses this URL, after the check's session has begun and before any browser starts.
    await expect(user.cli('check', url)).rejects.toThrow('private-host-blocked');
    expect([await other.call('tabs'), await intended.call('tabs')]).toEqual([
      'No open tabs.',
      expect.stringContaining('Plans'),
    ]);
  });

  test('back moves one entry and never leaves the origin, and Firefox labels the page while it is shared', async ({
    site,
  }) => {
    const third = site.page('<h1>Third</h1>');
    // The browser's Back button skips a page that navigated away without user interaction.
    const redirect = site.page(`<h1>Skippable</h1><script>
      if (!sessionStorage.left) onload = () => setTimeout(() => { sessionStorage.left = 1; location.assign('${third}'); }, 100);
    </script>`);
    const first = site.page(`<h1>First</h1><a href="${redirect}">Next</a>`);
    const [agent, page] = await Promise.all([connectAgent(), browser.open(site.cross(first))]);
    await agent.call('tabs');
    await page.evaluate((url) => void setTimeout(() => location.assign(url)), first);
    await expect.poll(() => page.evaluate(() => location.href).catch(String)).toBe(first);
    const popup = await browser.view('popup', page);
    await fillControl(popup, 'Session', `${AGENT_NAME} in shop`);
    await clickControl(popup, SHARE);
    await waitForText(popup, 'Shared as t1');
    await agent.call('act', { action: 'click', selector: 'a' });
    await expect.poll(async () => (await agent.tryCallTool('read')).text).toContain('# Third');
    for (const title of ['Skippable', 'First'])
      expect(await agent.call('act', { action: 'back' })).toContain(`# ${title}`);
    expect((await agent.tryCallTool('act', { action: 'back' })).isError).toBe(true);
    expect(await agent.call('read')).not.toContain('shared with an agent');
    expect(await page.evaluate(() => location.href)).toBe(first);

    const getLabel = () => page.evaluate(() => getComputedStyle(document.documentElement, '::after').content);
    await expect.poll(getLabel).toBe(hasTrustedInput ? 'none' : '"Reynard: shared with an agent"');
    await clickControl(popup, 'Stop sharing');
    await expect.poll(getLabel).toBe('none');
  });

  test('the panel calls a tool once per confirmation, cancels one, marks a stale snapshot and outlines what shows', async ({
    site,
  }) => {
    const page = await browser.open(
      site.page(`<a href="/card" style="display:contents"><div id="card">Card</div></a>
        <label id="switch"><input type="checkbox" style="opacity:0;width:0;height:0"> Alerts</label>
        <script>window.webmcp = {tools: [
          {name: 'pay', description: 'Pays', annotations: {consequentialHint: true}, execute: () => (recordEvent('paid'), 'receipt')},
          {name: 'add', description: 'Adds', annotations: {destructiveHint: false}, execute: () => (recordEvent('added'), 'cart')},
          {name: 'hang', description: 'Hangs', annotations: {readOnlyHint: true},
            execute: (_, {signal}) => new Promise(() => { signal.onabort = () => recordEvent('aborted'); recordEvent('started'); })},
        ]}</script>`),
    );
    const panel = await browser.view('panel', page);
    const clickAgain = () =>
      panel.evaluate(() =>
        document.querySelector('[type=submit]').dispatchEvent(new MouseEvent('click', { detail: 2, cancelable: true })),
      );
    await clickControl(panel, 'Turn on in this tab');
    await clickControl(panel, 'Confirm');
    await clickControl(panel, 'Call');
    await waitForText(panel, '"receipt"');
    await clickControl(panel, 'Call');
    await fillControl(panel, 'Tool', 'add');
    await clickControl(panel, 'Call');
    await waitForText(panel, '"cart"');
    await clickAgain();
    await fillControl(panel, 'Tool', 'hang');
    await clickControl(panel, 'Call');
    await expect.poll(() => site.seen).toContain('started');
    await clickControl(panel, 'Cancel');
    await expect.poll(() => site.seen).toEqual(['paid', 'added', 'started', 'aborted']);

    for (const [ref, id] of [
      ['[e1]', 'card'],
      ['[e2]', 'switch'],
    ]) {
      await dispatchControlEvent(panel, ref, 'mouseenter');
      await expect
        .poll(() => page.evaluate((id) => getComputedStyle(document.getElementById(id)).outlineStyle, id))
        .toBe('solid');
    }
    expect(await panel.evaluate(() => document.body.innerText)).not.toContain('The page has changed');
    await page.evaluate(() => document.body.append('Sold out'));
    await waitForText(panel, 'The page has changed', 'Snapshot');
    await clickControl(panel, 'Read again');
    await waitForText(panel, 'Sold out', 'Snapshot');
    expect(await panel.evaluate(() => document.body.innerText)).not.toContain('The page has changed');
  });

  test('after a rebuild, the panel maps errors through the new map, and never an old script through it', async ({
    site,
  }) => {
    const serveBuild = (source) => {
      const script = `${BUNDLE}\n//# sourceMappingURL=app.js.map`;
      site.file('/js/app.js', script, 'text/javascript', {
        headers: { etag: `"${source}"`, 'cache-control': 'no-store' },
      });
      site.file('/js/app.js.map', SOURCE_MAP.replace('cart', source), 'application/json', {
        headers: { 'cache-control': 'max-age=600' },
      });
    };
    serveBuild('cart');
    const page = await browser.open(site.page('<script src="/js/app.js"></script>'));
    const panel = await browser.view('panel', page);
    await clickControl(panel, 'Turn on in this tab');
    await clickControl(panel, 'Reload the page');
    await waitForText(panel, '/src/cart.ts:12:9');
    serveBuild('basket');
    await page.reload();
    await waitForText(panel, '/src/basket.ts:12:9');

    // The next build replaces the script as soon as the page has received it.
    site.route('/js/app.js', (_request, response) => {
      serveBuild('checkout');
      response.writeHead(200, { 'content-type': 'text/javascript', etag: '"old"' }).end(BUNDLE);
    });
    await page.reload();
    await waitForText(panel, 'the script has changed since the page loaded it');
    expect(await panel.evaluate(() => document.body.innerText)).not.toContain('checkout.ts');
  });

  test('the extension itself refuses whatever a host asks about a tab that is not shared', async ({ site }) => {
    await user.cli('stop');
    const link = new ExtensionLink();
    const receivedChunks = [];
    const host = createServer((relay) => {
      link.accept(relay.on('data', (bytes) => receivedChunks.push(bytes)));
      link.call('sessions', { sessions: [] }).catch(() => {});
    });
    await once(host.listen(getSocketPath(user.stateDir, 'operator')), 'listening');
    onTestFinished(() => {
      link.close();
      host.close();
    });
    const html = `<body onmousedown="recordEvent('pressed')"><script>setInterval(() => console.error('private'), 50)</script>`;
    const [disabledPage, enabledPage] = [await browser.open(site.page(html)), await browser.open(site.page(html))];
    const popup = await browser.view('popup', enabledPage);
    await clickControl(popup, 'Show errors and tools, without sharing');
    await waitForText(popup, 'private');
    await waitForText(popup, 'Connected');
    for (const tab of [await browser.idOf(disabledPage), await browser.idOf(enabledPage)]) {
      const options = { format: 'png', clip: { x: 0, y: 0, width: 9, height: 9 } };
      const input = { kind: 'mouse', action: 'down', x: 9, y: 9, button: 'left', clickCount: 1 };
      for (const method of ['screenshot', 'pdf', 'input', 'navigate', 'answerDialog', 'assigned'])
        await expect(link.call(method, { tab, options, input, to: 'refresh' })).rejects.toThrow('not shared');
    }
    expect(Buffer.concat(receivedChunks).toString()).not.toMatch(/private|attached|127\.0\.0\.1/);
    expect([site.seen, site.requests.length]).toEqual([[], 2]);
  });

  test('with no host, the panel shows errors, outlines refs and calls a tool, and markup stays text', async ({
    site,
  }) => {
    site.file('/js/app.js', `${BUNDLE}\n//# sourceMappingURL=app.js.map`, 'text/javascript');
    site.file('/js/app.js.map', SOURCE_MAP, 'application/json');
    const page = await browser.open(
      site.page(`<title>${MARKUP}</title><button>Pay ${MARKUP.replace('<', '&lt;')}</button>
        <script>console.error('${MARKUP}'); fetch('/missing');
        window.webmcp = {tools: [{name: '${MARKUP}', description: '${MARKUP}',
          inputSchema: {type: 'object', properties: {count: {type: 'integer'}, size: {enum: ['S', '${MARKUP}']}}},
          execute: (args) => { recordEvent(args); return '<b>done</b>'; }}]}</script><script src="/js/app.js"></script>`),
    );
    const panel = await browser.view('panel', page);
    await clickControl(panel, 'Turn on in this tab');
    await waitForText(panel, `button "Pay ${MARKUP}" [e1]`);
    await clickControl(panel, 'Reload the page');
    await waitForText(panel, `at t ${site.origin}/src/cart.ts:12:9`);
    await waitForText(panel, `GET ${site.origin}/missing 404`);
    await waitForText(panel, 'Readiness 45/100');
    await waitForText(panel, 'Give "count", "size" a description');

    const getOutlineStyle = () => page.evaluate(() => getComputedStyle(document.querySelector('button')).outlineStyle);
    await dispatchControlEvent(panel, '[e1]', 'mouseenter');
    await expect.poll(getOutlineStyle).toBe('solid');
    await dispatchControlEvent(panel, '[e1]', 'mouseleave');
    await expect.poll(getOutlineStyle).toBe('none');

    await fillControl(panel, 'count', '3');
    await fillControl(panel, 'size', MARKUP);
    await clickControl(panel, 'Call');
    await clickControl(panel, 'Confirm');
    await clickControl(panel, 'Call');
    await waitForText(panel, '"<b>done</b>"');
    expect(site.seen).toEqual([{ count: 3, size: MARKUP }]);

    const popup = await browser.view('popup', page);
    for (const view of [panel, popup]) {
      await view.bringToFront();
      await waitForText(view, MARKUP, 'Site tools');
      await waitForText(view, MARKUP, 'Errors');
      expect(await view.evaluate(() => document.querySelector('.foreign').innerText)).toContain(MARKUP);
      expect(await view.evaluate(() => document.querySelectorAll('img[src=x], b').length)).toBe(0);
    }

    await clickControl(panel, 'Turn off in this tab');
    await expect.poll(() => page.evaluate(() => sessionStorage.length)).toBe(0);
    await clickControl(panel, 'Turn on in this tab');
    await waitForText(panel, 'button "Pay');
  });

  test('without the native host, the popup gives the command that registers it', async ({ site }) => {
    await user.cli('uninstall', 'extension');
    onTestFinished(() => user.cli('install', 'extension'));
    await waitForText(
      await browser.view('popup', await browser.open(site.page(''))),
      'To share tabs, run reynard install extension',
    );
  });
});
