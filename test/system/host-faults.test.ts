import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { WebSocketServer } from 'ws';
import { VERSION } from '../../native-host/os/paths.ts';
import { isRunning } from '../../native-host/os/processes.ts';
import { createPeer, createProof } from '../../native-host/os/socket-rpc.ts';
import { openLog } from '../../native-host/server/log.ts';
import { callOverMcp, getProcessTree, test } from '../fixtures/own-host.ts';
import { readProcFile } from '../fixtures/proc-file.ts';
import { BIN } from '../fixtures/scratch.ts';

const NOBODY_ID = 65534;
const isRoot = process.getuid?.() === 0;

/** Returns the prefix that runs a command as an unprivileged user, and makes that user own `directories`. */
function prepareUnprivilegedPrefix(skip, ...directories) {
  if (!isRoot) return [];
  const prefix = ['setpriv', `--reuid=${NOBODY_ID}`, `--regid=${NOBODY_ID}`, '--clear-groups'];
  const canRun =
    spawnSync(prefix[0], [...prefix.slice(1), process.execPath, BIN, '--version'], { cwd: '/' }).status === 0;
  skip(!canRun, 'No other user can run this checkout');
  for (const directory of directories) chownSync(directory, NOBODY_ID, NOBODY_ID);
  return prefix;
}

/** Returns the prefix that mounts a small tmpfs on `directory`, in a namespace that ends with its last process. */
function prepareSmallDiskPrefix(skip, directory, script) {
  const unshare = ['unshare', isRoot ? '-m' : '-Urm', 'sh', '-c'];
  const mount = `mount -t tmpfs -o size=256k,mode=700 small '${directory}'`;
  mkdirSync(directory, { recursive: true });
  skip(spawnSync(unshare[0], [...unshare.slice(1), mount]).status !== 0, 'This system mounts no tmpfs for a test');
  return [...unshare, `fill() { cat /dev/zero > '${directory}/filler' 2>/dev/null; }; ${mount}; ${script}`, 'sh'];
}

/** Starts a mock on the host's socket that answers `hello` with a proof of `key`. Returns the received messages. */
async function startMockHost(machine, key, version) {
  const receivedMessages = [];
  const server = createServer();
  new WebSocketServer({ server }).on('connection', (socket) => {
    socket.on('message', (data) => receivedMessages.push(data.toString()));
    createPeer(socket).addMethod('hello', ({ nonce }) => ({
      proof: createProof(key, 'host', nonce),
      nonce,
      version,
      pid: process.pid,
    }));
  });
  await once(server.listen(machine.paths.socket), 'listening');
  onTestFinished(() => void server.close());
  return receivedMessages;
}

test('a stranger on the socket is reported, and is sent no key, proof or call', async ({ machine }) => {
  writeFileSync(machine.paths.key, 'the-real-key');
  const receivedMessages = await startMockHost(machine, 'a-guess', VERSION);
  const { error } = await machine.agent().tryCallTool('status');
  expect(error).toMatchObject({ code: 'host-unavailable', message: expect.stringContaining('failed authentication') });
  expect(receivedMessages.map((message) => JSON.parse(message).method)).toEqual(['hello']);
  expect(receivedMessages.join()).not.toContain('the-real-key');
  expect(existsSync(machine.paths.socket)).toBe(true);
});

test('a host of another version is named with the way out, and left running', async ({ machine }) => {
  writeFileSync(machine.paths.key, 'key');
  const receivedMessages = await startMockHost(machine, 'key', '99.0.0');
  const { code, stderr } = await machine.run(['status']);
  expect(code).toBe(1);
  expect(stderr).toMatch(/^host-unavailable: .* is Reynard 99\.0\.0, and this is .*"reynard stop"/);
  expect(receivedMessages.map((message) => JSON.parse(message).method)).toEqual(['hello']);
});

test.for([
  ['an empty lock', ({ lock }) => writeFileSync(lock, '')],
  ['a lock of noise', ({ lock }) => writeFileSync(lock, Buffer.from([0, 255, 123, 34]))],
  ['a lock that names every process', ({ lock }) => writeFileSync(lock, '{"pid":-1,"started":""}')],
  ['a directory in place of the lock', ({ lock }) => mkdirSync(lock)],
  [
    'a lock that names a directory of the user',
    ({ lock, dir }) => writeFileSync(lock, JSON.stringify({ pid: 1, started: 'x', scratch: join(dir, 'downloads') })),
  ],
  ['a stale key and socket file', ({ key, socket }) => [key, socket].map((path) => writeFileSync(path, 'stale'))],
  ['a file in place of the directory of logs', ({ dir }) => writeFileSync(join(dir, 'logs'), '')],
])('the host starts over %s, and loses nothing', async ([, corruptState], { machine }) => {
  const userFilePath = join(machine.paths.dir, 'downloads', 'report.txt');
  mkdirSync(join(userFilePath, '..'));
  writeFileSync(userFilePath, 'mine');
  corruptState(machine.paths);
  expect((await machine.agent().call('status')).value.host.pid).toBe(machine.host().pid);
  expect(readFileSync(userFilePath, 'utf8')).toBe('mine');
});

test('a running host whose lock is damaged is still adopted, and can be stopped', async ({ machine }) => {
  await machine.agent().call('status');
  const host = machine.host();
  writeFileSync(machine.paths.lock, '{');
  expect((await machine.agent().call('status')).value.host.pid).toBe(host.pid);
  expect((await machine.run(['stop'])).stdout).toBe('Stopped the host.\n');
  expect(isRunning(host)).toBe(false);
});

