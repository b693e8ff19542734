/** Relays messages between the host's native port and the port of each document. It has no persistent state. */
import browser, { type Runtime } from 'webextension-polyfill';
import { type ExtensionMessage, type HostMessage, SUPERVISED_HOST_NAME } from '../../native-host/protocol/extension.ts';

const RECONNECT_DELAY_MS = 250;

export function startBridge(): void {
  const documents = new Map<string, { port: Runtime.Port; attached: ExtensionMessage }>();
  let host: Runtime.Port | undefined;
  const sendToHost = (message: ExtensionMessage): void => host?.postMessage(message);

  function connectHost(): void {
    host = browser.runtime.connectNative(SUPERVISED_HOST_NAME);
    host.onMessage.addListener((message) => routeMessage(message as HostMessage));
    host.onDisconnect.addListener(() => {
      host = undefined;
      setTimeout(connectHost, RECONNECT_DELAY_MS);
    });
    sendToHost({ type: 'hello' });
    for (const { attached } of documents.values()) sendToHost(attached);
  }

  function routeMessage(message: HostMessage): void {
    if (message.doc) documents.get(message.doc)?.port.postMessage(message);
    else sendToHost({ type: 'reply', id: message.id });
  }

  // Chromium's tabs.sendMessage cannot find tabs of isolated contexts, but a port that they open works both ways.
  browser.runtime.onConnect.addListener((port) => {
    const doc = port.name;
    const tab = port.sender?.tab?.id;
    if (tab === undefined) return;
    const attached: ExtensionMessage = { type: 'attached', doc, tab, frame: port.sender?.frameId ?? 0 };
    documents.set(doc, { port, attached });
    port.onMessage.addListener((message) => sendToHost(message as ExtensionMessage));
    port.onDisconnect.addListener(() => {
      if (documents.get(doc)?.port !== port) return;
      documents.delete(doc);
      sendToHost({ type: 'detached', doc });
    });
    sendToHost(attached);
  });
  browser.webNavigation.onCreatedNavigationTarget.addListener(({ sourceTabId }) =>
    sendToHost({ type: 'opening', tab: sourceTabId }),
  );
  // Chromium's password prompt would block the tab's input. The host's credentials are supplied before this event.
  browser.webRequest?.onAuthRequired.addListener(() => ({ cancel: true }), { urls: ['<all_urls>'] }, ['blocking']);
  connectHost();
}
