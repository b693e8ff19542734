/** One tab of a session: the state reported by its driver and the extension. Calls use it through a `TabOperation`. */

import PQueue from 'p-queue';
import type { Dialog, Download, TabDriver, TabEvent } from '../browser/driver.ts';
import type { RemoteDocument } from '../browser/extension-link/link.ts';
import type { HttpCredentials } from '../guards/credentials.ts';
import type { NetworkGuard } from '../guards/network.ts';
import type { NetworkRequest } from '../protocol/console.ts';
import { quote, ReynardError } from '../protocol/errors.ts';
import type { Point } from '../protocol/page.ts';
import type { Settings } from '../protocol/settings.ts';
import { ConsoleLog, createFailureEntry } from '../runtime/console-log.ts';
import { ChangeNotifier, raceWithTimeout } from '../runtime/waiting.ts';
import { isDocumentTruncated } from './idle/state.ts';
import { IdleTracker } from './idle/tracker.ts';
import { awaitCause, createBrowserRestartedError, createTabNotFoundError } from './losses.ts';
import { NetworkLog } from './network-log.ts';
import { TakeoverLock } from './takeover-lock.ts';

/** The interface that a tab requires from its owner. */
export interface TabOwner {
  settings: Settings;
  network: NetworkGuard;
  onPopup(opener: Tab, driver: TabDriver): void;
  onDownload(download: Download, tab: Tab): Promise<void>;
  /** If set, dialogs go here and do not interrupt the tab. */
  onDialog?(dialog: Dialog): void;
  onClosed(tab: Tab, reason: ReynardError): void;
}

const CLOSE_TIMEOUT_MS = 3000;
const MAX_LIVE_MESSAGES = 40;

export class Tab {
  readonly id: string;
  readonly changes = new ChangeNotifier();
  readonly operationQueue = new PQueue({ concurrency: 1 });
  readonly takeoverLock: TakeoverLock;
  readonly console: ConsoleLog;
  readonly network: NetworkLog;
  readonly idle = new IdleTracker();
  /** Downloads in progress. */
  readonly downloads = new Set<Download>();
  driver: TabDriver;
  title = '';
  /** True if another tab opened this one, in which case its page may close it. */
  isPopup = false;
  lastUsed = 0;
  /** The value of the `lastUsed` clock when the tab opened. */
  openedAt = 0;
  /** When the top document attached, in epoch milliseconds. */
  topAttachedAt = 0;
  /** When the previous top document attached, in epoch milliseconds. */
  previousTopAttachedAt = 0;
  /** When a call last navigated the tab to a URL, as opposed to a page-initiated navigation. */
  urlRequestedAt = 0;
  /** The credentials of the latest challenge that was answered, until a page loads without one. */
  offeredCredentials: HttpCredentials | undefined;
  dialog: Dialog | undefined;
  /** A prompt of the browser's own takes the tab's pointer input, until `replace`. */
  isInputBlocked = false;
  fileChooser: ((paths: string[]) => Promise<void>) | undefined;
  /** The texts of toasts and live regions that no reply has covered yet. */
  liveMessages: string[][] = [];
  /** The latest snapshot returned to the agent. */
  lastSnapshot: { doc: RemoteDocument; text: string } | undefined;
  /** The latest screenshot's origin in page coordinates; undefined for a viewport screenshot. */
  screenshotOrigin: Point | undefined;
  #interruption = new AbortController();
  #navigatedAt = 0;
  #ended = false;
  #unbind = (): void => {};
  readonly #owner: TabOwner;
  readonly #listeners = new Set<(event: TabEvent) => void>();

  constructor(id: string, driver: TabDriver, owner: TabOwner) {
    this.id = id;
    this.driver = driver;
    this.#owner = owner;
    this.takeoverLock = new TakeoverLock(id);
    const { captureConsole, consoleMaxEntries } = owner.settings;
    this.console = new ConsoleLog(captureConsole ? consoleMaxEntries : 0);
    this.network = new NetworkLog(captureConsole ? consoleMaxEntries : 0);
    this.#bind();
  }

