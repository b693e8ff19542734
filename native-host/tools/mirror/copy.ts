/** One mirror: renders a site's pages breadth-first, and writes them with their URLs rewritten. */

import { isUtf8 } from 'node:buffer';
import mime from 'mime';
import type { SavedFile } from '../../guards/files.ts';
import { type ErrorCode, hasCode, quote, ReynardError, toFailure } from '../../protocol/errors.ts';
import type { RenderedPage } from '../../protocol/harvest.ts';
import { hasLoadingLine } from '../../runtime/loading-text.ts';
import { removeUrlFragment } from '../../runtime/text.ts';
import { removeEchoedUserinfo, removeUserinfo } from '../../runtime/userinfo.ts';
import type { Call } from '../../sessions/call.ts';
import { waitForSelector } from '../../sessions/operations/polling.ts';
import { StatusError, type Visit, WorkTab } from '../../sessions/operations/work-tab.ts';
import { readTab } from '../../sessions/reading/frame-merging.ts';
import { createBlockedError, detectWallInPage } from '../../sessions/reading/walls.ts';
import { createSiteFetch, hasCookies } from '../../sessions/resources/site-fetch.ts';
import { CONFIRMATION_REASON } from './action-links.ts';
import { type Asset, Assets, type SourcePage } from './assets.ts';
import { ENTRY_FILE_NAME, getRelativeHref, type MirrorDirectory } from './directory.ts';
import { canRerunScripts, parsePage } from './html.ts';
import { LinkFilter } from './link-filter.ts';
import type { Reference, Rewritable } from './reference.ts';

export interface MirroredPage {
  url: string;
  file: string;
  /** The page's scripts are saved but disabled, since the copy already contains the DOM that they built. */
  scriptsOff: boolean;
}

export interface CrawlResult {
  pages: MirroredPage[];
  assets: number;
  leftOut: { url: string; why: string }[];
  /** The error that stopped the crawl early. The pages collected until then are written. */
  stopped?: ErrorCode;
  /** The entry page. */
  saved: SavedFile;
  /** The copy is incomplete, so the existing copy was not overwritten. */
  keptExisting?: true;
  /** The session may be signed in to the site, so only the owner can read the files. */
  ownerOnly?: true;
}

export interface CrawlOptions {
  /** The start URL. It may contain userinfo. */
  start: URL;
  maxPages: number;
  selector: string | undefined;
  /** URL prefixes to request even if they look like actions. */
  allowedPrefixes: string[];
}

type CapturedPage = RenderedPage & SourcePage & { encodedUrls: Map<string, string> };

const MAX_FRAMES = 20;
const MAX_HTML_CHARS = 50_000_000;
/** Timeout for `selector` on later pages, since it may match only on the first. */
const LATER_SELECTOR_TIMEOUT_MS = 3000;

export class MirrorCrawler {
  readonly #call: Call;
  readonly #outputDirectory: MirrorDirectory;
  readonly #options: CrawlOptions;
  readonly #linkFilter: LinkFilter;
  readonly #tab: WorkTab;
  readonly #assets: Assets;
  readonly #pages = new Map<MirroredPage, Rewritable>();
  /** Maps each requested or final URL of a page to its file name. */
  readonly #fileNamesByUrl = new Map<string, string>();
  readonly #omissionReasons = new Map<string, string>();
  readonly #queuedUrls = { link: new Map<string, URL>(), frame: new Map<string, URL>() };
  /** Links whose confirmation would not work in the copy, so that a click would change data on the site. */
  readonly #disabledLinks = new Set<Reference>();
  readonly #failedPages: { url: URL; isGone: boolean }[] = [];
  #hasCookies = false;
  #origin = '';
  #htmlCharCount = 0;

