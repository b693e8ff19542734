/** Identifies processes despite pid reuse, and kills them. Used by both the host and its clients. */
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { pause } from '../runtime/waiting.ts';

const processRecordSchema = z.object({ pid: z.int().min(1), started: z.string() });
export type ProcessRecord = z.infer<typeof processRecordSchema>;

/** The start time of process `pid` in a platform-specific format, or undefined if it is not running. */
function getStartTime(pid: number): string | undefined {
  try {
    if (process.platform === 'linux') {
      // The command name may contain spaces and parentheses, so fields are indexed from its end.
      const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
      const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      if (fields[0] === 'Z') return undefined;
      return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()}/${fields[19]}`;
    }
    process.kill(pid, 0);
    const started =
      process.platform === 'win32'
        ? execFileSync(
            'powershell.exe',
            ['-NoProfile', '-Command', `(Get-Process -Id ${pid}).StartTime.ToFileTimeUtc()`],
            { windowsHide: true },
          )
        : execFileSync('ps', ['-o', 'lstart=', '-p', String(pid)], {
            env: { PATH: '/bin:/usr/bin', LC_ALL: 'C', TZ: 'UTC' },
          });
    return started.toString().trim() || undefined;
  } catch {
    return undefined;
  }
}

export function getProcessIdentity(pid: number): ProcessRecord {
  return { pid, started: getStartTime(pid) ?? '' };
}

export function isRunning(record: ProcessRecord): boolean {
  return getStartTime(record.pid) === record.started;
}

/** The process identity stored at `path`, or undefined if the file is missing or invalid. */
export function readProcessRecord(path: string): ProcessRecord | undefined {
  try {
    return processRecordSchema.parse(JSON.parse(readFileSync(path, 'utf8')));
  } catch {
    return undefined;
  }
}

/** Kills the process group led by `pid` or, if there is none, the process. */
export function killProcessGroup(pid: number): void {
  if (process.platform === 'win32') {
    try {
      execFileSync('taskkill', ['/pid', String(pid), '/T', '/F'], { windowsHide: true, stdio: 'ignore' });
    } catch {}
    return;
  }
  // To kill(2), -1 means every process.
  for (const target of pid > 1 ? [-pid, pid] : []) {
    try {
      process.kill(target, 'SIGKILL');
      return;
    } catch {}
  }
}

/** Kills a process and its group if it still matches `record`. Resolves to whether it exited within `timeoutMs`. */
export async function killRecordedProcess(record: ProcessRecord, timeoutMs: number): Promise<boolean> {
  if (isRunning(record)) killProcessGroup(record.pid);
  return waitForProcessExit(record, timeoutMs);
}

export async function waitForProcessExit(record: ProcessRecord, timeoutMs: number): Promise<boolean> {
  for (const deadline = Date.now() + timeoutMs; isRunning(record); await pause(10))
    if (Date.now() > deadline) return false;
  return true;
}
