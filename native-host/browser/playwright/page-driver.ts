/** Drives a tab of a browser that the host launched, through Playwright. */

import type { ConsoleMessage, Frame, Page, Response } from 'playwright-core';
import { DOCUMENT_LOG_PREFIX } from '../../protocol/extension.ts';
import { truncateText } from '../../runtime/text.ts';
import { pause, raceWithTimeout } from '../../runtime/waiting.ts';
import { disableKeyRepeat } from '../camoufox/key-repeat.ts';
import { CAPABILITIES, type Capabilities } from '../capabilities.ts';
import { DevTools } from '../chromium/devtools.ts';
import type { ContextDriver, ScreenshotOptions, TabDriver } from '../driver.ts';
import type { RemoteDocument } from '../extension-link/link.ts';
import { watchBidiDownloads } from '../firefox/bidi-downloads.ts';
import { createBidiMouse } from '../firefox/bidi-mouse.ts';
import { withFocus } from '../firefox/window-focus.ts';
import type { RunningBrowser } from '../supervision/launch.ts';
import { TabEventSource } from '../tab-events.ts';
import { toDownload } from './downloads.ts';
import { requireFreshResponses } from './http-cache.ts';
import { getJugglerSession, getPageBidiSession } from './library.ts';
import { watchRequests } from './requests.ts';

const ATTACH_TIMEOUT_MS = 30_000;
const STOP_TIMEOUT_MS = 1000;

export class PageDriver extends TabEventSource implements TabDriver {
  readonly page: Page;
  readonly engine: string;
  readonly ended: AbortSignal;
  readonly mouse: TabDriver['mouse'];
  readonly keyboard: TabDriver['keyboard'];
  readonly capabilities: Capabilities;
  readonly context: ContextDriver;
  readonly #running: RunningBrowser;
  readonly #devtools: DevTools | undefined;
  #announcedDocumentId: string | undefined;
  /** The pending stop command. If it arrived late, it would cancel the next navigation. */
  #stopping: Promise<unknown> | undefined;

