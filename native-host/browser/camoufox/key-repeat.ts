/**
 * Camoufox repeats a key that has been down for 500 ms. A key is released only after the page has handled its press, so
 * a slow page would get doubled characters, or a second Enter.
 */
import type { Page } from 'playwright-core';
import { getJugglerSession } from '../playwright/library.ts';

export function disableKeyRepeat(page: Page): void {
  const session = getJugglerSession(page);
  const send = session.send.bind(session);
  session.send = (method, params) => {
    const result = send(method, params);
    // A keyup with `text` stops the repeat, and is then rejected before the page sees it. For Shift it has side effects.
    if (method === 'Page.dispatchKeyEvent' && params?.type === 'keydown' && params.key !== 'Shift')
      send(method, { ...params, type: 'keyup', text: ' ' }).catch(() => {});
    return result;
  };
}
