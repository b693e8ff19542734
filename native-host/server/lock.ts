/** One host per state directory. The lock file identifies its owner process, and is valid only while that runs. */
import { linkSync, lstatSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { killOrphanedBrowsers } from '../browser/supervision/reaper.ts';
import { getProcessIdentity, isRunning, readProcessRecord } from '../os/processes.ts';

export interface Lock {
  /** This host's temporary directory, which the next host cleans up if this one is killed. */
  scratch: string;
  /** The number of orphaned browsers of a previous host that were terminated. */
  swept: number;
  release(): void;
}

const TEMP_DIRECTORY_PREFIX = 'reynard-';

/** Returns undefined if a running host holds the lock. */
export async function acquireLock(path: string): Promise<Lock | undefined> {
  if (isLockHeld(path)) return undefined;
  const scratch = mkdtempSync(join(tmpdir(), TEMP_DIRECTORY_PREFIX));
  const tempLockPath = `${path}.${process.pid}`;
  let lock: Lock | undefined;
  try {
    writeFileSync(tempLockPath, JSON.stringify({ ...getProcessIdentity(process.pid), scratch }), { mode: 0o600 });
    const swept = tryLinkLock(tempLockPath, path) ? 0 : await replaceStaleLock(tempLockPath, path);
    if (swept !== undefined) lock = { scratch, swept, release: () => rmSync(path, { force: true }) };
    return lock;
  } finally {
    rmSync(tempLockPath, { force: true });
    if (!lock) rmSync(scratch, { recursive: true });
  }
}

function isLockHeld(path: string): boolean {
  const owner = readProcessRecord(path);
  return owner !== undefined && isRunning(owner);
}

/** Creating a hard link is atomic, and fails if `path` exists. */
function tryLinkLock(tempLockPath: string, path: string): boolean {
  try {
    linkSync(tempLockPath, path);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    return false;
  }
}

async function replaceStaleLock(tempLockPath: string, path: string): Promise<number | undefined> {
  // Two hosts that both find a stale lock must not each remove the lock that the other has just created.
  const { default: mutex } = await import('proper-lockfile');
  const unlock = await mutex.lock(path, {
    realpath: false,
    stale: 5000,
    retries: { retries: 200, minTimeout: 30, maxTimeout: 30 },
  });
  try {
    if (isLockHeld(path)) return undefined;
    const scratch = readTempDirectory(path);
    const swept = scratch ? await killOrphanedBrowsers(scratch) : 0;
    rmSync(path, { force: true, recursive: true });
    return tryLinkLock(tempLockPath, path) ? swept : undefined;
  } finally {
    await unlock();
  }
}

/** Returns the previous owner's temporary directory, if the lock file is valid and names one that a host created. */
function readTempDirectory(path: string): string | undefined {
  try {
    const { scratch } = JSON.parse(readFileSync(path, 'utf8'));
    const stats = lstatSync(scratch);
    return new RegExp(`^${TEMP_DIRECTORY_PREFIX}\\w{6}$`).test(basename(scratch)) &&
      stats.isDirectory() &&
      stats.uid === (process.getuid?.() ?? 0)
      ? scratch
      : undefined;
  } catch {
    return undefined;
  }
}
