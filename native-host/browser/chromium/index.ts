/** Chrome, Chromium and Edge. */

import { closeSync, existsSync, mkdirSync, openSync, readdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { CDPSession } from 'playwright-core';
import { getErrorMessage } from '../../protocol/errors.ts';
import { BROWSER_HANDLED_SCHEMES } from '../../protocol/page.ts';
import { pause } from '../../runtime/waiting.ts';
import { type Engine, VIEWPORT } from '../engine.ts';
import { registerNativeHostForLaunch } from '../extension-link/native-host.ts';
import { loadPlaywright } from '../playwright/library.ts';
import { findExecutable, isFile } from '../supervision/find-executable.ts';
import { getChromiumSwitches } from './switches.ts';

const MAX_TMPDIR_BYTES = 55;
const NETWORK_POLL_MS = 250;

const PREFERENCES = {
  // No content script runs in the PDF viewer, so a PDF is downloaded instead.
  plugins: { always_open_pdf_externally: true },
  webrtc: { ip_handling_policy: 'disable_non_proxied_udp' },
  // Any other scheme would start a program, as mailto: does, or show a prompt that captures all the tab's input.
  policy: { url_blocklist: ['*'], url_allowlist: BROWSER_HANDLED_SCHEMES.map((scheme) => `${scheme}:*`) },
  // The screen capture prompt also captures the input.
  hardware: { screen_capture_enabled: false },
};

export const chromium: Engine = {
  name: 'chromium',
  family: 'chromium',
  howToInstall: 'Install Chrome or Chromium (Debian: sudo apt-get install chromium; not a snap), or set chromiumPath.',
  contextOptions: { viewport: VIEWPORT },

  find: ({ chromiumPath }) =>
    chromiumPath ??
    [process.env.CHROME_PATH, ...listPlaywrightExecutables()].find(isFile) ??
    findExecutable({
      commands: ['google-chrome-stable', 'google-chrome', 'chromium', 'chromium-browser', 'microsoft-edge'],
      mac: ['Google Chrome', 'Chromium', 'Microsoft Edge'].map((name) => `${name}.app/Contents/MacOS/${name}`),
      windows: [
        'Google/Chrome/Application/chrome.exe',
        'Chromium/Application/chrome.exe',
        'Microsoft/Edge/Application/msedge.exe',
      ],
    }),

  async launch({ executable, dir, extension, relay, addons, skipAddon, options }) {
    if (/headless[-_]shell/.test(executable))
      throw new Error('a headless shell runs no extensions; use the full browser');
    const profile = join(dir, 'profile');
    registerNativeHostForLaunch('chromium', join(profile, 'NativeMessagingHosts'), relay);
    mkdirSync(join(profile, 'Default'));
    writeFileSync(join(profile, 'Default', 'Preferences'), JSON.stringify(PREFERENCES));
    // Chromium aborts if its socket path in TMPDIR exceeds 107 bytes. A descriptor's path is a short alias for `dir`.
    const descriptor =
      process.platform === 'linux' && Buffer.byteLength(dir) > MAX_TMPDIR_BYTES ? openSync(dir, 'r') : undefined;
    const closeDescriptor = (): unknown => descriptor && closeSync(descriptor);
    const browser = await loadPlaywright()
      .chromium.launch({
        ...options,
        ignoreDefaultArgs: true,
        args: getChromiumSwitches(profile, options),
        env: descriptor ? { ...options.env, TMPDIR: `/proc/${process.pid}/fd/${descriptor}` } : options.env,
      })
      .catch((error) => {
        closeDescriptor();
        throw error;
      });
    browser.once('disconnected', closeDescriptor);
    const session = await browser.newBrowserCDPSession();
    // Only `Extensions.loadUnpacked` enables an extension in the isolated contexts that sessions use.
    const loadExtension = (path: string): Promise<unknown> =>
      session.send('Extensions.loadUnpacked', { path, enableInIncognito: true });
    await Promise.all([
      loadExtension(extension),
      ...addons.map((addon) =>
        loadExtension(addon).catch((error) =>
          skipAddon(addon, getErrorMessage(error).replace(/^Protocol error \(.*?\): /, '')),
        ),
      ),
    ]);
    return {
      browser,
      worldPrefix: '',
      initializeContext: () => keepWebRequestEvents(session),
      watchForFailure: (signal) => watchNetworkProcess(session, signal),
    };
  },
};

/**
 * When any context is disposed, Chromium stops sending extensions the webRequest events of the newest one, whose
 * password prompts would then stay open. This occurs once per created context, so an empty context triggers it.
 */
async function keepWebRequestEvents(session: CDPSession): Promise<void> {
  await session.send('Target.disposeBrowserContext', await session.send('Target.createBrowserContext', {}));
}

/** Chromium restarts its network process, but without the sessions' cookies and proxies. */
async function watchNetworkProcess(session: CDPSession, signal: AbortSignal): Promise<string> {
  let pid: number | undefined;
  while (pid === undefined) {
    await pause(NETWORK_POLL_MS, signal);
    const { processInfo } = await session.send('SystemInfo.getProcessInfo', {});
    pid = processInfo.find(({ type }) => type === 'network.mojom.NetworkService')?.id;
  }
  while (isPidInUse(pid)) await pause(NETWORK_POLL_MS, signal);
  return 'its network process ended';
}

function isPidInUse(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}

/** Executable paths that "playwright install chromium" may have created, newest first. */
function listPlaywrightExecutables(): string[] {
  const { env, platform } = process;
  const platformCacheDirectory =
    platform === 'darwin'
      ? join(homedir(), 'Library/Caches')
      : (platform === 'win32' ? env.LOCALAPPDATA : env.XDG_CACHE_HOME) || join(homedir(), '.cache');
  const browsersDirectory = env.PLAYWRIGHT_BROWSERS_PATH || join(platformCacheDirectory, 'ms-playwright');
  const builds = existsSync(browsersDirectory)
    ? readdirSync(browsersDirectory).filter((name) => /^chromium-\d+$/.test(name))
    : [];
  const mac = 'Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing';
  const relativePaths = ['linux64/chrome', 'linux/chrome', `mac-arm64/${mac}`, `mac-x64/${mac}`, 'win64/chrome.exe'];
  return builds
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .flatMap((build) => relativePaths.map((relativePath) => join(browsersDirectory, build, `chrome-${relativePath}`)));
}
