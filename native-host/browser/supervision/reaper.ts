/** Ensures that a browser never outlives the host, regardless of how the host exits. */
import { type ChildProcess, spawn } from 'node:child_process';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { readdirSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { getProcessIdentity, killRecordedProcess, readProcessRecord } from '../../os/processes.ts';

const RECORD_FILE_NAME = 'browser.json';

/** Playwright does not expose the process that it spawns, but Node's diagnostics channel reports every one. */
export function onSpawn(executable: string, listener: (child: ChildProcess) => void): () => void {
  const onChildProcess = (message: unknown): void => {
    const child = (message as { process: ChildProcess }).process;
    child.once('spawn', () => child.spawnfile === executable && listener(child));
  };
  subscribe('child_process', onChildProcess);
  return () => unsubscribe('child_process', onChildProcess);
}

/**
 * Records `pid` for the next host's `killOrphanedBrowsers`, and spawns a shell that blocks on a pipe from this process.
 * The pipe closes even on SIGKILL, and the shell then kills the browser's process group and removes `tempDirectory`. On
 * Windows, Node's job object terminates its children.
 */
export function startReaper(pid: number, launchDir: string, tempDirectory: string): () => void {
  writeFileSync(join(launchDir, RECORD_FILE_NAME), JSON.stringify(getProcessIdentity(pid)));
  if (process.platform === 'win32') return () => {};
  const script = 'read _; kill -s KILL -- "-$1"; rm -rf -- "$2" || { sleep 1; rm -rf -- "$2"; }';
  const shell = spawn('/bin/sh', ['-c', script, 'reynard-reaper', String(pid), tempDirectory], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  shell.on('error', () => {});
  return () => shell.kill('SIGKILL');
}

/** Kills the browsers recorded in an exited host's `tempDirectory`, and removes it. Resolves to the browser count. */
export async function killOrphanedBrowsers(tempDirectory: string): Promise<number> {
  const records = readdirSync(tempDirectory).flatMap(
    (name) => readProcessRecord(join(tempDirectory, name, RECORD_FILE_NAME)) ?? [],
  );
  await Promise.all(records.map((record) => killRecordedProcess(record, 2000)));
  await removeDirectory(tempDirectory);
  return records.length;
}

/** Retries, since a browser's child processes may still be writing while they exit. */
export function removeDirectory(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 5, retryDelay: 40 });
}
