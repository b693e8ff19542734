/** The host's log: owner-only, and rotated at 5 MiB with three older generations. */
import { basename, dirname } from 'node:path';
import { createStream } from 'rotating-file-stream';
import type { Log } from '../browser/engine.ts';

export function openLog(path: string): { log: Log; close(): Promise<void> } {
  const stream = createStream(basename(path), { path: dirname(path), size: '5M', rotate: 3, mode: 0o600 });
  // A full disk must not crash the host.
  (stream as NodeJS.EventEmitter).on('error', () => {});
  return {
    log: (level, message) =>
      void stream.write(`${new Date().toISOString()} ${level} ${message.replace(/[\r\n]+/g, '\n  ')}\n`),
    close: () => new Promise((resolve) => (stream.destroyed ? resolve() : stream.end(resolve))),
  };
}
