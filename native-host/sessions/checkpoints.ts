/** Stores the checkpoints of kept sessions on disk, because neither their client nor their host outlives a loss. */
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { LOGIN_SOURCES } from '../protocol/socket.ts';

export const checkpointSchema = z.object({
  lastTabNumber: z.int().min(0),
  lastRefNumber: z.int().min(0),
  loginSource: z.enum(LOGIN_SOURCES),
});

const recordSchema = z.object({
  checkpoint: checkpointSchema.optional(),
  cause: z.enum(['session-expired', 'browser-restarted']),
  /** False if a reply has already reported the loss. */
  shouldReport: z.boolean(),
});

/** What the next session with the same key is restored from. */
export type LossRecord = z.infer<typeof recordSchema>;

export class CheckpointStore {
  readonly #directory: string;

  constructor(stateDir: string) {
    this.#directory = join(stateDir, 'sessions');
  }

  read(key: string): LossRecord | undefined {
    const path = this.#getPath(key);
    if (!existsSync(path)) return undefined;
    try {
      return recordSchema.parse(JSON.parse(readFileSync(path, 'utf8')));
    } catch {
      // A truncated file still shows that the session existed.
      return { cause: 'browser-restarted', shouldReport: true };
    }
  }

  /** An undefined `record` deletes the file. */
  write(key: string, record: LossRecord | undefined): void {
    try {
      if (record) {
        mkdirSync(this.#directory, { recursive: true, mode: 0o700 });
        writeFileSync(this.#getPath(key), JSON.stringify(record));
      } else rmSync(this.#getPath(key), { force: true });
    } catch {
      // A full state directory must not fail the call.
    }
  }

  #getPath(key: string): string {
    return join(this.#directory, createHash('sha256').update(key).digest('hex'));
  }
}
