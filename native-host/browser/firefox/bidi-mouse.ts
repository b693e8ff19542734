/**
 * The mouse on stock Firefox. Playwright sends each movement, press and release as its own chain of actions, and
 * Firefox never counts a double click across chains. This sends a click as one chain.
 */
import type { BrowserContext, Page } from 'playwright-core';
import type { TabDriver } from '../driver.ts';
import { getPageBidiSession } from '../playwright/library.ts';
import { setMouseButtonState } from './window-focus.ts';

const BUTTONS = { left: 0, middle: 1, right: 2 };

/** A trace records only Playwright calls, so single clicks in these contexts go through Playwright. */
export const tracedContexts = new WeakSet<BrowserContext>();

export function createBidiMouse(page: Page): TabDriver['mouse'] {
  const { mouse } = page;
  return {
    move: (x, y, options) => mouse.move(x, y, options),
    wheel: (deltaX, deltaY) => mouse.wheel(deltaX, deltaY),
    down(options) {
      setMouseButtonState(page, true);
      return mouse.down(options);
    },
    up: (options) => mouse.up(options).finally(() => setMouseButtonState(page, false)),
    async click(x, y, { button = 'left', clickCount = 1, delay } = {}) {
      if (clickCount === 1 && tracedContexts.has(page.context())) return mouse.click(x, y, { button, delay });
      const session = getPageBidiSession(page);
      const pauseActions = delay ? [{ type: 'pause', duration: Math.round(delay) }] : [];
      const clickActions = [
        { type: 'pointerDown', button: BUTTONS[button] },
        ...pauseActions,
        { type: 'pointerUp', button: BUTTONS[button] },
      ];
      const actions = [{ type: 'pointerMove', x, y }, ...Array.from({ length: clickCount }, () => clickActions).flat()];
      await session.send('input.performActions', {
        context: session.sessionId,
        actions: [{ type: 'pointer', id: 'pw_mouse', parameters: { pointerType: 'mouse' }, actions }],
      });
    },
  };
}
