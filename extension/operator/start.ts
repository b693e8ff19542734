/** The background script in an operator's own browser. It is idle until a popup or a panel opens. */
import browser, { type Runtime, type Tabs } from 'webextension-polyfill';
import { getEndReason } from './end-reasons.ts';
import { HostPort } from './host-port.ts';
import { handleHostRequest } from './host-requests.ts';
import { getPageErrors } from './inspection.ts';
import { handleViewRequest } from './view-requests.ts';
import type { ViewName, ViewRequest, ViewState } from './views.ts';
import { getHttpOrigin } from './watched-tab.ts';
import { WatchedTabs } from './watched-tabs.ts';

/** The minimum interval between view updates, for a page that logs at a high rate. */
const VIEW_UPDATE_INTERVAL_MS = 50;

/** For a content script, `sender.url` is the URL of its page. */
const isExtensionPage = (sender?: Runtime.MessageSender): boolean =>
  sender?.url?.startsWith(browser.runtime.getURL('')) ?? false;

export function serveOperator(): void {
  const views = new Map<Runtime.Port, ViewName>();
  let isUpdateScheduled = false;
  const tabs = new WatchedTabs({
    sendToHost: (message) => host.send(message),
    isHostConnected: () => host.state.status === 'connected',
    onChange,
  });
  const host: HostPort = new HostPort({
    onRequest: (message) => handleHostRequest(tabs, message).finally(() => message.method === 'assigned' && onChange()),
    onChange() {
      // The sessions ended with their host, and the operator has not selected another session.
      if (host.state.status !== 'connected') for (const tab of tabs.all) tab.endSharing('the host stopped');
      onChange();
    },
  });

  function onChange(): void {
    if (isUpdateScheduled) return;
    isUpdateScheduled = true;
    setTimeout(() => {
      isUpdateScheduled = false;
      host.setEnabled(
        [...views.values()].some(({ kind }) => kind === 'popup') || tabs.all.some((tab) => tab.needsHost),
      );
      for (const [port, { tab }] of views)
        void getViewState(tab).then((state) => views.has(port) && port.postMessage(state));
    }, VIEW_UPDATE_INTERVAL_MS);
  }

  async function getViewState(id: number): Promise<ViewState> {
    const { url, title = '', status } = await browser.tabs.get(id).catch((): Partial<Tabs.Tab> => ({}));
    const endReason = await getEndReason(id);
    const tab = tabs.get(id);
    return {
      host: host.state,
      origin: getHttpOrigin(url),
      title,
      loading: status === 'loading',
      enabled: tab?.ready ?? false,
      documents: [...(tab?.docs ?? [])].map((doc) => doc.id).join(),
      errors: tab ? getPageErrors(tab, onChange) : [],
      shared: tab?.share !== undefined,
      assignment: tab?.share?.assignment,
      endReason,
    };
  }

  browser.runtime.onConnect.addListener((port) => {
    if (!isExtensionPage(port.sender)) return tabs.acceptPort(port);
    views.set(port, JSON.parse(port.name));
    browser.tabs.onUpdated.addListener(onChange);
    port.onDisconnect.addListener(() => {
      views.delete(port);
      if (!views.size) browser.tabs.onUpdated.removeListener(onChange);
      onChange();
    });
    onChange();
  });
  browser.runtime.onMessage.addListener((request: unknown, sender: Runtime.MessageSender) =>
    isExtensionPage(sender) ? handleViewRequest(tabs, request as ViewRequest).finally(onChange) : undefined,
  );
  void browser.action.setBadgeBackgroundColor({ color: '#b8430b' });
  void browser.action.setBadgeTextColor({ color: '#fff' });
}
