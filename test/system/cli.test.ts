import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { findRef } from '../fixtures/agent.ts';
import { BOOKING, createBookingActions, getBookings, serveBooking } from '../fixtures/booking.ts';
import { BIN, test as base, cleanEnv } from '../fixtures/scratch.ts';
import { serveToolPage } from '../fixtures/webmcp.ts';

const runNode = (args, options) =>
  new Promise((resolve) =>
    execFile(process.execPath, args, options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );

const test = base.extend({
  reynard: ({ ownStateDir, workspace }, use) =>
    use((...args) =>
      runNode([BIN, ...args], {
        cwd: workspace,
        env: { ...cleanEnv, REYNARD_STATE_DIR: ownStateDir, REYNARD_ENGINE: 'chromium' },
      }),
    ),
});

test('a form is filled and submitted in two commands, or word by word', async ({ reynard, site }) => {
  const url = serveBooking(site);
  const first = await reynard('open', url, '--allow-hosts', '127.0.0.1');
  const { then, ref, text } = createBookingActions((name) => findRef(first.stdout, name));
  expect((await reynard('act', 'type', ref, text, '--then', JSON.stringify(then))).stdout).toContain(
    '# Booking confirmed',
  );

  const { snapshot } = JSON.parse((await reynard('open', url, '--json')).stdout);
  await reynard('act', 'select', findRef(snapshot, 'Room'), 'Suite');
  await reynard('act', 'type', '[name=city]', '007');
  await reynard('act', 'press', 'Enter');
  expect(getBookings(site)).toEqual([BOOKING, { name: '', email: '', city: '007', room: 'suite', notes: '' }]);
  expect(existsSync(/Image: (.*)/.exec((await reynard('capture')).stdout)[1])).toBe(true);
});

test('a session keeps the policy that it began with, and others are apart from it', async ({ reynard, site }) => {
  const url = site.page('Text \u001b[2J');
  expect((await reynard('open', url, '--allow-hosts', '127.0.0.1')).stdout).not.toContain('\u001b');
  expect(await reynard('read', '--allow-private-hosts')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^bad-arguments: .*allowPrivateHosts.*--session/),
  });
  expect(await reynard('open', url, '--session', 'other')).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/^private-host-blocked: /),
  });
  expect(JSON.parse((await reynard('read', '--session', 'other', '--json')).stdout).error.code).toBe('tab-not-found');
  expect((await reynard('stop')).stdout).toBe('Stopped the host.\n');
});

test('a mistyped flag or command gets the nearest one', async ({ reynard }) => {
  expect((await reynard('open', 'example.com', '--allow-host', 'x')).stderr).toContain('--allow-hosts');
  expect((await reynard('opne')).stderr).toContain('open');
});

test('the demo finds the planted fault', async ({ reynard }) => {
  const { code, stdout } = await reynard('demo');
  expect(code).toBe(0);
  expect(stdout).toMatch(/Total \$30.*\/api\/coupon\?code=DEN5 404.*applyCoupon/s);
});

test('too old a Node gets one line', async () => {
  const versionOverrideUrl = `data:text/javascript,Object.defineProperty(process.versions, 'node', {value: '24.0.0'})`;
  expect(await runNode(['--import', versionOverrideUrl, BIN])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^reynard needs Node 26 or later.*\n$/),
  });
});

test("a site's tool is called on the current tab without naming it", async ({ reynard, site }) => {
  await reynard('open', serveToolPage(site, 'register()'), '--allow-hosts', '127.0.0.1');
  expect((await reynard('invoke', 'add', '{"a":1,"b":2}')).stdout).toContain('{"sum":3}');
  expect((await reynard('invoke', 'intranet', '--tool', 'add')).stderr).toContain('tool is set both');
  expect(site.seen).toHaveLength(1);
});
