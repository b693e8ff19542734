/** The files that a browser needs to spawn the relay: a launcher script, and a manifest that references it. */
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHROMIUM_EXTENSION_ID, GECKO_ADDON_ID } from '../protocol/extension.ts';
import { getDistPath } from './paths.ts';

export type BrowserFamily = 'chromium' | 'gecko';

const VENDORS = { chromium: ['Google\\Chrome', 'Chromium', 'Microsoft\\Edge'], gecko: ['Mozilla'] };

/** The registry keys from which browsers read the path of a native host's manifest. Empty except on Windows. */
export function getRegistryKeys(family: BrowserFamily, name: string): string[] {
  if (process.platform !== 'win32') return [];
  return VENDORS[family].map((vendor) => `HKCU\\Software\\${vendor}\\NativeMessagingHosts\\${name}`);
}

/** Writes a native host's manifest into `directory`, and on Windows adds its path to the registry. */
export function registerNativeHost(family: BrowserFamily, name: string, directory: string, launcher: string): void {
  const allowed =
    family === 'gecko'
      ? { allowed_extensions: [GECKO_ADDON_ID] }
      : { allowed_origins: [`chrome-extension://${CHROMIUM_EXTENSION_ID}/`] };
  const description = 'Connects the Reynard extension to its host';
  const manifest = join(directory, `${name}.json`);
  mkdirSync(directory, { recursive: true });
  writeFileSync(manifest, JSON.stringify({ name, description, path: launcher, type: 'stdio', ...allowed }, null, 2));
  for (const key of getRegistryKeys(family, name))
    execFileSync('reg', ['add', key, '/ve', '/t', 'REG_SZ', '/d', manifest, '/f'], { windowsHide: true });
}

/** Writes a script that runs the relay. Without `socket`, the relay inherits REYNARD_RELAY_SOCKET from the browser. */
export function writeRelayLauncher(directory: string, socket?: string): string {
  const isWindows = process.platform === 'win32';
  const path = join(directory, isWindows ? 'relay.cmd' : 'relay.sh');
  const quoteArgument = (argument: string): string =>
    isWindows ? `"${argument.replaceAll('%', '%%')}"` : `'${argument.replaceAll("'", `'\\''`)}'`;
  const command = [process.execPath, getDistPath('relay.js'), ...(socket ? ['--socket', socket] : [])]
    .map(quoteArgument)
    .join(' ');
  // Without `<nul`, chcp inherits the relay's stdin and can consume the browser's first message.
  const script = isWindows
    ? `@echo off\r\nchcp 65001 <nul >nul\r\nset ELECTRON_RUN_AS_NODE=1\r\n${command}\r\n`
    : `#!/bin/sh\nELECTRON_RUN_AS_NODE=1 exec ${command}\n`;
  mkdirSync(directory, { recursive: true });
  writeFileSync(path, script, { mode: 0o700 });
  return path;
}
