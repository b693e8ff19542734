/**
 * Pointer paths, key timing and wheel notches for the `humanize` setting. Each input is a separate `TabOperation` step,
 * so a cancellation or a dialog stops the sequence. Presses are still checked by the press guard.
 */
import { randomBates, randomLogNormal } from 'd3-random';
import type { TabDriver } from '../../browser/driver.ts';
import type { RemoteDocument } from '../../browser/extension-link/link.ts';
import { ReynardError } from '../../protocol/errors.ts';
import type { Point, ScrollRequest } from '../../protocol/page.ts';
import { pause } from '../../runtime/waiting.ts';
import type { TabOperation } from '../../sessions/operations/tab-operation.ts';

/** Human intervals are roughly log-normal. */
const createIntervalSampler = (medianMs: number, sigma: number): (() => number) =>
  randomLogNormal(Math.log(medianMs), sigma);

export const sampleHoldMs = createIntervalSampler(80, 0.2);
const sampleDwellMs = createIntervalSampler(90, 0.35);
const sampleKeyGapMs = createIntervalSampler(70, 0.5);
const sampleNotchGapMs = createIntervalSampler(55, 0.35);
const sampleFraction = randomBates(3);

/** Playwright's `deltaY` for one notch. */
const NOTCH_PX = 100;
/** Any remaining distance is scrolled by script. */
const MAX_NOTCHES = 40;
/** The report interval of a 125 Hz mouse. */
const MOVE_INTERVAL_MS = 8;

const pointerPositions = new WeakMap<TabDriver, Point>();

/** A point near the middle of an element, as fractions of its width and height. */
export function sampleTargetFraction(): Point {
  return { x: 0.15 + 0.7 * sampleFraction(), y: 0.15 + 0.7 * sampleFraction() };
}

/** Moves along a curve to `end`, fastest in the middle, and dwells there. */
export async function movePointer(operation: TabOperation, end: Point): Promise<void> {
  const { driver } = operation.tab;
  const start = pointerPositions.get(driver) ?? { x: Math.round(40 + 200 * Math.random()), y: 2 };
  const distance = Math.hypot(end.x - start.x, end.y - start.y);
  if (distance < 1) return;
  const moveTo = async ({ x, y }: Point): Promise<void> => {
    await operation.run(() => driver.mouse.move(x, y));
    pointerPositions.set(driver, { x, y });
  };
  const curve = (await import('ghost-cursor')).path(start, end, { moveSpeed: 1 });
  // A curve may bulge past the viewport, where Firefox rejects a move. The end points are known to lie inside.
  const limit = { x: Math.max(start.x, end.x), y: Math.max(start.y, end.y) };
  // Fitts's law. A slow browser gets fewer points, not a slower movement.
  const durationMs = (120 + 90 * Math.log2(1 + distance / 30)) * (0.8 + 0.4 * Math.random());
  const startedAt = performance.now();
  for (let time = 0; time < 1; time = (performance.now() - startedAt) / durationMs) {
    const { x, y } = curve[Math.floor(time * time * (3 - 2 * time) * curve.length)] as Point;
    await Promise.all([
      moveTo({ x: Math.round(Math.min(x, limit.x)), y: Math.round(Math.min(y, limit.y)) }),
      pause(MOVE_INTERVAL_MS),
    ]);
  }
  await moveTo(end);
  await operation.run(() => pause(sampleDwellMs()));
}

/** Sends wheel events until within a notch of the target of `request`. Returns false if a script must finish. */
export async function scrollWithWheel(
  operation: TabOperation,
  doc: RemoteDocument,
  request: ScrollRequest,
): Promise<boolean> {
  const { mouse } = operation.tab.driver;
  const wheel = mouse.wheel?.bind(mouse);
  // A frame's points would need mapping through its ancestors, and the wheel may scroll those instead.
  if (doc.frame !== 0) return false;
  const { point, horizontal, start, targetOffset } = await operation.callPage(doc, 'planScroll', request);
  if (!wheel || !point) return false;
  let position = start;
  let stepPx = NOTCH_PX;
  for (let notchCount = 0; Math.abs(targetOffset - position) > stepPx / 2; notchCount++) {
    if (notchCount === MAX_NOTCHES) return false;
    if (notchCount === 0) await movePointer(operation, point);
    const delta = Math.sign(targetOffset - position) * NOTCH_PX;
    await operation.run(() => wheel(horizontal ? delta : 0, horizontal ? 0 : delta));
    await operation.run(() => pause(sampleNotchGapMs()));
    const nextPosition = await operation.callPage(doc, 'waitForScroll', { from: position });
    // The page cancelled the event, or another box has moved under the pointer.
    if (nextPosition === position) return false;
    stepPx = Math.max(stepPx, Math.abs(nextPosition - position));
    position = nextPosition;
  }
  return position !== start;
}

/** Types `text`, which has no control characters, one timed key at a time. */
export async function typeWithTiming(operation: TabOperation, doc: RemoteDocument, text: string): Promise<void> {
  const { keyboard } = operation.tab.driver;
  for (const [index, character] of [...text].entries()) {
    if (index > 0) await operation.run(() => pause(sampleKeyGapMs()));
    // On a button, a space would press it.
    if (!(await operation.callPage(doc, 'hasTextFocus')))
      throw new ReynardError(
        'not-actionable',
        `The focus left the field after ${index} characters of text, and the rest was not typed. Read the page.`,
      );
    await operation.act(() => keyboard.type(character, { delay: sampleHoldMs() }));
  }
}
