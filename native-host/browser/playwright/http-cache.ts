/** Prevents a tab from loading previously cached responses. */
import type { CDPSession, Page } from 'playwright-core';
import type { Engine } from '../engine.ts';
import { getImplementation } from './library.ts';

interface ChromiumPage {
  delegate: { _mainFrameSession: { _client: Pick<CDPSession, 'send'> } };
}

/**
 * Call this before the tab's first navigation. `isFirstTab` is false for later tabs of the same job, which may reuse
 * what the job itself has loaded.
 */
export async function requireFreshResponses(page: Page, family: Engine['family'], isFirstTab: boolean): Promise<void> {
  // Gecko adds the header before its cache lookup and after its CORS check. Juggler's `setCacheDisabled` is no
  // substitute: in Camoufox it only stops writes to the cache.
  if (family === 'gecko') return page.setExtraHTTPHeaders({ 'Cache-Control': 'max-age=0' });
  // In Chromium that header would force CORS preflights, and disabling the cache would reload every asset per page.
  const session = getImplementation<ChromiumPage>(page).delegate._mainFrameSession._client;
  await Promise.all([
    session.send('Network.setBypassServiceWorker', { bypass: true }),
    isFirstTab && session.send('Network.clearBrowserCache'),
  ]);
}
