import { cpSync, existsSync, globSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unzipSync } from 'fflate';
import { expect } from 'vitest';
import { stateDir, test } from '../fixtures/browser.ts';

const TRACE_VIEWER_DIRECTORY = join(import.meta.dirname, '../../node_modules/playwright-core/lib/vite/traceViewer');
const readArchiveText = (path) => Buffer.concat(Object.values(unzipSync(readFileSync(path)))).toString();

test("a trace is saved while the login lasts, and opens in Playwright's viewer", async ({ agent, site, workspace }) => {
  const url = site.page('<button onclick="this.textContent = `Dug`">Dig</button>', {
    path: '/burrow',
    headers: { 'set-cookie': 'id=fox' },
  });
  const page = await agent.open(url, { trace: true });
  await agent.act('click', { ref: page.ref('Dig') });
  expect((await agent.call('trace', { action: 'list' })).text).toBe('trace-1: recording');
  const { text, value } = await agent.call('trace', { action: 'download', savePath: 'viewer/run.zip' });
  expect(text).toContain('cookies');
  expect(statSync(value.saved.path).mode & 0o077).toBe(0);
  await agent.act('refresh');
  expect(site.requestsTo('/burrow').at(-1).headers.cookie).toBe('id=fox');

  cpSync(TRACE_VIEWER_DIRECTORY, join(workspace, 'viewer'), { recursive: true });
  const viewerUrl = (await agent.call('serve', { action: 'start', root: 'viewer' })).value.url;
  await agent.open(`${viewerUrl}index.html?trace=${viewerUrl}run.zip`);
  await agent.act('wait', { text: '/burrow', ms: 60_000 });
  expect((await agent.read()).text).toMatch(/Navigate[\s\S]*Click/);
});

test('a trace belongs to its session alone, replaces no file, and ends with the session', async ({
  agent,
  site,
  workspace,
  ownStateDir: outside,
}) => {
  await agent.open(site.page('Mine'), { trace: true });
  const otherSession = { session: 'other' };
  await agent.call('open', { url: site.page('Theirs', { path: '/theirs' }) }, otherSession);
  expect((await agent.call('trace', { action: 'list' }, otherSession)).value.traces).toEqual([]);
  for (const action of ['download', 'delete'])
    expect((await agent.tryCallTool('trace', { action, name: 'trace-1' }, otherSession)).error.code).toBe(
      'bad-arguments',
    );

  writeFileSync(join(workspace, 'kept.zip'), 'mine');
  const tryDownloadTrace = (args) => agent.tryCallTool('trace', { action: 'download', name: 'trace-1', ...args });
  expect((await tryDownloadTrace({ savePath: 'kept.zip' })).error.code).toBe('file-exists');
  expect((await tryDownloadTrace({ savePath: join(outside, 't.zip') })).error.code).toBe('path-not-allowed');
  expect(readFileSync(join(workspace, 'kept.zip'), 'utf8')).toBe('mine');
  const { path } = (await tryDownloadTrace()).value.archive;
  expect([path, dirname(path)].map((each) => statSync(each).mode & 0o077)).toEqual([0, 0]);
  expect(readArchiveText(path)).not.toContain('/theirs');
  expect((await tryDownloadTrace({ savePath: 'kept.zip', overwrite: true })).text).toContain('replacedExisting');

  await agent.open(site.page('Again'), { trace: true });
  expect((await agent.call('trace', { action: 'delete' })).value).toMatchObject({
    deleted: 'trace-2',
    traces: [{ name: 'trace-1' }],
  });
  await agent.client.closeSession('default');
  await expect.poll(() => existsSync(dirname(path))).toBe(false);
});

test('typing a secret ends the trace first, and no other can begin', async ({ newAgent, site, workspace }) => {
  const secrets = join(workspace, 'secrets.json');
  writeFileSync(secrets, JSON.stringify({ PIN: { value: 'vulpes4711', origins: [site.origin] } }));
  const agent = newAgent({ secrets });
  const url = site.page('<input aria-label=Pin oninput="recordEvent(this.value)">', { path: '/login' });
  const page = await agent.open(url, { trace: true });
  expect((await agent.act('type', { ref: page.ref('Pin'), secret: 'PIN' })).text).toContain('trace-1 ended');
  expect(site.seen).toEqual(['vulpes4711']);
  await agent.act('click', { ref: page.ref('Pin') });
  const recorded = readArchiveText((await agent.call('trace', { action: 'download' })).value.archive.path);
  expect(recorded).toContain('/login');
  expect(recorded).not.toContain('vulpes4711');
  expect((await agent.tryCallTool('open', { url, trace: true })).error.code).toBe('unsupported');
});

test("sessions that share a cookie jar cannot trace each other's tabs", async ({ newAgent, site }) => {
  const { text } = await newAgent({ perSessionScope: false }).tryCallTool('open', { url: site.page('x'), trace: true });
  expect(text).toMatch(/^unsupported: .*perSessionScope/);
});

test('a recording ends at its size limit, and a session keeps its latest five traces', async ({ agent, site }) => {
  const url = site.page('Here');
  const { tabId } = (await agent.open(url, { trace: true })).value;
  const [rawDirectory] = globSync(join(stateDir, 'traces/*/trace-1.zip.parts'));
  // A sparse file, which takes no disk space.
  writeFileSync(join(rawDirectory, 'filler'), '');
  truncateSync(join(rawDirectory, 'filler'), 513 * 2 ** 20);
  await expect
    .poll(async () => (await agent.call('trace', { action: 'list' })).text)
    .toContain('trace-1 ended at the limit');
  for (let count = 0; count < 5; count++) {
    await agent.open(url, { tabId, trace: true });
    await agent.call('trace', { action: 'download' });
  }
  expect((await agent.call('trace', { action: 'list' })).text.match(/^trace-\d/gm)).toEqual(
    [2, 3, 4, 5, 6].map((number) => `trace-${number}`),
  );
});
