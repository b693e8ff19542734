/** A scrape's NDJSON file. A new file is written directly; an existing one is replaced only by a complete result. */
import { randomUUID } from 'node:crypto';
import { createReadStream, existsSync, statSync } from 'node:fs';
import { type FileHandle, mkdir, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import type { FileGuard, SavedFile } from '../../guards/files.ts';
import type { ScrapeRecord } from './pages.ts';

/** The maximum fraction of URLs that may newly return HTTP 404 or 410 in a complete result. */
const MAX_GONE_RATIO = 0.1;

const isFailure = ({ error, wall }: ScrapeRecord): boolean => Boolean(error ?? wall);

export class ScrapeOutput {
  readonly #files: FileGuard;
  readonly #path: string;
  /** `#path`, or a file in the host's temporary directory, which is removed even if the host is killed. */
  readonly #writePath: string;
  readonly #handle: FileHandle;
  /** The HTTP status of each URL that failed. */
  readonly #failures = new Map<string, number | undefined>();
  #recordCount = 0;
  #errorCount = 0;
  #writing: Promise<void> = Promise.resolve();

  private constructor(files: FileGuard, path: string, writePath: string, handle: FileHandle) {
    this.#files = files;
    this.#path = path;
    this.#writePath = writePath;
    this.#handle = handle;
  }

  static async open(files: FileGuard, outputPath: string, overwrite = false): Promise<ScrapeOutput> {
    const path = files.writable(outputPath, overwrite);
    const writePath = overwrite && existsSync(path) ? join(tmpdir(), `scrape-${randomUUID()}`) : path;
    await mkdir(dirname(path), { recursive: true });
    const handle = await open(writePath, 'ax', writePath === path ? undefined : 0o600).catch((error) => {
      // Throws `file-exists` if another writer created the file meanwhile.
      files.writable(outputPath, overwrite);
      throw error;
    });
    return new ScrapeOutput(files, path, writePath, handle);
  }

  append(record: ScrapeRecord): Promise<void> {
    this.#recordCount++;
    if (record.error) this.#errorCount++;
    if (isFailure(record)) this.#failures.set(record.url, record.httpStatus);
    this.#writing = this.#writing.then(() => this.#handle.appendFile(`${JSON.stringify(record)}\n`));
    return this.#writing;
  }

  /** Saves the records. An incomplete result goes to `NAME.partial-ID`, beside the file that it was to replace. */
  async finish(hasStopped: boolean): Promise<{ saved: SavedFile; keptExisting?: true }> {
    try {
      await this.#writing.finally(() => this.#handle.close());
      if (this.#writePath === this.#path) return { saved: { path: this.#path, replacedExisting: false } };
      const isComplete = !hasStopped && (await this.#isComplete());
      const target = isComplete ? this.#path : `${this.#path}.partial-${randomUUID().slice(0, 8)}`;
      const mode = statSync(this.#path, { throwIfNoEntry: false })?.mode;
      await using records = createReadStream(this.#writePath);
      const saved = await this.#files.save(target, records, isComplete, mode);
      return isComplete ? { saved } : { saved, keptExisting: true };
    } finally {
      if (this.#writePath !== this.#path) await rm(this.#writePath, { force: true });
    }
  }

  async discard(): Promise<void> {
    await this.#handle.close();
    await rm(this.#writePath, { force: true });
  }

  /** A URL that failed in the existing file too loses no data, so a broken link does not block every later run. */
  async #isComplete(): Promise<boolean> {
    if (this.#errorCount === this.#recordCount) return false;
    const newFailures = new Map(this.#failures);
    if (newFailures.size && existsSync(this.#path))
      for await (const line of createInterface({ input: createReadStream(this.#path) })) {
        try {
          const previous: ScrapeRecord = JSON.parse(line);
          if (isFailure(previous)) newFailures.delete(previous.url);
        } catch {
          // The existing file may not be NDJSON from a scrape.
        }
      }
    const areGone = newFailures.values().every((status) => status === 404 || status === 410);
    return areGone && newFailures.size <= this.#recordCount * MAX_GONE_RATIO;
  }
}
