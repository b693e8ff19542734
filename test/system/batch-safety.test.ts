import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { HostClient } from '../../native-host/clients/host-client.ts';
import { waitForProcessExit } from '../../native-host/os/processes.ts';
import { getEngineStatus, test } from '../fixtures/own-host.ts';

const SCHEMA = { properties: { title: { selector: 'h1' } } };
const env = { REYNARD_ENGINE: 'chromium' };

async function killHost(machine) {
  const host = machine.host();
  process.kill(host.pid, 'SIGKILL');
  await waitForProcessExit(host, 5000);
}

test('the CLI exits non-zero without a complete result, and a killed host leaves the old file alone', async ({
  machine,
  site,
  workspace,
}) => {
  const path = join(workspace, 'out.ndjson');
  const url = site.page('<h1>Page</h1><button>Go</button>', { path: '/page' });
  const getScrapeArgs = (...urls) => [
    'scrape',
    ...urls,
    '--schema',
    JSON.stringify(SCHEMA),
    '--scrape-concurrency',
    '1',
  ];
  const overwrite = ['--output-path', path, '--overwrite'];
  expect((await machine.run(getScrapeArgs(`${site.origin}/gone`), { env })).code).toBe(1);
  if (existsSync('/dev/full'))
    expect(await machine.run(['status'], { prefix: ['sh', '-c', '"$@" > /dev/full', 'sh'] })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('ENOSPC'),
    });
  const interruptUrl = site.route('/interrupt', () => child.kill('SIGINT'));
  const child = machine.start(getScrapeArgs(url, interruptUrl), { env });
  expect((await child.done).code).toBe(130);

  expect((await machine.run(['open', url], { env })).stdout).toContain('[e1]');
  writeFileSync(path, 'good\n');
  const killHostUrl = site.route('/kill', () => killHost(machine));
  expect((await machine.run([...getScrapeArgs(url, killHostUrl), ...overwrite], { env })).code).toBe(1);
  expect(readdirSync(workspace)).toEqual(['out.ndjson']);

  // A read-only call reports browser-restarted, but the next call that writes must still fail with it.
  expect((await machine.run(['status'], { env })).stdout).toContain('browser-restarted');
  const requestCount = site.requests.length;
  expect(await machine.run([...getScrapeArgs(url), ...overwrite], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^browser-restarted: .*stopped before it wrote/),
  });
  expect([readFileSync(path, 'utf8'), site.requests.length]).toEqual(['good\n', requestCount]);
  expect((await machine.run(['open', url], { env })).stdout).toMatch(/^t2 .*\[e2\]/s);
});

test('after each kind of loss, the first call that writes stops, and no id is given again', async ({
  machine,
  site,
  workspace,
}) => {
  const agent = machine.agent({ engine: 'chromium' });
  const path = join(workspace, 'out.ndjson');
  const url = site.page('<h1>Page</h1><button>Go</button>');
  const signIn = (client) =>
    client.call('camofox_cookies', { cookies: [{ name: 'id', value: '1', domain: '127.0.0.1' }] }, { workspace });
  const scrapeToFile = (client) =>
    client.call('camofox_scrape', { urls: [url], schema: SCHEMA, outputPath: path, overwrite: true }, { workspace });
  writeFileSync(path, 'good\n');

  await signIn(agent.client);
  await agent.open(url);
  await killHost(machine);
  await expect.poll(async () => (await agent.tryCallTool('status')).error).toBeUndefined();
  // Opening a page does not restore an imported login.
  expect((await agent.open(url)).text).toMatch(/^t2 .*\[e2\]/s);
  expect((await scrapeToFile(agent.client)).error.code).toBe('browser-restarted');

  await signIn(agent.client);
  process.kill((await getEngineStatus(agent)).pid, 'SIGKILL');
  expect((await scrapeToFile(agent.client)).error.code).toBe('browser-restarted');

  await using disposables = new AsyncDisposableStack();
  const client = disposables.adopt(
    new HostClient(machine.agent({ engine: 'chromium', scopeIdleMs: 50 }).client.config, { expire: true }),
    (each) => each.close(),
  );
  const waitForExpiry = () => expect.poll(async () => (await agent.call('status')).value.otherSessions).toEqual([]);
  await signIn(client);
  await waitForExpiry();
  expect((await scrapeToFile(client)).error.code).toBe('session-expired');
  expect(readFileSync(path, 'utf8')).toBe('good\n');

  // A session that has only scraped has no login to lose.
  expect((await scrapeToFile(client)).error).toBeUndefined();
  await waitForExpiry();
  expect((await scrapeToFile(client)).error).toBeUndefined();
  expect(readFileSync(path, 'utf8')).toContain('Page');
});
