/** A tab that the operator has enabled: its documents, its errors and, while it is shared, its host connection. */
import browser, { type Runtime } from 'webextension-polyfill';
import type { ExtensionMessage } from '../../native-host/protocol/extension.ts';
import type { SharedTabEvent } from '../../native-host/protocol/sharing.ts';
import { ConsoleLog, createFailureEntry } from '../../native-host/runtime/console-log.ts';
import { keepNewest } from '../../native-host/runtime/keep-newest.ts';
import { showBadge } from './badge.ts';
import { createChromiumControls } from './chromium-controls.ts';
import type { TabControls } from './controls.ts';
import { DocumentPort } from './document-port.ts';
import { setEndReason } from './end-reasons.ts';
import { createGeckoControls } from './gecko-controls.ts';
import { injectScripts, isGeckoExtension } from './injection.ts';
import { observeRequests } from './requests.ts';

export interface SharingState {
  controls: TabControls;
  /** The session that owns the tab, and the tab's ID in that session. Absent until a session is assigned. */
  assignment?: { session: string; tabId: string };
}

export interface TabListener {
  sendToHost(message: ExtensionMessage): void;
  isHostConnected(): boolean;
  onChange(): void;
}

const MAX_ENTRIES = 200;
const MAX_SCRIPTS = 5000;

export function getHttpOrigin(url = ''): string | undefined {
  return /^https?:/.test(url) ? new URL(url).origin : undefined;
}

export class WatchedTab {
  readonly id: number;
  readonly origin: string;
  readonly docs = new Set<DocumentPort>();
  readonly log = new ConsoleLog(MAX_ENTRIES);
  /** The scripts are injected into the current page, and registered at `document_start` for the next. */
  ready = false;
  share: SharingState | undefined;
  /** The validator of each script, by URL, as the page last received it. */
  readonly scriptValidators = new Map<string, string>();
  /** The URL of the last top document that ran the content script. Error pages do not run it. */
  lastDocumentUrl: string | undefined;
  readonly #listener: TabListener;
  readonly #stopObserving: () => void;
  #navigatedAt = 0;
  #closed = false;
  #isStartingShare = false;

