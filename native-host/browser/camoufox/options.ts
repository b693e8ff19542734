/** Playwright's options for one launch of Camoufox, with a newly sampled identity. */
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import type { LaunchOptions } from 'playwright-core';
import { getDistPath } from '../../os/paths.ts';
import { getErrorMessage } from '../../protocol/errors.ts';
import type { FingerprintOs } from '../../protocol/settings.ts';
import { raceWithSignal } from '../../runtime/waiting.ts';
import type { LaunchContext } from '../engine.ts';
import { GECKO_PREFERENCES, prepareGeckoEnvironment } from '../firefox/gecko.ts';
import type { InstallJob } from './downloads.ts';
import { getExitProperties } from './exit.ts';
import { writeFontConfig } from './fonts.ts';
import {
  createPreferences,
  createProperties,
  getHostOs,
  type Machine,
  type Properties,
  type Sample,
} from './identity.ts';
import { getUblock } from './install.ts';
import { readBuild } from './release.ts';

/** A launch continues without an optional download that takes longer. An install waits for it. */
const EXTRAS_TIMEOUT_MS = 30_000;
/** Camoufox concatenates numbered environment variables, since Windows limits the length of each. */
const MAX_VARIABLE_LENGTH = 2047;

export async function createLaunchOptions(
  launch: LaunchContext,
): Promise<{ options: LaunchOptions; machines: Machine[] }> {
  const build = readBuild(realpathSync(launch.executable));
  const os = launch.settings.fingerprintOs ?? getHostOs();
  const [sample, [ublock, exit]] = await Promise.all([
    generateSampleInWorker(os, Number.parseInt(build.version, 10), launch.signal),
    getExtras(launch),
  ]);
  const properties = Object.entries({
    ...createProperties(os, sample),
    ...exit,
    addons: [launch.extension, ...ublock, ...launch.addons.map((path) => realpathSync(path))],
    allowMainWorld: true,
  }).filter(([key]) => build.properties.has(key));
  const hasExit = 'locale:language' in exit;
  const preferences = {
    ...GECKO_PREFERENCES,
    ...createPreferences(os),
    // If this is empty, date and number formats follow the host's locale instead of navigator.language.
    'intl.locale.requested': hasExit ? `${exit['locale:language']}-${exit['locale:region']}` : 'en-US',
    // Camoufox returns configured coordinates without a prompt, so the permission state must be granted.
    ...(hasExit && { 'permissions.default.geo': 1 }),
  };
  const FONTCONFIG_FILE =
    process.platform === 'linux' ? writeFontConfig(os, build.resourceDirectory, launch.dir) : undefined;
  if (process.platform === 'linux' && !FONTCONFIG_FILE)
    launch.warn("This build bundles no fonts, so pages see this machine's.");
  const inherited = Object.entries(prepareGeckoEnvironment(launch)).filter(
    ([name]) => !/^CAMOU_(CONFIG|PREFS)/.test(name),
  );
  const env = {
    ...Object.fromEntries(inherited),
    ...toVariables('CAMOU_CONFIG', Object.fromEntries(properties)),
    // Juggler applies `firefoxUserPrefs` only after start-up, which is too late for some preferences.
    ...toVariables('CAMOU_PREFS', preferences),
    ...(FONTCONFIG_FILE && { FONTCONFIG_FILE }),
  };
  return { options: { ...launch.options, firefoxUserPrefs: preferences, env }, machines: sample.machines };
}

/** Splits `value`'s JSON into `PREFIX_1`, `PREFIX_2` and so on, in ASCII, since Windows decodes by code page. */
function toVariables(prefix: string, value: Properties): Record<string, string> {
  const json = JSON.stringify(value).replace(
    /[^ -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  const chunks = json.match(new RegExp(`.{1,${MAX_VARIABLE_LENGTH}}`, 'g')) ?? [];
  return Object.fromEntries(chunks.map((chunk, index) => [`${prefix}_${index + 1}`, chunk]));
}

async function generateSampleInWorker(os: FingerprintOs, firefoxVersion: number, signal: AbortSignal): Promise<Sample> {
  await using worker = new Worker(getDistPath('camoufox-worker.js'), {
    workerData: { os, firefoxVersion },
    execArgv: [],
  });
  return (await raceWithSignal(once(worker, 'message'), signal))[0];
}

/** uBlock Origin's directory, and the properties of the proxy's exit. A failure of either is only a warning. */
function getExtras({ executable, settings, signal, warn }: LaunchContext): Promise<[string[], Properties]> {
  const job: InstallJob = {
    settings,
    report: () => {},
    signal: AbortSignal.any([signal, AbortSignal.timeout(EXTRAS_TIMEOUT_MS)]),
  };
  const warnAndReturn =
    <T>(consequence: string, fallback: T) =>
    (error: unknown): T => {
      warn(
        `${consequence}: ${getErrorMessage(error).replace(/\.$/, '')}. "reynard install camoufox" fetches what is missing.`,
      );
      return fallback;
    };
  return Promise.all([
    settings.disableDefaultAddons
      ? []
      : getUblock(executable, job).then((path) => [path], warnAndReturn('Running without uBlock Origin', [])),
    settings.proxy
      ? getExitProperties(job).catch(warnAndReturn("The locale and time zone are not the proxy's", {}))
      : {},
  ]);
}
