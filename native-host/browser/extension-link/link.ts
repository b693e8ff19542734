/** The host's end of native messaging with one browser: its documents, their tabs, and calls into them. */
import type { Duplex } from 'node:stream';
import { createPageChangedError } from '../../protocol/errors.ts';
import type { BackgroundMethods, ExtensionMessage, HostMessage, Reply } from '../../protocol/extension.ts';
import type { PageMethods } from '../../protocol/page.ts';
import type { SharedTabEvent } from '../../protocol/sharing.ts';
import { type RpcCaller, RpcClient } from '../../runtime/rpc.ts';
import { ChangeNotifier } from '../../runtime/waiting.ts';
import { encodeFrame, FrameDecoder } from './framing.ts';

/** One document in one frame. If the extension restarts, the same document gets a new `RemoteDocument`. */
export interface RemoteDocument {
  id: string;
  /** The browser's frame id; 0 for the top frame. */
  frame: number;
  tab: RemoteTab;
  alive: boolean;
  call: RpcCaller<PageMethods>;
  /** Resolves once this call, and so all earlier ones, is handled or the document unloads. Retries after a restart. */
  callWithRetry<M extends keyof PageMethods>(method: M, ...params: Parameters<PageMethods[M]>): Promise<void>;
}

export type TabEvent = Exclude<ExtensionMessage, Reply | { type: 'hello' | 'sharing' }>;

const MAX_BACKLOG = 200;
/** A document that has not reattached this long after an extension restart is considered unloaded. */
const REATTACH_TIMEOUT_MS = 10_000;

/** A browser tab as reported by the extension. Events are buffered until a session's tab calls `claim`. */
export class RemoteTab {
  readonly id: number;
  readonly docs = new Set<RemoteDocument>();
  /** The start time of each popup of this tab that the driver has not yet reported, oldest first. */
  readonly openingTimes: number[] = [];
  #listener: ((event: TabEvent) => void) | undefined;
  #backlog: TabEvent[] = [];

  constructor(id: number) {
    this.id = id;
  }

  get isClaimed(): boolean {
    return this.#listener !== undefined;
  }

  claim(listener: (event: TabEvent) => void): () => void {
    this.#listener = listener;
    for (const event of this.#backlog.splice(0)) listener(event);
    return () => {
      this.#listener = undefined;
    };
  }

  emit(event: TabEvent): void {
    if (this.#listener) this.#listener(event);
    else if (this.#backlog.length < MAX_BACKLOG) this.#backlog.push(event);
  }
}

export class ExtensionLink {
  readonly changes = new ChangeNotifier();
  connected = false;
  /** Receives the events of tabs shared from an operator's browser. */
  onSharing: ((tab: number, sharedTabEvent: SharedTabEvent) => void) | undefined;
  #socket: Duplex | undefined;
  #closed = false;
  /** Documents that were detached by a disconnection, and may still exist. */
  readonly #disconnectedDocs = new WeakSet<RemoteDocument>();
  readonly #docs = new Map<string, RemoteDocument>();
  readonly #tabs = new Map<number, RemoteTab>();
  readonly #rpc = new RpcClient<RemoteDocument | undefined>();

  readonly call = ((method: string, params?: unknown) =>
    this.#request(undefined, method, params)) as RpcCaller<BackgroundMethods>;

  /** Accepts a relay's connection. A new connection means that the extension restarted. */
  accept(socket: Duplex): void {
    this.#disconnect();
    this.#socket = socket;
    const decoder = new FrameDecoder();
    socket.on('data', (chunk: Buffer) => {
      try {
        for (const message of decoder.push(chunk)) this.#receive(message as ExtensionMessage);
      } catch {
        socket.destroy();
      }
    });
    socket.on('error', () => socket.destroy());
    socket.on('close', () => this.#socket === socket && this.#disconnect());
  }

  close(): void {
    this.#closed = true;
    this.#disconnect();
  }

  getDocument(id: string): RemoteDocument | undefined {
    return this.#docs.get(id);
  }

  getTab(id: number): RemoteTab {
    let tab = this.#tabs.get(id);
    if (!tab) {
      for (const other of this.#tabs.values()) if (!other.isClaimed && !other.docs.size) this.#tabs.delete(other.id);
      tab = new RemoteTab(id);
      this.#tabs.set(id, tab);
    }
    return tab;
  }

  #receive(message: ExtensionMessage): void {
    switch (message.type) {
      case 'reply':
        this.#rpc.receive(message.id, message);
        return;
      case 'hello':
        this.connected = true;
        break;
      case 'attached': {
        this.#detach(this.#docs.get(message.doc));
        const tab = this.getTab(message.tab);
        // The browser may report a frame's new document before it detaches the previous one.
        for (const previousDoc of tab.docs) if (previousDoc.frame === message.frame) this.#detach(previousDoc);
        const call = ((method: string, params?: unknown) =>
          this.#request(doc, method, params)) as RemoteDocument['call'];
        const callWithRetry = (method: string, params?: unknown): Promise<void> =>
          this.#requestWithRetry(doc, method, params);
        const doc: RemoteDocument = { id: message.doc, frame: message.frame, tab, alive: true, call, callWithRetry };
        this.#docs.set(doc.id, doc);
        tab.docs.add(doc);
        tab.emit(message);
        break;
      }
      case 'opening':
        this.#tabs.get(message.tab)?.openingTimes.push(performance.now());
        this.#tabs.get(message.tab)?.emit(message);
        break;
      case 'sharing':
        this.onSharing?.(message.tab, message.event);
        break;
      case 'detached':
        this.#detach(this.#docs.get(message.doc));
        break;
      default:
        this.#docs.get(message.doc)?.tab.emit(message);
        return;
    }
    this.changes.notify();
  }

  async #request(doc: RemoteDocument | undefined, method: string, params: unknown): Promise<unknown> {
    const socket = this.#socket;
    if (!socket || doc?.alive === false) throw createPageChangedError();
    return this.#rpc.request((id) => {
      socket.write(encodeFrame({ id, doc: doc?.id, method, params } satisfies HostMessage));
      return doc;
    });
  }

  async #requestWithRetry(doc: RemoteDocument, method: string, params: unknown): Promise<void> {
    await this.#request(doc, method, params).catch(() => {});
    if (!this.#disconnectedDocs.has(doc)) return;
    await this.changes.waitUntil(() => this.#closed || this.#docs.has(doc.id), REATTACH_TIMEOUT_MS);
    const reattachedDoc = this.#docs.get(doc.id);
    if (reattachedDoc) await this.#requestWithRetry(reattachedDoc, method, params);
  }

  #detach(doc: RemoteDocument | undefined): void {
    if (!doc) return;
    doc.alive = false;
    this.#docs.delete(doc.id);
    doc.tab.docs.delete(doc);
    this.#rejectCallsTo(doc);
    doc.tab.emit({ type: 'detached', doc: doc.id });
  }

  #rejectCallsTo(doc: RemoteDocument | undefined): void {
    for (const [id, targetDoc] of this.#rpc.getPendingRequests()) if (targetDoc === doc) this.#rpc.abort(id);
  }

  #disconnect(): void {
    this.#socket?.destroy();
    this.#socket = undefined;
    this.connected = false;
    for (const doc of this.#docs.values()) {
      this.#disconnectedDocs.add(doc);
      this.#detach(doc);
    }
    this.#rejectCallsTo(undefined);
    this.changes.notify();
  }
}
