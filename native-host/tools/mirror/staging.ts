/** Stages a mirror's files in the host's temporary directory until all of them can be published together. */
import { constants, statSync } from 'node:fs';
import { chmod, copyFile, mkdir, mkdtemp, mkdtempDisposable, rename, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

export class Staging {
  /** The temporary path of each file, by its name in the mirror. */
  readonly #paths = new Map<string, string>();
  #directory: Promise<string> | undefined;

  get names(): string[] {
    return [...this.#paths.keys()];
  }

  async add(name: string, data: string | Buffer): Promise<void> {
    const directory = await (this.#directory ??= mkdtemp(join(tmpdir(), 'mirror-')));
    const path = join(directory, String(this.#paths.size));
    this.#paths.set(name, path);
    await writeFile(path, data);
  }

  /**
   * Copies every file to the file system of `directory`, and only then renames each to its target, so that a full disk
   * replaces nothing. `targets` maps names to real paths. Resolves to whether a file was replaced.
   */
  async publish(directory: string, targets: Map<string, string>, isOwnerOnly: boolean): Promise<boolean> {
    const directoryOptions = { recursive: true, mode: isOwnerOnly ? 0o700 : undefined };
    await mkdir(dirname(directory), { recursive: true });
    await mkdir(directory, directoryOptions);
    await using drafts = await mkdtempDisposable(join(directory, '.staging-'));
    const moves = [...targets].map(([name, target], index) => ({
      source: this.#paths.get(name) as string,
      draft: join(drafts.path, String(index)),
      target,
      existing: statSync(target, { throwIfNoEntry: false }),
    }));
    for (const { source, draft, target, existing } of moves) {
      await copyFile(source, draft, constants.COPYFILE_FICLONE);
      const mode = isOwnerOnly ? 0o600 : existing?.mode;
      if (mode !== undefined) await chmod(draft, mode);
      await mkdir(dirname(target), directoryOptions);
    }
    for (const { draft, target } of moves) await rename(draft, target);
    return moves.some(({ existing }) => existing);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#directory?.then((path) => rm(path, { recursive: true, force: true, maxRetries: 3 })).catch(() => {});
  }
}
