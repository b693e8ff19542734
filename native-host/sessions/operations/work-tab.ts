/** A hidden tab in which a tool loads pages sequentially, with the session's logins and guards. */

import type { ContextDriver, TabDriver } from '../../browser/driver.ts';
import { splitCredentials } from '../../guards/credentials.ts';
import type { NetworkRequest } from '../../protocol/console.ts';
import { type ErrorCode, hasCode, quote, ReynardError } from '../../protocol/errors.ts';
import { removeUrlFragment } from '../../runtime/text.ts';
import { removeUserinfo } from '../../runtime/userinfo.ts';
import { raceWithTimeout } from '../../runtime/waiting.ts';
import { isResponsive } from '../../tab/hang-detection.ts';
import { REDIRECT_STATUSES } from '../../tab/idle/state.ts';
import { IDLE_TIMEOUTS } from '../../tab/idle/timeouts.ts';
import { waitForTabOpen } from '../../tab/losses.ts';
import type { Tab } from '../../tab/tab.ts';
import type { Call } from '../call.ts';
import { createNavigationError, ensureHostAllowed, navigate } from './navigate.ts';
import { Settling } from './settle.ts';
import { TabOperation } from './tab-operation.ts';

type Response = NetworkRequest & { status: number };

export interface Visit {
  operation: TabOperation;
  settling: Settling;
  /** The final response after any redirects. */
  response: Response;
}

/** An HTTP response with a status of 400 or more. */
export class StatusError extends ReynardError {
  readonly status: number;
  readonly retryAfter: string | undefined;
  /** Set if the tab shows the response as a page. */
  readonly operation: TabOperation | undefined;

  constructor(response: Response, operation?: TabOperation) {
    super('navigate-failed', `${quote(removeUserinfo(response.url))} answered HTTP ${response.status}.`);
    this.status = response.status;
    this.retryAfter = response.getResponseHeader?.('retry-after');
    this.operation = operation;
  }
}

const TAB_ERROR_DESCRIPTIONS: Partial<Record<ErrorCode, string>> = {
  'page-unresponsive': 'runs a script that keeps it from answering',
  'page-crashed': 'crashed the page',
  'tab-not-found': 'closed its page, or crashed it',
};

const LAST_PING_TIMEOUT_MS = 2000;

const getResourceKey = (address: string): string => removeUserinfo(removeUrlFragment(address));

// Chromium's hidden targets would load faster, but its preferences do not apply to them: WebRTC would bypass the proxy.
export class WorkTab {
  readonly #call: Call;
  readonly #collectsData: boolean;
  #context: ContextDriver | undefined;
  #openTab: { tab: Tab; driver: TabDriver; visits: number } | undefined;

  /** With `collectsData`, no page comes from an earlier cache entry, or is loaded after a loss of logins. */
  constructor(call: Call, { collectsData = false } = {}) {
    this.#call = call;
    this.#collectsData = collectsData;
  }