  constructor(id: number, origin: string, listener: TabListener) {
    this.id = id;
    this.origin = origin;
    this.#listener = listener;
    this.#stopObserving = observeRequests(id, origin, (requestId, request, validator) => {
      if (validator) this.scriptValidators.set(request.url, validator);
      keepNewest(this.scriptValidators, MAX_SCRIPTS);
      this.emitEvent({ event: 'exchange', id: requestId, exchange: request });
      if (request.navigation) this.#navigatedAt = request.startedAt;
      const entry = createFailureEntry(request);
      if (!entry) return;
      this.log.add({ ...entry, exchange: { ...request } });
      listener.onChange();
    });
  }

  get needsHost(): boolean {
    return this.#isStartingShare || this.share !== undefined;
  }

  /** Injects the scripts into every frame, parents first, since a child frame registers with its parent. */
  async injectIntoFrames(): Promise<void> {
    await injectScripts(this.id, 0);
    this.ready = true;
    const frames = (await browser.webNavigation.getAllFrames({ tabId: this.id })) ?? [];
    const injectIntoChildFrames = (parentId: number): Promise<unknown> =>
      Promise.allSettled(
        frames
          .filter(({ parentFrameId }) => parentFrameId === parentId)
          .map(({ frameId }) => injectScripts(this.id, frameId).then(() => injectIntoChildFrames(frameId))),
      );
    // A frame that hangs must not block the others.
    void injectIntoChildFrames(0);
  }

  /** Whether `sender` belongs to the current page, and that page still has the origin `this.origin`. */
  isSenderAllowed(sender: Runtime.MessageSender): boolean {
    const topUrl = sender.frameId === 0 ? sender.url : sender.tab?.url;
    return getHttpOrigin(topUrl) === this.origin && Reflect.get(sender, 'documentLifecycle') !== 'prerender';
  }

  attachPort(port: Runtime.Port): void {
    const doc = new DocumentPort(port, (entries) => {
      if (!this.docs.has(doc)) return;
      for (const entry of entries) this.log.add(entry);
      this.#sendToHost({ type: 'console', doc: doc.id, entries });
      this.#listener.onChange();
    });
    for (const existingDoc of this.docs) if (existingDoc.frame === doc.frame) this.#detachDocument(existingDoc);
    // A page restored from the back/forward cache has no request, and Firefox may report one after its document.
    if (doc.frame === 0) this.log.loadedAt = this.#navigatedAt > this.log.loadedAt ? this.#navigatedAt : Date.now();
    if (doc.frame === 0) {
      this.lastDocumentUrl = port.sender?.url;
      this.share?.controls.onNavigated?.();
    }
    this.docs.add(doc);
    port.onDisconnect.addListener(() => {
      // Chromium sets this when a page enters the back/forward cache, and logs an error unless it is read.
      void chrome.runtime.lastError;
      this.#detachDocument(doc);
    });
    this.#reportAttached(doc);
    this.#listener.onChange();
  }

  async beginSharing(session: string): Promise<void> {
    if (this.needsHost) return;
    this.#isStartingShare = true;
    try {
      await this.#startShare(session);
    } finally {
      this.#isStartingShare = false;
    }
  }

  async #startShare(session: string): Promise<void> {
    const { url = '', title = '' } = await browser.tabs.get(this.id);
    const controls = isGeckoExtension
      ? createGeckoControls(this.id, this.docs, () => this.lastDocumentUrl)
      : await createChromiumControls(
          this.id,
          this.origin,
          (tabEvent) => this.emitEvent(tabEvent),
          (reason) => this.endSharing(reason),
        );
    if (this.#closed || getHttpOrigin(url) !== this.origin) return controls.release();
    if (!this.#listener.isHostConnected()) {
      controls.release();
      throw new Error('The host has gone. Share the tab again when it is back.');
    }
    this.share = { controls };
    void setEndReason(this.id);
    const entries = this.log.all
      .filter(({ at }) => at >= this.log.loadedAt)
      .map((entry) => ({ ...entry, exchange: undefined }));
    this.emitEvent({ event: 'began', session, engine: isGeckoExtension ? 'firefox' : 'chromium', url, title, entries });
    for (const doc of this.docs) this.#reportAttached(doc);
    showBadge(this.id, true);
    this.#listener.onChange();
  }

  /** `reason` is undefined if the operator ended the sharing. */
  endSharing(reason?: string): void {
    if (!this.share) return;
    this.emitEvent({ event: 'ended', why: reason ?? 'the operator stopped sharing it' });
    for (const doc of this.docs) {
      this.#sendToHost({ type: 'detached', doc: doc.id });
      // The agent may have had a click in progress, and the press guard must not keep blocking the operator's input.
      doc.call('disarm').catch(() => {});
    }
    this.share.controls.release();
    this.share = undefined;
    void setEndReason(this.id, reason);
    showBadge(this.id, false, reason);
    this.#listener.onChange();
  }

  emitEvent(tabEvent: SharedTabEvent): void {
    this.#sendToHost({ type: 'sharing', tab: this.id, event: tabEvent });
  }

  close(reason?: string): void {
    this.#closed = true;
    this.endSharing(reason);
    this.#stopObserving();
    for (const doc of this.docs) doc.deactivateScript();
    this.docs.clear();
  }

  #reportAttached({ id, frame }: DocumentPort): void {
    this.#sendToHost({ type: 'attached', doc: id, tab: this.id, frame });
  }

  #detachDocument(doc: DocumentPort): void {
    if (!this.docs.delete(doc)) return;
    this.#sendToHost({ type: 'detached', doc: doc.id });
    doc.rejectPendingCalls();
    this.#listener.onChange();
  }

  /** All messages to the host pass through here, and are dropped unless the tab is shared. */
  #sendToHost(message: ExtensionMessage): void {
    if (this.share) this.#listener.sendToHost(message);
  }
}
