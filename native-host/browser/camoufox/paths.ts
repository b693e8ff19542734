/** The layout of a Camoufox installation, and of Reynard's cache, which is the only directory that is written to. */
import { dirname, join } from 'node:path';
import envPaths from 'env-paths';
import { isFile } from '../supervision/find-executable.ts';

/** The project's current and former names, as they appear in file names. */
export const PRODUCT_NAMES = ['camoucat', 'camoufox'] as const;

export interface CachePaths {
  directory: string;
  browser: string;
  ublock: string;
  geoip: string;
  fonts: string;
}

export function getCachePaths(): CachePaths {
  const directory = join(envPaths('reynard', { suffix: '' }).cache, 'camoufox');
  return {
    directory,
    browser: join(directory, 'browser'),
    ublock: join(directory, 'ublock-origin'),
    geoip: join(directory, 'geoip.mmdb'),
    fonts: join(directory, 'font-cache'),
  };
}

/** The executable in `directory` under either name. If there is none, the path that the current name would have. */
export function getExecutablePath(directory: string): string {
  const candidates = PRODUCT_NAMES.map((name) => {
    if (process.platform !== 'darwin')
      return join(directory, process.platform === 'win32' ? `${name}.exe` : `${name}-bin`);
    const bundle = /\.app\/?$/.test(directory) ? '' : `C${name.slice(1)}.app`;
    return join(directory, bundle, 'Contents/MacOS', name);
  });
  return candidates.find(isFile) ?? (candidates[0] as string);
}

/** The directory of a build's data files. */
export function getResourceDirectory(executable: string): string {
  return join(dirname(executable), process.platform === 'darwin' ? '../Resources' : '');
}

/** The directory into which a build's archive was extracted. */
export function getInstallDirectory(executable: string): string {
  return join(dirname(executable), process.platform === 'darwin' ? '../../..' : '');
}