  constructor(call: Call, outputDirectory: MirrorDirectory, options: CrawlOptions) {
    this.#call = call;
    this.#outputDirectory = outputDirectory;
    this.#options = options;
    this.#linkFilter = new LinkFilter(options.allowedPrefixes);
    this.#tab = new WorkTab(call, { collectsData: true });
    this.#assets = new Assets(call, outputDirectory, (url, reason) =>
      this.#omissionReasons.set(removeUrlFragment(url), reason),
    );
  }

  async run(): Promise<CrawlResult> {
    const { start, maxPages } = this.#options;
    const { secrets, logins, scope } = this.#call.session;
    let stopped: ErrorCode | undefined;
    try {
      await this.#crawl(start, maxPages);
      await this.#assets.downloadDeferred();
      this.#call.signal.throwIfAborted();
    } catch (error) {
      if (!this.#pages.size)
        throw error instanceof ReynardError
          ? new ReynardError(error.code, removeEchoedUserinfo(error.summary, start), error)
          : error;
      stopped = toFailure(error).code;
    } finally {
      void this.#tab.close();
    }
    const unvisitedReason = stopped ? 'the mirror was stopped' : `past maxPages (${maxPages})`;
    for (const { name, sheet } of this.#assets.saved.values())
      if (name && sheet)
        await this.#outputDirectory.save(name, secrets.maskFetched(this.#serialize(name, sheet, unvisitedReason)));
    for (const [{ file }, page] of this.#pages)
      await this.#outputDirectory.save(file, secrets.maskFetched(this.#serialize(file, page, unvisitedReason)));
    const keepsExisting =
      this.#outputDirectory.hasPreviousCopy && (stopped !== undefined || this.#lacksPreviousFiles());
    // A login kept in web storage sets no cookie.
    const isOwnerOnly =
      this.#hasCookies || logins.source === 'input' || secrets.hasTypedSecret || scope.credentials.has(this.#origin);
    return {
      pages: [...this.#pages.keys()],
      assets: this.#assets.saved.size,
      leftOut: [...this.#omissionReasons].map(([url, why]) => ({ url, why })),
      stopped,
      saved: await this.#outputDirectory.publish({ keepsExisting, isOwnerOnly }),
      ...(keepsExisting && { keptExisting: true }),
      ...(isOwnerOnly && { ownerOnly: true }),
    };
  }

  /** Whether a file of the previous copy failed to load. A minority of pages may return HTTP 404 or 410. */
  #lacksPreviousFiles(): boolean {
    const lostPages = this.#failedPages.filter(({ url }) => this.#outputDirectory.hasOnlyPreviousFile(url, true));
    return (
      lostPages.length >= this.#pages.size ||
      lostPages.some(({ isGone }) => !isGone) ||
      this.#assets.failedUrls.some((url) => this.#outputDirectory.hasOnlyPreviousFile(url, false))
    );
  }

  async #crawl(start: URL, maxPages: number): Promise<void> {
    const reportProgress = (progress: number, { href }: URL): void =>
      this.#call.progress({
        progress,
        total: maxPages,
        message: this.#call.session.secrets.mask(`Copying ${removeUserinfo(href)}`),
      });
    reportProgress(0, start);
    await this.#addPage(new URL(removeUserinfo(start.href)), await this.#renderPage(start));
    let [pageCount, frameCount, attemptCount] = [1, 0, 0];
    // A Map iterator also visits entries added during iteration.
    const links = this.#queuedUrls.link.values();
    for (;;) {
      for (const url of this.#queuedUrls.frame.values()) {
        if (this.#isProcessed(url)) continue;
        if (frameCount++ < MAX_FRAMES) await this.#copyPage(url);
        else this.#omissionReasons.set(removeUrlFragment(url), `past ${MAX_FRAMES} frames`);
      }
      // Broken links do not count towards `maxPages`, but a site may have an unbounded number of them.
      const url = pageCount < maxPages && attemptCount < 5 * maxPages ? links.next().value : undefined;
      if (!url) return;
      if (this.#isProcessed(url)) continue;
      attemptCount++;
      reportProgress(pageCount, url);
      if (await this.#copyPage(url)) pageCount++;
    }
  }

  #isProcessed(url: URL): boolean {
    return this.#fileNamesByUrl.has(removeUrlFragment(url)) || this.#omissionReasons.has(removeUrlFragment(url));
  }

  /** Resolves to whether `url` added a page to the mirror. */
  async #copyPage(url: URL): Promise<boolean> {
    let page: CapturedPage;
    try {
      page = await this.#renderPage(url);
    } catch (error) {
      this.#call.signal.throwIfAborted();
      if (hasCode(error, 'browser-restarted')) throw error;
      const reason = error instanceof StatusError ? `HTTP ${error.status}` : toFailure(error).code;
      this.#failedPages.push({ url, isGone: reason === 'HTTP 404' || reason === 'HTTP 410' });
      this.#omissionReasons.set(removeUrlFragment(url), reason === 'unsupported' ? 'not a page' : reason);
      return false;
    }
    const existingFile = this.#fileNamesByUrl.get(removeUrlFragment(page.url));
    const isSameOrigin = new URL(page.url).origin === this.#origin;
    if (existingFile) this.#fileNamesByUrl.set(removeUrlFragment(url), existingFile);
    else if (isSameOrigin) await this.#addPage(url, page);
    else {
      this.#failedPages.push({ url, isGone: true });
      this.#omissionReasons.set(removeUrlFragment(url), 'it redirects to another site');
    }
    return !existingFile && isSameOrigin;
  }

  #renderPage(url: URL): Promise<CapturedPage> {
    return this.#tab.visit(url, async (visit) => {
      const { operation } = visit;
      await this.#waitForContent(visit, url);
      const page = await operation.retryOnNavigation(async () =>
        operation.callPage(await operation.getTopDocument(), 'rendered'),
      );
      if (!/html/.test(page.contentType))
        throw new ReynardError('unsupported', `${quote(url.href)} is ${quote(page.contentType)}, not a page.`);
      const { start } = this.#options;
      const source = page.fetches ? undefined : await readPageSource(visit, page.characterSet);
      const encodedUrls =
        page.characterSet === 'UTF-8'
          ? []
          : await operation.retryOnNavigation(async () =>
              operation.callPage(await operation.getTopDocument(), 'getLegacyEncodedUrls'),
            );
      this.#hasCookies ||= await hasCookies(operation);
      return {
        ...page,
        html: removeEchoedUserinfo(page.html, start),
        url: removeUserinfo(page.url),
        baseUrl: removeUserinfo(page.baseUrl),
        loaded: page.loaded.map(removeUserinfo),
        encodedUrls: new Map(encodedUrls),
        runsScripts: source !== undefined && canRerunScripts(source, page.html),
        fetch: await createSiteFetch(operation),
      };
    });
  }

  async #waitForContent({ operation, settling }: Visit, requestedUrl: URL): Promise<void> {
    const isFirst = !this.#pages.size;
    const { selector } = this.#options;
    if (selector) {
      const selectorWait = waitForSelector(operation, selector, isFirst ? undefined : LATER_SELECTOR_TIMEOUT_MS);
      await selectorWait.catch((error) => (!isFirst && hasCode(error, 'timeout') ? undefined : Promise.reject(error)));
    }
    const page = await settling.read('content', {
      read: () => readTab(operation, { format: 'text' }),
      assess: ({ text }) => (hasLoadingLine(text) ? 'loading' : 'unknown'),
    });
    // A page with no request left may simply have such a line.
    if (hasLoadingLine(page.text) && settling.pendingUrls.length)
      throw new ReynardError('timeout', `${quote(removeUserinfo(requestedUrl.href))} was still loading its content.`);
    const wall = await detectWallInPage(operation, page, requestedUrl);
    if (wall) throw createBlockedError(wall, operation);
  }

  async #addPage(requestedUrl: URL, capturedPage: CapturedPage): Promise<void> {
    const { html, baseUrl, runsScripts } = capturedPage;
    if ((this.#htmlCharCount += html.length) > MAX_HTML_CHARS)
      throw new ReynardError('too-large', 'The HTML exceeds the limit of 50 million characters.');
    const url = new URL(capturedPage.url);
    const file = this.#pages.size ? this.#outputDirectory.reservePageName(url) : ENTRY_FILE_NAME;
    const page = parsePage(html, new URL(baseUrl), runsScripts, capturedPage.encodedUrls);
    this.#origin ||= url.origin;
    this.#pages.set({ url: url.href, file, scriptsOff: page.hasScripts && !runsScripts }, page);
    this.#fileNamesByUrl.set(removeUrlFragment(requestedUrl), file).set(removeUrlFragment(url), file);
    for (const [link, reason] of await this.#linkFilter.findActionLinks(page, this.#origin, capturedPage.fetch)) {
      if (this.#fileNamesByUrl.has(removeUrlFragment(link.url))) continue;
      // This also excludes an unguarded link to the same URL that is already queued.
      this.#omissionReasons.set(removeUrlFragment(link.url), reason);
      if (reason === CONFIRMATION_REASON) this.#disabledLinks.add(link);
    }
    for (const reference of page.references) this.#enqueueReference(reference);
    await this.#assets.downloadRequired(page.references, capturedPage);
  }

  #enqueueReference({ url, kind }: Reference): void {
    if ((kind !== 'link' && kind !== 'frame') || this.#isProcessed(url)) return;
    const key = removeUrlFragment(url);
    if (url.origin !== this.#origin) {
      if (kind === 'frame') this.#omissionReasons.set(key, "another site's frame");
    } else if (isFile(url)) this.#omissionReasons.set(key, 'not a page');
    else this.#queuedUrls[kind].set(key, new URL(key));
  }

  #serialize(file: string, document: Rewritable, unvisitedReason: string): string {
    for (const reference of document.references) {
      const { url, kind } = reference;
      const isPage = kind === 'link' || kind === 'frame';
      const { name, inline }: Asset = isPage
        ? { name: this.#fileNamesByUrl.get(removeUrlFragment(url)) }
        : (this.#assets.getAsset(reference) ?? {});
      const target = name ? getRelativeHref(file, name) + url.hash : inline;
      if (target === undefined && !this.#isProcessed(url) && (kind !== 'link' || url.origin === this.#origin))
        this.#omissionReasons.set(removeUrlFragment(url), unvisitedReason);
      const keepsOriginalUrl = kind === 'link' && url.protocol !== 'file:' && !this.#disabledLinks.has(reference);
      reference.set(target ?? (keepsOriginalUrl ? url.href : undefined));
    }
    return document.toString();
  }
}

function isFile({ pathname }: URL): boolean {
  const type = /\.\w+$/.test(pathname) ? (mime.getType(pathname) ?? '') : '';
  return /^(image|audio|video|font)\/|\/(pdf|zip|gzip|octet-stream|msword)$/.test(type);
}

/** Returns the response body, if the browser still has it. Chromium has already transcoded it to UTF-8. */
async function readPageSource({ operation, response }: Visit, characterSet: string): Promise<string | undefined> {
  const body = await operation.run(async () => response.body?.().catch(() => undefined));
  return body && new TextDecoder(isUtf8(body) ? 'utf-8' : characterSet).decode(body);
}
