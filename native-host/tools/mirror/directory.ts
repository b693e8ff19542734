/** A mirror's files: pages at the top level and all others in `assets`, each with a unique, sanitized name. */
import { createHash, randomUUID } from 'node:crypto';
import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import mime from 'mime';
import sanitize from 'sanitize-filename';
import { type FileGuard, isInside, resolveRealPath, type SavedFile } from '../../guards/files.ts';
import type { Secrets } from '../../guards/secrets.ts';
import { quote, ReynardError } from '../../protocol/errors.ts';
import { Staging } from './staging.ts';

export const ENTRY_FILE_NAME = 'index.html';
const MAX_STEM_CHARS = 50;
/** File extensions that are kept if the server sends no usable content type. */
const MEDIA_EXTENSION = /^(woff2?|[ot]tf|eot|ico|cur|png|jpe?g|gif|webp|avif|svg|mp[34])$/;

const foldCase = (name: string): string => name.toUpperCase().toLowerCase();
const getPagePath = ({ pathname }: URL): string => pathname.replace(/\.[a-z]{2,5}$/, '');

export class MirrorDirectory {
  readonly path: string;
  /** Whether `outDir` already holds a mirror. */
  readonly hasPreviousCopy: boolean;
  readonly #staging = new Staging();
  readonly #secrets: Secrets;
  readonly #files: FileGuard;
  readonly #overwrite: boolean;
  /** Case-folded, since many file systems are case-insensitive. */
  readonly #reservedNames = new Set([ENTRY_FILE_NAME]);

  constructor(files: FileGuard, secrets: Secrets, outDir: string, overwrite: boolean) {
    this.hasPreviousCopy = existsSync(files.writable(join(outDir, ENTRY_FILE_NAME), overwrite));
    this.#secrets = secrets;
    this.path = resolveRealPath(resolve(files.workspace, outDir));
    this.#files = files;
    this.#overwrite = overwrite;
    this.#resolveInside(ENTRY_FILE_NAME);
    this.#resolveInside('assets');
  }

  reservePageName(url: URL): string {
    return this.#reserveName('', getPagePath(url), 'html', url);
  }

  /** For a `file:` URL, the extension alone determines the content type. */
  reserveAssetName(url: URL, type: string): string {
    const { name, ext } = posix.parse(url.pathname);
    const urlExtension = ext.slice(1).toLowerCase();
    const isKnownType = /^(image|font|audio|video)\/|\/(css|javascript|vtt|pdf)$/.test(type);
    const defaultExtension = isKnownType ? mime.getExtension(type) : undefined;
    const matchesType = defaultExtension ? mime.getType(urlExtension) === type : MEDIA_EXTENSION.test(urlExtension);
    return this.#reserveName('assets/', name, matchesType ? urlExtension : (defaultExtension ?? 'bin'), url);
  }

  /** Stages a file. Nothing in `outDir` changes before `publish`. */
  save(name: string, data: string | Buffer): Promise<void> {
    return this.#staging.add(name, data);
  }

  /** Whether the previous copy has a file for `url` that no file of this copy replaces. */
  hasOnlyPreviousFile(url: URL, isPage: boolean): boolean {
    const [prefix, path] = isPage ? ['', getPagePath(url)] : ['assets/', posix.parse(url.pathname).name];
    const directory = join(this.path, prefix);
    const baseNames = [0, 1].map((attempt) => this.#getBaseName(prefix, path, url, attempt));
    return (existsSync(directory) ? readdirSync(directory) : []).some(
      (name) =>
        baseNames.includes(prefix + posix.parse(name).name) && !this.#reservedNames.has(foldCase(prefix + name)),
    );
  }

  /** Puts the staged files into `outDir` or, with `keepsExisting`, into a new `outDir.partial-ID`. */
  async publish({ keepsExisting, isOwnerOnly }: { keepsExisting: boolean; isOwnerOnly: boolean }): Promise<SavedFile> {
    const directory = keepsExisting ? this.#getPartialDirectory() : this.path;
    // The entry page is published last, after all files that it references.
    const names = [...this.#staging.names.filter((name) => name !== ENTRY_FILE_NAME), ENTRY_FILE_NAME];
    const getTarget = (name: string): string =>
      this.#files.writable(keepsExisting ? join(directory, name) : this.#resolveInside(name), this.#overwrite);
    const targets = new Map(names.map((name) => [name, getTarget(name)]));
    const replacedExisting = await this.#staging.publish(directory, targets, isOwnerOnly);
    return { path: join(directory, ENTRY_FILE_NAME), replacedExisting };
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#staging[Symbol.asyncDispose]();
  }

  #getPartialDirectory(): string {
    const suffix = `partial-${randomUUID().slice(0, 8)}`;
    try {
      return this.#files.writable(`${this.path}.${suffix}`);
    } catch {
      // `outDir` is the workspace or another root, whose siblings are not writable.
      return join(this.path, suffix);
    }
  }

  #resolveInside(name: string): string {
    const path = join(this.path, name);
    if (isInside(this.path, resolveRealPath(path))) return path;
    throw new ReynardError('path-not-allowed', `${quote(path)} is a symlink out of outDir. Change outDir.`);
  }

  /** A file's name without its extension. A query, or an `attempt` above 0, adds a hash. */
  #getBaseName(prefix: string, path: string, url: URL, attempt: number): string {
    const words =
      this.#secrets
        .maskFetched(percentDecode(path))
        .normalize()
        .match(/[\p{L}\p{M}\p{N}_]+/gu) ?? [];
    const stem = sanitize([...words.join('-')].slice(0, MAX_STEM_CHARS).join('')) || (prefix ? 'file' : 'page');
    const salt = attempt + (url.search ? 1 : 0);
    const hash = salt ? `-${createHash('sha256').update(`${salt} ${url.href}`).digest('hex').slice(0, 6)}` : '';
    return `${prefix}${stem}${hash}`;
  }

  #reserveName(prefix: string, path: string, extension: string, url: URL): string {
    for (let attempt = 0; ; attempt++) {
      const name = `${this.#getBaseName(prefix, path, url, attempt)}.${extension}`;
      const folded = foldCase(name);
      const existing = lstatSync(join(this.path, name), { throwIfNoEntry: false });
      if (this.#reservedNames.has(folded) || (existing && !(this.#overwrite && existing.isFile()))) continue;
      this.#reservedNames.add(folded);
      return name;
    }
  }
}

/** Returns the relative URL of the mirror file `to`, from the mirror file `from`. */
export function getRelativeHref(from: string, to: string): string {
  return posix
    .relative(posix.dirname(`/${from}`), `/${to}`)
    .split('/')
    .map(encodeURIComponent)
    .join('/');
}
