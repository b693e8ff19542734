import type { EventEmitter } from 'node:events';
import { createRequire } from 'node:module';
import type * as Playwright from 'playwright-core';

/** Loads Playwright on first use. */
export function loadPlaywright(): typeof Playwright {
  return createRequire(import.meta.url)('playwright-core');
}

// The code below uses Playwright's private API, which is safe only because package.json pins the exact version.

interface ClientObject {
  _guid: string;
  _connection: { toImpl(of: object): unknown };
}

/** The server-side implementation of the public Playwright `object`. */
export function getImplementation<Inner>(object: object): Inner {
  return (object as ClientObject)._connection.toImpl(object) as Inner;
}

interface BidiSession extends EventEmitter {
  sessionId: string;
  send(method: string, params: object): Promise<unknown>;
}

/** Playwright's BiDi session for a page of stock Firefox. */
export function getPageBidiSession(page: Playwright.Page): BidiSession {
  return getImplementation<{ delegate: { _session: BidiSession } }>(page).delegate._session;
}

export function getBrowserBidiSession(browser: Playwright.Browser): BidiSession {
  return getImplementation<{ _browserSession: BidiSession }>(browser)._browserSession;
}

interface JugglerSession extends EventEmitter {
  send(method: string, params?: Record<string, unknown>): Promise<unknown>;
}

/** Playwright's protocol session for a page of Camoufox. */
export function getJugglerSession(page: Playwright.Page): JugglerSession {
  return getImplementation<{ delegate: { _session: JugglerSession } }>(page).delegate._session;
}

/** The path to which the browser writes `download`. The public `path()` waits for completion. */
export function getDownloadPath(download: Playwright.Download): string {
  return getImplementation<{ _localPath: string }>((download as unknown as { _artifact: object })._artifact)._localPath;
}

/** Frees `request` and its response. Playwright does so only after 10,000 more requests, which use 180 MB. */
export function disposeRequest(request: Playwright.Request): void {
  const { _guid, _connection } = request as unknown as ClientObject;
  const server = _connection.toImpl(_connection) as {
    _dispatcherByGuid: Map<string, { _dispose(reason: 'gc'): void }>;
  };
  server._dispatcherByGuid.get(_guid)?._dispose('gc');
}

/** Applies to the next trace. Otherwise its raw files, which include cookies, would remain until the browser exits. */
export function setRawTraceDirectory(context: Playwright.BrowserContext, directory: string): void {
  getImplementation<{ tracing: { _precreatedTracesDir: string } }>(context).tracing._precreatedTracesDir = directory;
}
