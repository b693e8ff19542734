/** How much memory a browser and its helper processes use. */
import { execFile } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { promisify } from 'node:util';

/** A process group's memory usage in bytes: PSS on Linux, RSS on macOS, and undefined on Windows. */
export async function getProcessGroupMemory(groupId: number): Promise<number | undefined> {
  if (process.platform === 'win32') return undefined;
  const kilobytes =
    process.platform === 'linux' ? await readKilobytesFromProc(groupId) : await readKilobytesFromPs(groupId);
  return 1024 * kilobytes.reduce((sum, each) => sum + each, 0);
}

async function readKilobytesFromProc(groupId: number): Promise<number[]> {
  const readProcFile = (pid: string, file: string): Promise<string> =>
    readFile(`/proc/${pid}/${file}`, 'utf8').catch(() => '');
  const pids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name));
  return Promise.all(
    pids.map(async (pid) => {
      const inGroup = Number(/.*\) \S \d+ (\d+)/s.exec(await readProcFile(pid, 'stat'))?.[1]) === groupId;
      const rollup = inGroup ? await readProcFile(pid, 'smaps_rollup') : '';
      const getFieldValue = (name: string): number =>
        Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(rollup)?.[1] ?? 0);
      // Firefox frees pages lazily, and the kernel counts them until memory pressure reclaims them.
      return getFieldValue('Pss') - getFieldValue('LazyFree');
    }),
  );
}

async function readKilobytesFromPs(groupId: number): Promise<number[]> {
  const { stdout } = await promisify(execFile)('ps', ['-A', '-o', 'pgid=,rss=']);
  return [...stdout.matchAll(/(\d+) +(\d+)/g)].map(([, pgid, rss]) => (Number(pgid) === groupId ? Number(rss) : 0));
}
