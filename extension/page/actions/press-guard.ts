/** Repeats the hit test on each press, and cancels a press that misses the target after a layout shift. */
import type { HitTestResult } from '../../../native-host/protocol/page.ts';
import { listenFirst } from '../dom/listen.ts';
import { isRecycled } from '../extraction/refs.ts';

const PRESS_EVENTS = [
  'pointerdown',
  'mousedown',
  'pointerup',
  'mouseup',
  'click',
  'auxclick',
  'dblclick',
  'contextmenu',
] as const;
/** If the host disconnects during a click, the guard must not keep blocking user input. */
const EXPIRY_MS = 30_000;

interface Guard {
  target?: Element;
  hitsTarget(x: number, y: number): boolean;
  hitTestResult: HitTestResult;
  /** The page has received the click and may forward it, so the remaining events of this press are not checked. */
  delivered: boolean;
  expiresAt: number;
}

let guard: Guard | undefined;
/** Synthetic events, dispatched where the browser offers no trusted input. They are checked like trusted ones. */
export const syntheticEvents = new WeakSet<Event>();

export function arm(target: Element | undefined, hitsTarget: Guard['hitsTarget']): void {
  guard = { target, hitsTarget, hitTestResult: 'none', delivered: false, expiresAt: performance.now() + EXPIRY_MS };
}

export function blockPresses(): void {
  arm(undefined, () => false);
}

export function disarm(): HitTestResult {
  const hitTestResult = guard?.hitTestResult ?? 'none';
  guard = undefined;
  return hitTestResult;
}

export function guardPresses(): void {
  for (const type of PRESS_EVENTS) listenFirst(type, checkPressEvent);
}

function checkPressEvent(event: MouseEvent): void {
  if (!guard || !(event.isTrusted || syntheticEvents.has(event)) || performance.now() > guard.expiresAt) return;
  const isPointerDown = event.type === 'pointerdown';
  if (isPointerDown) guard.delivered = false;
  if (guard.delivered) return;
  if (guard.hitTestResult === 'none') {
    // Chromium routes press and release separately by its last paint, so another frame may have received the press.
    const isDownEvent = event.type.endsWith('down');
    const isHit =
      isDownEvent && guard.hitsTarget(event.clientX, event.clientY) && guard.target && !isRecycled(guard.target);
    guard.hitTestResult = isHit ? 'hit' : 'missed';
  } else if (
    guard.hitTestResult === 'hit' &&
    (isPointerDown || event.type === 'pointerup') &&
    !guard.hitsTarget(event.clientX, event.clientY)
  ) {
    guard.hitTestResult = 'moved';
  }
  if (guard.hitTestResult === 'hit') guard.delivered = event.type === 'pointerup';
  else {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}
