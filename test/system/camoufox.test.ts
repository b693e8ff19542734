import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { ENGINES, Engines } from '../../native-host/browser/supervision/engines.ts';
import { parseSettings } from '../../native-host/protocol/settings.ts';
import {
  ARCHIVE,
  BUILD,
  createBuild,
  createZip,
  PROPERTY_TYPES,
  RELEASE,
  readLaunchRecords,
  serveReleases,
  writeFiles,
} from '../fixtures/camoufox.ts';
import { test as base, callOverMcp, parseStdoutMessages } from '../fixtures/own-host.ts';

const test = base.extend({
  camoufox: async ({ machine, site }, use) => {
    const launchRecordPath = join(machine.home, 'launches');
    vi.stubEnv('LAUNCH_RECORD', launchRecordPath);
    const cache = join(machine.home, '.cache/reynard/camoufox');
    const env = { LAUNCH_RECORD: launchRecordPath, REYNARD_CAMOUFOX_MIRROR: site.origin };
    await use({
      cache,
      env,
      archive: serveReleases(site),
      executable: join(cache, 'browser/camoucat-bin'),
      launches: () => readLaunchRecords(launchRecordPath),
      install: (...flags) => machine.start(['install', 'camoufox', ...flags], { env }),
      /** Opens a page on Camoufox. The call fails, since the mock browser loads no pages. */
      open: (settings, options) =>
        machine
          .agent({ engine: 'camoufox', camoufoxMirror: site.origin, ...settings })
          .tryCallTool('open', { url: site.page('Here') }, options),
    });
  },
});

/** Sends half of the archive, and the rest when the returned function is called. */
function stallDownload(site, archive) {
  const { promise, resolve } = Promise.withResolvers();
  site.route(ARCHIVE, (_request, response) => {
    response.writeHead(200, { 'content-length': archive.length }).write(archive.subarray(0, 500));
    promise.then(() => response.end(archive.subarray(500)));
  });
  return resolve;
}

const listChangeTimes = (directory) =>
  ['', ...readdirSync(directory, { recursive: true })].map((name) => [name, statSync(join(directory, name)).ctimeMs]);

test('install fetches the pinned release for this system by its tag, once', async ({ camoufox, site }) => {
  const first = await camoufox.install().done;
  expect(first).toMatchObject({ code: 0, stdout: `Installed Camoufox at ${camoufox.executable}.\n` });
  expect(first.stderr).toMatch(/^Downloading camoucat-159\.0-beta\.48-lin.*\nUnpacking .*\n$/);
  expect(site.requests.map(({ url }) => url)).toEqual([RELEASE, ARCHIVE]);
  expect(statSync(camoufox.executable).mode & 0o777).toBe(0o755);
  expect(readdirSync(camoufox.cache)).toEqual(['browser']);

  site.requests.length = 0;
  expect((await camoufox.install().done).stdout).toContain('already');
  expect(site.requests).toEqual([]);
});

test('two installs at once download once', async ({ camoufox, site }) => {
  const resumeDownload = stallDownload(site, camoufox.archive);
  const installs = [camoufox.install(), camoufox.install()];
  await expect
    .poll(() => installs.map(({ printed }) => printed.stderr).join())
    .toContain('Waiting for another download');
  resumeDownload();
  expect((await Promise.all(installs.map(({ done }) => done))).map(({ code }) => code)).toEqual([0, 0]);
  expect(site.requestsTo(ARCHIVE)).toHaveLength(1);
  expect(readdirSync(camoufox.cache)).toEqual(['browser']);
});

test('an install whose command is killed leaves nothing', async ({ camoufox, site }) => {
  stallDownload(site, camoufox.archive);
  const install = camoufox.install();
  await expect.poll(() => install.printed.stderr).toContain('Downloading');
  install.kill('SIGKILL');
  await install.done;
  expect(readdirSync(camoufox.cache)).toEqual([]);
});

test('after a host is killed in the middle of a download, the next install clears up and finishes', async ({
  camoufox,
  site,
  machine,
}) => {
  const resumeDownload = stallDownload(site, camoufox.archive);
  const opened = await camoufox.open(
    { bootstrap: true },
    { onProgress: () => process.kill(machine.host().pid, 'SIGKILL') },
  );
  expect(opened.error.code).toBe('host-unavailable');
  expect(existsSync(camoufox.executable)).toBe(false);
  resumeDownload();
  expect((await camoufox.install().done).code).toBe(0);
  expect(readdirSync(camoufox.cache)).toEqual(['browser']);
});

