import { spawn } from 'node:child_process';
import { existsSync, globSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished } from 'vitest';
import { HostClient } from '../../native-host/clients/host-client.ts';
import { getProcessIdentity, isRunning, killRecordedProcess } from '../../native-host/os/processes.ts';
import {
  callOverMcp,
  getEngineStatus,
  getProcessTree,
  getRunningCommands,
  STOCK_ENGINES,
  test,
} from '../fixtures/own-host.ts';

const EXIT_POLL_OPTIONS = { timeout: 3000 };

/** Returns the host's process tree, and asserts that it includes a browser and a relay. */
function getRunningProcessTree(machine, engine) {
  const processTree = getProcessTree(machine.host().pid, machine.home);
  expect(getRunningCommands(processTree).join('\n')).toMatch(new RegExp(`${engine.slice(0, 5)}[\\s\\S]*relay\\.js`));
  onTestFinished(() => Promise.all(processTree.map((record) => killRecordedProcess(record, 0))));
  return processTree;
}

describe.for(STOCK_ENGINES)('%s', (engine) => {
  test('within 3 s of a SIGKILL to the client, no host, browser, relay or profile is left', async ({
    machine,
    site,
  }) => {
    const client = machine.start(['mcp', '--engine', engine]);
    expect(await callOverMcp(client, 'camofox_open', { url: site.page('Here') })).toContain('Here');
    const processTree = getRunningProcessTree(machine, engine);
    client.kill('SIGKILL');
    await expect.poll(() => getRunningCommands(processTree), EXIT_POLL_OPTIONS).toEqual([]);
    expect(readdirSync(machine.tmp).filter((name) => name.startsWith('reynard-'))).toEqual([]);
    expect(existsSync(machine.paths.lock)).toBe(false);
  });

  test('within 3 s of a SIGKILL to the host nothing is left, and its client is told and goes on', async ({
    machine,
    site,
  }) => {
    const agent = machine.agent({ engine });
    await agent.open(site.page('Here'));
    const processTree = getRunningProcessTree(machine, engine);
    process.kill(machine.host().pid, 'SIGKILL');
    await expect.poll(() => getRunningCommands(processTree), EXIT_POLL_OPTIONS).toEqual([]);
    expect(readdirSync(machine.tmp).filter((name) => name.startsWith('reynard-'))).toEqual([]);
    expect((await agent.tryCallTool('read')).error.code).toBe('browser-restarted');
  });

  test('a killed browser gives browser-restarted, the next open works, and a crash loop trips the breaker', async ({
    machine,
    site,
  }) => {
    const agent = machine.agent({ engine, restartLimit: 1 });
    await agent.open(site.page('<script>document.cookie = "login=1"</script>'));
    const killBrowser = async () => {
      const browser = getProcessTree((await getEngineStatus(agent)).pid);
      process.kill(browser[0].pid, 'SIGKILL');
      return browser;
    };
    const first = await killBrowser();
    const { error } = await agent.tryCallTool('read');
    expect(error).toMatchObject({ code: 'browser-restarted', message: expect.stringContaining('tabs and logins') });
    await expect.poll(() => getRunningCommands(first)).toEqual([]);

    expect((await agent.open(site.page('Again', { path: '/again' }))).value.snapshot).toBe('Again');
    expect(site.requestsTo('/again')[0].headers.cookie).toBeUndefined();

    await killBrowser();
    const tripped = await agent.tryCallTool('open', { url: site.page('Never') });
    expect(tripped.error.code).toBe('engine-unavailable');
    expect(tripped.text).toMatch(
      /crashed 2 times within a minute \(last: its process ended with SIGKILL\).*restartLimit 1/,
    );
    expect((await getEngineStatus(agent)).state).toBe('crash-loop');
  });

  test('a wedged browser is killed by the health probe, which ends the call that waits on it', async ({
    machine,
    site,
  }) => {
    const agent = machine.agent({ engine, healthIntervalMs: 200 });
    await agent.open(site.page('Here'));
    const browser = getProcessTree((await getEngineStatus(agent)).pid);
    process.kill(browser[0].pid, 'SIGSTOP');
    expect((await agent.tryCallTool('capture')).error.code).toMatch(/browser-restarted|page-unresponsive/);
    await expect.poll(() => getRunningCommands(browser), { timeout: 30_000 }).toEqual([]);
    await expect.poll(async () => (await getEngineStatus(agent)).lastError).toContain('health probes');
  });
});

