import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { expect, vi } from 'vitest';
import { getEndpoint } from '../../native-host/guards/addresses.ts';
import { FileGuard } from '../../native-host/guards/files.ts';
import { NetworkGuard } from '../../native-host/guards/network.ts';
import { parseSettings } from '../../native-host/protocol/settings.ts';
import { StaticServers } from '../../native-host/tools/serve/servers.ts';
import { test as base } from '../fixtures/scratch.ts';

const test = base.extend({
  served: async ({ workspace, ownStateDir }, use) => {
    const root = join(workspace, 'site');
    mkdirSync(join(root, 'docs'), { recursive: true });
    const files = new FileGuard({
      workspace,
      fileRoots: [],
      stateDir: ownStateDir,
      secrets: join(root, 'secrets.json'),
    });
    const network = new NetworkGuard(parseSettings({}));
    const servers = new StaticServers({ files, scope: { network } });
    const { url } = await servers.start(root);
    /** Sends `path` verbatim; fetch would normalize it. */
    const get = async (path, headers = {}, method = 'GET') => {
      const [response] = await once(request(url, { path, headers, method }).end(), 'response');
      return { status: response.statusCode, ...response.headers, body: await text(response) };
    };
    await use({ root, url, servers, network, get, put: (name, body = 'x') => writeFileSync(join(root, name), body) });
    servers.close();
  },
});

test('files come with their types, in ranges, and directories as their index or a list', async ({
  served: { get, put },
}) => {
  const types = {
    'a.html': 'text/html; charset=utf-8',
    'a.mjs': 'text/javascript; charset=utf-8',
    'a.SVG': 'image/svg+xml',
    'a.wasm': 'application/wasm',
    'a.woff2': 'font/woff2',
    'a.ico': 'image/vnd.microsoft.icon',
    '<b> #1?.what': 'application/octet-stream',
  };
  for (const [name, type] of Object.entries(types)) {
    put(name, '0123456789');
    expect(await get(`/${encodeURIComponent(name)}?v=1`)).toMatchObject({ 'content-type': type, body: '0123456789' });
  }
  put('docs/index.html', '<meta charset=gbk>');
  put('.env');
  expect(await get('/docs?x')).toMatchObject({ status: 302, location: './docs/?x' });
  expect(await get('/docs/')).toMatchObject({ 'content-type': 'text/html', body: '<meta charset=gbk>' });
  expect((await get('/')).body).toContain('>&lt;b&gt; #1?.what<');
  expect((await get('/')).body).not.toContain('.env');
  expect(await get('/a.wasm', { range: 'bytes=0-0' })).toMatchObject({ status: 206, body: '0' });
  expect(await get('/a.wasm', { range: 'bytes=-3' })).toMatchObject({ 'content-range': 'bytes 7-9/10', body: '789' });
  const rejectedRequests = [
    get('/a.wasm', { range: 'bytes=10-' }),
    get('/none'),
    get('/%zz'),
    get('/a.html', {}, 'PUT'),
  ];
  expect((await Promise.all(rejectedRequests)).map(({ status }) => status)).toEqual([416, 404, 400, 405]);
});

test('traversal, escaping links, dotfiles, the secrets file and other sites get 403', async ({
  served: { get, put, root },
}) => {
  for (const name of ['../outside.txt', '.env', 'secrets.json', 'open.txt']) put(name);
  for (const [link, target] of Object.entries({
    out: '../outside.txt',
    up: '..',
    env: '.env',
    'docs/index.html': '../../outside.txt',
    same: 'open.txt',
  }))
    symlinkSync(target, join(root, link));
  const paths = [
    '/../outside.txt',
    '/%2e%2e%2foutside.txt',
    '/docs\\..\\..\\outside.txt',
    '/out',
    '/up/outside.txt',
    '/docs/',
    '/.env',
    '/env',
    '/secrets.json',
    '/open.txt%00',
  ];
  for (const path of paths) expect((await get(path)).status, path).toBe(403);
  for (const headers of [
    { host: 'den.test' },
    { origin: 'http://den.test' },
    { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'script' },
  ])
    expect((await get('/open.txt', headers)).status).toBe(403);
  expect((await get('/same')).status).toBe(200);
});

test('a server and its permission end 120 s after it was last started', async ({
  served: { servers, root, network },
  onTestFinished,
}) => {
  onTestFinished(() => void vi.useRealTimers());
  servers.stop();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] });
  const started = await servers.start(root);
  vi.advanceTimersByTime(100_000);
  expect((await servers.start(root)).url).toBe(started.url);
  vi.advanceTimersByTime(119_999);
  expect(servers.all).toEqual([{ ...started, secondsLeft: 1 }]);
  network.check(getEndpoint(new URL(started.url)));
  vi.advanceTimersByTime(1);
  expect(servers.all).toEqual([]);
  expect(() => network.check(getEndpoint(new URL(started.url)))).toThrow('private');
  await expect(once(request(started.url).end(), 'response')).rejects.toThrow('ECONNREFUSED');
});

/** Fetches `url` from a child process, and resolves to the status and the body. */
async function fetchFromChildProcess(url, options = {}) {
  const script = 'fetch(process.argv[1]).then(async (response) => console.log(response.status, await response.text()))';
  const { stdout } = await promisify(execFile)(process.execPath, ['-e', script, url], { cwd: '/', ...options });
  return stdout.trim();
}

test.skipIf(process.platform !== 'linux' || process.getuid() !== 0)(
  "another user's process gets 403, and this user's gets the file",
  async ({ served: { url, put } }) => {
    put('a.txt', 'private');
    expect(await fetchFromChildProcess(`${url}a.txt`, { uid: 65_534 })).toBe('403');
    expect(await fetchFromChildProcess(`${url}a.txt`)).toBe('200 private');
  },
);

test("on a platform that does not tell a peer's user, only the host's own connections are served", async ({
  served: { url, put, network },
  onTestFinished,
}) => {
  put('a.txt', 'private');
  const { platform } = process;
  onTestFinished(() => void Object.defineProperty(process, 'platform', { value: platform }));
  Object.defineProperty(process, 'platform', { value: 'darwin' });
  expect(await fetchFromChildProcess(`${url}a.txt`)).toBe('403');
  const socket = await network.connect(getEndpoint(new URL(url)));
  const [response] = await once(request(`${url}a.txt`, { createConnection: () => socket }).end(), 'response');
  expect(await text(response)).toBe('private');
});
