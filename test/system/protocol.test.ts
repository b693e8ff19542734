// Tests the socket protocol of docs/protocol.md with that document's example client, not the project's own.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { BIN, test as base, cleanEnv } from '../fixtures/scratch.ts';

const SETTINGS = { engine: 'chromium', bootstrap: false };

const test = base.extend({
  stateDir: async ({ ownStateDir }, use) => {
    const host = spawn(process.execPath, [BIN, 'host', '--state-dir', ownStateDir], { env: cleanEnv });
    await once(host.stdout, 'data');
    await use(ownStateDir);
    host.kill();
  },
  attach: async ({ stateDir, workspace }, use) => {
    const markdown = readFileSync(new URL('../../docs/protocol.md', import.meta.url), 'utf8');
    const file = join(workspace, 'client.mjs');
    writeFileSync(
      file,
      /```js\n(.*?)```/s.exec(markdown)[1].replace("'ws'", JSON.stringify(import.meta.resolve('ws'))),
    );
    const { attach } = await import(pathToFileURL(file).href);
    await use(async (options) => {
      const client = await attach(stateDir, { settings: SETTINGS, ...options });
      onTestFinished(client.close);
      return client;
    });
  },
});

/** Opens a raw connection whose methods send a frame without validation and return the next message. */
async function openRawConnection(stateDir) {
  const socket = new WebSocket('ws://reynard/', { createConnection: () => connect(join(stateDir, 'host.sock')) });
  socket.on('error', () => {});
  onTestFinished(() => socket.terminate());
  await once(socket, 'open');
  const exchange = async (frame) => {
    socket.send(frame);
    return JSON.parse((await once(socket, 'message'))[0]);
  };
  const request = (method, params) => exchange(JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }));
  return { socket, exchange, request };
}

test('the documented client is asked, calls, hears progress, cancels and closes its session', async ({
  attach,
  site,
  workspace,
}) => {
  const [questions, reports] = [[], []];
  const client = await attach({
    ask: (question) => questions.push(question) && 'yes',
    onProgress: (report) => reports.push(report),
  });
  const url = site.page('<title>Den</title><button onclick="recordEvent(1)">Dig</button>');
  const opened = await client.call('camofox_open', { url }, { value: true, workspace });
  expect(questions).toEqual([expect.stringContaining('127.0.0.1')]);
  expect(opened.text).toContain('button "Dig" [e1]');
  expect(opened.value).toMatchObject({ tabId: 't1', title: 'Den' });
  expect((await client.call('camofox_capture', {})).images).toEqual([
    { mimeType: 'image/png', data: expect.stringMatching(/^iVBOR/) },
  ]);

  const schema = { type: 'object', properties: { label: { selector: 'button' } } };
  const scraped = await client.call('camofox_scrape', { urls: [url, `${url}?2`], schema }, { callId: 'batch' });
  expect(scraped.text).toContain('"label":"Dig"');
  expect(reports.at(-1)).toMatchObject({ callId: 'batch', progress: 2, total: 2, message: expect.any(String) });

  const controller = new AbortController();
  const then = [
    { action: 'wait', ms: 30_000 },
    { action: 'click', ref: 'e1' },
  ];
  const pendingAct = client.call('camofox_act', { action: 'click', ref: 'e1', then }, { signal: controller.signal });
  await expect.poll(() => site.seen).toEqual([1]);
  controller.abort();
  expect((await pendingAct).error).toMatchObject({ code: 'cancelled', retrySafe: false });

  expect(await client.request('closeSession', { session: 'default' })).toBeNull();
  expect((await client.call('camofox_read', {})).error.code).toBe('tab-not-found');
  expect(site.seen).toEqual([1]);
});

test('a no, and an answer that is neither yes nor no, leave a private host unreached', async ({ attach, site }) => {
  for (const [answer, code] of [
    ['no', 'declined'],
    [true, 'private-host-blocked'],
  ]) {
    const client = await attach({ ask: () => answer });
    expect((await client.call('camofox_open', { url: site.page('') })).error.code).toBe(code);
  }
  expect(site.connections).toBe(0);
});

test('a wrong proof, malformed frames and an oversized one are refused, and other clients go on', async ({
  attach,
  stateDir,
}) => {
  const client = await attach();
  const getHostPid = async () => (await client.call('camofox_status', {}, { value: true })).value.host.pid;
  const initialPid = await getHostPid();

  const { socket, exchange, request } = await openRawConnection(stateDir);
  const { result: hello } = await request('hello', { nonce: 'n'.repeat(16) });
  const { result: echo } = await request('hello', { nonce: hello.nonce });
  // The host's proof of its own nonce must not be accepted as a client proof.
  for (const proof of ['', '0'.repeat(64), echo.proof])
    expect((await request('attach', { proof })).error).toMatchObject({
      code: -32000,
      data: { code: 'host-unavailable' },
    });
  for (const method of ['call', 'dashboard', 'closeSession', 'stop', 'constructor', 'toString'])
    expect((await request(method, {})).error?.code, method).toBe(-32601);
  for (const frame of ['', '{', 'null', '7', '{"method":"hello"}', '[null]', Buffer.from([0xff, 0])])
    expect(await exchange(frame), String(frame)).toMatchObject({ id: null, error: { code: -32700 } });
  expect((await request('hello', { nonce: 'short' })).error.data.code).toBe('bad-arguments');

  const closed = new Promise((resolve) => socket.once('close', resolve));
  socket.send('x'.repeat(16 * 2 ** 20 + 1));
  await closed;
  expect(await getHostPid()).toBe(initialPid);
});

test('a bad parameter or setting is named, and a tool that fails gives a result', async ({ attach }) => {
  const createErrorMatcher = (expectedMessage) => ({
    code: -32000,
    data: { code: 'bad-arguments' },
    message: expect.stringContaining(expectedMessage),
  });
  await expect(attach({ settings: { maxTab: 2 } })).rejects.toMatchObject(createErrorMatcher('maxTabs'));
  const client = await attach();
  await expect(client.request('call', { tool: 'camofox_status' })).rejects.toMatchObject(createErrorMatcher('callId'));
  await expect(client.call('camofox_status', {}, { workspace: 'here' })).rejects.toMatchObject(
    createErrorMatcher('absolute'),
  );
  expect(await client.call('camofox_opne', {})).toMatchObject({
    text: expect.stringMatching(/^unknown-tool: .*camofox_open/),
    error: { code: 'unknown-tool', retrySafe: true },
  });
});
