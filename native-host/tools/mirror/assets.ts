/** Downloads the assets of a mirror's pages, within the count and size limits. */

import { isUtf8 } from 'node:buffer';
import PQueue from 'p-queue';
import type { FetchResult } from '../../guards/fetch.ts';
import { ReynardError, toFailure } from '../../protocol/errors.ts';
import { removeUrlFragment } from '../../runtime/text.ts';
import type { Call } from '../../sessions/call.ts';
import type { SiteFetch } from '../../sessions/resources/site-fetch.ts';
import { parseCss } from './css.ts';
import type { MirrorDirectory } from './directory.ts';
import type { Reference, Rewritable } from './reference.ts';

export interface Asset {
  /** The asset's file name. Otherwise `inline` is the content to embed in the referring page or stylesheet. */
  name?: string;
  inline?: string;
  /** A stylesheet is written last, once its own references are resolved. */
  sheet?: Rewritable;
}

/** The page that references an asset. */
export interface SourcePage {
  fetch: SiteFetch;
  characterSet: string;
  runsScripts: boolean;
  /** The URLs that the browser loaded for the page. */
  loaded: string[];
}

const MAX_ASSET_BYTES = 25 * 2 ** 20;
const MAX_INLINE_BYTES = 2 ** 20;
const MAX_TOTAL_BYTES = 500 * 2 ** 20;
const DOWNLOAD_CONCURRENCY = 6;

const getAssetKey = ({ kind, url }: Reference): string => `${kind} ${removeUrlFragment(url)}`;
const createAssetError = (reason: string): ReynardError => new ReynardError('navigate-failed', reason);

class MissingAssetError extends ReynardError {}

export class Assets {
  readonly saved = new Map<string, Asset>();
  /** URLs whose download failed other than by HTTP 404, HTTP 410 or the size limit. */
  readonly failedUrls: URL[] = [];
  readonly #call: Call;
  readonly #outputDirectory: MirrorDirectory;
  readonly #reportOmitted: (url: URL, reason: string) => void;
  readonly #attemptedKeys = new Set<string>();
  readonly #queue = new PQueue({ concurrency: DOWNLOAD_CONCURRENCY });
  readonly #deferred = new Map<string, () => Promise<void>>();
  readonly #downloading = new Set<Promise<Asset>>();
  #totalBytes = 0;

  constructor(call: Call, outputDirectory: MirrorDirectory, reportOmitted: (url: URL, reason: string) => void) {
    this.#call = call;
    this.#outputDirectory = outputDirectory;
    this.#reportOmitted = reportOmitted;
  }

  getAsset(reference: Reference): Asset | undefined {
    return this.saved.get(getAssetKey(reference));
  }

  /** Downloads the assets needed for rendering. Defers the rest, such as other image sizes, so the limit drops them. */
  async downloadRequired(references: Reference[], page: SourcePage): Promise<void> {
    const loaded = new Set(page.loaded.map(removeUrlFragment));
    const requiredReferences: Reference[] = [];
    const visitedKeys = new Set<string>();
    // A stylesheet from an earlier page is traversed again: it may reference assets that only this page uses.
    for (let level = references; level.length;) {
      const sheets: Reference[] = [];
      for (const reference of level) {
        const { kind, url } = reference;
        const id = getAssetKey(reference);
        if (kind === 'link' || kind === 'frame' || visitedKeys.has(id)) continue;
        visitedKeys.add(id);
        if (kind === 'stylesheet') sheets.push(reference);
        else if (kind === 'script' ? page.runsScripts : loaded.has(removeUrlFragment(url)))
          requiredReferences.push(reference);
        else this.#deferred.set(id, () => this.#queueDownload(reference, page));
      }
      await Promise.all(sheets.map((reference) => this.#queueDownload(reference, page)));
      level = sheets.flatMap((reference) => this.getAsset(reference)?.sheet?.references ?? []);
    }
    await Promise.all(requiredReferences.map((reference) => this.#queueDownload(reference, page)));
  }

  async downloadDeferred(): Promise<void> {
    await Promise.all([...this.#deferred.values()].map((queueDownload) => queueDownload()));
  }

  async #queueDownload(reference: Reference, page: SourcePage): Promise<void> {
    const id = getAssetKey(reference);
    if (this.#attemptedKeys.has(id)) return;
    this.#attemptedKeys.add(id);
    const { session, signal } = this.#call;
    const limit = session.settings.mirrorAssetLimit;
    const downloading = this.#downloading;
    await this.#queue.add(async () => {
      // A pending download may fail and free a slot under `limit`.
      while (downloading.size && this.saved.size + downloading.size >= limit) await Promise.allSettled(downloading);
      if (signal.aborted) return;
      if (this.saved.size >= limit) return this.#reportOmitted(reference.url, `past mirrorAssetLimit (${limit})`);
      if (this.#totalBytes > MAX_TOTAL_BYTES) return this.#reportOmitted(reference.url, 'past 500 MB in all');
      const download = this.#download(reference, page);
      downloading.add(download);
      try {
        this.saved.set(id, await download);
      } catch (error) {
        const { code, message } = toFailure(error);
        if (['file-error', 'path-not-allowed', 'file-exists'].includes(code)) throw error;
        if (!(error instanceof MissingAssetError) && code !== 'too-large') this.failedUrls.push(reference.url);
        this.#reportOmitted(reference.url, code === 'navigate-failed' ? message : code);
      } finally {
        downloading.delete(download);
      }
    });
  }

  async #download({ url, kind }: Reference, { fetch, characterSet }: SourcePage): Promise<Asset> {
    const fetched = await fetch(url, kind === 'mask' || kind === 'sprite' ? MAX_INLINE_BYTES : MAX_ASSET_BYTES);
    const { status, body, headers } = fetched;
    if (status === 404 || status === 410) throw new MissingAssetError('navigate-failed', `HTTP ${status}`);
    if (status >= 300) throw createAssetError(`HTTP ${status}`);
    this.#totalBytes += body.length;
    const type = /^[\w.+-]+\/[\w.+-]+/.exec(headers['content-type']?.toLowerCase() ?? '')?.[0] ?? '';
    if (type === 'text/html' && /^\s*<(!doctype )?html/i.test(body.toString('utf8', 0, 200)))
      throw createAssetError('the response was HTML');
    if (kind === 'mask') return { inline: `data:${type};base64,${body.toString('base64')}` };
    if (kind === 'sprite') return { inline: body.toString() };
    if (kind === 'stylesheet')
      return {
        name: this.#outputDirectory.reserveAssetName(url, 'text/css'),
        sheet: parseCss(decodeText(fetched, characterSet), fetched.url),
      };
    const name = this.#outputDirectory.reserveAssetName(url, kind === 'script' ? 'text/javascript' : type);
    const text = kind === 'script' ? decodeText(fetched, characterSet) : isUtf8(body) ? body.toString() : undefined;
    await this.#outputDirectory.save(name, text === undefined ? body : this.#call.session.secrets.maskFetched(text));
    return { name };
  }
}

/** Decodes a stylesheet or script with its declared charset, or else its page's. The mirror is written as UTF-8. */
function decodeText({ headers, body }: FetchResult, pageCharset: string): string {
  const charsetMatch =
    /charset="?([\w-]+)/i.exec(headers['content-type'] ?? '') ??
    /^@charset "([\w-]+)"/.exec(body.toString('latin1', 0, 60));
  try {
    return new TextDecoder(charsetMatch?.[1] ?? pageCharset).decode(body);
  } catch {
    throw createAssetError('its character set is unknown');
  }
}
