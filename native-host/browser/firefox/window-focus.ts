/**
 * Stock Firefox focuses one window, and a page in any other receives no focus, blur or change events, nor key events in
 * its frames. Input and window creation are therefore serialized.
 */
import PQueue from 'p-queue';
import type { Browser, Page } from 'playwright-core';
import { raceWithTimeout } from '../../runtime/waiting.ts';

/** An action that waits for its target, or a page that hangs, must not block the other sessions. */
const INPUT_TIMEOUT_MS = 1500;
/** A new window takes the focus when it opens, however late that is. */
const WINDOW_OPEN_TIMEOUT_MS = 15_000;
const DRAG_TIMEOUT_MS = 5000;

interface FocusState {
  turns: PQueue;
  holder?: Page;
  /** A mouse button is down in this page. Losing the focus would end its drag. */
  press?: PromiseWithResolvers<void> & { page: Page };
}

const focusStates = new WeakMap<Browser, FocusState>();

function getFocusState(browser: Browser): FocusState {
  const focus = focusStates.get(browser) ?? { turns: new PQueue({ concurrency: 1 }) };
  focusStates.set(browser, focus);
  return focus;
}

/** A window has opened or closed, and may have taken the focus with it. */
export function invalidateFocus(browser: Browser): void {
  getFocusState(browser).holder = undefined;
}

export function setMouseButtonState(page: Page, isDown: boolean): void {
  const focus = getFocusState(page.context().browser() as Browser);
  focus.press?.resolve();
  focus.press = isDown ? { ...Promise.withResolvers<void>(), page } : undefined;
}

/** Runs `work` with `page` focused or, if `page` is undefined, while no other task needs the focus. */
export function withFocus<T>(browser: Browser, page: Page | undefined, work: () => Promise<T>): Promise<T> {
  const focus = getFocusState(browser);
  if (page && focus.press?.page === page) return work();
  return new Promise((resolve, reject) => {
    void focus.turns.add(async () => {
      if (focus.press) await raceWithTimeout(DRAG_TIMEOUT_MS, focus.press.promise);
      focus.press = undefined;
      if (page && focus.holder !== page)
        await raceWithTimeout(
          INPUT_TIMEOUT_MS,
          page.bringToFront().catch(() => {}),
        );
      focus.holder = page;
      await raceWithTimeout(page ? INPUT_TIMEOUT_MS : WINDOW_OPEN_TIMEOUT_MS, work().then(resolve, reject));
    });
  });
}
