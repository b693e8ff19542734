/** The part that all tab drivers share: it merges the extension's events for a tab into the driver's own. */
import type { TabEvent } from './driver.ts';
import type { RemoteDocument, RemoteTab } from './extension-link/link.ts';

export abstract class TabEventSource {
  /** The extension's handle for this tab, once it is known. */
  remoteTab: RemoteTab | undefined;
  #listener: ((event: TabEvent) => void) | undefined;
  #releaseRemoteTab: (() => void) | undefined;
  #reportedTop: RemoteDocument | undefined;

  abstract getUrl(): string;
  /** Whether the browser's latest events name `doc` as the top document. */
  protected abstract isCurrent(doc: RemoteDocument): boolean;

  get documents(): RemoteDocument[] {
    return [...(this.remoteTab?.docs ?? [])];
  }

  get topDocument(): RemoteDocument | undefined {
    return this.documents.find((doc) => doc.frame === 0 && this.isCurrent(doc));
  }

  get hasListener(): boolean {
    return this.#listener !== undefined;
  }

  subscribe(listener: (event: TabEvent) => void): () => void {
    this.#listener = listener;
    this.synchronizeDocuments();
    return () => {
      this.#releaseRemoteTab?.();
      this.#listener = this.#releaseRemoteTab = undefined;
    };
  }

  emit(event: TabEvent): void {
    this.#listener?.(event);
  }

  /** Reports a change of `topDocument`. The extension's events stay buffered until there is a listener. */
  protected synchronizeDocuments(): void {
    if (!this.#listener) return;
    const { topDocument } = this;
    if (topDocument !== this.#reportedTop) {
      this.#reportedTop = topDocument;
      this.emit(topDocument ? { type: 'topDocumentAttached', url: this.getUrl() } : { type: 'topDocumentDetached' });
    }
    if (this.#releaseRemoteTab || !this.remoteTab) return;
    // `claim` replays the buffered events, which re-enter this method.
    this.#releaseRemoteTab = () => {};
    this.#releaseRemoteTab = this.remoteTab.claim((event) => {
      if (event.type === 'console') for (const entry of event.entries) this.emit({ type: 'consoleEntryAdded', entry });
      else if (event.type === 'opening') this.emit({ type: 'popupOpening' });
      else if (event.type === 'attached' && event.frame !== 0) this.emit({ type: 'frameAttached' });
      else if (event.type === 'detached' && event.doc !== this.#reportedTop?.id) this.emit({ type: 'frameDetached' });
      else this.synchronizeDocuments();
    });
  }
}
