import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PNG } from 'pngjs';
import { describe, expect } from 'vitest';
import { loadCatalog } from '../../native-host/os/catalog-file.ts';
import { getStatePaths } from '../../native-host/os/paths.ts';
import { getProcessIdentity, isRunning, readProcessRecord } from '../../native-host/os/processes.ts';
import { SYSTEM_PROMPT } from '../../native-host/protocol/prompt.ts';
import { createProfileTest, serveShop, VISION_MODEL_PATCH } from '../fixtures/dsh.ts';

const test = createProfileTest('headless').extend({
  begin: ({ start }, use) =>
    use(async (options) => {
      const dsh = await start(['Main task'], options);
      return { dsh, agent: dsh.model.agent('Main task') };
    }),
});

/** Runs `work` as a subagent, and resolves once its parent has the result. */
async function runSubagent({ dsh, agent }, work) {
  const result = agent.call('subagent', { description: 'Errand', prompt: 'Side errand', run_in_background: false });
  const subagent = dsh.model.agent('Side errand');
  await Promise.all([result, work(subagent).then(() => subagent.finish())]);
}

/** Returns the identities of the host process and its descendants. */
function getHostProcesses(stateDir) {
  const table = execFileSync('ps', ['-A', '-o', 'pid=,ppid='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/).map(Number));
  const pids = [readProcessRecord(getStatePaths(stateDir).lock).pid];
  for (const pid of pids) pids.push(...table.filter(([, parent]) => parent === pid).map(([child]) => child));
  return pids.map(getProcessIdentity);
}

describe('a scripted model', () => {
  test.for(['text-only', 'vision'])(
    'that is %s opens a page, acts, reads the console, calls a site tool and captures',
    async (kind, { begin, site, workspace, home }) => {
      const { dsh, agent } = await begin({ rows: kind === 'vision' ? [VISION_MODEL_PATCH] : [] });
      const { tools, messages } = await agent.request();
      expect(messages[0].content).toContain(SYSTEM_PROMPT);
      for (const { name, description, inputSchema } of loadCatalog()) {
        const advertisedTool = tools.find((tool) => tool.function.name === name).function;
        expect(advertisedTool.description).toBe(description);
        expect(Object.keys(advertisedTool.parameters.properties)).toEqual(Object.keys(inputSchema.properties));
        expect(inputSchema).toMatchObject(advertisedTool.parameters);
      }

      const page = await agent.call('camofox_open', { url: serveShop(site) });
      await agent.call('camofox_act', { action: 'click', ref: page.ref('Buy') });
      expect((await agent.call('camofox_console')).text).toContain('The till is jammed');
      const stock = await agent.call('webmcp_invoke', { tool: 'stock', args: { item: 'tea' } });
      expect(stock.text).toMatch(/"left": ?7/);
      expect(site.seen).toEqual(['bought', 'counted tea']);

      const { text, images } = await agent.call('camofox_capture', { savePath: 'shop.png' });
      const saved = readFileSync(join(workspace, 'shop.png'));
      expect(PNG.sync.read(saved).width).toBeGreaterThan(600);
      expect(images).toEqual(kind === 'vision' ? [`data:image/png;base64,${saved.toString('base64')}`] : []);
      expect(text.includes('you cannot see the picture')).toBe(kind === 'text-only');
      await agent.finish('All done.');
      expect(await dsh.ended).toBe(0);
      expect(dsh.printed.trim()).toBe('All done.');
      const stored = readdirSync(join(home, 'attachments'), { recursive: true, withFileTypes: true });
      const files = stored.filter((entry) => entry.isFile());
      expect(files.map(({ parentPath, name }) => readFileSync(join(parentPath, name)).equals(saved))).toEqual([true]);
    },
  );

  test('with vision gets a long page as tiles that dsh accepts', async ({ begin, site }) => {
    const { agent } = await begin({ rows: [VISION_MODEL_PATCH] });
    await agent.call('camofox_open', { url: site.page('<body style="margin:0;height:4500px">Long') });
    const { images } = await agent.call('camofox_capture', { fullPage: true });
    const heights = images.map((url) => PNG.sync.read(Buffer.from(url.split(',')[1], 'base64')).height);
    expect(heights).toEqual([2000, 2000, 500]);
  });

  test('in code mode gets typed tools, and calls them from a program', async ({ begin, site }) => {
    const { agent } = await begin({ env: { DSH_TOOLS_MODE: 'code' } });
    const { messages } = await agent.request();
    for (const { name } of loadCatalog()) expect(messages[0].content).toContain(`${name}: {`);
    expect(messages[0].content.match(/(camofox|webmcp)_\w+: unknown/g)).toBeNull();
    const code = `await tools.camofox_open({ url: '${serveShop(site)}' });
      await tools.camofox_act({ action: 'click', selector: 'button' });
      return (await tools.camofox_capture({})).text;`;
    expect((await agent.call('run_code', { code, description: 'Buy' })).text).toContain('savePath keeps it');
    expect(site.seen).toEqual(['bought']);
  });
});

