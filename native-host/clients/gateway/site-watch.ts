/** Tracks the tools of the gateway's page, and emits `changed` when they change. */
import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { getErrorMessage, ReynardError } from '../../protocol/errors.ts';
import type { DiscoverResult, SiteTool } from '../../protocol/webmcp.ts';
import type { HostClient } from '../host-client.ts';
import type { Manifest, ManifestCache } from './manifest-cache.ts';

export interface WatchOptions {
  client: HostClient;
  url: string;
  cache?: ManifestCache;
  ttlMs: number;
  warn(line: string): void;
}

const INITIAL_RETRY_DELAY_MS = 1000;
const MAX_RETRY_DELAY_MS = 60_000;

export class SiteToolWatcher extends EventEmitter<{ changed: [] }> {
  readonly #options: WatchOptions;
  readonly #closeController = new AbortController();
  #manifest: Manifest | undefined;
  #initialLoad: Promise<void> | undefined;
  #isWatching = false;
  #wasReloaded = false;

  constructor(options: WatchOptions) {
    super();
    this.#options = options;
  }

  /** Reads from the cache until `ttlMs` expires, and otherwise from the page. */
  async getTools(): Promise<SiteTool[]> {
    if (!this.#manifest) {
      this.#initialLoad ??= this.#loadManifest().finally(() => (this.#initialLoad = undefined));
      await this.#initialLoad;
    }
    return this.#manifest?.tools.filter(({ callable }) => callable) ?? [];
  }

  /** Starts polling the page for tool changes, which keeps it open. */
  startWatching(): void {
    if (!this.#isWatching) this.#pollTools().catch(() => {});
    this.#isWatching = true;
  }

  /** Returns whether polling reloaded the page since the previous call, and resets the flag. */
  consumeReloadFlag(): boolean {
    const reloaded = this.#wasReloaded;
    this.#wasReloaded = false;
    return reloaded;
  }

  close(): void {
    this.#closeController.abort();
  }

  async #loadManifest(): Promise<void> {
    const { cache, ttlMs } = this.#options;
    const cached = await cache?.read();
    const remainingTtlMs = cached && cached.at <= Date.now() ? cached.at + ttlMs - Date.now() : 0;
    if (remainingTtlMs <= 0) return void (await this.#discoverTools().finally(() => this.startWatching()));
    this.#manifest = cached;
    setTimeout(() => this.startWatching(), remainingTtlMs).unref();
  }

  async #pollTools(): Promise<void> {
    const { signal } = this.#closeController;
    for (let retryDelayMs = INITIAL_RETRY_DELAY_MS; !signal.aborted;) {
      const page = await this.#discoverTools(this.#manifest?.digest ?? '').catch((error) => {
        if (retryDelayMs === INITIAL_RETRY_DELAY_MS && !signal.aborted) this.#options.warn(getErrorMessage(error));
      });
      // Exponential backoff for a page that repeatedly fails or navigates away from `url`.
      if (page !== 'reused') await sleep(retryDelayMs, undefined, { signal });
      retryDelayMs = page === 'reused' ? INITIAL_RETRY_DELAY_MS : Math.min(2 * retryDelayMs, MAX_RETRY_DELAY_MS);
    }
  }

  async #discoverTools(changedFrom?: string): Promise<DiscoverResult['page']> {
    const { client, url, cache, warn } = this.#options;
    const options = { session: 'reynard gateway', value: true, signal: this.#closeController.signal };
    const { value, error } = await client.call('webmcp_discover', { url, changedFrom }, options);
    if (error) throw new ReynardError(error.code, `${error.code}: ${error.message}`);
    const { tools, page, _meta } = value as DiscoverResult;
    const changed = changedFrom !== undefined && changedFrom !== _meta.digest;
    this.#manifest = { tools, digest: _meta.digest, at: Date.now() };
    // Calls may have changed a reused page's tools, so they are not cached for the next gateway.
    if (page !== 'reused')
      await cache
        ?.write(this.#manifest)
        .catch((failure) => warn(`The tool list was not cached: ${getErrorMessage(failure)}`));
    this.#wasReloaded ||= page === 'reloaded';
    if (changed) this.emit('changed');
    return page;
  }
}
