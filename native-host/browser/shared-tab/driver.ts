/** Drives a tab that an operator has shared from their own browser, through the extension alone. */

import type { NetworkRequest } from '../../protocol/console.ts';
import { ReynardError } from '../../protocol/errors.ts';
import { MAX_TIMER_DELAY_MS } from '../../protocol/limits.ts';
import type { Input, SharedTabEvent } from '../../protocol/sharing.ts';
import { keepNewest } from '../../runtime/keep-newest.ts';
import { type Capabilities, getSharedTabCapabilities } from '../capabilities.ts';
import type { ScreenshotOptions, TabDriver } from '../driver.ts';
import type { ExtensionLink, RemoteDocument } from '../extension-link/link.ts';
import { TabEventSource } from '../tab-events.ts';
import { createSharedKeyboard, createSharedMouse } from './input.ts';

/** Timeout for a history navigation to start, and for the content script to attach in a new document. */
const NAVIGATION_EVENT_TIMEOUT_MS = 3000;
const MAX_PENDING_REQUESTS = 1000;

export class SharedDriver extends TabEventSource implements TabDriver {
  readonly capabilities: Capabilities;
  readonly engine: string;
  /** Never aborts: the exit of the operator's browser only ends the sharing, and the session loses no logins. */
  readonly ended: AbortSignal = new AbortController().signal;
  readonly mouse = createSharedMouse((input) => this.#sendInput(input));
  readonly keyboard = createSharedKeyboard((input) => this.#sendInput(input));
  readonly #link: ExtensionLink;
  readonly #tab: number;
  readonly #onClose: () => void;
  readonly #closeController = new AbortController();
  readonly #pendingRequests = new Map<string, NetworkRequest>();
  #url: string;
  #lastUrlChange: { url: string; fresh: boolean } | undefined;
  #navigation: NetworkRequest | undefined;
  #dialogOpen = false;
  /** Set when a navigation has failed, which is reported before its error page loads. */
  #errorPageShown: (() => boolean) | undefined;

  constructor(link: ExtensionLink, tab: number, { engine, url }: { engine: string; url: string }, onClose: () => void) {
    super();
    this.#link = link;
    this.#tab = tab;
    this.engine = engine;
    this.capabilities = getSharedTabCapabilities(engine);
    this.#url = url;
    this.#onClose = onClose;
  }

  handleEvent(sharedTabEvent: SharedTabEvent): void {
    if (sharedTabEvent.event === 'moved') {
      this.#url = sharedTabEvent.url;
      this.#lastUrlChange = sharedTabEvent;
      this.emit({ type: 'navigationCommitted' });
    } else if (sharedTabEvent.event === 'exchange') this.#recordRequest(sharedTabEvent.id, sharedTabEvent.exchange);
    else if (sharedTabEvent.event === 'dialogClosed') this.#dialogOpen = false;
    else if (sharedTabEvent.event === 'dialog') {
      this.#dialogOpen = true;
      const answer = async (accept: boolean, text?: string): Promise<void> => {
        // The operator may have answered it.
        if (this.#dialogOpen) await this.#getLink().call('answerDialog', { tab: this.#tab, accept, text });
      };
      this.emit({
        type: 'dialogOpened',
        dialog: { type: sharedTabEvent.type, message: sharedTabEvent.message, answer },
      });
    }
  }

  getUrl(): string {
    return this.#url;
  }

  /** The extension reports only the current document. */
  protected isCurrent(): boolean {
    return true;
  }

  async navigate(target: URL | 'back' | 'forward' | 'refresh'): Promise<boolean> {
    const waitUntil = (condition: () => unknown, timeoutMs: number) =>
      this.#link.changes.waitUntil(condition, timeoutMs, this.#closeController.signal);
    // A back navigation before the error page commits would skip one history entry.
    if (this.#errorPageShown) await waitUntil(this.#errorPageShown, NAVIGATION_EVENT_TIMEOUT_MS);
    this.#errorPageShown = undefined;
    const [previousUrlChange, navigation, top] = [this.#lastUrlChange, this.#navigation, this.#getTopDocument()];
    if (!(await this.#getLink().call('navigate', { tab: this.#tab, to: String(target) }))) return false;
    const [hasUrlChanged, hasNewRequest] = [
      () => this.#lastUrlChange !== previousUrlChange,
      () => this.#navigation !== navigation,
    ];
    // At the end of its history, Firefox neither navigates nor reports an error.
    if (
      (target === 'back' || target === 'forward') &&
      !(await waitUntil(() => hasUrlChanged() || hasNewRequest(), NAVIGATION_EVENT_TIMEOUT_MS))
    )
      return false;
    await waitUntil(() => hasUrlChanged() || (hasNewRequest() && this.#navigation?.failure), MAX_TIMER_DELAY_MS);
    if (!hasUrlChanged()) throw new Error(this.#navigation?.failure);
    if (this.#lastUrlChange?.fresh)
      await waitUntil(() => this.#getTopDocument() && this.#getTopDocument() !== top, NAVIGATION_EVENT_TIMEOUT_MS);
    return true;
  }

  stopLoading(): void {
    if (!this.#closeController.signal.aborted)
      this.#getTopDocument()
        ?.call('stop')
        .catch(() => {});
  }

  async takeScreenshot({ format, clip }: ScreenshotOptions): Promise<Buffer> {
    const area = clip ?? (await this.#getTopDocument()?.call('extent'))?.viewport;
    if (!area) throw new ReynardError('page-changed', 'The page navigated during the capture. Capture it again.');
    const options = { format, clip: area, beyond: clip !== undefined };
    return Buffer.from(await this.#getLink().call('screenshot', { tab: this.#tab, options }), 'base64');
  }

  async printPdf(): Promise<Buffer> {
    return Buffer.from(await this.#getLink().call('pdf', { tab: this.#tab }), 'base64');
  }

  /** Only ends the sharing. */
  async close(): Promise<void> {
    if (this.#closeController.signal.aborted) return;
    this.#closeController.abort(
      new ReynardError('tab-not-found', 'That tab is no longer shared. Ask the operator to share it.'),
    );
    this.#onClose();
  }

  /** Throws after `close`, since the same tab may then be shared with another session. */
  #getLink(): ExtensionLink {
    this.#closeController.signal.throwIfAborted();
    return this.#link;
  }

  #getTopDocument(): RemoteDocument | undefined {
    return [...this.#link.getTab(this.#tab).docs].find(({ frame }) => frame === 0);
  }

  async #sendInput(input: Input): Promise<void> {
    await this.#getLink().call('input', { tab: this.#tab, input });
  }

  #recordRequest(id: string, update: NetworkRequest): void {
    const existingRequest = this.#pendingRequests.get(id);
    const hadResponse = existingRequest?.status !== undefined;
    const request = Object.assign(existingRequest ?? update, update);
    if (request.navigation && !existingRequest) {
      this.#navigation = request;
      this.#errorPageShown = undefined;
    }
    if (request === this.#navigation && request.failure && !request.cancelled && !request.status) {
      // Only Firefox reports the navigation to its error page.
      this.#url = request.url;
      this.#errorPageShown = () =>
        !this.#getTopDocument() && (this.engine !== 'firefox' || this.#lastUrlChange?.url === request.url);
    }
    this.#pendingRequests.set(id, request);
    if (request.endedAt) this.#pendingRequests.delete(id);
    keepNewest(this.#pendingRequests, MAX_PENDING_REQUESTS);
    if (!existingRequest) this.emit({ type: 'requestStarted', request });
    if (!hadResponse && request.status !== undefined) this.emit({ type: 'responseStarted', request });
    if (request.endedAt) this.emit({ type: 'requestFinished', request });
  }
}