test.for([
  ['is cut off', 'cut off after', (site, archive) => site.file(ARCHIVE, archive.subarray(0, 99), 'application/zip')],
  ['is altered', 'checksum', (site, archive) => site.file(ARCHIVE, Buffer.alloc(archive.length), 'application/zip')],
  ['is no archive', 'not a zip file', (site) => serveReleases(site, Buffer.from('<html>Sign in to the network'))],
  ['holds no browser', 'does not hold Camoufox', (site) => serveReleases(site, createZip({ README: 'Moved' }))],
  [
    'has no digest',
    'no SHA-256',
    (site) =>
      site.file(
        RELEASE,
        JSON.stringify({ assets: [{ name: ARCHIVE.split('/').at(-1), browser_download_url: `https:/${ARCHIVE}` }] }),
        'application/json',
      ),
  ],
  [
    'escapes its directory',
    'invalid relative path',
    (site) => serveReleases(site, createZip({ ...BUILD, '../../stray': '' })),
  ],
  ['is refused', 'HTTP 403', (site) => site.file(ARCHIVE, '', 'text/plain', { status: 403 })],
])(
  'a download that %s is named as such, and the installed copy stays',
  async ([, cause, corruptDownload], { camoufox, site }) => {
    writeFiles(join(camoufox.cache, 'browser'), BUILD);
    const initialChangeTimes = listChangeTimes(join(camoufox.cache, 'browser'));
    corruptDownload(site, camoufox.archive);
    const { code, stderr } = await camoufox.install('--force').done;
    expect(code).toBe(1);
    expect(stderr).toMatch(new RegExp(`engine-unavailable: .*${cause}`));
    expect(listChangeTimes(join(camoufox.cache, 'browser'))).toEqual(initialChangeTimes);
    expect(readdirSync(camoufox.cache)).toEqual(['browser']);
  },
);

test('a copy in the cache that lost a file is fetched again', async ({ camoufox }) => {
  rmSync(join(writeFiles(join(camoufox.cache, 'browser'), BUILD), 'properties.json'));
  expect((await camoufox.install().done).stdout).toContain('Installed');
  expect(existsSync(join(camoufox.cache, 'browser/properties.json'))).toBe(true);
});

test('first use installs Camoufox with growing MCP progress, and then launches it', async ({
  camoufox,
  machine,
  site,
}) => {
  const client = machine.start(['mcp', '--engine', 'camoufox', '--bootstrap'], { env: camoufox.env });
  const reply = await callOverMcp(client, 'camofox_open', { url: site.page('Here') }, { progressToken: 'p' });
  expect(reply).toContain('Only a stand-in');
  const progress = parseStdoutMessages(client).flatMap(({ method, params }) =>
    method === 'notifications/progress' ? params : [],
  );
  expect(progress[0]).toMatchObject({
    total: camoufox.archive.length,
    message: expect.stringContaining('Downloading camoucat'),
  });
  const counts = progress.map((each) => each.progress);
  expect(counts).toEqual([...new Set(counts)].sort((a, b) => a - b));
  expect(camoufox.launches()[0].manifests.map(({ name }) => name)).toEqual(['Reynard', 'uBlock Origin']);
});

test('a download goes on when the call that started it is cancelled', async ({ camoufox, site }) => {
  const resumeDownload = stallDownload(site, camoufox.archive);
  const controller = new AbortController();
  const first = await camoufox.open(
    { bootstrap: true },
    { signal: controller.signal, onProgress: () => controller.abort() },
  );
  expect(first.error.code).toBe('cancelled');
  resumeDownload();
  expect((await camoufox.open({ bootstrap: true })).text).toContain('Only a stand-in');
  expect(site.requestsTo(ARCHIVE)).toHaveLength(1);
});

test('with bootstrap off, offline or out of time, it says where Camoufox is expected and never falls back', async ({
  camoufox,
  site,
}) => {
  const expected = `engine-unavailable: Camoufox is expected in ${join(camoufox.cache, 'browser')}, and was not downloaded: `;
  expect((await camoufox.open({ bootstrap: false })).text).toContain(`${expected}the bootstrap setting is off`);
  expect(site.requests).toEqual([]);

  stallDownload(site, camoufox.archive);
  expect((await camoufox.open({ bootstrap: true, bootstrapTimeoutMs: 500 })).text).toContain(
    `${expected}it took over 500 ms`,
  );

  await site.close();
  expect((await camoufox.open({ bootstrap: true })).text).toContain(`${expected}Could not connect`);
});

