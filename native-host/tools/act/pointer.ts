/** Click, hover and drag: the extension finds the point and guards the press, and the driver sends trusted input. */

import type { RemoteDocument } from '../../browser/extension-link/link.ts';
import { hasCode, ReynardError } from '../../protocol/errors.ts';
import type { ActionabilityFailure, HitTestResult, Point, PointerTarget } from '../../protocol/page.ts';
import { raceWithTimeout } from '../../runtime/waiting.ts';
import { getAncestorFrames, locateElement, parseTarget } from '../../sessions/operations/locate.ts';
import type { Settling } from '../../sessions/operations/settle.ts';
import type { TabOperation } from '../../sessions/operations/tab-operation.ts';
import { FRAME_RESPONSE_TIMEOUT_MS } from '../../sessions/reading/frame-merging.ts';
import type { ElementLocation } from '../../sessions/refs.ts';
import { isActionabilityFailure, retryUntilActionable } from './actionability.ts';
import { movePointer, sampleHoldMs, sampleTargetFraction, scrollWithWheel } from './humanize.ts';
import type { ActionHandler, Step } from './step.ts';

/** Timeout for disarming a frame other than the target's. */
const DISARM_TIMEOUT_MS = 150;
const DRAG_STEPS = 8;
const MOVED_NOTE = 'The page moved it away between press and release, so it was pressed but not clicked.';

type PressPoint = Point & Pick<PointerTarget, 'ticks'>;

/** Returns the top-level viewport point that hits an element, mapped through its ancestor frames. */
async function getTargetPoint(
  operation: TabOperation,
  { doc, id }: ElementLocation,
  arm: boolean,
  fraction?: Point,
): Promise<PressPoint | ActionabilityFailure> {
  const frames = await getAncestorFrames(operation, doc);
  for (let attempt = 0; ; attempt++) {
    let aim = await operation.callPage(doc, 'aim', { id, arm, fraction });
    const ticks = 'ticks' in aim && aim.ticks;
    let scrolled = false;
    for (const frame of frames) {
      if (isActionabilityFailure(aim)) break;
      scrolled ||= aim.scrolled;
      aim = await operation.callPage(frame.doc, 'aimThrough', { id: frame.id, point: aim.point });
    }
    if (isActionabilityFailure(aim)) return aim;
    if (!(scrolled || aim.scrolled) || operation.tab.docs.length === 1 || attempt === 2) return { ...aim.point, ticks };
    // Scrolling propagates across frames asynchronously, and the browser routes input by the last paint.
    await Promise.all([doc, ...frames.map((frame) => frame.doc)].map((each) => operation.callPage(each, 'painted')));
  }
}

/** With `humanize`, scrolls to `element` and moves the pointer onto it. Returns the chosen fractional position. */
async function movePointerToElement(
  operation: TabOperation,
  element: ElementLocation,
): Promise<Point | ActionabilityFailure | undefined> {
  if (!operation.session.settings.humanize) return undefined;
  await scrollWithWheel(operation, element.doc, { id: element.id, ifNeeded: true });
  const fraction = sampleTargetFraction();
  const point = await getTargetPoint(operation, element, false, fraction);
  if (isActionabilityFailure(point)) return point;
  await movePointer(operation, point);
  return fraction;
}

function sendClick(operation: TabOperation, { x, y }: Point, { button, double }: Partial<Step>): Promise<void> {
  const delay = operation.session.settings.humanize ? sampleHoldMs() : undefined;
  return operation.tab.driver.mouse.click(x, y, { button, clickCount: double ? 2 : 1, delay });
}

async function sendMove(operation: TabOperation, point: Point, steps?: number): Promise<void> {
  if (operation.session.settings.humanize) await movePointer(operation, point);
  await operation.act(() =>
    operation.tab.driver.mouse.move(point.x, point.y, { steps: operation.session.settings.humanize ? 1 : steps }),
  );
}

/** Runs `press` with the press guard armed in every document of the tab. A blocked press delivers no event. */
async function runGuardedPress(
  operation: TabOperation,
  element: ElementLocation,
  press: (pressPoint: PressPoint) => Promise<void>,
): Promise<HitTestResult | ActionabilityFailure> {
  // The hit test follows the pointer movement, during which the page may have changed.
  const fraction = await movePointerToElement(operation, element);
  if (isActionabilityFailure(fraction)) return fraction;
  const otherDocuments = operation.tab.docs.filter((doc) => doc !== element.doc);
  const callGuardMethod = <M extends 'shield' | 'disarm'>(doc: RemoteDocument, method: M) =>
    raceWithTimeout(
      method === 'shield' ? FRAME_RESPONSE_TIMEOUT_MS : DISARM_TIMEOUT_MS,
      doc.call<'shield' | 'disarm'>(method).catch(() => undefined),
    );
  const hadActed = operation.call.mayHaveActed;
  let disarmed = false;
  try {
    const [point] = await Promise.all([
      getTargetPoint(operation, element, true, fraction),
      ...otherDocuments.map((doc) => callGuardMethod(doc, 'shield')),
    ]);
    if (isActionabilityFailure(point)) return point;
    await operation.act(() => press(point));
    // If the document was unloaded, the press caused that.
    const targetVerdict = operation
      .callPage(element.doc, 'disarm')
      .catch((error): HitTestResult | Promise<never> =>
        hasCode(error, 'page-changed') ? 'hit' : Promise.reject(error),
      );
    const [verdict, ...otherVerdicts] = await Promise.all([
      targetVerdict,
      ...otherDocuments.map((doc) => callGuardMethod(doc, 'disarm')),
    ]);
    disarmed = true;
    const hitOtherDocument = otherVerdicts.includes('missed');
    if (verdict === 'hit' || verdict === 'moved') return hitOtherDocument ? 'moved' : verdict;
    if (verdict === 'none' && !hitOtherDocument) {
      throw new ReynardError(
        'not-actionable',
        'The press was sent, but its target did not see it. Read the page to see what happened. If this repeats, a prompt of the browser\'s own holds the tab: use "refresh", or a new tab.',
      );
    }
    operation.call.mayHaveActed = hadActed;
    return { failureReason: 'the page moves it, or puts something over it, as the pointer arrives' };
  } finally {
    if (!disarmed) for (const doc of [element.doc, ...otherDocuments]) void callGuardMethod(doc, 'disarm');
  }
}

