/** The daily call log: one JSON line for each finished call, without its arguments or its result. */
import { appendFile, mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { getErrorMessage } from '../protocol/errors.ts';
import type { FinishedCall } from '../tools/tool.ts';
import type { Service } from './connection.ts';

const RETENTION_DAYS = 14;
const DAY_MS = 86_400_000;
const LOG_FILE = /^calls-\d{4}-\d\d-\d\d\.jsonl$/;

export const startCallLog: Service = ({ host }) => {
  /** For each directory, the log file that was current when it was last pruned. */
  const prunedFileByDirectory = new Map<string, string>();
  const failingDirectories = new Set<string>();
  let writeQueue = Promise.resolve();

  async function writeEntry(directory: string, { session, tool, startedAt, ms, code }: FinishedCall): Promise<void> {
    const file = getLogFileName(startedAt);
    const entry = { time: new Date(startedAt).toISOString(), session: session.id, tool, ms, ok: !code, code };
    await mkdir(directory, { recursive: true, mode: 0o700 });
    await appendFile(join(directory, file), `${JSON.stringify(entry)}\n`, { mode: 0o600 });
    failingDirectories.delete(directory);
    if (prunedFileByDirectory.get(directory) === file) return;
    prunedFileByDirectory.set(directory, file);
    const oldestRetainedFile = getLogFileName(startedAt - RETENTION_DAYS * DAY_MS);
    for (const name of await readdir(directory))
      if (LOG_FILE.test(name) && name < oldestRetainedFile) await rm(join(directory, name));
  }

  function logCall(call: FinishedCall): void {
    const { callLog, callLogDir: directory = join(host.paths.dir, 'calls') } = call.session.settings;
    if (!callLog) return;
    writeQueue = writeQueue
      .then(() => writeEntry(directory, call))
      .catch((error) => {
        if (!failingDirectories.has(directory))
          host.log('warn', `The call log cannot be written: ${getErrorMessage(error)}`);
        failingDirectories.add(directory);
      });
  }

  host.events.on('call', logCall);
  return () => {
    host.events.off('call', logCall);
    return writeQueue;
  };
};

/** One file per UTC day. */
function getLogFileName(time: number): string {
  return `calls-${new Date(time).toISOString().slice(0, 10)}.jsonl`;
}