test("the operator's camoufoxPath is never written to", async ({ camoufox, machine, site }) => {
  const directory = writeFiles(join(machine.home, 'my fox & co'), {
    ...BUILD,
    'version.json': '{"version":"1","release":"9"}',
  });
  vi.stubEnv('CAMOUFOX_INSTALL_DIR', directory);
  const initialChangeTimes = listChangeTimes(directory);
  expect((await camoufox.open({ camoufoxPath: directory, bootstrap: true })).text).toContain('Only a stand-in');
  expect((await camoufox.install('--force', '--camoufox-path', directory).done).stdout).toContain(
    `already at ${directory}`,
  );
  expect(listChangeTimes(directory)).toEqual(initialChangeTimes);
  expect(camoufox.launches()[0].fonts).toContain(`<dir>${machine.home}/my fox &amp; co/fonts/L</dir>`);

  const missing = join(machine.home, 'missing');
  expect((await camoufox.open({ camoufoxPath: missing, bootstrap: true })).text).toMatch(
    /missing did not start: ENOENT/,
  );
  expect((await camoufox.install('--camoufox-path', missing).done).stderr).toContain('never writes there');
  expect(existsSync(missing)).toBe(false);
  expect(site.requestsTo(ARCHIVE)).toEqual([]);
});

test("each launch gets the host's system, the add-ons, its own native host, our proxy and no viewport", async ({
  camoufox,
  machine,
  site,
}) => {
  writeFiles(join(machine.home, '.cache/camoufox'), BUILD);
  const addon = writeFiles(join(machine.home, 'addon'), { 'manifest.json': '{"name":"Mine","manifest_version":3}' });
  vi.stubEnv('CAMOU_CONFIG_9', 'left over');
  for (const _ of [1, 2]) await camoufox.open({ addons: [addon], disableDefaultAddons: true, bootstrap: true });
  const [first, second] = camoufox.launches();
  expect(first.env.HOME).not.toBe(second.env.HOME);

  const { config, preferences, calls, manifests, nativeHosts, fonts, env } = first;
  expect(config['navigator.userAgent']).toMatch(/Linux x86_64; rv:159\.0\).* Firefox\/159\.0$/);
  expect(fonts).toContain('<!-- linux -->');
  expect([...fonts.matchAll(/fonts\/(\w+)<\/dir>/g)].map((match) => match[1])).toEqual(['L', 'LMW']);
  expect(Object.keys(config).filter((key) => !PROPERTY_TYPES[key])).toEqual([]);
  expect(preferences).toMatchObject({ 'network.proxy.allow_bypass': false, 'intl.locale.requested': 'en-US' });
  expect(config.allowMainWorld).toBe(true);
  expect(config.timezone).toBeUndefined();
  expect(manifests.map(({ name }) => name)).toEqual(['Reynard', 'Mine']);
  expect(manifests[0].content_scripts[0].js).toContain('page.js');
  expect(nativeHosts).toContain('dev.reynard.supervised.json');
  expect(env.REYNARD_RELAY_SOCKET).toMatch(/\.sock$/);
  expect(calls['Browser.setBrowserProxy']).toMatchObject({ type: 'socks', host: '127.0.0.1' });
  expect(calls['Browser.enable'].userPrefs).toContainEqual({ name: 'devtools.jsonview.enabled', value: false });
  expect(calls['Browser.setDefaultViewport']).toBeUndefined();
  expect(site.requests).toEqual([]);
});

test('fingerprintOs sets the system, its fonts and its voices', async ({ camoufox }) => {
  writeFiles(join(camoufox.cache, 'browser'), BUILD);
  await camoufox.open({ fingerprintOs: 'windows' });
  const [{ config, fonts }] = camoufox.launches();
  expect(config).toMatchObject({ 'navigator.platform': 'Win32', fonts: expect.arrayContaining(['Segoe UI']) });
  expect(config.voices[0].name).toMatch(/^Microsoft/);
  expect(fonts).toMatch(/<!-- windows -->.*fonts\/W</);
});

test.for([
  ["the first release's cache", '.cache/reynard/camoufox/browser', 'camoufox', '159.0-beta.43'],
  ["the makers' former cache", '.cache/camoufox/browsers/official/159.0-beta.43-9315ff33', 'camoufox', '159.0-beta.43'],
  ["the makers' cache", '.cache/camoucat/browsers/official/159.0-beta.50-0a1b2c3d', 'camoucat', '159.0-beta.50'],
])(
  'a build in %s is launched, and an older one beside it is not',
  async ([, path, name, version], { camoufox, machine, site }) => {
    writeFiles(
      join(machine.home, '.cache/camoufox/browsers/official/156.0.1-beta.39-ffffffff'),
      createBuild('camoufox', '156.0.1-beta.39'),
    );
    const directory = writeFiles(join(machine.home, path), createBuild(name, version));
    expect((await camoufox.open({ bootstrap: true })).text).toContain(`${directory}/${name}-bin did not start`);
    expect(camoufox.launches()).toHaveLength(1);
    expect(site.requests).toEqual([]);
  },
);

