import { existsSync, mkdirSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { chromium } from 'playwright-core';
import { describe, expect } from 'vitest';
import { getStatePaths } from '../../native-host/os/paths.ts';
import { readProcessRecord } from '../../native-host/os/processes.ts';
import { openLiveView } from '../fixtures/dashboard.ts';
import { createProfileTest, serveShop, VISION_MODEL_PATCH } from '../fixtures/dsh.ts';
import { findEngineExecutable } from '../fixtures/executable.ts';

/** Sends an HTTP request. Unlike `fetch`, it allows any header, such as a different Host. */
function sendRequest(url, { body, ...options } = {}) {
  return new Promise((resolve, reject) => {
    request(url, options, async (response) => resolve({ status: response.statusCode, body: await readText(response) }))
      .on('error', reject)
      .end(body);
  });
}

function callRpc(origin, channel, method, payload, headers = {}) {
  return sendRequest(`${origin}/${channel}/${method}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify({ type: 'client-request', rpcId: crypto.randomUUID(), method, payload }),
  });
}

const test = createProfileTest('web').extend({
  serve: ({ start, home }, use) =>
    use(async (options) => {
      // `cwd` is outside the workspace, as for a server with several workspaces.
      const dsh = await start(['--no-open', '--port', '0'], { cwd: home, ...options });
      await expect.poll(() => dsh.printed, { timeout: 60_000 }).toContain('dsh web: ');
      return { dsh, origin: /dsh web: (\S+)/.exec(dsh.printed)[1] };
    }),
  browser: async ({ task: _ }, use) => {
    const executablePath = findEngineExecutable('chromium');
    const browser = await chromium.launch({
      executablePath,
      args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
    });
    await use(browser);
    await browser.close();
  },
  /** Submits `task` in the web UI. */
  converse: ({ serve, browser, workspace }, use) =>
    use(async ({ task = 'Show me the shop', locale = 'en-US', ...options } = {}) => {
      const { dsh, origin } = await serve(options);
      const directory = join(workspace, 'shop');
      mkdirSync(directory);
      await callRpc(origin, 'api', 'workspace.create', { path: directory });
      const page = await browser.newPage({ locale, viewport: { width: 1200, height: 760 } });
      const errors = [];
      page.on('pageerror', (error) => errors.push(error.message));
      await page.goto(origin);
      await page.getByRole('button', { name: /^(Continue|继续)$/ }).click();
      // `click` waits for the welcome dialog to close. Until then the page is inert, and `fill` has no effect.
      const taskInput = page.getByPlaceholder(/^(Describe|描述)/);
      await taskInput.click();
      await taskInput.fill(task);
      await page.keyboard.press('Enter');
      return {
        dsh,
        page,
        errors,
        origin,
        directory,
        agent: dsh.model.agent(task),
        cards: page.locator('.reynard-card'),
      };
    }),
});

const getDashboardUrl = ({ printed }) => /Reynard dashboard: (\S+)/.exec(printed)[1];
const getWidth = async (image) => (await image.boundingBox()).width;
const isDrawn = (image) => image.evaluate((element) => element.naturalWidth > 600);

describe('the card', () => {
  test.for(['text-only', 'vision'])(
    'shows the picture of a %s model, enlarges it, and still has it after a reload',
    async (kind, { converse, site }) => {
      const { page, errors, agent, cards, directory } = await converse({
        rows: kind === 'vision' ? [VISION_MODEL_PATCH] : [],
      });
      await agent.call('camofox_open', { url: site.page('<title>&lt;b>Fox&lt;/b> shop</title><h1>Fox shop</h1>') });
      const { images } = await agent.call('camofox_capture', { savePath: 'shop.png' });
      await agent.finish();
      expect(images).toHaveLength(kind === 'vision' ? 1 : 0);
      expect(existsSync(join(directory, 'shop.png'))).toBe(true);

      const thumbnail = cards.getByRole('button', { name: 'Enlarge the screenshot' });
      await expect.poll(() => isDrawn(thumbnail.locator('img'))).toBe(true);
      expect(await cards.innerText()).toContain('<b>Fox</b> shop');
      expect(await getWidth(thumbnail)).toBeLessThan(330);
      const enlargedDialog = page.getByRole('dialog', { name: 'Screenshot' });
      await thumbnail.click();
      expect(await getWidth(enlargedDialog.locator('img'))).toBeGreaterThan(1000);
      await page.keyboard.press('Escape');
      await enlargedDialog.waitFor({ state: 'hidden' });
      await page.keyboard.press('Enter');
      await enlargedDialog.getByRole('button', { name: 'Close' }).click();
      await enlargedDialog.waitFor({ state: 'hidden' });

      await page.reload();
      await expect.poll(() => isDrawn(thumbnail.locator('img'))).toBe(true);
      expect(errors).toEqual([]);
    },
  );

  test.for([
    ['en-US', ['The capture failed', 'No picture', 'Capturing…']],
    ['zh-CN', ['截图失败', '没有图片', '正在截图…']],
    ['ro-RO', ['Captura a eșuat', 'Nicio imagine', 'Se capturează…']],
  ])(
    'says in %s that a capture failed, has no picture or is running',
    async ([locale, states], { converse, site, ownStateDir }) => {
      const { agent, cards } = await converse({ locale });
      await agent.call('camofox_capture');
      await agent.call('camofox_open', { url: serveShop(site) });
      await agent.call('camofox_capture', { savePath: 'shop.pdf' });
      await runWithHostSuspended(ownStateDir, async () => {
        await agent.send('camofox_capture');
        await expect.poll(() => cards.getByRole('status').allInnerTexts()).toEqual(states);
      });
      await cards.last().locator('img').first().waitFor();
      expect(await cards.first().innerText()).toContain('tab-not-found');
      expect(await cards.nth(1).innerText()).toContain('shop.pdf');
    },
  );

  test('offers another try for a picture that never comes, is refused or is damaged', async ({ converse, site }) => {
    const { page, errors, agent, cards } = await converse();
    const faults = [
      () => {},
      (route) => route.fulfill({ status: 500 }),
      (route) => {
        const result = { ok: true, value: 'data:image/png;base64,AAAA' };
        return route.fulfill({
          json: { type: 'server-response', rpcId: route.request().postDataJSON().rpcId, result },
        });
      },
    ];
    let requestCount = 0;
    await page.route('**/reynard/picture', (route) => (faults[requestCount++] ?? (() => route.continue()))(route));
    await page.clock.install();
    await agent.call('camofox_open', { url: serveShop(site) });
    await agent.call('camofox_capture');
    await expect.poll(() => requestCount).toBe(1);
    await page.clock.fastForward(20_000);
    for (const attempt of [2, 3, 4]) {
      await cards.getByRole('button', { name: 'The picture did not load. Try again' }).click();
      await expect.poll(() => requestCount).toBe(attempt);
    }
    await expect.poll(() => isDrawn(cards.locator('img').first())).toBe(true);
    expect(errors).toEqual([]);
  });
});

/** Suspends the host process while `work` runs. */
async function runWithHostSuspended(stateDir, work) {
  const { pid } = readProcessRecord(getStatePaths(stateDir).lock);
  process.kill(pid, 'SIGSTOP');
  await work().finally(() => process.kill(pid, 'SIGCONT'));
}

describe('the human', () => {
  test('is asked once about a private host, and each time about a destructive tool', async ({ converse, site }) => {
    const { page, agent } = await converse({ settings: { allowHosts: [] } });
    const answerPrompt = async (call, promptText, button) => {
      await page.getByText(promptText).first().waitFor();
      await page.getByRole('button', { name: button }).click();
      return (await call).text;
    };
    const url = serveShop(site);
    const refused = agent.call('camofox_open', { url: site.cross(url) });
    expect(await answerPrompt(refused, 'private host localhost', 'Reject')).toMatch(/^declined: The human/);
    expect(site.connections).toBe(0);
    const allowed = agent.call('camofox_open', { url });
    expect(await answerPrompt(allowed, 'private host 127.0.0.1', 'Allow once')).toContain('Fox shop');
    expect((await agent.call('camofox_open', { url })).text).toContain('Fox shop');

    const emptyCart = () => agent.call('webmcp_invoke', { tool: 'empty_cart', confirm: true });
    expect(await answerPrompt(emptyCart(), 'destructive tool "empty_cart"', 'Reject')).toMatch(/^declined: /);
    expect(site.seen).toEqual([]);
    await answerPrompt(emptyCart(), 'destructive tool "empty_cart"', 'Allow once');
    expect(site.seen).toEqual(['emptied']);
  });

  test("takes a tab over on dsh's dashboard, and the agent has it back when they leave", async ({
    converse,
    browser,
    site,
  }) => {
    const { dsh, agent } = await converse();
    const url = site.page(
      `<button style="position:fixed;inset:0;width:100%" onclick="recordEvent('pressed')">Press</button>`,
    );
    await agent.call('camofox_open', { url });
    const dashboard = await browser.newPage();
    await dashboard.goto(getDashboardUrl(dsh));
    const view = await openLiveView(dashboard, url);
    await view.takeOver();
    await view.click(100, 10);
    await expect.poll(() => site.seen).toEqual(['pressed']);
    await dashboard.close();
    await agent.call('camofox_act', { action: 'click', selector: 'button' });
    expect(site.seen).toEqual(['pressed', 'pressed']);
  });

  test('stops a call, whose later steps then never run', async ({ converse, site }) => {
    const { page, agent } = await converse();
    const url = site.page(`<button onclick="recordEvent('first')">First</button><a href="/second">Second</a>`);
    await agent.call('camofox_open', { url: url });
    const then = [
      { action: 'waitForSelector', selector: '#never' },
      { action: 'click', selector: 'a' },
    ];
    await agent.send('camofox_act', { action: 'click', selector: 'button', then });
    await expect.poll(() => site.seen).toEqual(['first']);
    await page.getByRole('button', { name: /^Stop/ }).click();
    await page
      .getByText(/cancelled: /)
      .first()
      .waitFor();
    expect(site.requestsTo('/second')).toEqual([]);
  });

  test('can stop a call that the host does not answer', async ({ converse, ownStateDir }) => {
    const { page, agent, cards } = await converse();
    await agent.call('camofox_status');
    await runWithHostSuspended(ownStateDir, async () => {
      await agent.send('camofox_capture');
      await cards.waitFor();
      await page.getByRole('button', { name: /^Stop/ }).click();
      await cards.getByText('the host did not reply').waitFor();
    });
  });
});

describe('the routes', () => {
  const FOREIGN_HEADERS = [{ host: 'shop.example' }, { origin: 'http://shop.example' }];

  test('give a picture only to the web UI, and only by its whole reference', async ({ converse, site }) => {
    const { page, agent, origin } = await converse();
    const pendingRequest = page.waitForRequest('**/reynard/picture');
    await agent.call('camofox_open', { url: serveShop(site) });
    await agent.call('camofox_capture');
    const { payload } = (await pendingRequest).postDataJSON();
    expect((await callRpc(origin, 'reynard', 'picture', payload)).body).toContain('data:image/png');
    for (const headers of FOREIGN_HEADERS)
      expect((await callRpc(origin, 'reynard', 'picture', payload, headers)).status).toBe(403);
    for (const invalidPayload of [
      {},
      null,
      { ...payload, attachmentId: '../settings.yaml' },
      { ...payload, mediaType: 'text/html' },
    ])
      expect((await callRpc(origin, 'reynard', 'picture', invalidPayload)).body).toContain('Attachment not found');
  });

  test('give the dashboard to the printed token alone, also from a new host', async ({ serve, ownStateDir }) => {
    const { dsh, origin } = await serve();
    const printedUrl = getDashboardUrl(dsh);
    const statusUrl = printedUrl.replace('/dashboard', '/status');
    expect(new URL(printedUrl).origin).toBe(origin);
    expect(JSON.parse((await sendRequest(statusUrl)).body)).toHaveProperty('calls');
    for (const url of [printedUrl, statusUrl]) {
      expect((await sendRequest(url.split('?')[0])).status).toBe(401);
      for (const headers of FOREIGN_HEADERS) expect((await sendRequest(url, { headers })).status).toBe(403);
    }
    process.kill(readProcessRecord(getStatePaths(ownStateDir).lock).pid, 'SIGKILL');
    await expect.poll(async () => (await sendRequest(statusUrl)).status).toBe(200);
  });
});
