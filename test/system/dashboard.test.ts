// `reynard dashboard`, and the access control of its routes.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { getStatePaths } from '../../native-host/os/paths.ts';
import { readProcessRecord, waitForProcessExit } from '../../native-host/os/processes.ts';
import { createAgent } from '../fixtures/agent.ts';
import { startDashboard } from '../fixtures/dashboard.ts';
import { BIN, test as base, cleanEnv } from '../fixtures/scratch.ts';

const test = base.extend({
  open: ({ ownStateDir, workspace }, use) =>
    use((settings) => {
      const agent = createAgent({ stateDir: ownStateDir, ...settings });
      onTestFinished(agent.close);
      return startDashboard(agent, workspace);
    }),
  command: ({ ownStateDir }, use) =>
    use((args = [], env = {}) => {
      const child = spawn(process.execPath, [BIN, 'dashboard', '--state-dir', ownStateDir, ...args], {
        env: { ...cleanEnv, ...env },
      });
      onTestFinished(() => void child.kill());
      return child;
    }),
});

/** Unlike fetch, this sends any Host header. */
async function getStatusCode(url, method, headers) {
  const [response] = await once(
    request(url, { method, headers }).end(method === 'POST' ? '{}' : undefined),
    'response',
  );
  response.resume();
  return response.statusCode;
}

test('every route refuses a missing or wrong token, a foreign Origin and a foreign Host', async ({ open }) => {
  const { origin, token } = await open();
  const { host, port } = new URL(origin);
  const authorization = `Bearer ${token}`;
  for (const [method, route, authorizedStatus] of [
    ['GET', 'dashboard', 200],
    ['GET', 'status', 200],
    ['GET', 'readiness', 200],
    ['POST', 'discover', 200],
    ['POST', 'tester', 200],
    ['GET', 'live', 404],
    ['POST', 'live/none', 400],
    ['OPTIONS', 'tester', 404],
  ]) {
    const url = `${origin}/webmcp/${route}`;
    for (const [headers, expectedStatus] of [
      [{ authorization }, authorizedStatus],
      [{ authorization, host: `localhost:${port}`, origin: `http://localhost:${port}` }, authorizedStatus],
      [{}, 401],
      [{ authorization: `${authorization}x` }, 401],
      [{ cookie: `token=${token}` }, 401],
      [{ authorization, origin: 'https://example.com' }, 403],
      [{ authorization, origin: 'null' }, 403],
      [{ authorization, origin: 'http://127.0.0.1:1' }, 403],
      [{ authorization, host: `example.com:${port}` }, 403],
      [{ authorization, host: `localhost.example.com:${port}`, origin: `http://localhost.example.com:${port}` }, 403],
      [{ authorization, host: 'example.com', 'x-forwarded-host': host }, 403],
    ])
      expect(await getStatusCode(url, method, headers), `${route} ${JSON.stringify(headers)}`).toBe(expectedStatus);
  }
});

test('the page allows only its own script, and the address for a command line works once', async ({ open }) => {
  const { url, launchUrl, token } = await open();
  expect(launchUrl).not.toContain(token);
  const page = await fetch(launchUrl);
  expect(page.url).toBe(url);
  expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'sha256-[^' ]+';/);
  expect(page.headers.get('cache-control')).toBe('no-store');
  expect((await fetch(launchUrl)).status).toBe(401);
});

test('the status has the settings without their secrets', async ({ open, site }) => {
  const proxy = `http://fox:burrow@127.0.0.1:${site.port}`;
  const dashboard = await open({ accessKey: 'key-of-the-burrow', proxy, maxTabs: 5 });
  const status = await dashboard.get('status');
  expect(status.settings).toMatchObject({ proxy: site.origin, maxTabs: 5, headless: true });
  expect(JSON.stringify(status)).not.toMatch(new RegExp(`burrow|${dashboard.token}`));
});

test('a body that is not JSON, or is too large, gets a coded error, also when it comes in chunks', async ({ open }) => {
  const { send } = await open();
  for (const [body, status, code] of [
    ['{"url":', 400, 'bad-arguments'],
    [JSON.stringify({ tool: 'x'.repeat(2 ** 20) }), 413, 'too-large'],
  ]) {
    const response = await send('tester', { method: 'POST', body: new Blob([body]).stream(), duplex: 'half' });
    expect([response.status, (await response.json()).error.code]).toEqual([status, code]);
  }
});

test('the command prints a working address, and the host ends with it', async ({ command, ownStateDir }) => {
  const child = command([], { REYNARD_TOKEN: 'a-token-of-my-own' });
  const url = String((await once(child.stdout, 'data'))[0]).trim();
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/webmcp\/dashboard\?token=a-token-of-my-own$/);
  expect(await (await fetch(url)).text()).toContain('<title>Reynard dashboard</title>');
  const host = readProcessRecord(getStatePaths(ownStateDir).lock);
  child.kill('SIGINT');
  expect(await waitForProcessExit(host, 20_000)).toBe(true);
});

test('the command names a port that is taken or is no number, and a token that is too short', async ({
  command,
  site,
}) => {
  for (const [args, env, expectedMessage] of [
    [['--port', String(site.port)], {}, 'Choose another port'],
    [['--port', 'high'], {}, 'port'],
    [[], { REYNARD_TOKEN: 'short' }, '16 to 256'],
  ]) {
    const child = command(args, env);
    const [stderrText, [code]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
    expect([stderrText, code]).toEqual([expect.stringMatching(`^bad-arguments: .*${expectedMessage}`), 2]);
  }
});
