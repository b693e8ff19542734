/** File access control for a session, and atomic writes that preserve existing files. */
import { randomUUID } from 'node:crypto';
import { lstatSync, mkdirSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { link, mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, parse, relative, resolve, sep } from 'node:path';
import { quote, ReynardError } from '../protocol/errors.ts';

export interface FilePolicy {
  workspace: string;
  fileRoots: string[];
  stateDir: string;
  secrets?: string;
}

export interface SavedFile {
  path: string;
  replacedExisting: boolean;
}

export function isInside(directory: string, path: string): boolean {
  const relativePath = relative(directory, path);
  return relativePath !== '..' && !relativePath.startsWith(`..${sep}`) && !isAbsolute(relativePath);
}

/** Resolves the symlinks in `path`, even if its last components do not exist yet or are dangling symlinks. */
export function resolveRealPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT' || dirname(path) === path) throw error;
    const parent = resolveRealPath(dirname(path));
    const isLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
    return isLink ? resolveRealPath(resolve(parent, readlinkSync(path))) : join(parent, basename(path));
  }
}

export class FileGuard {
  readonly workspace: string;
  readonly #roots: string[];
  readonly #protectedPaths: string[];

  constructor({ workspace, fileRoots, stateDir, secrets }: FilePolicy) {
    this.workspace = resolveRealPath(workspace);
    // Harnesses often start a client in the home or root directory, and the model must not get full access to either.
    if (isInside(this.workspace, resolveRealPath(homedir())) || this.workspace === parse(this.workspace).root) {
      mkdirSync(join(stateDir, 'workspace'), { recursive: true });
      this.workspace = resolveRealPath(join(stateDir, 'workspace'));
    }
    this.#roots = [this.workspace, ...fileRoots.map(resolveRealPath)];
    this.#protectedPaths = [stateDir, ...(secrets ? [secrets] : [])].map(resolveRealPath);
  }

  /** Returns the real path of `path`. Throws unless it is an existing `kind` that the session may read. */
  readable(path: string, kind: 'file' | 'directory' = 'file'): string {
    const { real } = this.#resolveAllowedPath(path);
    const stats = statSync(real, { throwIfNoEntry: false });
    if (!(kind === 'file' ? stats?.isFile() : stats?.isDirectory())) {
      throw new ReynardError(
        'bad-arguments',
        `There is no ${kind} at ${quote(real)}. The base path is ${quote(this.workspace)}.`,
      );
    }
    return real;
  }

  /** Like `readable`, for files that leave the machine or are exposed to a page: also rejects dotfiles. */
  shareable(path: string, kind: 'file' | 'directory' = 'file'): string {
    if (this.#resolveAllowedPath(path).parts.some((part) => part.startsWith('.'))) {
      throw new ReynardError(
        'path-not-allowed',
        `${quote(path)} is a dotfile or in a dot directory, which is never uploaded or served.`,
      );
    }
    return this.readable(path, kind);
  }

  /** Returns the real path of `path`. Throws unless the session may write a file there. */
  writable(path: string, overwrite = false): string {
    const { real } = this.#resolveAllowedPath(path);
    if (real.split(sep).some((part) => part.toLowerCase() === '.git')) {
      throw new ReynardError(
        'path-not-allowed',
        `${quote(path)} is inside .git, which is write-protected. Choose another path.`,
      );
    }
    const existing = statSync(real, { throwIfNoEntry: false });
    if (existing?.isDirectory()) throw new ReynardError('bad-arguments', `${quote(real)} is a directory, not a file.`);
    if (existing && !overwrite) throw createFileExistsError(real);
    return real;
  }

  /** Writes `data` atomically: a reader sees the old content or the new, never a partial write. */
  async save(
    path: string,
    data: Parameters<typeof writeFile>[1],
    overwrite = false,
    mode?: number,
  ): Promise<SavedFile> {
    const real = this.writable(path, overwrite);
    const existing = statSync(real, { throwIfNoEntry: false });
    const tempPath = createTempPath(real);
    await mkdir(dirname(real), { recursive: true });
    try {
      await writeFile(tempPath, data, { mode: mode ?? existing?.mode });
      // Unlike `rename`, `link` fails if another writer created the file first. Some file systems have no hard links.
      if (overwrite) await rename(tempPath, real);
      else
        await link(tempPath, real).catch((error) =>
          error.code === 'EEXIST' ? Promise.reject(createFileExistsError(real)) : rename(tempPath, real),
        );
    } finally {
      await rm(tempPath, { force: true });
    }
    return { path: real, replacedExisting: existing !== undefined };
  }

  #resolveAllowedPath(path: string): { real: string; parts: string[] } {
    if (path.includes('\0')) throw new ReynardError('bad-arguments', 'The path contains a NUL character.');
    const real = resolveRealPath(resolve(this.workspace, path));
    const root = this.#roots.filter((candidate) => isInside(candidate, real)).sort((a, b) => b.length - a.length)[0];
    if (root === undefined) {
      throw new ReynardError(
        'path-not-allowed',
        `${quote(path)} is outside the workspace ${quote(this.workspace)}. Use a path inside it, or ask the operator to extend fileRoots.`,
      );
    }
    // A root inside the state directory, such as the fallback workspace, remains accessible.
    if (
      this.#protectedPaths.some(
        (protectedPath) => isInside(protectedPath, real) && (protectedPath === root || !isInside(protectedPath, root)),
      )
    ) {
      throw new ReynardError(
        'path-not-allowed',
        `${quote(path)} contains Reynard's state or secrets. Choose another path.`,
      );
    }
    return { real, parts: relative(root, real).split(sep) };
  }
}

function createTempPath(path: string): string {
  return join(dirname(path), `.${randomUUID()}.part`);
}

function createFileExistsError(path: string): ReynardError {
  return new ReynardError('file-exists', `${quote(path)} exists. Choose another path, or set overwrite: true.`);
}

export function describeSaved({ path, replacedExisting }: SavedFile): string {
  return `Saved ${quote(path, 4096)}${replacedExisting ? ' (replacedExisting)' : ''}`;
}