  /** Aborted, with the error to report, while the page is unusable: a dialog is open, it crashed, or the tab closed. */
  get interruption(): AbortSignal {
    return this.#interruption.signal;
  }

  get docs(): RemoteDocument[] {
    return this.driver.documents;
  }

  get top(): RemoteDocument | undefined {
    return this.driver.topDocument;
  }

  /** The navigation that started since the latest action did, if any. */
  get newNavigation(): NetworkRequest | undefined {
    return this.idle.state.navigation?.isAwaited ? this.network.navigation : undefined;
  }

  /** The current URL. For the browser's error page, the URL that failed to load. */
  get url(): string {
    const url = this.driver.getUrl();
    return /^(chrome-error:|about:(net|cert)error)/.test(url) ? (this.network.navigation?.url ?? url) : url;
  }

  /** Whether the top document's connection broke before its end. */
  get isTruncated(): boolean {
    return isDocumentTruncated(this.idle.state, Date.now());
  }

  /** Set while the top document is a 401 response with an HTTP authentication challenge. */
  get authenticationChallenge(): { origin: string } | undefined {
    const { navigation } = this.network;
    return navigation?.isChallenge ? { origin: new URL(navigation.url).origin } : undefined;
  }

  /** Whether a navigation has failed and the browser has not yet committed its error page to the history. */
  get awaitsErrorPage(): boolean {
    const { failure, cancelled, startedAt = 0 } = this.network.navigation ?? {};
    return Boolean(failure) && !cancelled && this.#navigatedAt < startedAt;
  }

  /** The network guard's error for the connection to `url`. The browser reports only a generic proxy failure. */
  getConnectionFailure({ url, failure = '' }: Pick<NetworkRequest, 'url' | 'failure'>): ReynardError | undefined {
    return /BLOCKED|CORS|CERT|UNSAFE_PORT/.test(failure) ? undefined : this.#owner.network.failureOf(url);
  }

  /** Calls `listener` with each event, once the tab has handled it, until the result is disposed of. */
  listen(listener: (event: TabEvent) => void): Disposable {
    this.#listeners.add(listener);
    return { [Symbol.dispose]: () => this.#listeners.delete(listener) };
  }

  addLiveMessages(messages: string[][]): void {
    this.liveMessages = [...this.liveMessages, ...messages].slice(-MAX_LIVE_MESSAGES);
  }

  async answerDialog(accept: boolean, text?: string): Promise<void> {
    const { dialog } = this;
    this.dialog = undefined;
    this.#interruption = new AbortController();
    await dialog?.answer(accept, text);
  }

  /** Replaces a crashed or hung page with a blank one. The tab's id and logs are preserved. */
  async replace(): Promise<void> {
    const oldDriver = this.driver;
    this.#unbind();
    // Close first, or the new page might reuse the old page's process.
    await raceWithTimeout(
      CLOSE_TIMEOUT_MS,
      oldDriver.close().catch(() => {}),
    );
    if (!oldDriver.context) {
      const message = `Tab ${this.id} hangs, and a shared tab cannot be restarted. Ask the operator to share it again.`;
      this.#end(createTabNotFoundError(message));
      throw new ReynardError('unsupported', message);
    }
    const newDriver = await oldDriver.context.openTab().catch(async (error) => {
      await awaitCause(oldDriver.ended).catch(() => {});
      this.#end(
        oldDriver.ended.aborted
          ? createBrowserRestartedError(oldDriver.engine)
          : createTabNotFoundError(`Tab ${this.id} could not be restarted.`),
      );
      throw oldDriver.ended.aborted ? this.interruption.reason : error;
    });
    if (newDriver.ended.aborted) this.#end(createBrowserRestartedError(newDriver.engine));
    if (this.#ended) {
      newDriver.close().catch(() => {});
      throw this.interruption.reason;
    }
    this.driver = newDriver;
    this.dialog = undefined;
    this.isInputBlocked = false;
    this.#interruption = new AbortController();
    this.#bind();
  }

