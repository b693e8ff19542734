/** Finds a point where the pointer hits an element, scrolling if necessary, or reports why there is none. */
import type {
  ActionabilityFailure,
  Box,
  PageMethods,
  Point,
  PointerTarget,
} from '../../../native-host/protocol/page.ts';
import { matches } from '../dom/properties.ts';
import { getElementAtPoint, getInclusiveAncestors, isVisible } from '../dom/tree.ts';
import { INTERACTIVE_SELECTOR } from '../extraction/controls.ts';
import { describeElement } from '../extraction/names.ts';
import { resolveElement } from '../extraction/refs.ts';
import { projectPoint } from '../observers/frames.ts';
import { watchAction } from '../observers/settle.ts';
import { arm, disarm } from './press-guard.ts';

/** Tried after the current scroll position. `end` and `start` avoid a sticky bar that covers the center. */
const ALIGNMENTS: ScrollLogicalPosition[] = ['center', 'end', 'start'];
const CANDIDATE_FRACTIONS = [
  [0.5, 0.5],
  [0.2, 0.5],
  [0.8, 0.5],
  [0.5, 0.2],
  [0.5, 0.8],
  [0.05, 0.1],
  [0.95, 0.9],
] as const;

export function getDisabledReason(element: Element): string | undefined {
  if (element.closest(':is(button,input,select,textarea,option):disabled,[aria-disabled=true]'))
    return 'it is disabled';
  return element.closest('[inert]') ? 'it is inert' : undefined;
}

/** The element that a press on `hit` activates: `target`, a control inside it, or undefined if it misses `target`. */
function findPressReceiver(target: Element, hit: Element | null): Element | undefined {
  let inner: Element | undefined;
  for (const element of getInclusiveAncestors(hit)) {
    if (element === target || (element.localName === 'label' && (element as HTMLLabelElement).control === target))
      return inner ?? target;
    if (matches(element, INTERACTIVE_SELECTOR)) inner ??= element;
  }
  return undefined;
}

function getClientRects(element: Element): DOMRect[] {
  const elementRects = [...element.getClientRects()].filter(({ width, height }) => width >= 1 && height >= 1);
  if (elementRects.length) return elementRects;
  // An element without a box of its own uses the rectangles of its content.
  const content = new Range();
  content.selectNodeContents(element);
  return [...content.getClientRects()].filter(({ width, height }) => width >= 1 && height >= 1);
}

function* generateCandidatePoints(element: Element, fraction?: Point): Generator<Point> {
  for (const rect of getClientRects(element).slice(0, 10)) {
    const [left, top] = [Math.max(rect.left, 0), Math.max(rect.top, 0)];
    const [width, height] = [Math.min(rect.right, innerWidth) - left, Math.min(rect.bottom, innerHeight) - top];
    if (width < 1 || height < 1) continue;
    // Some engines truncate fractional coordinates.
    for (const [xFraction, yFraction] of fraction
      ? [[fraction.x, fraction.y] as const, ...CANDIDATE_FRACTIONS]
      : CANDIDATE_FRACTIONS)
      yield { x: Math.floor(left + width * xFraction), y: Math.floor(top + height * yFraction) };
  }
}

/** `cover` is the first element found to obscure `target`. */
export function findHitPoint(
  target: Element,
  fraction?: Point,
): PointerTarget | (ActionabilityFailure & { cover?: Element }) {
  const hitTargets = [target, ...((target as HTMLInputElement).labels ?? [])].filter(
    (hitTarget) => isVisible(hitTarget) && getClientRects(hitTarget).length,
  );
  if (!hitTargets.length) return { failureReason: 'it is hidden' };
  let cover: Element | undefined;
  for (const block of [undefined, ...ALIGNMENTS]) {
    let onInnerControl: Point | undefined;
    for (const hitTarget of hitTargets) {
      if (block) hitTarget.scrollIntoView({ block, inline: 'center', behavior: 'instant' });
      for (const point of generateCandidatePoints(hitTarget, fraction)) {
        const hit = getElementAtPoint(point.x, point.y);
        const pressReceiver = findPressReceiver(target, hit);
        if (pressReceiver === target) return { point, scrolled: block !== undefined };
        if (pressReceiver) onInnerControl ??= point;
        else if (block && hit) cover ??= hit;
      }
    }
    if (onInnerControl && block) return { point: onInnerControl, scrolled: true };
  }
  return cover
    ? { failureReason: describeObstruction(cover, target), cover }
    : { failureReason: 'it is outside the scrollable area' };
}

