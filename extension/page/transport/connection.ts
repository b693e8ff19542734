/** This document's port to the background, over which the host calls the page methods. */
import { ReynardError } from '../../../native-host/protocol/errors.ts';
import {
  DOCUMENT_LOG_PREFIX,
  type ExtensionMessage,
  type HostMessage,
} from '../../../native-host/protocol/extension.ts';
import { createResponse } from '../../../native-host/runtime/rpc.ts';

export type Send = (message: ExtensionMessage) => void;

/** Random, so that no page can impersonate another. `randomUUID` is unavailable on plain HTTP. */
export const documentId: string = Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) =>
  part.toString(16).padStart(8, '0'),
).join('');

const RECONNECT_MS = 100;

export interface Connection {
  /** Closes the port and keeps it closed, until `resume`. */
  suspend(): void;
  resume(): void;
}

/** `startReporting` returns a function that flushes pending reports, so that an error precedes the related reply. */
export function connect(methods: object, startReporting: (send: Send) => () => void): Connection {
  let port: chrome.runtime.Port | undefined;
  let suspended = false;
  const send: Send = (message) => port?.postMessage(message);

  async function handleCall({ id, method, params }: HostMessage): Promise<void> {
    const response = await createResponse(
      () => Reflect.get(methods, method)(params),
      (error) => new ReynardError('internal', `${method} failed in the page: ${JSON.stringify(String(error))}`),
    );
    flushReports();
    try {
      send({ type: 'reply', id, ...response });
    } catch {
      const message = 'The page exceeds the message limit of 64 MB. Read a part with scope.';
      send({ type: 'reply', id, error: { code: 'too-large', message } });
    }
  }

  function openPort(): void {
    if (port || suspended || !chrome.runtime?.id) return;
    port = chrome.runtime.connect({ name: documentId });
    port.onMessage.addListener((message) => void handleCall(message));
    port.onDisconnect.addListener(() => {
      void chrome.runtime.lastError;
      port = undefined;
      setTimeout(openPort, RECONNECT_MS);
    });
  }

  function closePort(): void {
    port?.disconnect();
    port = undefined;
  }

  openPort();
  const flushReports = startReporting(send);
  addEventListener('pagehide', (event) => {
    if (!event.isTrusted) return;
    flushReports();
    closePort();
  });
  addEventListener('pageshow', (event) => {
    if (event.isTrusted) openPort();
  });
  return {
    suspend() {
      suspended = true;
      closePort();
    },
    resume() {
      suspended = false;
      openPort();
    },
  };
}

/** Reports `documentId` to Playwright, immediately and after each restore from the back/forward cache. */
export function announceDocument(): void {
  if (window !== top) return;
  const logDocumentId = (): void => console.debug(DOCUMENT_LOG_PREFIX + documentId);
  logDocumentId();
  addEventListener('pageshow', (event) => event.isTrusted && event.persisted && logDocumentId());
}
