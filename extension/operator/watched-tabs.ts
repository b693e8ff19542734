/** The enabled tabs. A tab is disabled when it closes or leaves its origin. */
import browser, { type Runtime, type WebNavigation } from 'webextension-polyfill';
import { ReynardError } from '../../native-host/protocol/errors.ts';
import { showBadge } from './badge.ts';
import { DocumentPort } from './document-port.ts';
import { getEndReason } from './end-reasons.ts';
import { injectScripts, registerScriptsForOrigins } from './injection.ts';
import { getHttpOrigin, type TabListener, WatchedTab } from './watched-tab.ts';

/** Browsers stop a background script that has been idle for 30 s. Any extension API call resets that timer. */
const KEEPALIVE_INTERVAL_MS = 20_000;

type NavigationDetails = Pick<WebNavigation.OnCommittedDetailsType, 'tabId' | 'frameId' | 'url'>;

export class WatchedTabs {
  readonly #tabs = new Map<number, WatchedTab>();
  readonly #listener: TabListener;
  #stopListening: (() => void) | undefined;

  constructor(listener: TabListener) {
    this.#listener = listener;
    // A restarted background script has lost its state, so all tabs are disabled and their badges must be reset.
    void registerScriptsForOrigins([]);
    void browser.tabs.query({}).then(async (openTabs) => {
      for (const { id } of openTabs) {
        if (id === undefined) continue;
        const endReason = await getEndReason(id);
        if (!this.#tabs.has(id)) showBadge(id, false, endReason);
      }
    });
  }

  get all(): WatchedTab[] {
    return [...this.#tabs.values()];
  }

  get(id: number): WatchedTab | undefined {
    return this.#tabs.get(id);
  }

  async enableTab(id: number): Promise<WatchedTab> {
    const origin = getHttpOrigin((await browser.tabs.get(id)).url);
    if (!origin) throw new ReynardError('unsupported', 'Reynard works on http and https pages only.');
    const existingTab = this.#tabs.get(id);
    if (existingTab) return existingTab;
    const tab = new WatchedTab(id, origin, this.#listener);
    this.#tabs.set(id, tab);
    try {
      await this.#updateRegistrations();
      await tab.injectIntoFrames();
    } catch (error) {
      this.disableTab(id);
      throw error;
    }
    return tab;
  }

  disableTab(id: number, reason?: string): void {
    const tab = this.#tabs.get(id);
    if (!tab) return;
    this.#tabs.delete(id);
    tab.close(reason);
    void this.#updateRegistrations();
  }

  /**
   * Whether tab `id` is currently at its origin. At another origin, it is disabled before the navigation event.
   * Firefox briefly reports no URL during a process switch: the result is then false, and the tab stays enabled.
   */
  async verifyOrigin(id: number): Promise<boolean> {
    const { url } = await browser.tabs.get(id).catch(() => ({ url: undefined }));
    return url !== undefined && this.#enforceOrigin(id, url) !== undefined;
  }

  /** Attaches a document's port to its tab, or deactivates its content script. */
  acceptPort(port: Runtime.Port): void {
    const tab = this.#tabs.get(port.sender?.tab?.id ?? -1);
    if (port.sender && tab?.isSenderAllowed(port.sender)) tab.attachPort(port);
    else new DocumentPort(port, () => {}).deactivateScript();
  }

  #enforceOrigin(id: number, url: string): WatchedTab | undefined {
    const tab = this.#tabs.get(id);
    if (tab && getHttpOrigin(url) !== tab.origin) this.disableTab(id, `the tab left ${tab.origin}`);
    return this.#tabs.get(id);
  }

  #handleNavigation({ tabId, frameId, url }: NavigationDetails, isNewDocument: boolean): void {
    const tab = frameId === 0 ? this.#enforceOrigin(tabId, url) : this.#tabs.get(tabId);
    if (!tab) return;
    if (isNewDocument) injectScripts(tabId, frameId).catch(() => {});
    if (frameId !== 0) return;
    if (!isNewDocument) tab.lastDocumentUrl = url;
    tab.emitEvent({ event: 'moved', url, fresh: isNewDocument });
    // Browsers clear a tab's badge when it navigates.
    showBadge(tabId, tab.share !== undefined);
  }

  /** The browser event listeners are registered only while a tab is enabled. */
  #updateRegistrations(): Promise<unknown> {
    if (this.#tabs.size) this.#stopListening ??= this.#addListeners();
    else {
      this.#stopListening?.();
      this.#stopListening = undefined;
    }
    this.#listener.onChange();
    return registerScriptsForOrigins(this.all.map(({ origin }) => origin));
  }

  #addListeners(): () => void {
    const { webNavigation, tabs } = browser;
    const subscribeToEvent = <L>(
      event: { addListener(listener: L): void; removeListener(listener: L): void },
      listener: L,
    ) => {
      event.addListener(listener);
      return () => event.removeListener(listener);
    };
    const keepaliveTimer = setInterval(() => browser.runtime.getPlatformInfo(), KEEPALIVE_INTERVAL_MS);
    const disposers = [
      () => clearInterval(keepaliveTimer),
      subscribeToEvent(webNavigation.onCommitted, (details: NavigationDetails) =>
        this.#handleNavigation(details, true),
      ),
      subscribeToEvent(webNavigation.onHistoryStateUpdated, (details: NavigationDetails) =>
        this.#handleNavigation(details, false),
      ),
      subscribeToEvent(webNavigation.onReferenceFragmentUpdated, (details: NavigationDetails) =>
        this.#handleNavigation(details, false),
      ),
      // Another site's error page is never committed.
      subscribeToEvent(tabs.onUpdated, (id: number, { status }: { status?: string }) => {
        if (status === 'complete' && this.#tabs.has(id)) void this.verifyOrigin(id);
      }),
      subscribeToEvent(webNavigation.onCreatedNavigationTarget, ({ sourceTabId }: { sourceTabId: number }) =>
        this.#tabs.get(sourceTabId)?.emitEvent({ event: 'popup' }),
      ),
      subscribeToEvent(tabs.onRemoved, (id: number) => this.disableTab(id, 'the operator closed it')),
    ];
    return () => {
      for (const dispose of disposers) dispose();
    };
  }
}
