/** A session's pooled pages for site tools: one per origin, each in its own browser context. */

import type { ContextDriver } from '../../browser/driver.ts';
import type { RemoteDocument } from '../../browser/extension-link/link.ts';
import type { RunningBrowser } from '../../browser/supervision/launch.ts';
import { hasCode, quote, ReynardError } from '../../protocol/errors.ts';
import { keepNewest } from '../../runtime/keep-newest.ts';
import { raceWithSignal } from '../../runtime/waiting.ts';
import type { Notices } from '../../sessions/notices.ts';
import type { Session } from '../../sessions/session.ts';
import { waitForTabOpen } from '../../tab/losses.ts';
import type { Tab } from '../../tab/tab.ts';
import type { ToolCall } from '../tool.ts';

export interface PooledPage {
  origin: string;
  tab: Tab;
  /** The requested URL. Absent until it has loaded. */
  url?: string;
  /** The document and the origin after redirects. */
  doc?: RemoteDocument;
  finalOrigin?: string;
  /** The notices of the call that is using the page. */
  notices?: Notices;
  loadedAt: number;
  lastUsedAt: number;
}

interface PoolEntry {
  opening: Promise<{ browserContext: ContextDriver; page: PooledPage }>;
  page?: PooledPage;
  activeCallCount: number;
  idleTimer?: NodeJS.Timeout;
}

const MAX_CLOSED_ORIGINS = 100;

export class PagePool {
  readonly #session: Session;
  /** The least recently used first. */
  readonly #entries = new Map<string, PoolEntry>();
  readonly #closedOrigins = new Set<string>();
  #lastId = 0;
  #closed = false;

  constructor(session: Session) {
    this.#session = session;
  }

  /** The least recently used first. */
  get pages(): PooledPage[] {
    return [...this.#entries.values()].flatMap(({ page }) => page ?? []);
  }

  /** Whether a page of `origin` was closed, losing state that the agent may rely on. Clears the flag. */
  takeLoss(origin: string): boolean {
    return this.#closedOrigins.delete(origin);
  }

  async use<T>(call: ToolCall, origin: string, work: (page: PooledPage) => Promise<T>): Promise<T> {
    if (this.#entries.get(origin)?.page?.tab.interruption.aborted) void this.#closePage(origin);
    const browser = this.#entries.has(origin) ? undefined : await selectBrowser(call);
    call.signal.throwIfAborted();
    // A page opened after `close` would leak.
    if (this.#closed) throw new ReynardError('cancelled', 'The session was reset during the call.');
    const entry = this.#entries.get(origin) ?? {
      opening: this.#openPage(browser as RunningBrowser, origin),
      activeCallCount: 0,
    };
    this.#entries.delete(origin);
    this.#entries.set(origin, entry);
    clearTimeout(entry.idleTimer);
    entry.activeCallCount++;
    let isUnresponsive = false;
    try {
      entry.page = (await raceWithSignal(entry.opening, call.signal)).page;
      return await work(entry.page);
    } catch (error) {
      isUnresponsive = hasCode(error, 'page-unresponsive');
      throw error;
    } finally {
      entry.activeCallCount--;
      if (entry.page) entry.page.lastUsedAt = Date.now();
      if (this.#entries.get(origin) === entry && !entry.activeCallCount) {
        if (isUnresponsive || !entry.page?.url) void this.#closePage(origin);
        else this.#scheduleExpiry(origin, entry);
      }
      this.#evictExcessPages();
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#entries.keys()].map((origin) => this.#closePage(origin)));
  }

  async #openPage(browser: RunningBrowser, origin: string): PoolEntry['opening'] {
    const { scope, tabs, notices } = this.#session;
    const browserContext = await browser.openContext(scope.network);
    try {
      const driver = await waitForTabOpen(browserContext.openTab(), browserContext, this.#session.ended);
      // The agent cannot act on a pooled page, so its dialogs are answered automatically.
      const tab = tabs.addUnlistedTab(driver, `w${++this.#lastId}`, ({ type, message, answer }) => {
        const isQuestion = type === 'confirm' || type === 'prompt';
        if (type !== 'beforeunload')
          (page.notices ?? notices).add({
            kind: 'page',
            summary: `The page showed a dialog: ${type} ${quote(message)}${isQuestion ? ', and was answered no' : ''}.`,
            hint: isQuestion ? 'answer-in-tab' : undefined,
          });
        answer(!isQuestion).catch(() => {});
      });
      const page: PooledPage = { origin, tab, loadedAt: 0, lastUsedAt: Date.now() };
      return { browserContext, page };
    } catch (error) {
      await browserContext.close();
      throw error;
    }
  }

  #scheduleExpiry(origin: string, entry: PoolEntry): void {
    const { idleTtlMs } = this.#session.settings;
    if (!idleTtlMs) return;
    const expireEntry = (): void =>
      entry.page?.tab.takeoverLock.isTakenOver ? this.#scheduleExpiry(origin, entry) : void this.#closePage(origin);
    entry.idleTimer = setTimeout(expireEntry, idleTtlMs).unref();
  }

  #evictExcessPages(): void {
    const { settings, notices } = this.#session;
    for (const [origin, { activeCallCount, page }] of [...this.#entries].slice(0, -1)) {
      if (this.#entries.size <= settings.maxSessions || activeCallCount || page?.tab.takeoverLock.isTakenOver) continue;
      notices.add(`The page of ${quote(origin)} was closed to make room (maxSessions is ${settings.maxSessions}).`);
      void this.#closePage(origin);
    }
  }

  async #closePage(origin: string): Promise<void> {
    const entry = this.#entries.get(origin);
    this.#entries.delete(origin);
    clearTimeout(entry?.idleTimer);
    if (entry?.page?.url) this.#closedOrigins.add(origin);
    keepNewest(this.#closedOrigins, MAX_CLOSED_ORIGINS);
    const openedPage = await entry?.opening.catch(() => undefined);
    await Promise.all([
      openedPage?.page.tab.close('The throwaway page was closed.'),
      openedPage?.browserContext.close(),
    ]);
  }
}

/** Prefers Chromium, which has native WebMCP and the cheapest contexts. */
async function selectBrowser(call: ToolCall): Promise<RunningBrowser> {
  const { host, session } = call;
  try {
    if (host.engines.isInstalled('chromium', session.settings))
      return (await host.engines.choose('chromium', session.settings, call)).running;
  } catch (error) {
    if (!hasCode(error, 'engine-unavailable', 'browser-launch-timeout')) throw error;
  }
  return session.getBrowser(call);
}
