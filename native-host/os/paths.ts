/** The paths of the package's files, and the layout of a state directory. */
import { createHash } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import envPaths from 'env-paths';
import manifest from '../../package.json' with { type: 'json' };

export const VERSION: string = manifest.version;

/** The path of a file in `dist`. This module runs both from its source and from a bundle in `dist`. */
export function getDistPath(...parts: string[]): string {
  let root = import.meta.dirname;
  while (!existsSync(join(root, 'package.json'))) root = dirname(root);
  return join(root, 'dist', ...parts);
}

export interface StatePaths {
  dir: string;
  socket: string;
  key: string;
  lock: string;
  log: string;
}

export function getStatePaths(dir: string = envPaths('reynard', { suffix: '' }).data): StatePaths {
  return {
    dir,
    socket: getSocketPath(dir, 'host'),
    key: join(dir, 'key'),
    lock: join(dir, 'host.lock'),
    log: join(dir, 'logs', 'host.log'),
  };
}

/** All paths that resolve to `dir` return the same socket path. */
export function getSocketPath(dir: string, name: string): string {
  const path = join(resolveSymlinks(dir), `${name}.sock`);
  // A Unix socket path is limited to 104 bytes on macOS and 108 on Linux.
  if (process.platform !== 'win32' && Buffer.byteLength(path) <= 100) return path;
  const hashedName = `reynard-${createHash('sha256').update(path).digest('hex').slice(0, 24)}`;
  return process.platform === 'win32' ? `\\\\.\\pipe\\${hashedName}` : `/tmp/${hashedName}.sock`;
}

/** The canonical form of `path`, whose last components need not exist yet. */
function resolveSymlinks(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(resolveSymlinks(dirname(path)), basename(path));
  }
}
