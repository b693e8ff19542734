/** A session's tabs: the current tab, eviction at `maxTabs`, and the errors for closed tabs. */
import type { TabDriver } from '../browser/driver.ts';
import { NetworkGuard } from '../guards/network.ts';
import { quote, type ReynardError } from '../protocol/errors.ts';
import { keepNewest } from '../runtime/keep-newest.ts';
import { createTabNotFoundError } from '../tab/losses.ts';
import { Tab, type TabOwner } from '../tab/tab.ts';
import type { Session } from './session.ts';

const MAX_CLOSED_TAB_ERRORS = 100;

export class Tabs {
  readonly #session: Session;
  readonly #openTabs = new Map<string, Tab>();
  readonly #unlisted = new Set<Tab>();
  readonly #closedTabErrors = new Map<string, ReynardError>();
  #useCounter = 0;

  constructor(session: Session) {
    this.#session = session;
  }

  get all(): Tab[] {
    return [...this.#openTabs.values()];
  }

  get allIncludingUnlisted(): Tab[] {
    return [...this.all, ...this.#unlisted];
  }

  /** The most recently used tab. */
  get current(): Tab | undefined {
    return this.#sortByLastUse().at(-1);
  }

  /** Finds a tab, by default the current one, and makes it current. */
  use(id?: string): Tab {
    const tab = id === undefined ? this.current : this.#openTabs.get(id);
    if (tab) {
      tab.lastUsed = ++this.#useCounter;
      return tab;
    }
    const loss = this.#session.takeLoss();
    if (id === undefined) throw loss ?? createTabNotFoundError('This session has no open tab.');
    throw loss ?? this.#closedTabErrors.get(id) ?? createTabNotFoundError(`This session has no tab ${quote(id, 40)}.`);
  }

  /** Adds a tab for `driver`. It does not become current until it is used. */
  add(driver: TabDriver, opener?: Tab): Tab {
    const { settings, notices } = this.#session;
    // A tab that is taken over or shared is never evicted.
    const getLastActivity = (tab: Tab): number => Math.max(tab.lastUsed, tab.openedAt);
    const evictableTabs = this.all
      .sort((a, b) => getLastActivity(a) - getLastActivity(b))
      .filter(
        (tab) => tab !== opener && !tab.operationQueue.pending && !tab.takeoverLock.isTakenOver && tab.driver.context,
      );
    for (const evictedTab of evictableTabs.slice(0, Math.max(0, this.#openTabs.size + 1 - settings.maxTabs))) {
      const reason = `Tab ${evictedTab.id} was closed to make room (maxTabs is ${settings.maxTabs}).`;
      notices.add(reason);
      void evictedTab.close(reason);
    }
    const owner = this.#createTabOwner();
    // The operator's browser does not use the session's network guard, so that guard's errors do not apply to it.
    if (!driver.context) owner.network = new NetworkGuard(settings);
    const tab = new Tab(`t${++this.#session.lastTabNumber}`, driver, owner);
    tab.openedAt = ++this.#useCounter;
    tab.isPopup = opener !== undefined;
    this.#openTabs.set(tab.id, tab);
    return tab;
  }

  /** Adds a tool's internal tab: unlisted, exempt from `maxTabs`, and with its popups and downloads discarded. */
  addUnlistedTab(driver: TabDriver, id: string, onDialog?: TabOwner['onDialog']): Tab {
    const tab = new Tab(id, driver, {
      onDialog,
      ...this.#createTabOwner(),
      onPopup: (_opener, popup) => void popup.close().catch(() => {}),
      onDownload: async (download) => {
        download.finished.catch(() => {});
        download.cancel();
      },
      onClosed: (closedTab) => this.#unlisted.delete(closedTab),
    });
    this.#unlisted.add(tab);
    return tab;
  }

  #createTabOwner(): TabOwner {
    const session = this.#session;
    return {
      settings: session.settings,
      network: session.scope.network,
      onPopup: (opener, driver) => {
        const popup = this.add(driver, opener);
        session.notices.add(() => this.#describePopup(opener, popup));
      },
      onDownload: async (download, tab) =>
        session.notices.addUncounted(await session.downloads.saveDownload(download, tab, session)),
      onClosed: (tab, reason) => {
        if (!this.#openTabs.delete(tab.id)) return;
        this.#closedTabErrors.set(tab.id, reason);
        keepNewest(this.#closedTabErrors, MAX_CLOSED_TAB_ERRORS);
        if (reason.code === 'browser-restarted') session.loss = reason;
      },
    };
  }

  #describePopup(opener: Tab, popup: Tab): string {
    if (!this.#openTabs.has(popup.id)) return `Tab ${opener.id} opened a tab, which has closed again.`;
    // A popup's URL is blank until its first response.
    const url = /^(about:blank)?$/.test(popup.url) ? popup.network.navigation?.url : popup.url;
    return `Tab ${opener.id} opened tab ${popup.id}${url ? ` at ${quote(url)}` : ''}. Pass its tabId to use it.`;
  }

  #sortByLastUse(): Tab[] {
    return this.all.sort((a, b) => a.lastUsed - b.lastUsed);
  }
}
