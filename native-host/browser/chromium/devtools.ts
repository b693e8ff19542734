/** Chromium operations that work better as direct CDP commands than through Playwright. */

import type { BrowserContext, CDPSession, Page } from 'playwright-core';
import { keepNewest } from '../../runtime/keep-newest.ts';
import type { ScreenshotOptions } from '../driver.ts';
import { getImplementation } from '../playwright/library.ts';

interface FrameSession {
  _client: Pick<CDPSession, 'send' | 'on'>;
}

interface InnerPage {
  delegate: { _mainFrameSession: FrameSession; _sessions: Map<string, FrameSession> };
}

const MAX_WORKER_URLS = 100;

/** The known foreground tab of each context. Any new tab may replace it. */
const foregroundPages = new WeakMap<BrowserContext, Page | undefined>();

export class DevTools {
  readonly #page: Page;
  /** Playwright's CDP session. Commands on a second session could be reordered relative to those of the next call. */
  readonly #session: FrameSession['_client'];
  readonly #workerUrls = new Set<string>();

  constructor(page: Page) {
    const { _mainFrameSession } = getImplementation<InnerPage>(page).delegate;
    this.#session = _mainFrameSession._client;
    this.#page = page;
    foregroundPages.set(page.context(), page.context().pages().length === 1 ? page : undefined);
    // A link whose `target` names a tab brings that tab to the foreground.
    page.on(
      'framenavigated',
      () => foregroundPages.get(page.context()) !== page && foregroundPages.delete(page.context()),
    );
    this.#session.on('Network.requestWillBeSent', ({ loaderId, request }) => {
      if (!loaderId) keepNewest(this.#workerUrls.add(request.url), MAX_WORKER_URLS);
    });
  }

  /** The response to a shared worker's script goes to the worker's own target, so the page never reports it. */
  isWorkerScript(url: string): boolean {
    return this.#workerUrls.has(url);
  }

  /** Calls `listener` as soon as a file chooser opens. Playwright queries the page first, so a reply can precede it. */
  onFileChooserOpened(listener: () => void): void {
    const { _sessions } = getImplementation<InnerPage>(this.#page).delegate;
    const subscribedSessions = new WeakSet<FrameSession>();
    const subscribeToSessions = (): void => {
      for (const session of _sessions.values()) {
        if (!subscribedSessions.has(session))
          session._client.on('Page.fileChooserOpened', (event) => event.backendNodeId && listener());
        subscribedSessions.add(session);
      }
    };
    subscribeToSessions();
    // An out-of-process frame gets a session when it navigates.
    this.#page.on('framenavigated', subscribeToSessions);
  }

  /** After three undisplayed frames, a background tab is throttled to one frame per second. No switch disables that. */
  bringToFront(): void {
    const page = this.#page;
    if (foregroundPages.get(page.context()) === page) return;
    foregroundPages.set(page.context(), page);
    this.#session.send('Page.bringToFront').catch(() => {});
  }

  /** A prompt would capture all the tab's input, and cannot be closed when headless. The request stays pending. */
  hidePasskeyPrompts(): void {
    this.#session.send('WebAuthn.enable', { enableUI: false }).catch(() => {});
  }

  /** The page cannot stop a browser-initiated navigation. */
  async stopLoading(): Promise<void> {
    await this.#session.send('Page.stopLoading');
  }

  /** Skips Playwright's per-frame preparation, and uses faster compression. */
  async captureViewport(format: ScreenshotOptions['format']): Promise<Buffer> {
    const { data } = await this.#session.send('Page.captureScreenshot', { format, optimizeForSpeed: true });
    return Buffer.from(data, 'base64');
  }
}