  async close(reason = `Tab ${this.id} was closed.`): Promise<void> {
    this.#end(createTabNotFoundError(reason));
    await raceWithTimeout(
      CLOSE_TIMEOUT_MS,
      this.driver.close().catch(() => {}),
    );
  }

  #end(reason: ReynardError): void {
    this.#ended = true;
    this.#unbind();
    this.#interrupt(reason);
    this.#owner.onClosed(this, reason);
  }

  #interrupt(reason: ReynardError): void {
    if (this.interruption.aborted) this.#interruption = new AbortController();
    this.#interruption.abort(reason);
    this.changes.notify();
  }

  #bind(): void {
    const { driver } = this;
    const onBrowserExit = (): void => this.#end(createBrowserRestartedError(driver.engine));
    driver.ended.addEventListener('abort', onBrowserExit);
    const unsubscribe = driver.subscribe((event) => {
      this.idle.handleTabEvent(event);
      this.#onEvent(event);
      for (const listener of this.#listeners) listener(event);
      this.changes.notify();
    });
    this.#unbind = () => {
      unsubscribe();
      driver.ended.removeEventListener('abort', onBrowserExit);
    };
  }

  #onEvent(event: TabEvent): void {
    switch (event.type) {
      case 'navigationCommitted':
        this.#navigatedAt = Date.now();
        break;
      case 'topDocumentAttached':
        this.previousTopAttachedAt = this.topAttachedAt;
        this.topAttachedAt = this.#navigatedAt = Date.now();
        this.console.loadedAt = this.network.navigation?.startedAt ?? 0;
        this.fileChooser = this.screenshotOrigin = undefined;
        break;
      case 'requestStarted':
        this.network.recordRequest(event.request);
        break;
      case 'responseStarted':
      case 'requestFinished':
        this.#onRequest(event.request);
        break;
      case 'consoleEntryAdded':
        this.console.add(event.entry);
        break;
      case 'fileChooserOpened':
        this.fileChooser = event.setFiles;
        break;
      case 'popupOpened':
        this.#owner.onPopup(this, event.driver);
        break;
      case 'downloadStarted':
        void this.#trackDownload(event.download);
        break;
      case 'dialogOpened':
        this.#onDialog(event.dialog);
        break;
      case 'crashed':
        this.#interrupt(
          new ReynardError(
            'page-crashed',
            `The page in tab ${this.id} crashed. Use camofox_act "refresh", or close the tab.`,
          ),
        );
        break;
      case 'closed':
        this.#onClosed();
    }
  }

  async #trackDownload(download: Download): Promise<void> {
    this.downloads.add(download);
    await this.#owner.onDownload(download, this);
    this.downloads.delete(download);
    this.idle.dispatch({ type: 'downloadFinished' });
    this.changes.notify();
  }

  #onDialog(dialog: Dialog): void {
    if (this.#owner.onDialog) return void this.#owner.onDialog(dialog);
    this.dialog = dialog;
    const description =
      dialog.type === 'beforeunload'
        ? 'asks whether to leave the page (beforeunload)'
        : `shows a dialog: ${dialog.type} ${quote(dialog.message, 1000)}`;
    this.#interrupt(
      new ReynardError(
        'dialog-open',
        `Tab ${this.id} ${description}. Answer it with camofox_act action "dialog" and accept true or false.`,
      ),
    );
  }

  #onClosed(): void {
    const { driver } = this;
    const message = `Tab ${this.id} was closed by its page${driver.capabilities.reportsCrashes ? '' : ', or crashed'}.`;
    // When a browser exits, Playwright closes its pages just before it reports the disconnection.
    setTimeout(() => !driver.ended.aborted && this.driver === driver && this.#end(createTabNotFoundError(message)), 5);
  }

  #onRequest(request: NetworkRequest): void {
    const { status = 0, failure, cancelled } = request;
    if (request.navigation && status >= 200 && status < 300) this.offeredCredentials = undefined;
    const cause = failure && !cancelled && status < 400 ? this.getConnectionFailure(request) : undefined;
    if (cause) request.failure = `${cause.code}: ${cause.message}`;
    const entry = createFailureEntry(request);
    if (entry) this.console.add(entry);
  }
}
