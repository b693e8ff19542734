/** The interfaces between sessions and browsers. Nothing above them depends on the engine. */
import type { Keyboard, Mouse, Cookie as StoredCookie } from 'playwright-core';
import type { HttpCredentials } from '../guards/credentials.ts';
import type { NetworkRequest } from '../protocol/console.ts';
import type { ConsoleEntry } from '../protocol/extension.ts';
import type { Box } from '../protocol/page.ts';
import type { Capabilities } from './capabilities.ts';
import type { RemoteDocument } from './extension-link/link.ts';

export interface Dialog {
  type: string;
  message: string;
  answer(accept: boolean, text?: string): Promise<void>;
}

export interface Download {
  name: string;
  url: string;
  getReceivedBytes(): Promise<number>;
  /** Resolves to the path of a temporary file once the download is complete. */
  finished: Promise<string>;
  cancel(): void;
}

/** The browser's and the extension's events for one tab, in the order in which they became known. */
export type TabEvent =
  /** The top frame has a new URL. */
  | { type: 'navigationCommitted' }
  /** Both the browser and the extension have reported a new top document. */
  | { type: 'topDocumentAttached'; url: string }
  | { type: 'topDocumentDetached' | 'frameAttached' | 'frameDetached' }
  /** The events of one request carry the same object. */
  | { type: 'requestStarted' | 'responseStarted' | 'requestFinished'; request: NetworkRequest }
  /** The page has opened a WebSocket or started a worker. */
  | { type: 'channelOpened' }
  | { type: 'consoleEntryAdded'; entry: ConsoleEntry }
  | { type: 'dialogOpened'; dialog: Dialog }
  | { type: 'downloadStarted'; download: Download }
  /** Each is followed by its `Opened` event, which can take a while. */
  | { type: 'popupOpening' | 'fileChooserOpening' }
  | { type: 'popupOpened'; driver: TabDriver }
  | { type: 'fileChooserOpened'; setFiles(paths: string[]): Promise<void> }
  | { type: 'crashed' }
  | { type: 'closed' };

export interface ScreenshotOptions {
  format: 'png' | 'jpeg';
  /** In page coordinates. Defaults to the viewport. */
  clip?: Box;
}

export interface TabDriver {
  /** For replies only: behaviour depends on `capabilities`. */
  readonly engine: string;
  readonly capabilities: Capabilities;
  /** Undefined for a tab that is shared from the operator's own browser. */
  readonly context?: ContextDriver;
  /** Aborts when the browser exits. */
  readonly ended: AbortSignal;
  readonly mouse: Pick<Mouse, 'click' | 'move' | 'down' | 'up'> & Partial<Pick<Mouse, 'wheel'>>;
  readonly keyboard: Pick<Keyboard, 'down' | 'up' | 'press' | 'type' | 'insertText'>;
  readonly documents: RemoteDocument[];
  readonly topDocument: RemoteDocument | undefined;
  /** Sets the only listener. Returns the function that removes it. */
  subscribe(listener: (event: TabEvent) => void): () => void;
  getUrl(): string;
  /** Resolves once the navigation commits, or to false if the history has no such entry. */
  navigate(target: URL | 'back' | 'forward' | 'refresh'): Promise<boolean>;
  /** Runs `input` with this tab's window focused, if the browser requires that. */
  runWithFocus?<T>(input: () => Promise<T>): Promise<T>;
  /** Activates the tab, if the browser throttles rendering in background tabs. */
  bringToFront?(): void;
  /** Runs `source` in the page's main world, before the scripts of each later document. */
  addInitScript?(source: string): Promise<void>;
  /** Bypasses the HTTP cache. With `keepsOwnResponses`, what this job's earlier tabs loaded may be reused. */
  requireFreshResponses?(keepsOwnResponses: boolean): Promise<void>;
  stopLoading(): void;
  /** This and `evaluate` are absent where `capabilities` lacks them. */
  resize?(size: { width: number; height: number }): Promise<void>;
  takeScreenshot(options: ScreenshotOptions): Promise<Buffer>;
  printPdf(): Promise<Buffer>;
  /** Evaluates `expression` in the page's main world, and awaits the result. */
  evaluate?(expression: string): Promise<unknown>;
  close(): Promise<void>;
}

export type Cookie = Omit<StoredCookie, 'sameSite'> & Partial<Pick<StoredCookie, 'sameSite'>>;

/** One browser context: a cookie jar and its tabs, behind one network guard. */
export interface ContextDriver {
  readonly engine: string;
  /** Aborts when the browser exits. */
  readonly ended: AbortSignal;
  readonly isClosed: boolean;
  openTab(): Promise<TabDriver>;
  /** All cookies, or those that may apply to `url`. */
  getCookies(url?: string): Promise<Cookie[]>;
  addCookies(cookies: Cookie[]): Promise<void>;
  /** Answers the HTTP challenges of `origin` with `credentials`, replacing those of any other origin. */
  setCredentials(origin: string, credentials: HttpCredentials): Promise<void>;
  /** Records all tabs. The raw files, which include cookies, go into `rawDirectory`. */
  startTrace(title: string, rawDirectory: string): Promise<void>;
  /** Writes the archive to `path`, or discards the trace. */
  stopTrace(path?: string): Promise<void>;
  close(): Promise<void>;
}