test.for([
  ['is too old', createBuild('camoufox', '152.0.4-beta.30'), /152\.0\.4-beta\.30.*such as 159\.0-beta\.48/],
  [
    'has another launch interface',
    { ...BUILD, 'version.json': '{"interface":2}' },
    /interface 2.*as in 159\.0-beta\.48/,
  ],
])('a build that %s is refused, and replaced if it is in the cache', async ([, files, message], { camoufox }) => {
  const directory = writeFiles(join(camoufox.cache, 'browser'), files);
  expect((await camoufox.open({ camoufoxPath: directory })).text).toMatch(message);
  expect((await camoufox.install('--camoufox-path', directory).done).stderr).toMatch(message);
  expect((await camoufox.open({ bootstrap: false })).text).toMatch(message);
  expect(() => camoufox.launches()).toThrow('ENOENT');
  expect((await camoufox.open({ bootstrap: true })).text).toContain('Only a stand-in');
});

test("behind a proxy, the locale, time zone and WebRTC address are those of the proxy's exit", async ({
  camoufox,
  forbidden: proxy,
  machine,
}) => {
  writeFiles(join(camoufox.cache, 'browser'), BUILD);
  proxy.server.on('connect', (_request, socket) => socket.end('HTTP/1.1 403 No tunnels\r\n\r\n'));
  proxy.file('/', '203.0.113.7\n', 'text/plain');
  const openThroughProxy = () => camoufox.open({ proxy: proxy.origin, disableDefaultAddons: true, bootstrap: true });
  await openThroughProxy();
  expect(camoufox.launches()[0].config).toMatchObject({
    timezone: 'Europe/Berlin',
    'locale:language': 'de',
    'locale:region': 'DE',
    'geolocation:latitude': 52.5,
    'webrtc:ipv4': '203.0.113.7',
  });
  expect(camoufox.launches()[0].preferences['intl.locale.requested']).toBe('de-DE');
  // Pages reach the upstream proxy only through the filtering proxy.
  expect(camoufox.launches()[0].calls['Browser.setBrowserProxy'].port).not.toBe(proxy.port);

  writeFileSync(join(camoufox.cache, 'geoip.mmdb'), 'damaged');
  await openThroughProxy();
  await openThroughProxy();
  expect(camoufox.launches().map(({ config }) => config.timezone)).toEqual([
    'Europe/Berlin',
    undefined,
    'Europe/Berlin',
  ]);
  expect(machine.log()).toMatch(/warn camoufox: The locale and time zone are not the proxy's: .*damaged/);
});

test('auto passes over a Camoufox that does not start, says why, and spares the next session the wait', async ({
  camoufox,
  machine,
  site,
}) => {
  rmSync(join(writeFiles(join(camoufox.cache, 'browser'), BUILD), 'addons'), { recursive: true });
  for (const _ of [1, 2]) {
    const { text } = await machine.agent().open(site.page('Here'));
    expect(text).toMatch(/Engine: chromium \(camoufox at .* did not start: .*Only a stand-in/);
  }
  expect(camoufox.launches()).toHaveLength(1);
  expect(machine.log()).toContain('Running without uBlock Origin: the bootstrap setting is off');
});

test('where no engine is installed, auto installs Camoufox, or says how to get each of the three', async ({
  camoufox,
  site,
  workspace,
}) => {
  for (const engine of ENGINES.slice(1)) vi.spyOn(engine, 'find').mockReturnValue(undefined);
  const engines = new Engines({ log() {}, scratch: workspace });
  onTestFinished(() => engines.close().finally(vi.restoreAllMocks));
  const waiter = { signal: new AbortController().signal, progress: () => {}, untimed: (work) => work };
  const chooseEngine = (bootstrap) =>
    engines.choose('auto', parseSettings({ bootstrap, camoufoxMirror: site.origin }), waiter);
  await expect(chooseEngine(false)).rejects.toThrow(/reynard install camoufox.*install chromium.*install firefox-esr/);
  await expect(chooseEngine(true)).rejects.toThrow('Only a stand-in');
  expect(camoufox.launches()).toHaveLength(1);
});