  constructor(page: Page, running: RunningBrowser, context: ContextDriver) {
    super();
    this.page = page;
    this.#running = running;
    this.engine = running.engine.name;
    this.ended = running.ended;
    this.mouse = this.engine === 'firefox' ? createBidiMouse(page) : page.mouse;
    this.keyboard = page.keyboard;
    this.capabilities = CAPABILITIES[running.engine.name];
    this.context = context;
    this.#devtools = running.engine.family === 'chromium' ? new DevTools(page) : undefined;
    if (running.headless) this.#devtools?.hidePasskeyPrompts();

    page.on('console', (message) => this.#onConsole(message));
    page.on('framenavigated', (frame) => frame === page.mainFrame() && this.emit({ type: 'navigationCommitted' }));
    page.on('dialog', (dialog) =>
      this.emit({
        type: 'dialogOpened',
        dialog: {
          type: dialog.type(),
          message: dialog.message(),
          answer: (accept, text) => (accept ? dialog.accept(text ?? dialog.defaultValue()) : dialog.dismiss()),
        },
      }),
    );
    if (this.engine === 'firefox') {
      watchBidiDownloads(page, running, (download) => this.emit({ type: 'downloadStarted', download }));
      // Playwright answers only Basic challenges, though Firefox uses the credentials for any scheme.
      getPageBidiSession(page).prependListener('network.authRequired', ({ response }) =>
        response.authChallenges?.push({ scheme: 'Basic' }),
      );
      getPageBidiSession(page).on(
        'input.fileDialogOpened',
        ({ element }) => element && this.emit({ type: 'fileChooserOpening' }),
      );
    } else {
      page.on('download', (download) => this.emit({ type: 'downloadStarted', download: toDownload(download) }));
    }
    if (this.engine === 'camoufox') {
      getJugglerSession(page).on('Page.fileChooserOpened', () => this.emit({ type: 'fileChooserOpening' }));
      disableKeyRepeat(page);
    }
    this.#devtools?.onFileChooserOpened(() => this.emit({ type: 'fileChooserOpening' }));
    page.on('filechooser', (chooser) =>
      this.emit({ type: 'fileChooserOpened', setFiles: (paths) => chooser.setFiles(paths) }),
    );
    page.on('crash', () => this.emit({ type: 'crashed' }));
    page.on('close', () => this.emit({ type: 'closed' }));
    page.on('websocket', () => this.emit({ type: 'channelOpened' }));
    page.on('worker', () => this.emit({ type: 'channelOpened' }));
    watchRequests(
      page,
      this.engine,
      (event) => this.emit(event),
      (request) => this.#devtools?.isWorkerScript(request.url()) ?? false,
    );
  }

  /** Processes the document id that a popup logged before Playwright reported the page. */
  async replayAnnouncement(): Promise<void> {
    // Juggler reports the message ahead of its navigation, so the default filter would omit it.
    const announcement = (await this.page.consoleMessages({ filter: 'all' })).findLast(isAnnouncement);
    if (announcement && !this.#announcedDocumentId) this.#onConsole(announcement);
  }

  getUrl(): string {
    return this.page.url();
  }

  protected isCurrent(doc: RemoteDocument): boolean {
    return doc.id === this.#announcedDocumentId;
  }

  async navigate(target: URL | 'back' | 'forward' | 'refresh'): Promise<boolean> {
    const options = { waitUntil: 'commit', timeout: 0 } as const;
    await this.#stopping;
    if (target instanceof URL) await this.page.goto(target.href, options);
    else if (target === 'refresh') await this.page.reload(options);
    else {
      let hasNavigated = false;
      const onNavigated = (frame: Frame): void => {
        hasNavigated ||= frame === this.page.mainFrame();
      };
      this.page.on('framenavigated', onNavigated);
      const response = await this.#traverseHistory(target === 'back' ? 'goBack' : 'goForward').finally(() =>
        this.page.off('framenavigated', onNavigated),
      );
      return hasNavigated || response !== null;
    }
    return true;
  }

  runWithFocus<T>(input: () => Promise<T>): Promise<T> {
    return this.engine === 'firefox' ? withFocus(this.#running.browser, this.page, input) : input();
  }

  bringToFront(): void {
    this.#devtools?.bringToFront();
  }

  requireFreshResponses(keepsOwnResponses: boolean): Promise<void> {
    return requireFreshResponses(this.page, this.#running.engine.family, !keepsOwnResponses);
  }

  stopLoading(): void {
    const stopping =
      this.#devtools?.stopLoading() ?? this.#running.link.getDocument(this.#announcedDocumentId ?? '')?.call('stop');
    this.#stopping = stopping && raceWithTimeout(STOP_TIMEOUT_MS, stopping).catch(() => {});
  }

  resize(size: { width: number; height: number }): Promise<void> {
    return this.page.setViewportSize(size);
  }

  takeScreenshot({ format, clip }: ScreenshotOptions): Promise<Buffer> {
    if (this.#devtools && !clip) return this.#devtools.captureViewport(format);
    // Hiding the caret would inject a style into the page.
    return this.page.screenshot({
      type: format,
      clip,
      fullPage: clip !== undefined,
      scale: 'css',
      caret: 'initial',
      timeout: 0,
    });
  }

  printPdf(): Promise<Buffer> {
    return this.page.pdf({ printBackground: true });
  }

  evaluate(expression: string): Promise<unknown> {
    return this.page.evaluate(this.#running.worldPrefix + expression);
  }

  async addInitScript(source: string): Promise<void> {
    await this.page.addInitScript(this.#running.worldPrefix + source);
  }

  close(): Promise<void> {
    return this.page.close();
  }

  /** Retries: while Chromium commits its error page, `getNavigationHistory` fails and no navigation starts. */
  async #traverseHistory(method: 'goBack' | 'goForward'): Promise<Response | null> {
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.page[method]({ waitUntil: 'commit', timeout: 0 });
      } catch (error) {
        if (attempt === 50 || !/getNavigationHistory.*Not attached/.test(String(error))) throw error;
        await pause(40);
      }
    }
  }

  #onConsole(message: ConsoleMessage): void {
    const text = message.text();
    const { url, lineNumber } = message.location();
    const type = message.type();
    if (isAnnouncement(message)) void this.#onAnnouncement(text.slice(DOCUMENT_LOG_PREFIX.length));
    // The extension cannot observe workers, or Chromium's own messages (CORS, mixed content), which have no arguments.
    const isHiddenFromExtension =
      message.worker() ||
      (this.#running.engine.family === 'chromium' &&
        !message.args().length &&
        !text.startsWith('Failed to load resource'));
    if (isHiddenFromExtension && text && (type === 'error' || type === 'warning')) {
      this.emit({
        type: 'consoleEntryAdded',
        entry: {
          kind: type,
          text: truncateText(text, 2000),
          stack: url ? `${url}:${lineNumber + 1}` : undefined,
          count: 1,
        },
      });
    }
    if (text && (type === 'log' || type === 'info'))
      this.emit({ type: 'consoleEntryAdded', entry: { kind: 'log', text: truncateText(text, 2000), count: 1 } });
    // Each handle would retain its object, in both the page and the host.
    for (const handle of message.args()) handle.dispose().catch(() => {});
  }

  /** A page can log the prefix too, but it cannot know the id of any document. */
  async #onAnnouncement(id: string): Promise<void> {
    const { link } = this.#running;
    if (!/^[\da-f]{32}$/.test(id)) return;
    this.#announcedDocumentId = id;
    this.synchronizeDocuments();
    const doc = await link.changes.waitUntil(
      () => link.getDocument(id) ?? this.#announcedDocumentId !== id,
      ATTACH_TIMEOUT_MS,
    );
    if (typeof doc !== 'object') return;
    this.remoteTab = doc.tab;
    this.synchronizeDocuments();
  }
}

/** Whether `message` is a content script's report of its document id. */
function isAnnouncement(message: ConsoleMessage): boolean {
  return (
    message.type() === 'debug' &&
    message.text().startsWith(DOCUMENT_LOG_PREFIX) &&
    !message.location().url.startsWith('http')
  );
}