describe('a failure', () => {
  test('starts with its code, which other plugins get too', async ({ begin, site, workspace }) => {
    const observer = join(workspace, 'observer.mjs');
    writeFileSync(
      observer,
      `export const apply = (ctx) => void ctx.on('tools/result', (_, { error }) => console.log('code', error?.info?.code));`,
    );
    const { dsh, agent } = await begin({ rows: [{ insert: [{ id: 'observer', name: observer }] }] });
    expect((await agent.call('camofox_read', { mod: 'text' })).text).toMatch(/^bad-arguments: .*Did you mean mode/);
    expect((await agent.call('camofox_open', { url: 'ftp://127.0.0.1/' })).text).toMatch(/^bad-url: /);
    await expect.poll(() => dsh.printed).toBe('code bad-arguments\ncode bad-url\n');
    expect(site.requests).toEqual([]);
  });

  test("comes at the tool's deadline", async ({ begin, site }) => {
    const { agent } = await begin({ settings: { requestTimeoutMs: 300 } });
    const url = site.route('/never', () => {});
    expect((await agent.call('camofox_open', { url })).text).toMatch(/^timeout: .*300 ms \(requestTimeoutMs\)/);
  });

  test.for([
    [{ alowHosts: ['localhost'] }, 'Did you mean allowHosts?'],
    ['chromium', 'config must map settings to values'],
  ])('reports the config %j, with which dsh still boots', async ([config, expectedHint], { begin }) => {
    const { dsh, agent } = await begin({ config });
    const { text } = await agent.call('camofox_status');
    expect(text).toMatch(/^bad-arguments: Reynard's settings are invalid/);
    expect(text).toContain(expectedHint);
    await agent.finish();
    expect(await dsh.ended).toBe(0);
  });

  test('reports a host that cannot start, for which dsh does not wait', async ({ begin, workspace }) => {
    const { agent } = await begin({ settings: { nodePath: join(workspace, 'no-node'), allowEvaluate: false } });
    expect((await agent.request()).tools.map((tool) => tool.function.name)).not.toContain('camofox_eval');
    expect((await agent.call('camofox_status')).text).toMatch(/^host-unavailable: .*no-node/);
  });

  test('keeps a read-only session from writing a file', async ({ begin, workspace }) => {
    const { agent } = await begin({ env: { DSH_PERMISSION_MODE: 'read-only' } });
    const { text } = await agent.call('camofox_capture', { savePath: 'shop.png' });
    expect(text).toMatch(/^path-not-allowed: This dsh session is read-only/);
    expect(readdirSync(workspace)).toEqual([]);
  });
});

describe('a session', () => {
  test("of a subagent has neither its parent's cookie nor its tab, and ends with it", async ({ begin, site }) => {
    const login = site.page('<h1>Signed in</h1>', { headers: { 'set-cookie': 'who=parent' } });
    let openStreamCount = 0;
    site.route('/hold', (_request, response) => {
      openStreamCount++;
      response.once('close', () => openStreamCount--).writeHead(200, { 'content-type': 'text/event-stream' });
      response.write(': open\n\n');
    });
    const account = site.page('<h1>Account</h1><script>new EventSource("/hold")</script>', { path: '/account' });
    const main = await begin();
    const [tabId] = /\bt\d+\b/.exec((await main.agent.call('camofox_open', { url: login })).text);

    await runSubagent(main, async (subagent) => {
      expect((await subagent.request()).messages[0].content).toContain(SYSTEM_PROMPT);
      expect((await subagent.call('camofox_tabs', { action: 'close', tabId })).text).toMatch(/^tab-not-found: /);
      await subagent.call('camofox_tabs', { action: 'resetSession' });
      await subagent.call('camofox_open', { url: account });
      await expect.poll(() => openStreamCount).toBe(1);
    });
    await expect.poll(() => openStreamCount).toBe(0);

    expect((await main.agent.call('camofox_read', { tabId })).text).toContain('Signed in');
    await main.agent.call('camofox_open', { url: account });
    expect(site.requestsTo('/account').map(({ headers }) => headers.cookie)).toEqual([undefined, 'who=parent']);
  });

  test('ends when idle, and the next call says so', async ({ begin, site }) => {
    const { agent } = await begin({ settings: { scopeIdleMs: 1 } });
    await agent.call('camofox_open', { url: serveShop(site) });
    await expect.poll(async () => (await agent.call('camofox_read')).text).toMatch(/^session-expired: /);
  });
});

describe('where nobody can be asked', () => {
  test.for([
    ['headless', {}],
    ['with full access', { DSH_PERMISSION_MODE: 'danger-full-access' }],
  ])('%s, a private host stays refused and a site tool needs confirm', async ([, env], { begin, site, forbidden }) => {
    const { agent } = await begin({ env });
    const refused = await agent.call('camofox_open', { url: forbidden.origin });
    expect(refused.text).toMatch(/^private-host-blocked: .*allowHosts/);
    expect(forbidden.connections).toBe(0);
    const call = { url: serveShop(site), tool: 'empty_cart' };
    expect((await agent.call('webmcp_invoke', call)).text).toMatch(/^confirm-required: /);
    expect(site.seen).toEqual([]);
    await agent.call('webmcp_invoke', { ...call, confirm: true });
    expect(site.seen).toEqual(['emptied']);
  });

  test('a subagent is refused both, and told to leave them to the main agent', async ({ begin, site, forbidden }) => {
    await runSubagent(await begin(), async (subagent) => {
      const declinedPattern = /^declined: .*a subagent cannot request/;
      expect((await subagent.call('camofox_open', { url: forbidden.origin })).text).toMatch(declinedPattern);
      const call = { url: serveShop(site), tool: 'empty_cart', confirm: true };
      expect((await subagent.call('webmcp_invoke', call)).text).toMatch(declinedPattern);
    });
    expect([forbidden.connections, site.seen]).toEqual([0, []]);
  });
});

describe('the host', () => {
  test.for(['normal exit', 'SIGTERM', 'SIGHUP', 'SIGKILL'])(
    'starts with dsh, and is gone with its browser after %s',
    async (termination, { begin, site, ownStateDir }) => {
      const { dsh, agent } = await begin();
      await agent.request();
      await expect.poll(() => readProcessRecord(getStatePaths(ownStateDir).lock)).toBeDefined();
      await agent.call('camofox_open', { url: serveShop(site) });
      const processes = getHostProcesses(ownStateDir);
      expect(processes.filter(isRunning).length).toBeGreaterThan(3);
      if (termination === 'normal exit') await agent.finish();
      else {
        await agent.send('camofox_open', { url: site.route('/never', () => {}) });
        await expect.poll(() => site.requestsTo('/never')).toHaveLength(1);
        dsh.child.kill(termination);
      }
      await dsh.ended;
      await expect.poll(() => processes.filter(isRunning)).toEqual([]);
    },
  );
});
