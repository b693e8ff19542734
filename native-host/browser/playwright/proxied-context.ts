/** One browser context, with its own filtering proxy. */

import PQueue from 'p-queue';
import type { BrowserContext, Page } from 'playwright-core';
import type { HttpCredentials } from '../../guards/credentials.ts';
import type { NetworkGuard } from '../../guards/network.ts';
import { type FilteringProxy, startProxy } from '../../guards/proxy.ts';
import { raceWithTimeout } from '../../runtime/waiting.ts';
import type { ContextDriver, Cookie } from '../driver.ts';
import { tracedContexts } from '../firefox/bidi-mouse.ts';
import { invalidateFocus, withFocus } from '../firefox/window-focus.ts';
import type { RunningBrowser } from '../supervision/launch.ts';
import { setRawTraceDirectory } from './library.ts';
import { PageDriver } from './page-driver.ts';

const OPENING_TIMEOUT_MS = 15_000;
const OPENER_TIMEOUT_MS = 1000;
const CLOSE_TIMEOUT_MS = 5000;

const lifecycleQueues = new WeakMap<RunningBrowser, PQueue>();

/** Until `initializeContext` has run, Chromium must neither create nor dispose of another context. */
function getLifecycleQueue(running: RunningBrowser): PQueue {
  return lifecycleQueues.getOrInsertComputed(running, () => new PQueue({ concurrency: 1 }));
}

export class ProxiedBrowserContext implements ContextDriver {
  readonly engine: string;
  readonly ended: AbortSignal;
  isClosed = false;
  readonly #running: RunningBrowser;
  readonly #context: BrowserContext;
  readonly #proxy: FilteringProxy;
  readonly #drivers = new Map<Page, PageDriver>();
  readonly #pendingTabs = new Set<Promise<unknown>>();

  private constructor(running: RunningBrowser, context: BrowserContext, proxy: FilteringProxy) {
    this.#running = running;
    this.#context = context;
    this.#proxy = proxy;
    this.engine = running.engine.name;
    this.ended = running.ended;
    running.contexts.add(this);
    context.on('page', (page) => void this.#handlePopup(page).catch(() => {}));
    // Without a listener, Playwright dismisses a dialog that a popup opens before its driver exists.
    context.on('dialog', () => {});
    context.on('close', () => {
      this.isClosed = true;
      proxy.close();
      running.contexts.delete(this);
    });
  }

  static async open(running: RunningBrowser, guard: NetworkGuard): Promise<ProxiedBrowserContext> {
    const proxy = await startProxy(guard);
    try {
      return await getLifecycleQueue(running).add(async () => {
        const context = await running.browser.newContext({
          ...running.engine.contextOptions,
          acceptDownloads: true,
          // Chromium would otherwise connect to loopback hosts directly.
          proxy: { server: proxy.url, bypass: running.engine.family === 'chromium' ? '<-loopback>' : undefined },
        });
        await running.initializeContext?.(context);
        return new ProxiedBrowserContext(running, context, proxy);
      });
    } catch (error) {
      proxy.close();
      throw error;
    }
  }

  openTab(): Promise<PageDriver> {
    const openPage = (): Promise<PageDriver> => this.#context.newPage().then((page) => this.#getOrCreateDriver(page));
    const opening =
      this.#running.engine.name === 'firefox' ? withFocus(this.#running.browser, undefined, openPage) : openPage();
    this.#pendingTabs.add(opening);
    return opening.finally(() => this.#pendingTabs.delete(opening));
  }

  getCookies(url?: string): Promise<Cookie[]> {
    return this.#context.cookies(url);
  }

  addCookies(cookies: Cookie[]): Promise<void> {
    return this.#context.addCookies(cookies);
  }

  setCredentials(origin: string, credentials: HttpCredentials): Promise<void> {
    // The method's type omits `origin`, without which any site that sent a challenge would receive the password.
    return this.#context.setHTTPCredentials({ ...credentials, origin } as HttpCredentials);
  }

  startTrace(title: string, rawDirectory: string): Promise<void> {
    tracedContexts.add(this.#context);
    setRawTraceDirectory(this.#context, rawDirectory);
    return this.#context.tracing.start({ title, snapshots: true, screenshots: true });
  }

  stopTrace(path?: string): Promise<void> {
    return this.#context.tracing.stop({ path });
  }

  async close(): Promise<void> {
    this.#proxy.close();
    // Before beta.48, closing a Camoufox context while one of its pages opens blocks all later pages.
    await raceWithTimeout(OPENING_TIMEOUT_MS, Promise.allSettled(this.#pendingTabs));
    const closeContext = (): Promise<void> => this.#context.close().catch(() => {});
    if (this.#running.engine.family !== 'chromium') return closeContext();
    await getLifecycleQueue(this.#running).add(() => raceWithTimeout(CLOSE_TIMEOUT_MS, closeContext()));
  }

  #getOrCreateDriver(page: Page): PageDriver {
    const driver = this.#drivers.get(page) ?? new PageDriver(page, this.#running, this);
    this.#drivers.set(page, driver);
    invalidateFocus(this.#running.browser);
    page.once('close', () => {
      this.#drivers.delete(page);
      invalidateFocus(this.#running.browser);
    });
    return driver;
  }

  /** Emits a `page` that `openTab` did not create as a popup of the tab that opened it. */
  async #handlePopup(page: Page): Promise<void> {
    const opener = await page.opener();
    if (!opener) await Promise.allSettled(this.#pendingTabs);
    if (this.#drivers.has(page)) return;
    const driver = this.#getOrCreateDriver(page);
    const parent = await this.#findParent(opener);
    if (!parent?.hasListener) return page.close();
    parent.emit({ type: 'popupOpened', driver });
    await driver.replayAnnouncement();
  }

  /** A tab that a middle click opens has no opener, but the extension reports each tab that begins to open another. */
  async #findParent(opener: Page | null): Promise<PageDriver | undefined> {
    const openerDriver = opener && this.#drivers.get(opener);
    const dequeueOpener = (): PageDriver | undefined => {
      const getTime = ({ remoteTab }: PageDriver): number => remoteTab?.openingTimes[0] ?? Infinity;
      const drivers = openerDriver ? [openerDriver] : [...this.#drivers.values()];
      // An `opening` event that produced no page, such as a download's, must not be matched to a later page.
      for (const driver of drivers)
        while (getTime(driver) < performance.now() - OPENING_TIMEOUT_MS) driver.remoteTab?.openingTimes.shift();
      const [earliest] = drivers.filter((driver) => getTime(driver) < Infinity).sort((a, b) => getTime(a) - getTime(b));
      earliest?.remoteTab?.openingTimes.shift();
      return earliest;
    };
    const reported = this.#running.link.changes.waitUntil(dequeueOpener, OPENER_TIMEOUT_MS);
    if (openerDriver) return openerDriver;
    // A window opened by a service worker has no parent tab.
    return (await reported) ?? [...this.#drivers.values()].findLast((driver) => driver.hasListener);
  }
}
