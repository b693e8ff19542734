// Runs third-party bot detectors on stock Firefox, bare Camoufox and Reynard, and prints what each finds.
// Usage: npm run detectors -- --creepjs DIRECTORY --checks FILE [--runs 3] [--only NAME]
// DIRECTORY contains CreepJS's index.html and creep.js. FILE is the checks bundle of Camoufox's build-tester.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { getHostOs } from '../../native-host/browser/camoufox/identity.ts';
import { readBuild } from '../../native-host/browser/camoufox/release.ts';
import { loadPlaywright } from '../../native-host/browser/playwright/library.ts';
import { NetworkGuard } from '../../native-host/guards/network.ts';
import { startProxy } from '../../native-host/guards/proxy.ts';
import { parseSettings } from '../../native-host/protocol/settings.ts';
import { createAgent } from '../fixtures/agent.ts';
import { camoufoxPath, findEngineExecutable } from '../fixtures/executable.ts';
import { DETECTORS, startDetectorSite } from './detector-site.ts';
import { createTempDirectory } from './measure.ts';

const { values: options } = parseArgs({
  options: {
    creepjs: { type: 'string' },
    checks: { type: 'string' },
    runs: { type: 'string', default: '3' },
    only: { type: 'string', default: '' },
  },
});
const executable = findEngineExecutable('camoufox');
if (!options.creepjs || !options.checks || !executable)
  throw new Error('--creepjs, --checks and an installed Camoufox are required');

const site = await startDetectorSite({ creepjsDirectory: options.creepjs, checksFile: options.checks });
const allowHosts = [`127.0.0.1:${site.port}`];
const guard = new NetworkGuard(parseSettings({ allowHosts }));
// Blocks the bare browsers' background requests. Loopback requests bypass it.
const proxy = await startProxy({
  connect: (endpoint) =>
    endpoint.port === site.port ? guard.connect(endpoint) : Promise.reject(new Error('Not the site')),
});

// camoufox-js downloads a browser unless its install directory has a supported version.
process.env.CAMOUFOX_INSTALL_DIR = createTempDirectory();
const { version } = readBuild(executable);
mkdirSync(process.env.CAMOUFOX_INSTALL_DIR, { recursive: true });
writeFileSync(
  join(process.env.CAMOUFOX_INSTALL_DIR, 'version.json'),
  JSON.stringify({ version: version.split('-')[0], release: 'beta.28' }),
);

async function launchBare(launchOptions, contextOptions) {
  const browser = await loadPlaywright().firefox.launch({
    ...launchOptions,
    headless: true,
    timeout: 0,
    proxy: { server: proxy.url },
  });
  const page = await browser.newPage(contextOptions);
  return { visit: (url) => page.goto(`${url}?start`, { timeout: 0 }), close: () => browser.close() };
}

function launchReynard(visit) {
  const settings = {
    stateDir: createTempDirectory(),
    engine: 'camoufox',
    camoufoxPath,
    allowHosts,
    disableDefaultAddons: true,
  };
  const agent = createAgent(settings, { workspace: createTempDirectory() });
  const getReport = async () => (await agent.call('fingerprint')).value.disagreements;
  return { visit: (url) => visit(agent, url), getReport, close: agent.close };
}

async function launchBareCamoufox(os) {
  const { launchOptions } = await import('camoufox-js');
  const camoufoxOptions = await launchOptions({
    os,
    executable_path: executable,
    exclude_addons: ['UBO'],
    env: { ...process.env, HOME: createTempDirectory() },
  });
  // camoufox-js resolves FONTCONFIG_PATH under its install directory, so redirect it to the build's directory.
  camoufoxOptions.env.FONTCONFIG_PATH &&= camoufoxOptions.env.FONTCONFIG_PATH.replace(
    process.env.CAMOUFOX_INSTALL_DIR,
    dirname(executable),
  );
  return launchBare(camoufoxOptions, { viewport: null });
}

const CASES = {
  'stock Firefox': () => launchBare({ channel: 'moz-firefox', executablePath: findEngineExecutable('firefox') }),
  'bare Camoufox, any system': () => launchBareCamoufox(undefined),
  'bare Camoufox, host system': () => launchBareCamoufox(getHostOs()),
  'Reynard, idle': () => launchReynard((agent, url) => agent.open(`${url}?start`)),
  'Reynard, active': () =>
    launchReynard(async (agent, url) => {
      await agent.open(url);
      for (const mode of ['snapshot', 'markdown', 'links', 'html', 'stats']) await agent.read({ mode });
      await agent.call('capture');
      await agent.call('console');
      await agent.evaluate('document.title');
      await agent.act('type', {
        selector: '#note',
        text: 'Tide tables',
        then: [{ action: 'scroll' }, { action: 'click', selector: '#start' }],
      });
    }),
};

for (const [name, launch] of Object.entries(CASES).filter(([name]) => name.includes(options.only))) {
  for (let run = 1; run <= Number(options.runs); run++) {
    const browser = await launch();
    for (const detector of DETECTORS) {
      const findings = await site.collect(() => browser.visit(`${site.origin}/${detector}`));
      console.log([`${name}, run ${run}, ${detector}: ${findings.length}`, ...findings].join('\n  '));
    }
    if (browser.getReport)
      console.log([`${name}, run ${run}, camofox_fingerprint:`, ...(await browser.getReport())].join('\n  '));
    await browser.close();
  }
}
proxy.close();
await site.close();