test('the host lasts until its last client has gone', async ({ machine }) => {
  const [first, second] = [machine.agent(), machine.agent()];
  const pid = (await first.call('status')).value.host.pid;
  expect((await second.call('status')).value.host.pid).toBe(pid);
  const host = machine.host();
  await first.close();
  await expect.poll(async () => (await second.call('status')).value.otherSessions).toEqual([]);
  expect(isRunning(host)).toBe(true);
  await second.close();
  await expect.poll(() => isRunning(host)).toBe(false);
  expect([machine.paths.lock, machine.paths.socket].filter(existsSync)).toEqual([]);
});

test('"reynard host" holds the host, and "reynard stop" ends it', async ({ machine }) => {
  const hostCommand = machine.start(['host']);
  await expect.poll(() => hostCommand.printed.stdout).toContain('listens on');
  const host = machine.host();
  expect((await machine.run(['status'])).stdout).toContain(`pid ${host.pid}`);
  expect(isRunning(host)).toBe(true);
  expect((await machine.run(['stop'])).stdout).toBe('Stopped the host.\n');
  expect(isRunning(host)).toBe(false);
  expect((await hostCommand.done).stdout).toContain('The host has stopped.');
  expect((await machine.run(['stop'])).stdout).toBe('No host is running.\n');
});

test('a CLI session holds the host until it idles out, and the next command says that it did', async ({
  machine,
  site,
}) => {
  const opened = await machine.run(['open', site.page('Here'), '--scope-idle-ms', '6000']);
  expect(opened.stdout).toContain('Here');
  const processTree = getRunningProcessTree(machine, 'chromium');
  await expect.poll(() => getRunningCommands(processTree)).toEqual([]);
  expect((await machine.run(['read'])).stderr).toMatch(/^session-expired: /);
  expect((await machine.run(['read'])).stderr).toMatch(/^tab-not-found: /);
});

test('a session whose end will be announced never idles out, and one that may be abandoned does', async ({
  machine,
  site,
}) => {
  const nonExpiringAgent = machine.agent({ scopeIdleMs: 50 });
  const expiringClient = new HostClient(nonExpiringAgent.client.config, { expire: true });
  onTestFinished(() => expiringClient.close());
  await nonExpiringAgent.open(site.page('Kept'));
  // A session does not expire during a call that takes longer than `scopeIdleMs`.
  expect((await expiringClient.call('camofox_open', { url: site.page('Slow', { delay: 300 }) })).text).toContain(
    'Slow',
  );
  await expect.poll(async () => (await nonExpiringAgent.call('status')).value.otherSessions).toEqual([]);
  expect((await expiringClient.call('camofox_read', {})).error.code).toBe('session-expired');
  expect((await nonExpiringAgent.read()).text).toContain('Kept');
});

test('two clients that start at the same moment share one host and browser, and nothing else', async ({
  machine,
  site,
}) => {
  const clients = ['a', 'b'].map(() => machine.start(['mcp']));
  const pages = ['a', 'b'].map((name) =>
    site.page(
      `<body><script>document.cookie = '${name}=1'; setTimeout(() => recordEvent(document.cookie), 500)</script>Page ${name}`,
    ),
  );
  const replies = await Promise.all(
    clients.map((client, index) => callOverMcp(client, 'camofox_open', { url: pages[index] })),
  );
  expect(replies).toEqual([expect.stringMatching(/^t1 [\s\S]*Page a/), expect.stringMatching(/^t1 [\s\S]*Page b/)]);
  await expect.poll(() => site.seen.toSorted()).toEqual(['a=1', 'b=1']);
  expect(machine.log().match(/listening|started/g)).toEqual(['listening', 'started']);
});

