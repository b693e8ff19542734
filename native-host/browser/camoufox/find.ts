/** Finds an installed Camoufox: the operator's, Reynard's own, or one that another launcher installed. */
import { globSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { getErrorMessage } from '../../protocol/errors.ts';
import { isFile } from '../supervision/find-executable.ts';
import { getCachePaths, getExecutablePath, PRODUCT_NAMES } from './paths.ts';
import { readBuild } from './release.ts';

/** Returns `camoufoxPath`'s executable unchecked, or else the first installed build that Reynard supports. */
export function findCamoufox(camoufoxPath: string | undefined): string | undefined {
  if (camoufoxPath) return isDirectory(camoufoxPath) ? getExecutablePath(camoufoxPath) : camoufoxPath;
  return listExecutables().find((executable) => !getBuildProblem(executable));
}

export function listExecutables(): string[] {
  return [getCachePaths().browser, ...listOfficialInstalls(), getCamoufoxJsDirectory()]
    .map(getExecutablePath)
    .filter(isFile);
}

/** The reason that the build at `executable` is unsupported, or undefined if it is supported. */
export function getBuildProblem(executable: string): string | undefined {
  try {
    return void readBuild(executable);
  } catch (error) {
    return getErrorMessage(error);
  }
}

function isDirectory(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** The official Python and npm launchers install into `browsers/official/<version>-<build>-<digest>`. Newest first. */
function listOfficialInstalls(): string[] {
  const { env, platform } = process;
  const getCacheDirectory = (name: string): string => {
    if (platform === 'win32') return join(env.LOCALAPPDATA || join(homedir(), 'AppData/Local'), name, name, 'Cache');
    if (platform === 'darwin') return join(homedir(), 'Library/Caches', name);
    return join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), name);
  };
  return PRODUCT_NAMES.map(getCacheDirectory)
    .flatMap((cwd) => globSync('browsers/official/*', { cwd }).map((path) => join(cwd, path)))
    .sort((a, b) => basename(b).localeCompare(basename(a), 'en', { numeric: true }));
}

/** Where `camoufox-js fetch` installs. It ignores XDG_CACHE_HOME. */
function getCamoufoxJsDirectory(): string {
  const { env, platform } = process;
  if (env.CAMOUFOX_INSTALL_DIR) return resolve(env.CAMOUFOX_INSTALL_DIR);
  if (platform === 'win32') return join(homedir(), 'AppData/Local/camoufox/camoufox/Cache');
  return join(homedir(), platform === 'darwin' ? 'Library/Caches' : '.cache', 'camoufox');
}
