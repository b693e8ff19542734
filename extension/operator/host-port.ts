/** The native port to the host. It is open only while enabled, and reconnects to a host that starts or restarts. */
import browser, { type Runtime } from 'webextension-polyfill';
import type { ExtensionMessage, HostMessage, RpcResponse } from '../../native-host/protocol/extension.ts';
import { OPERATOR_HOST_NAME, type SessionChoice } from '../../native-host/protocol/sharing.ts';

export type HostState =
  { status: 'connecting' | 'unregistered' | 'stopped' } | { status: 'connected'; sessions: SessionChoice[] };

export interface HostListener {
  onRequest(message: HostMessage): Promise<RpcResponse>;
  onChange(): void;
}

const RECONNECT_DELAY_MS = 1500;
const UNREGISTERED_HOST_ERROR = /not found|forbidden|no such native application/i;

export class HostPort {
  state: HostState = { status: 'connecting' };
  readonly #listener: HostListener;
  #port: Runtime.Port | undefined;
  #reconnectTimer: ReturnType<typeof setTimeout> | undefined;
  #enabled = false;

  constructor(listener: HostListener) {
    this.#listener = listener;
  }

  setEnabled(enabled: boolean): void {
    if (enabled === this.#enabled) return;
    this.#enabled = enabled;
    clearTimeout(this.#reconnectTimer);
    this.#port?.disconnect();
    this.#port = undefined;
    this.state = { status: 'connecting' };
    if (enabled) this.#openPort();
  }

  send(message: ExtensionMessage): void {
    this.#port?.postMessage(message);
  }

  #openPort(): void {
    const port = browser.runtime.connectNative(OPERATOR_HOST_NAME);
    this.#port = port;
    port.onMessage.addListener(async (received) => {
      const message = received as HostMessage;
      const isSessionList = !message.doc && message.method === 'sessions';
      if (isSessionList) this.#setState({ status: 'connected', ...(message.params as { sessions: SessionChoice[] }) });
      const response = isSessionList ? {} : await this.#listener.onRequest(message);
      // A late reply must not be sent on a newer connection.
      if (this.#port === port) port.postMessage({ type: 'reply', id: message.id, ...response });
    });
    port.onDisconnect.addListener(() => {
      const reason = (port.error ?? chrome.runtime.lastError)?.message ?? '';
      this.#port = undefined;
      this.#reconnectTimer = setTimeout(() => this.#openPort(), RECONNECT_DELAY_MS);
      this.#setState({ status: UNREGISTERED_HOST_ERROR.test(reason) ? 'unregistered' : 'stopped' });
    });
  }

  #setState(state: HostState): void {
    this.state = state;
    this.#listener.onChange();
  }
}
