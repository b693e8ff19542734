/** The background's end of one document's port. The host, the popup and the panel all call through it. */
import type { Runtime } from 'webextension-polyfill';
import type { ConsoleEntry, ExtensionMessage } from '../../native-host/protocol/extension.ts';
import { type RpcCaller, RpcClient } from '../../native-host/runtime/rpc.ts';
import type { OperatorPageMethods } from './page/methods.ts';

export class DocumentPort {
  readonly id: string;
  readonly frame: number;
  readonly #port: Runtime.Port;
  readonly #rpc = new RpcClient();

  readonly call = ((method: string, params?: unknown) =>
    this.#rpc.request((id) => this.#port.postMessage({ id, method, params }))) as RpcCaller<OperatorPageMethods>;

  constructor(port: Runtime.Port, onConsole: (entries: ConsoleEntry[]) => void) {
    this.id = port.name;
    this.frame = port.sender?.frameId ?? 0;
    this.#port = port;
    port.onMessage.addListener((received) => {
      const message = received as ExtensionMessage;
      if (message.type === 'console') onConsole(message.entries);
      if (message.type === 'reply') this.#rpc.receive(message.id, message);
    });
  }

  rejectPendingCalls(): void {
    for (const [id] of this.#rpc.getPendingRequests()) this.#rpc.abort(id);
  }

  /** Deactivates the content script. */
  deactivateScript(): void {
    this.call('deactivate').catch(() => {});
    this.rejectPendingCalls();
  }
}
