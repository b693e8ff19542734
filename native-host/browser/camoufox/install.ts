/** Installs Camoufox and its optional components into the cache, each atomically and under an inter-process lock. */
import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import { getErrorMessage, hasCode, ReynardError } from '../../protocol/errors.ts';
import { pause } from '../../runtime/waiting.ts';
import { isFile } from '../supervision/find-executable.ts';
import { removeDirectory } from '../supervision/reaper.ts';
import { downloadAsset, getReleaseAssets, type InstallJob } from './downloads.ts';
import { extractZip } from './extract-zip.ts';
import { findCamoufox, getBuildProblem, listExecutables } from './find.ts';
import { getCachePaths, getExecutablePath, getResourceDirectory } from './paths.ts';
import { getArchiveName, PINNED_VERSION, REPOSITORY } from './release.ts';

interface Component {
  name: string;
  path: 'browser' | 'ublock' | 'geoip';
  isInstalledAt(path: string): boolean;
  /** Creates the component at `path`. Temporary files go into `staging`. */
  installAt(path: string, staging: string, job: InstallJob): Promise<void>;
}

const BROWSER: Component = {
  name: 'Camoufox',
  path: 'browser',
  isInstalledAt: (directory) => isFile(getExecutablePath(directory)) && !getBuildProblem(getExecutablePath(directory)),
  async installAt(directory, staging, job) {
    const tag = `v${PINNED_VERSION}`;
    const name = getArchiveName();
    const asset = (await getReleaseAssets(REPOSITORY, `tags/${tag}`, job)).find((each) => each.name === name);
    if (!asset) throw new Error(`release ${tag} has no ${name}`);
    if (!asset.digest?.startsWith('sha256:')) throw new Error(`release ${tag} gives no SHA-256 digest for ${name}`);
    const archive = join(staging, 'archive.zip');
    await downloadAsset(asset, archive, job);
    job.report({ progress: asset.size ?? 0, total: asset.size, message: `Unpacking ${name}` });
    await extractZip(archive, directory, job.signal);
  },
};

const UBLOCK: Component = {
  name: 'uBlock Origin',
  path: 'ublock',
  isInstalledAt: (directory) => isFile(join(directory, 'manifest.json')),
  async installAt(directory, staging, job) {
    const browser_download_url = 'https://addons.mozilla.org/firefox/downloads/latest/ublock-origin/latest.xpi';
    const archive = join(staging, 'archive.zip');
    await downloadAsset({ name: 'uBlock Origin', browser_download_url }, archive, job);
    await extractZip(archive, directory, job.signal);
  },
};

export const GEOIP: Component = {
  name: 'The GeoIP database',
  path: 'geoip',
  isInstalledAt: isFile,
  async installAt(path, _staging, job) {
    const asset = (await getReleaseAssets('P3TERX/GeoLite.mmdb', 'latest', job)).find(({ name }) =>
      name.endsWith('-City.mmdb'),
    );
    if (!asset) throw new Error('the latest release has no database of cities');
    await downloadAsset(asset, path, job);
  },
};

const STAGING_PREFIX = 'partial-';

