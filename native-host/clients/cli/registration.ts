/** Registers and unregisters the relay as a native messaging host for the current user's browsers. */
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import {
  type BrowserFamily,
  getRegistryKeys,
  registerNativeHost,
  writeRelayLauncher,
} from '../../os/native-messaging.ts';
import { getDistPath, getSocketPath, getStatePaths } from '../../os/paths.ts';
import { OPERATOR_HOST_NAME } from '../../protocol/sharing.ts';
import type { Config } from '../config.ts';

interface ManifestLocation {
  family: BrowserFamily;
  /** The directory to which the manifest is written. */
  directory: string;
}

const MANIFEST_FILE_NAME = `${OPERATOR_HOST_NAME}.json`;

function getManifestLocations(operatorDirectory: string): ManifestLocation[] {
  if (process.platform === 'win32') {
    return (['chromium', 'gecko'] as const).map((family) => ({ family, directory: join(operatorDirectory, family) }));
  }
  const isMacOs = process.platform === 'darwin';
  const configDirectory = isMacOs
    ? join(homedir(), 'Library/Application Support')
    : process.env.XDG_CONFIG_HOME || join(homedir(), '.config');
  const browsers = isMacOs
    ? ['Google/Chrome', 'Chromium', 'Microsoft Edge']
    : ['google-chrome', 'chromium', 'microsoft-edge'];
  return [
    ...browsers.map(
      (name): ManifestLocation => ({
        family: 'chromium',
        directory: join(configDirectory, name, 'NativeMessagingHosts'),
      }),
    ),
    {
      family: 'gecko',
      directory: isMacOs
        ? join(configDirectory, 'Mozilla/NativeMessagingHosts')
        : join(homedir(), '.mozilla/native-messaging-hosts'),
    },
  ];
}

export function installExtension({ settings }: Config): void {
  const { dir } = getStatePaths(settings.stateDir);
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const operatorDirectory = join(dir, 'operator');
  const launcher = writeRelayLauncher(operatorDirectory, getSocketPath(dir, 'operator'));
  const locations = getManifestLocations(operatorDirectory);
  for (const { family, directory } of locations) registerNativeHost(family, OPERATOR_HOST_NAME, directory, launcher);
  console.log(`Registered the native host for this user:
${locations.map(({ directory }) => `  ${join(directory, MANIFEST_FILE_NAME)}`).join('\n')}

Now load the extension.

Chrome, Chromium or Edge: open chrome://extensions, turn on Developer mode, choose "Load unpacked" and pick
  ${getDistPath('extension', 'chrome')}

Firefox: open about:debugging#/runtime/this-firefox, choose "Load Temporary Add-on" and pick
  ${getDistPath('extension', 'reynard-firefox.zip')}
Release Firefox keeps only signed add-ons, so it drops this one when it quits. To keep it, have the zip signed at
addons.mozilla.org, or use Firefox ESR, Developer Edition or Nightly with xpinstall.signatures.required set to false.

Then press the Reynard button on a tab. Run this command again if you move Reynard or Node.`);
}

export function uninstallExtension({ settings }: Config): void {
  const operatorDirectory = join(getStatePaths(settings.stateDir).dir, 'operator');
  const locations = getManifestLocations(operatorDirectory);
  // `reg delete` fails if the key does not exist, which can be ignored.
  for (const key of locations.flatMap(({ family }) => getRegistryKeys(family, OPERATOR_HOST_NAME)))
    spawnSync('reg', ['delete', key, '/f']);
  const launchers = ['relay.sh', 'relay.cmd'].map((name) => join(operatorDirectory, name));
  const existingFiles = [...locations.map(({ directory }) => join(directory, MANIFEST_FILE_NAME)), ...launchers].filter(
    existsSync,
  );
  for (const path of existingFiles) rmSync(path);
  console.log(
    existingFiles.length
      ? `Removed:\n${existingFiles.map((path) => `  ${path}`).join('\n')}\nRemove the extension itself on your browser's extensions page.`
      : 'The native host was not registered.',
  );
}