/** Converts a point in the latest screenshot to current viewport coordinates. */
async function toViewportPoint(operation: TabOperation, { x, y }: Point): Promise<Point> {
  const top = await operation.getTopDocument();
  const origin = operation.tab.screenshotOrigin;
  const point = await operation.callPage(top, 'reveal', { x, y, origin });
  if (!point)
    throw new ReynardError(
      'bad-arguments',
      `${x},${y} lies outside the ${origin ? 'page' : 'viewport'}. Take the point from a fresh camofox_capture.`,
    );
  return point;
}

function isPoint(step: Partial<Point>): step is Point {
  return step.x !== undefined;
}

export async function clickElement(
  operation: TabOperation,
  element: ElementLocation,
  step: Partial<Step> = {},
  settling?: Settling,
): Promise<HitTestResult | ActionabilityFailure> {
  return runGuardedPress(operation, element, (pressPoint) => {
    if (settling && pressPoint.ticks) settling.fillKind = 'chosen';
    return sendClick(operation, pressPoint, step);
  });
}

export const performClick: ActionHandler = async (operation, step, settling) => {
  if (isPoint(step)) {
    const point = await toViewportPoint(operation, step);
    if (operation.session.settings.humanize) await movePointer(operation, point);
    await operation.act(() => sendClick(operation, point, step));
    return undefined;
  }
  const verdict = await retryUntilActionable(operation, step, (element) => {
    settling.targetDocument = element.doc;
    return clickElement(operation, element, step, settling);
  });
  return verdict === 'moved' ? MOVED_NOTE : undefined;
};

function resolveTargetPoint(
  operation: TabOperation,
  target: Pick<Step, 'ref' | 'selector' | 'x' | 'y' | 'ms'>,
): Promise<Point> {
  return isPoint(target)
    ? toViewportPoint(operation, target)
    : retryUntilActionable(operation, target, (element) => getTargetPoint(operation, element, false));
}

export const performHover: ActionHandler = async (operation, step) => {
  await sendMove(operation, await resolveTargetPoint(operation, step));
  return undefined;
};

export const performDrag: ActionHandler = async (operation, step, settling) => {
  const { mouse } = operation.tab.driver;
  const [, toX, toY] = /^\s*([\d.]+)\s*,\s*([\d.]+)\s*$/.exec(step.to ?? '') ?? [];
  const destination = toX ? { x: Number(toX), y: Number(toY) } : { ...parseTarget(step.to ?? ''), ms: step.ms };
  // Resolves `destination` first, so that no drag starts without a drop target.
  const dropPoint = await resolveTargetPoint(operation, destination);
  if (!operation.tab.driver.capabilities.nativeDrag && !isPoint(step)) {
    const isDropped = (answer: unknown): boolean => answer === true;
    const dropped = await retryUntilActionable(operation, step, async ({ doc, id }) => {
      if (doc.frame === 0) return operation.callPageAction(isDropped, doc, 'dragByEvents', { id, to: dropPoint });
      const dropTarget = isPoint(destination) ? undefined : await locateElement(operation, destination);
      const aim = dropTarget?.doc === doc && (await operation.callPage(doc, 'aim', { id: dropTarget.id, arm: false }));
      return !aim || isActionabilityFailure(aim)
        ? aim
        : operation.callPageAction(isDropped, doc, 'dragByEvents', { id, to: aim.point });
    });
    if (dropped) return undefined;
  }
  let pressedPoint: Point | undefined;
  const pressButtonAt = async (point: Point): Promise<void> => {
    await mouse.move(point.x, point.y);
    pressedPoint = point;
    await mouse.down();
  };
  try {
    if (isPoint(step)) {
      const point = await toViewportPoint(operation, step);
      if (operation.session.settings.humanize) await movePointer(operation, point);
      await operation.act(() => pressButtonAt(point));
    } else {
      await retryUntilActionable(operation, step, async (element) => {
        settling.targetDocument = element.doc;
        if (pressedPoint) await operation.run(() => mouse.up());
        return runGuardedPress(operation, element, pressButtonAt);
      });
    }
    // A drag begins only after a few pixels, and must begin before any scrolling towards the destination.
    await operation.act(() => mouse.move((pressedPoint?.x ?? 0) + 6, (pressedPoint?.y ?? 0) + 6, { steps: 2 }));
    const { x, y } = await resolveTargetPoint(operation, destination);
    await sendMove(operation, { x, y }, DRAG_STEPS);
    await operation.act(() => mouse.move(x, y));
    pressedPoint = undefined;
    await operation.act(() => mouse.up());
  } finally {
    const released = pressedPoint && mouse.up().catch(() => {});
    // Releasing the button performs the drop, which must not happen after the reply to a cancellation.
    if (operation.call.signal.aborted) await released;
  }
  return undefined;
};