/** Installs the browser, and the optional components that `settings` uses. Resolves to a warning per failed one. */
export async function installCamoufox(
  { settings, report, signal: cancel }: InstallJob,
  replace = false,
): Promise<string[]> {
  const deadline = AbortSignal.timeout(settings.bootstrapTimeoutMs);
  let reportedProgress = 0;
  let progressOffset = 0;
  const job: InstallJob = {
    settings,
    signal: AbortSignal.any([cancel, deadline]),
    // MCP requires `progress` to increase, so each file's byte count continues from the previous file's.
    report({ progress, total, message }) {
      reportedProgress = Math.max(progressOffset + progress, reportedProgress + 1);
      report({
        progress: reportedProgress,
        total: total && Math.max(progressOffset + total, reportedProgress),
        message,
      });
    },
  };
  try {
    const executable = findCamoufox(settings.camoufoxPath);
    if (settings.camoufoxPath && !isFile(executable))
      throw new ReynardError(
        'bad-arguments',
        `camoufoxPath is set, and ${executable} does not exist. Reynard never writes there: correct the setting, or remove it.`,
      );
    const problem = settings.camoufoxPath && getBuildProblem(realpathSync(executable as string));
    if (problem)
      throw new ReynardError('bad-arguments', `${problem}. Remove camoufoxPath to install ${PINNED_VERSION}.`);
    if (!executable || (replace && !settings.camoufoxPath)) await ensureComponent(BROWSER, job, replace);
  } catch (error) {
    cancel.throwIfAborted();
    if (hasCode(error, 'bad-arguments')) throw error;
    const reason = deadline.aborted
      ? `it took over ${settings.bootstrapTimeoutMs} ms (bootstrapTimeoutMs)`
      : getErrorMessage(error);
    const buildProblems = listExecutables().flatMap((path) => getBuildProblem(path) ?? []);
    throw new ReynardError(
      'engine-unavailable',
      [
        `Camoufox is expected in ${getCachePaths().browser}, and was not downloaded: ${reason.replace(/\.$/, '')}.`,
        ...buildProblems.map((problem) => `${problem}.`),
        `Run "reynard install camoufox" for ${PINNED_VERSION}, or set camoufoxPath to a copy.`,
      ].join(' '),
    );
  }
  const warnings: string[] = [];
  const needsUblock =
    !settings.disableDefaultAddons && !findBundledUblock(findCamoufox(settings.camoufoxPath) as string);
  for (const extra of [...(needsUblock ? [UBLOCK] : []), ...(settings.proxy ? [GEOIP] : [])]) {
    progressOffset = reportedProgress;
    await ensureComponent(extra, job, replace).catch((error) =>
      warnings.push(`${extra.name} is missing: ${getErrorMessage(error)}`),
    );
    cancel.throwIfAborted();
  }
  return warnings;
}

function findBundledUblock(executable: string): string | undefined {
  const directory = join(getResourceDirectory(realpathSync(executable)), 'addons', 'UBO');
  return UBLOCK.isInstalledAt(directory) ? directory : undefined;
}

/** The directory of uBlock Origin: the build's own copy, or else one that is downloaded. */
export async function getUblock(executable: string, job: InstallJob): Promise<string> {
  return findBundledUblock(executable) ?? ensureComponent(UBLOCK, job);
}

/** Installs `component` if it is missing or `replace` is true, and resolves to its path. */
export async function ensureComponent(component: Component, job: InstallJob, replace = false): Promise<string> {
  const cache = getCachePaths();
  const path = cache[component.path];
  const isDone = (): boolean => !replace && component.isInstalledAt(path);
  if (isDone()) return path;
  if (!job.settings.bootstrap) throw new Error('the bootstrap setting is off');
  mkdirSync(cache.directory, { recursive: true });
  const unlock = await acquireLock(path, job);
  const prefix = `${STAGING_PREFIX}${basename(path)}-`;
  try {
    if (isDone()) return path;
    // These staging directories are stale: the process that created them no longer holds the lock.
    for (const name of readdirSync(cache.directory))
      if (name.startsWith(prefix)) await removeDirectory(join(cache.directory, name));
    const staging = mkdtempSync(join(cache.directory, prefix));
    try {
      const stagedPath = join(staging, 'new');
      await component.installAt(stagedPath, staging, job);
      if (!component.isInstalledAt(stagedPath)) throw new Error(`the download does not hold ${component.name}`);
      if (existsSync(path)) renameSync(path, join(staging, 'old'));
      renameSync(stagedPath, path);
      return path;
    } finally {
      await removeDirectory(staging);
    }
  } finally {
    await unlock().catch(() => {});
  }
}

async function acquireLock(path: string, { report, signal }: InstallJob): Promise<() => Promise<void>> {
  const { default: mutex } = await import('proper-lockfile');
  for (let waited = false; ; waited = true) {
    try {
      // If the lock is lost during system sleep, at most one of the two downloads fails.
      return await mutex.lock(path, { realpath: false, stale: 6000, update: 1000, onCompromised: () => {} });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw error;
    }
    if (!waited) report({ progress: 0, message: 'Waiting for another download of Camoufox' });
    await pause(100, signal);
  }
}
