// Shared benchmark helpers: timing, saved pages, and the memory usage of a process tree. Linux only.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { readProcFile } from '../fixtures/proc-file.ts';

export const getMedian = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export async function measureDuration(work) {
  const startTime = performance.now();
  const result = await work();
  return { ms: performance.now() - startTime, result };
}

const tempRoot = mkdtempSync(join(tmpdir(), 'bench-'));
process.once('exit', () => rmSync(tempRoot, { recursive: true, force: true, maxRetries: 5 }));
export const createTempDirectory = () => mkdtempSync(join(tempRoot, 'x'));

/** Serves the saved UTF-8 pages in `directory`, with a CSP that blocks their subresources. Returns {name: url}. */
export function serveSavedPages(site, directory) {
  const headers = { 'content-security-policy': "default-src 'none'; style-src 'unsafe-inline'" };
  const files = directory ? readdirSync(directory).filter((name) => name.endsWith('.html')) : [];
  return Object.fromEntries(
    files.map((name) => [
      basename(name, '.html'),
      site.file(`/saved/${name}`, readFileSync(join(directory, name)), 'text/html; charset=utf-8', { headers }),
    ]),
  );
}

/** Returns all parts of a reply, starting with `firstPart`. `resume` reads the part at a cursor. */
export async function readAllParts(firstPart, resume) {
  const parts = [firstPart];
  for (;;) {
    const cursor = /^[^\n]*cursor=(\S+)/.exec(parts.at(-1))?.[1];
    if (!cursor) return parts;
    parts.push(await resume(cursor));
  }
}

/**
 * Returns the running processes that were started with `marker` in their environment, and their descendants. This
 * includes daemons, which are reparented, and Chromium's helpers, which overwrite their environment.
 */
export function findMarkedProcesses(marker) {
  const processes = readdirSync('/proc').flatMap((pid) => {
    const [, state, parent] = /.*\) (\S) (\d+)/s.exec(/^\d+$/.test(pid) ? readProcFile(pid, 'stat') : '') ?? [];
    return state && state !== 'Z' ? [{ pid: Number(pid), parent: Number(parent) }] : [];
  });
  const markedPids = new Set(
    processes.map(({ pid }) => pid).filter((pid) => readProcFile(pid, 'environ').includes(marker)),
  );
  for (const markedPid of markedPids)
    for (const { pid, parent } of processes) if (parent === markedPid) markedPids.add(pid);
  return [...markedPids].map((pid) => ({ pid, command: readProcFile(pid, 'cmdline').replaceAll('\0', ' ') }));
}

/** Returns the total proportional set size of `processes`, in MB. */
export function getMemoryMegabytes(processes) {
  return (
    processes.reduce(
      (sum, { pid }) => sum + Number(/^Pss:\s+(\d+)/m.exec(readProcFile(pid, 'smaps_rollup'))?.[1] ?? 0),
      0,
    ) / 1024
  );
}

export function formatMarkdownTable(header, rows) {
  return [header, header.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');
}