test('six clients that find a dead owner at once end up with one host', async ({ machine }) => {
  writeFileSync(machine.paths.lock, JSON.stringify({ pid: process.pid, started: 'before this process' }));
  const statuses = await Promise.all(Array.from({ length: 6 }, () => machine.agent().call('status')));
  expect(new Set(statuses.map(({ value }) => value.host.pid))).toEqual(new Set([machine.host().pid]));
});

test("the next host sweeps a dead one's browser, and spares a process that only has its pid", async ({ machine }) => {
  const scratch = join(machine.tmp, 'reynard-abc123');
  const [orphan, unrelatedProcess] = ['orphan', 'bystander'].map((name) => {
    const child = spawn('sleep', ['600'], { detached: true });
    onTestFinished(() => child.kill());
    const record = getProcessIdentity(child.pid);
    mkdirSync(join(scratch, name), { recursive: true });
    writeFileSync(
      join(scratch, name, 'browser.json'),
      JSON.stringify(name === 'orphan' ? record : { ...record, started: 'earlier' }),
    );
    return record;
  });
  writeFileSync(machine.paths.lock, JSON.stringify({ pid: unrelatedProcess.pid, started: 'earlier', scratch }));
  await machine.agent().call('status');
  expect([isRunning(orphan), isRunning(unrelatedProcess), existsSync(scratch)]).toEqual([false, true, false]);
});

test('a host that lives but stays silent is replaced after reuseTimeoutMs', async ({ machine }) => {
  await machine.agent().call('status');
  const suspendedHost = machine.host();
  process.kill(suspendedHost.pid, 'SIGSTOP');
  const { value } = await machine.agent({ reuseTimeoutMs: 2000 }).call('status');
  expect(value.host.pid).not.toBe(suspendedHost.pid);
  expect(isRunning(suspendedHost)).toBe(false);
});

test('a client that leaves while its browser starts leaves nothing behind', async ({ machine, site }) => {
  const agent = machine.agent({ engine: 'firefox' });
  void agent.tryCallTool('open', { url: site.page('Here') });
  await expect
    .poll(() => machine.host() && getRunningCommands(getProcessTree(machine.host().pid)).join())
    .toContain('firefox');
  const processTree = getProcessTree(machine.host().pid);
  await agent.close();
  await expect.poll(() => getRunningCommands(processTree)).toEqual([]);
  expect(readdirSync(machine.tmp).filter((name) => name.startsWith('reynard-'))).toEqual([]);
});

test('a session with logins but no tab is told that its browser ended', async ({ machine, site }) => {
  const agent = machine.agent({ engine: 'chromium' });
  await agent.open(site.page('Signed in'));
  await agent.call('tabs', { action: 'closeAll' });
  process.kill((await getEngineStatus(agent)).pid, 'SIGKILL');
  expect((await agent.open(site.page('Signed out'))).text).toContain('browser-restarted');
});

test("no file holds a trace's cookies once it is deleted or its session is reset", async ({ machine, site }) => {
  const agent = machine.agent({ engine: 'chromium' });
  const url = site.page('Mine', { headers: { 'set-cookie': 'id=fox-4471' } });
  const listTraceFiles = () =>
    [join(machine.paths.dir, 'traces'), machine.tmp].flatMap((directory) =>
      globSync('**/*.{network,trace,zip}', { cwd: directory }),
    );
  for (const [tool, action] of [
    ['trace', 'delete'],
    ['tabs', 'resetSession'],
  ]) {
    await agent.open(url, { trace: true });
    await expect.poll(listTraceFiles).not.toEqual([]);
    await agent.call(tool, { action });
    expect(listTraceFiles()).toEqual([]);
  }
});

test('"reynard stop" does not deny a host that it cannot talk to', async ({ machine }) => {
  await machine.agent().call('status');
  const lock = readFileSync(machine.paths.lock);
  rmSync(machine.paths.lock);
  const { code, stderr } = await machine.run(['stop'], { env: { REYNARD_ACCESS_KEY: 'another-key-of-some-length' } });
  writeFileSync(machine.paths.lock, lock);
  expect([code, stderr]).toEqual([1, expect.stringContaining('failed authentication')]);
});
