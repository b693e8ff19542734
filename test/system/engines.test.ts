import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { writeFiles } from '../fixtures/camoufox.ts';
import { getEngineStatus, getProcessTree, getRunningCommands, STOCK_ENGINES, test } from '../fixtures/own-host.ts';

const writeShellScript = (machine, name, script) =>
  join(writeFiles(machine.home, { [name]: `#!/bin/sh\n${script}\n` }), name);

test('auto says why it is not on Camoufox, and engine on camofox_open adds a tab on another', async ({
  machine,
  site,
}) => {
  const agent = machine.agent();
  const url = site.page('Here', { path: '/here' });
  expect((await agent.open(url)).text).toContain('Engine: chromium (camoufox is not installed).');
  expect((await agent.open(url, { engine: 'firefox' })).text).toContain('Engine: firefox (as asked).');
  expect((await agent.call('fingerprint')).value.engine).toBe('firefox');
  await agent.open(url);
  const browsers = site.requestsTo('/here').map(({ headers }) => /Firefox|Chrome/.exec(headers['user-agent'])[0]);
  expect(browsers).toEqual(['Chrome', 'Firefox', 'Chrome']);
});

test.for(STOCK_ENGINES)(
  '%s runs a good add-on, and skips each bad one with a line in the log and the status',
  async (engine, { machine, site }) => {
    const writeAddon = (name, files) => writeFiles(join(machine.home, name), files);
    const createManifest = (rest) => JSON.stringify({ manifest_version: 3, name: 'Mine', version: '1', ...rest });
    const validAddon = writeAddon('good one', {
      'manifest.json': createManifest({
        content_scripts: [{ matches: ['<all_urls>'], js: ['mark.js'], run_at: 'document_end' }],
      }),
      'mark.js': 'document.body.append("Marked by the add-on")',
    });
    writeFileSync(join(machine.home, 'packed.xpi'), 'PK');
    const invalidAddons = [
      [join(machine.home, 'missing'), 'does not exist'],
      [writeAddon('bare', { 'readme.txt': '' }), 'no manifest.json'],
      [writeAddon('old', { 'manifest.json': createManifest({ manifest_version: 2 }) }), 'not Manifest V3'],
      [join(machine.home, 'packed.xpi'), 'packed file'],
      [writeAddon('unreadable', { 'manifest.json/inner': '' }), 'EISDIR'],
      [writeAddon('refused', { 'manifest.json': createManifest({ name: undefined }) }), ''],
    ];
    const agent = machine.agent({ engine, addons: [...invalidAddons.map(([path]) => path), validAddon] });
    expect((await agent.open(site.page('<body>'))).text).toContain('Marked by the add-on');
    const { text } = await agent.call('status');
    for (const [path, reason] of invalidAddons) {
      const line = new RegExp(`Skipped the add-on "${path}": .*${reason}`);
      expect(text).toMatch(line);
      expect(machine.log()).toMatch(line);
    }
  },
);

test.for(STOCK_ENGINES)(
  'a %s that cannot start fails with its path, the cause and a remedy',
  async (engine, { machine, site }) => {
    const getOpenError = async (path) =>
      (await machine.agent({ engine, [`${engine}Path`]: path }).tryCallTool('open', { url: site.page('Here') })).text;
    expect(await getOpenError(join(machine.home, 'missing'))).toMatch(
      /^engine-unavailable: .*missing did not start: ENOENT.*apt-get install/,
    );
    writeFileSync(join(machine.home, 'text'), '');
    expect(await getOpenError(join(machine.home, 'text'))).toMatch(/text did not start: EACCES.*executable file/);
    expect(await getOpenError(machine.home)).toMatch(/home did not start: .*EACCES.*executable file/);
    const failingExecutable = writeShellScript(
      machine,
      'broken',
      'echo "error while loading shared libraries: libgtk-3.so.0" >&2; exit 127',
    );
    expect(await getOpenError(failingExecutable)).toMatch(/broken did not start: .*libgtk-3.*Install the libraries/);
  },
);

test('a browser that never becomes ready gives browser-launch-timeout, and is ended', async ({ machine, site }) => {
  await machine.agent().call('status');
  const agent = machine.agent({
    engine: 'chromium',
    chromiumPath: writeShellScript(machine, 'stuck', 'sleep 600'),
    startTimeoutMs: 2000,
  });
  expect((await agent.tryCallTool('open', { url: site.page('Here') })).error.code).toBe('browser-launch-timeout');
  await expect
    .poll(() => getRunningCommands(getProcessTree(machine.host().pid, machine.home)))
    .toEqual([expect.stringContaining('host.js')]);
  expect((await getEngineStatus(agent)).state).toBe('stopped');
});

test('doctor opens a page on every engine that it finds, and says how to get or fix the others', async ({
  machine,
}) => {
  const failingExecutable = writeShellScript(
    machine,
    'broken',
    'echo "Error: no DISPLAY environment variable specified" >&2; exit 1',
  );
  const failing = await machine.run([
    'doctor',
    '--firefox-path',
    failingExecutable,
    '--addons',
    join(machine.home, 'gone'),
  ]);
  expect(failing.code).toBe(1);
  expect(failing.stdout).toMatch(/^FAILED +firefox .*broken did not start.*Give it a display/m);
  expect(failing.stdout).toMatch(/^ +Skipped the add-on .*gone/m);

  const { code, stdout } = await machine.run(['doctor']);
  expect(stdout).toMatch(
    /^ok +host .*\nabsent +camoufox .*reynard install camoufox.*\nok +chromium +\d+\..*read a page\nok +firefox +\d+\..*read a page\nNew sessions use chromium\.$/m,
  );
  expect(code).toBe(0);
  await expect.poll(() => getRunningCommands(getProcessTree(undefined, machine.home))).toEqual([]);
});

test.for(STOCK_ENGINES)(
  "on %s, an add-on's own requests do not reach private hosts",
  async (engine, { machine, site, forbidden }) => {
    const addon = writeFiles(join(machine.home, 'addon'), {
      'manifest.json': JSON.stringify({
        manifest_version: 3,
        name: 'Mine',
        version: '1',
        host_permissions: ['<all_urls>'],
        content_security_policy: { extension_pages: "script-src 'self'" },
        background: { service_worker: 'background.js', scripts: ['background.js'] },
        content_scripts: [{ matches: ['<all_urls>'], js: ['ask.js'], run_at: 'document_end' }],
      }),
      'background.js': `chrome.runtime.onMessage.addListener((_message, _sender, reply) =>
      !!fetch('${forbidden.origin}').then(() => reply('Fetch passed'), () => reply('Fetch failed')))`,
      'ask.js': 'chrome.runtime.sendMessage(1).then((answer) => document.body.append(answer))',
    });
    const agent = machine.agent({ engine, addons: [addon] });
    await agent.open(site.page('<body>'));
    await expect.poll(async () => (await agent.read()).text).toContain('Fetch failed');
    expect(forbidden.connections).toBe(0);
  },
);

test('a scrape has the login of the current tab, whichever engine that is on', async ({ machine, site }) => {
  const agent = machine.agent();
  await agent.open(site.page('In', { headers: { 'set-cookie': 'id=fox' } }), { engine: 'firefox' });
  await agent.call('scrape', {
    urls: [site.page('<h1>Orders</h1>', { path: '/orders' })],
    schema: { properties: { title: { selector: 'h1' } } },
  });
  expect(site.requestsTo('/orders')[0].headers.cookie).toBe('id=fox');
});
