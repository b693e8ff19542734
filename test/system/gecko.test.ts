// Extension restarts on stock Firefox, and whether a page can detect the extension.
import { once } from 'node:events';
import { readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { GECKO_PREFERENCES } from '../../native-host/browser/firefox/gecko.ts';
import { firefox } from '../../native-host/browser/firefox/index.ts';
import { loadPlaywright } from '../../native-host/browser/playwright/library.ts';
import { NetworkGuard } from '../../native-host/guards/network.ts';
import { startProxy } from '../../native-host/guards/proxy.ts';
import { parseSettings } from '../../native-host/protocol/settings.ts';
import { findEngineExecutable } from '../fixtures/executable.ts';
import { EXTENSION_DETECTOR_HTML } from '../fixtures/hunter.ts';
import { getEngineStatus, test } from '../fixtures/own-host.ts';
import { readProcFile } from '../fixtures/proc-file.ts';
import { installTemporaryAddon } from '../fixtures/remote-debugging.ts';

/** Settings for a Firefox with a debugger server, and a function that installs its copy of the extension again. */
function createDebuggedFirefox(machine) {
  const socket = join(machine.tmp, 'debugger');
  const preferences = [
    ['debugger.remote-enabled', true],
    ['chrome.enabled', true],
    ['debugger.prompt-connection', false],
  ]
    .map(([name, value]) => `user_pref("devtools.${name}", ${value});`)
    .join('');
  const firefoxPath = join(machine.home, 'firefox');
  const script = `#!/bin/sh
    for argument; do [ -f "$argument/prefs.js" -o -f "$argument/user.js" ] && echo '${preferences}' >> "$argument/user.js"; done
    exec '${findEngineExecutable('firefox')}' "$@" --start-debugger-server='${socket}'`;
  writeFileSync(firefoxPath, script, { mode: 0o700 });
  async function reinstallExtension(agent) {
    const { pid } = await getEngineStatus(agent, 'firefox');
    const relaySocket = /REYNARD_RELAY_SOCKET=([^\0]+)/.exec(readProcFile(pid, 'environ'))[1];
    await installTemporaryAddon(socket, join(dirname(relaySocket), 'extension'));
  }
  return { settings: { engine: 'firefox', firefoxPath }, reinstallExtension };
}

const BUTTONS = ['Keep', 'Delete'].map((name) => `<button onclick="recordEvent('${name}')">${name}</button>`).join('');

test('after a real restart of the extension an old ref clicks nothing, and the console log is kept', async ({
  machine,
  site,
}) => {
  const { settings, reinstallExtension } = createDebuggedFirefox(machine);
  const agent = machine.agent(settings);
  const page = await agent.open(site.page(`<body><script>console.error('before')</script>${BUTTONS}`));
  // The new content script then assigns the buttons' refs in reverse order.
  await agent.evaluate(`document.body.append(document.querySelector('button'))`);
  await reinstallExtension(agent);
  await expect.poll(async () => (await agent.tryCallTool('read')).text).not.toMatch(/\[e[12]\]|^[a-z-]+: /);

  const stale = await agent.tryCallTool('act', { action: 'click', ref: page.ref('Keep') });
  expect(stale.error.code).toBe('stale-ref');
  expect(site.seen).toEqual([]);
  await agent.act('click', { ref: (await agent.read()).ref('Keep') });
  expect(site.seen).toEqual(['Keep']);

  expect(await agent.evaluate(`console.error('after'); console.warn('after'); 1`)).toBe(1);
  await expect.poll(async () => (await agent.call('console')).text).toMatch(/before[\s\S]*after/);
});

test('a page that hunts for us finds the same with the extension as without', async ({ machine, site }) => {
  const url = site.page(EXTENSION_DETECTOR_HTML, { path: '/hunt' });
  site.page('<p>Inside <button>Inner</button>', { path: '/frame' });
  const waitForFindings = async (count) => {
    await expect.poll(() => site.seen.length).toBe(count);
    return site.seen.at(-1);
  };

  const agent = machine.agent({ engine: 'firefox' });
  const page = await agent.open(url);
  for (const mode of ['text', 'markdown', 'links', 'html']) await agent.read({ mode });
  await agent.act('click', { ref: page.ref('Report') });
  const findingsWithExtension = await waitForFindings(1);
  expect((await agent.call('console')).text).toContain('hunting');

  const proxy = await startProxy(new NetworkGuard(parseSettings({ allowHosts: [`127.0.0.1:${site.port}`] })));
  const plainBrowser = await loadPlaywright().firefox.launch({
    channel: 'moz-firefox',
    executablePath: firefox.find(parseSettings({})),
    firefoxUserPrefs: GECKO_PREFERENCES,
    proxy: { server: proxy.url },
  });
  onTestFinished(() => plainBrowser.close().finally(proxy.close));
  const tab = await plainBrowser.newPage(firefox.contextOptions);
  await tab.goto(url);
  await tab.mouse.click(20, 20);
  expect(findingsWithExtension).toEqual(await waitForFindings(2));
  expect(findingsWithExtension.natives['console.error']).toContain('[native code]');
  expect(findingsWithExtension.pdfViewer).toBe(true);
});

test('Firefox listens on one socket, which gives a second client no session', async ({ machine, site }) => {
  const agent = machine.agent({ engine: 'firefox' });
  await agent.open(site.page('Here'));
  const { pid } = await getEngineStatus(agent, 'firefox');
  expect(readProcFile(pid, 'cmdline')).not.toContain('debugger-server');
  const descriptors = readdirSync(`/proc/${pid}/fd`).map((name) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${name}`);
    } catch {
      return '';
    }
  });
  const ports = readFileSync('/proc/net/tcp', 'utf8')
    .split('\n')
    .map((row) => row.trim().split(/\s+/))
    .filter((columns) => columns[3] === '0A' && descriptors.includes(`socket:[${columns[9]}]`))
    .map((columns) => Number.parseInt(columns[1].split(':')[1], 16));
  expect(ports).toHaveLength(1);
  const client = new WebSocket(`ws://127.0.0.1:${ports[0]}/session`);
  onTestFinished(() => client.terminate());
  await once(client, 'open');
  const sendCommand = async (method, params) => {
    client.send(JSON.stringify({ id: 1, method, params }));
    return JSON.parse((await once(client, 'message'))[0]).error;
  };
  expect(await sendCommand('session.new', { capabilities: {} })).toBe('session not created');
  expect(await sendCommand('browsingContext.getTree', {})).toBe('invalid session id');
});