test('a state directory that cannot be written is named, with the cause and the way out', async ({ machine, skip }) => {
  const stateDir = join(machine.home, 'state');
  mkdirSync(stateDir, { mode: 0o555 });
  const prefix = prepareUnprivilegedPrefix(skip, machine.paths.dir, machine.tmp);
  const { code, stderr } = await machine.run(['status', '--state-dir', stateDir], { prefix });
  expect(code).toBe(1);
  expect(stderr).toMatch(
    new RegExp(`^host-unavailable: The host did not start in ${stateDir}: EACCES.*another stateDir`),
  );
  expect(readdirSync(machine.tmp).filter((name) => name.startsWith('reynard-'))).toEqual([]);
});

test('a state directory that is a file is named', async ({ machine }) => {
  const stateDir = join(machine.home, 'notes.txt');
  writeFileSync(stateDir, 'mine');
  expect((await machine.run(['status', '--state-dir', stateDir])).stderr).toMatch(
    /notes\.txt: EEXIST.*another stateDir/,
  );
  expect(readFileSync(stateDir, 'utf8')).toBe('mine');
});

test('a full state directory is named, and the host starts once there is room', async ({ machine, skip }) => {
  const stateDir = join(machine.home, 'small');
  const prefix = prepareSmallDiskPrefix(skip, stateDir, `fill; "$@"; ls '${stateDir}'; rm '${stateDir}/filler'; "$@"`);
  const { stdout, stderr } = await machine.run(['status', '--state-dir', stateDir], { prefix });
  expect(stderr).toMatch(/^host-unavailable: .*ENOSPC: no space left.*free space/);
  expect(stdout).toMatch(/^filler\nReynard /);
});

test('a disk that fills under a session fails the save, and keeps the old file, the tab and the host', async ({
  machine,
  site,
  skip,
}) => {
  const directory = join(machine.home, 'small');
  const script = `cd '${directory}'; echo old > shot.png; "$@" open '${site.page('Still here')}' > /dev/null; fill
    "$@" capture --save-path shot.png --overwrite; cat shot.png; ls; "$@" read; "$@" stop`;
  const { stdout, stderr } = await machine.run(['--state-dir', join(directory, 'state')], {
    prefix: prepareSmallDiskPrefix(skip, directory, script),
  });
  expect(stderr).toMatch(/^file-error: .*no space left/);
  expect(stdout).toMatch(/^old\nfiller\nshot\.png\nstate\n[\s\S]*Still here\nStopped the host/);
});

test('a full temporary directory is named as why the browser did not start', async ({ machine, site, skip }) => {
  const prefix = prepareSmallDiskPrefix(skip, machine.tmp, 'fill; "$@"');
  const { stderr } = await machine.run(['open', site.page('Here'), '--engine', 'chromium'], { prefix });
  expect(stderr).toMatch(/^engine-unavailable: .*ENOSPC.*Free some space/);
});

test('Chromium keeps its sandbox for a user who is not root', async ({ machine, site, workspace, skip }) => {
  const prefix = prepareUnprivilegedPrefix(skip, machine.paths.dir, machine.home, machine.tmp, workspace);
  const client = machine.start(['mcp', '--engine', 'chromium'], { prefix });
  const reply = await callOverMcp(client, 'camofox_open', { url: site.page('Here') });
  skip(reply.includes('Reynard keeps the sandbox on'), 'This system gives Chromium no sandbox, and it did not start');
  expect(reply).toContain('Here');
  const processTree = getProcessTree(machine.host().pid);
  expect(processTree.filter(({ command }) => command.includes('--no-sandbox'))).toEqual([]);
  const countPidNamespaces = (pid) => /^NSpid:\s+(.*)/m.exec(readProcFile(pid, 'status'))[1].split(/\s+/).length;
  const renderer = processTree.find(({ command }) => command.includes('--type=renderer'));
  expect(countPidNamespaces(renderer.pid)).toBeGreaterThan(countPidNamespaces(machine.host().pid));
  expect(readProcFile(renderer.pid, 'status')).toMatch(/^Seccomp:\s+2/m);
});

test('the socket, the key and the log are for their owner alone', async ({ machine }) => {
  await machine.agent().call('status');
  const { socket, key, log } = machine.paths;
  await expect.poll(() => existsSync(log)).toBe(true);
  expect([socket, key, log].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o600, 0o600]);
});

test('the log is rotated at 5 MiB, with three older generations', async ({ workspace }) => {
  const { log, close } = openLog(join(workspace, 'host.log'));
  for (let line = 0; line < 27 * 16; line++) log('info', `${line} ${'x'.repeat(2 ** 16)}`);
  await close();
  expect(readdirSync(workspace)).toEqual(['host.log', 'host.log.1', 'host.log.2', 'host.log.3']);
  for (const name of ['host.log.1', 'host.log.3']) {
    expect(statSync(join(workspace, name)).size / 2 ** 20).toBeCloseTo(5, 0);
    expect(statSync(join(workspace, name)).mode & 0o777).toBe(0o600);
  }
  expect(readFileSync(join(workspace, 'host.log'), 'utf8')).toContain(`info ${27 * 16 - 1} x`);
});