function describeObstruction(cover: Element, target: Element): string {
  const modal = document.querySelector(':modal');
  if (modal && !getInclusiveAncestors(target).includes(modal))
    return `it is behind the modal ${describeElement(modal)}`;
  if (getComputedStyle(target).pointerEvents === 'none') return 'it takes no pointer events';
  if (getInclusiveAncestors(target).includes(cover)) return 'it is clipped out of sight';
  return `it is covered by ${describeElement(getInclusiveAncestors(cover).find((element) => getComputedStyle(element).position === 'fixed') ?? cover)}`;
}

export const aimAtElement: PageMethods['aim'] = ({ id, arm: pressing, fraction }) => {
  const target = resolveElement(id);
  const disabled = pressing ? getDisabledReason(target) : undefined;
  if (disabled) return { failureReason: disabled };
  const hitResult = findHitPoint(target, fraction);
  if ('failureReason' in hitResult) return { failureReason: hitResult.failureReason };
  if (pressing) {
    const pressReceiver = findPressReceiver(target, getElementAtPoint(hitResult.point.x, hitResult.point.y));
    arm(target, (x, y) => findPressReceiver(target, getElementAtPoint(x, y)) === pressReceiver);
  }
  watchAction(target);
  return { ...hitResult, ticks: matches(target, 'input[type=checkbox],input[type=radio]') };
};

/** Scrolls each ancestor of `element` so that `point` is as close to its center as possible. */
function centerPoint(element: Element, point: Point): void {
  const initialRect = element.getBoundingClientRect();
  for (const ancestor of getInclusiveAncestors(element).slice(1)) {
    const currentRect = element.getBoundingClientRect();
    const containerRect =
      ancestor === document.scrollingElement
        ? new DOMRect(0, 0, innerWidth, innerHeight)
        : ancestor.getBoundingClientRect();
    ancestor.scrollBy({
      left: point.x + currentRect.left - initialRect.left - (containerRect.left + containerRect.width / 2),
      top: point.y + currentRect.top - initialRect.top - (containerRect.top + containerRect.height / 2),
      behavior: 'instant',
    });
  }
}

export const aimThroughFrame: PageMethods['aimThrough'] = ({ id, point }) => {
  const frame = resolveElement(id, false);
  watchAction();
  for (const scrolled of [false, true]) {
    if (scrolled) centerPoint(frame, projectPoint(frame, point));
    const outer = projectPoint(frame, point);
    const hit = getElementAtPoint(outer.x, outer.y);
    if (hit === frame) return { point: outer, scrolled };
    if (scrolled && hit) return { failureReason: describeObstruction(hit, frame) };
  }
  return { failureReason: 'its frame is unreachable' };
};

export const revealPoint: PageMethods['reveal'] = ({ x, y, origin }) => {
  const getViewportPoint = (): Point | undefined => {
    const point = origin ? { x: origin.x + x - scrollX, y: origin.y + y - scrollY } : { x, y };
    return point.x >= 0 && point.x < innerWidth && point.y >= 0 && point.y < innerHeight ? point : undefined;
  };
  // A guard may remain from a click that an extension restart interrupted.
  disarm();
  watchAction();
  if (origin && !getViewportPoint())
    scrollTo({ left: origin.x + x - innerWidth / 2, top: origin.y + y - innerHeight / 2, behavior: 'instant' });
  return getViewportPoint();
};

export function getElementBox({ id }: { id: number }): Box {
  const element = resolveElement(id, false);
  element.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x, y, width, height };
}

export const projectFrameBox: PageMethods['boxThrough'] = ({ id, box: { x, y, width, height } }) => {
  const frame = resolveElement(id, false);
  const corners = [x, x + width].flatMap((cornerX) =>
    [y, y + height].map((cornerY) => projectPoint(frame, { x: cornerX, y: cornerY })),
  );
  const [xs, ys] = [corners.map((corner) => corner.x), corners.map((corner) => corner.y)];
  return {
    x: Math.min(...xs),
    y: Math.min(...ys),
    width: Math.max(...xs) - Math.min(...xs),
    height: Math.max(...ys) - Math.min(...ys),
  };
};