  /** Loads `url`, and runs `work` once its document has started loading. */
  async visit<T>(url: URL, work: (visit: Visit) => Promise<T>): Promise<T> {
    const call = this.#call;
    call.mayEcho ??= false;
    await ensureHostAllowed(call, url);
    const { navigationTimeoutMs } = call.session.settings;
    try {
      // The previous page may start a navigation that supersedes this one. A new tab has no previous page.
      let visit = (await this.#loadPage(url)) ?? (await this.close().then(() => this.#loadPage(url)));
      if (visit && (await this.#isFromServiceWorker(visit))) visit = await this.#loadPage(url, visit);
      if (!visit) throw new ReynardError('navigate-failed', `The browser did not load ${quote(url.href)}.`);
      if (visit.response.status >= 400) throw new StatusError(visit.response, visit.operation);
      const results = await raceWithTimeout(navigationTimeoutMs, Promise.all([work(visit)]));
      if (results) {
        const { tab } = visit.operation;
        const { navigation = visit.response } = tab.network;
        await tab.changes.waitUntil(() => navigation.endedAt, IDLE_TIMEOUTS.navigationEvent);
        if (tab.isTruncated) throw createNavigationError(tab, navigation);
        return results[0];
      }
      // On a loaded machine, hang detection may take longer than navigationTimeoutMs.
      if (!(await isResponsive(visit.operation.tab.top, LAST_PING_TIMEOUT_MS)))
        throw new ReynardError('page-unresponsive', '');
      throw new ReynardError(
        'timeout',
        `${quote(url.href)} did not finish loading within ${navigationTimeoutMs} ms (navigationTimeoutMs).`,
      );
    } catch (error) {
      // After any other failure, the tab may be hung or still navigating to an error page.
      const closePromise = error instanceof StatusError && error.operation ? undefined : this.close();
      // Otherwise the next page might be assigned to the hung process.
      if (hasCode(error, 'page-unresponsive')) await closePromise;
      // The original messages name the tab and suggest actions on it, but it is hidden from the agent.
      const errorDescription = error instanceof ReynardError && TAB_ERROR_DESCRIPTIONS[error.code];
      throw errorDescription
        ? new ReynardError(error.code, `${quote(splitCredentials(url).url.href)} ${errorDescription}.`)
        : error;
    }
  }

  async close(): Promise<void> {
    const tab = this.#openTab?.tab;
    this.#openTab = undefined;
    await tab?.close();
  }

  /** Gecko's drivers cannot disable service workers for a tab, as Chromium's does. */
  async #isFromServiceWorker({ operation }: Visit): Promise<boolean> {
    const doc = operation.tab.top;
    if (!doc || !this.#collectsData || operation.tab.driver.capabilities.bypassesServiceWorkers) return false;
    return operation
      .callPage(doc, 'hasServiceWorker')
      .catch((error) => (hasCode(error, 'page-changed') ? false : Promise.reject(error)));
  }

  /** With `staleVisit`, force-reloads the page of that visit instead, which bypasses its service worker. */
  async #loadPage(requestedUrl: URL, staleVisit?: Visit): Promise<Visit | undefined> {
    const { tab } = (staleVisit && this.#openTab) ?? (await this.#acquireTab(requestedUrl));
    const url = staleVisit ? new URL(staleVisit.response.url) : requestedUrl;
    const operation = new TabOperation(this.#call, tab);
    const [previousDocument, settling] = [tab.top, new Settling(operation)];
    const previousNavigation = tab.network.navigation;
    let response: Response | undefined;
    const isRequested = (request: NetworkRequest | undefined): boolean =>
      request !== undefined &&
      // After an authentication challenge, the request is sent again with credentials.
      ([url.href, response?.status === 401 && response.url].some(
        (expectedUrl) => expectedUrl && getResourceKey(request.url) === getResourceKey(expectedUrl),
      ) ||
        isRequested(request.getRedirectSource?.()));
    using _subscription = tab.listen(() => {
      const { navigation } = tab.network;
      const isFinal =
        navigation?.status !== undefined &&
        !(REDIRECT_STATUSES.has(navigation.status) && navigation.getResponseHeader?.('location'));
      if (isFinal && navigation !== previousNavigation && isRequested(navigation)) response = navigation as Response;
    });
    try {
      if (staleVisit) previousDocument?.call('forceReload').catch(() => {});
      else if (!(await navigate(operation, url)))
        throw new ReynardError('unsupported', `${quote(url.href)} is a file, not a page.`);
      if (
        !(await operation.waitUntil(
          () => response,
          staleVisit ? operation.session.settings.navigationTimeoutMs : 2000,
        )) ||
        !response
      )
        return undefined;
      const hasCommitted = await operation.waitUntil(
        () => tab.top && tab.top !== previousDocument,
        operation.session.settings.navigationTimeoutMs,
      );
      return hasCommitted ? { operation, settling, response } : undefined;
    } catch (error) {
      // Browsers show an error page of their own for an error status with no body.
      throw response && response.status >= 400 && !this.#call.signal.aborted ? new StatusError(response) : error;
    }
  }

  async #acquireTab(url: URL): Promise<{ tab: Tab; driver: TabDriver }> {
    const openTab = this.#openTab;
    // A URL that differs only in its fragment would not load a new document.
    const isSameDocument =
      openTab && url.href.includes('#') && getResourceKey(openTab.tab.url) === getResourceKey(url.href);
    const limit = openTab?.driver.capabilities.maxLoadsPerTab ?? 0;
    if (openTab && !isSameDocument && ++openTab.visits <= limit && openTab.tab.driver === openTab.driver)
      return openTab;
    void this.close();
    const { session, signal } = this.#call;
    const isFirstTab = !this.#context;
    // Cached, since a restarted browser would continue without the session's logins.
    this.#context ??= await session.getCurrentContext(this.#call);
    // The call above may have detected the browser's exit and restarted it.
    if (this.#collectsData && isFirstTab) session.logins.throwIfLost();
    const pendingDriver = this.#context.openTab().then(async (driver) => {
      try {
        if (this.#collectsData) await driver.requireFreshResponses?.(!isFirstTab);
        return driver;
      } catch (error) {
        void driver.close().catch(() => {});
        throw error;
      }
    });
    const driver = await waitForTabOpen(pendingDriver, this.#context, signal);
    // No one can answer a dialog in a hidden tab, so all are dismissed except `beforeunload`, which is accepted.
    const tab = session.tabs.addUnlistedTab(
      driver,
      'hidden',
      (dialog) => void dialog.answer(dialog.type === 'beforeunload').catch(() => {}),
    );
    this.#openTab = { tab, driver, visits: 1 };
    return this.#openTab;
  }
}
