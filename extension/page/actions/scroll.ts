/** Scrolls the page or an element's scroll container, or plans that scroll for the mouse wheel. */
import type { PageMethods, Point, ScrollRequest } from '../../../native-host/protocol/page.ts';
import { getElementAtPoint, getInclusiveAncestors } from '../dom/tree.ts';
import { resolveElement } from '../extraction/refs.ts';
import { watchAction } from '../observers/settle.ts';

const SCROLL_TIMEOUT_MS = 500;
const SCROLL_POLL_MS = 16;
/** Positions within a box at which to look for a point that no inner scroll container covers. */
const WHEEL_FRACTIONS = [0.55, 0.3, 0.8, 0.1, 0.95];

interface Scroll {
  box: Element;
  horizontal: boolean;
  /** The element to centre, if the request names one and no direction. */
  target?: Element;
  targetOffset: number;
}

let plannedScroll: Scroll | undefined;

const getPageScroller = (): Element => document.scrollingElement ?? document.documentElement;
const getOffset = ({ box, horizontal }: Pick<Scroll, 'box' | 'horizontal'>): number =>
  horizontal ? box.scrollLeft : box.scrollTop;
const getRange = (box: Element, horizontal: boolean): number =>
  horizontal ? box.scrollWidth - box.clientWidth : box.scrollHeight - box.clientHeight;
const getViewportRect = (box: Element): DOMRect =>
  box === getPageScroller() ? new DOMRect(0, 0, innerWidth, innerHeight) : box.getBoundingClientRect();

function findScrollContainer(start: Element | null, horizontal: boolean): Element {
  const page = getPageScroller();
  const isScrollable = (box: Element): boolean =>
    getRange(box, horizontal) > 0 &&
    /auto|scroll/.test(getComputedStyle(box)[horizontal ? 'overflowX' : 'overflowY']) &&
    (box !== document.body || getComputedStyle(page).overflow !== 'visible');
  return getInclusiveAncestors(start).find(isScrollable) ?? page;
}

function resolveScroll({ id, direction, amount, ifNeeded }: ScrollRequest): Scroll {
  const target = id === undefined ? undefined : resolveElement(id, false);
  const horizontal = direction === 'left' || direction === 'right';
  const page = getPageScroller();
  // Apps often fill the viewport and scroll a container at its center.
  const start = target ?? (getRange(page, horizontal) > 0 ? page : getElementAtPoint(innerWidth / 2, innerHeight / 2));
  const box = findScrollContainer(ifNeeded ? (getInclusiveAncestors(start)[1] ?? null) : start, horizontal);
  const offset = getOffset({ box, horizontal });
  if (target && !direction && box !== target) {
    const [inner, outer] = [target.getBoundingClientRect(), getViewportRect(box)];
    const isInView = inner.top >= outer.top && inner.top + Math.min(inner.height, outer.height / 2) <= outer.bottom;
    const distance = inner.top + inner.height / 2 - (outer.top + outer.height / 2);
    return { box, horizontal, target, targetOffset: ifNeeded && isInView ? offset : offset + distance };
  }
  const step =
    direction === 'top' || direction === 'bottom'
      ? box.scrollHeight
      : (amount ?? 0.9 * (horizontal ? box.clientWidth : box.clientHeight));
  return {
    box,
    horizontal,
    targetOffset: offset + (direction === 'up' || direction === 'top' || direction === 'left' ? -step : step),
  };
}

function scrollByScript({ box, horizontal, target, targetOffset }: Scroll): void {
  if (target) target.scrollIntoView({ block: 'center', behavior: 'instant' });
  else box.scrollTo({ [horizontal ? 'left' : 'top']: targetOffset, behavior: 'instant' });
}

function getPosition(scroll: Scroll): { position: number; end: number } {
  return { position: Math.round(getOffset(scroll)), end: getRange(scroll.box, scroll.horizontal) };
}

function findWheelPoint({ box, horizontal }: Scroll): Point | undefined {
  const { left, top, width, height } = getViewportRect(box);
  return WHEEL_FRACTIONS.map((fraction) => ({
    x: Math.floor(left + width * fraction),
    y: Math.floor(top + height * fraction),
  })).find(({ x, y }) => {
    const hit = getElementAtPoint(x, y);
    // A wheel event changes the value of a focused number field, and over a frame it goes to the frame's document.
    return hit && !hit.matches('input,select,iframe,canvas') && findScrollContainer(hit, horizontal) === box;
  });
}

export const scrollMethods: Pick<PageMethods, 'scroll' | 'planScroll' | 'waitForScroll' | 'finishScroll'> = {
  scroll(request) {
    const scroll = resolveScroll(request);
    watchAction();
    scrollByScript(scroll);
    return getPosition(scroll);
  },

  planScroll(request) {
    plannedScroll = resolveScroll(request);
    watchAction();
    const { box, horizontal, targetOffset } = plannedScroll;
    const start = getOffset(plannedScroll);
    // Offsets are negative in a right-to-left or reversed box.
    const range = getRange(box, horizontal);
    const reachable = Math.min(Math.max(targetOffset, start < 0 ? -range : 0), start < 0 ? 0 : range);
    return { point: findWheelPoint(plannedScroll), horizontal, start, targetOffset: reachable };
  },

  async waitForScroll({ from }) {
    const scroll = plannedScroll as Scroll;
    const deadline = performance.now() + SCROLL_TIMEOUT_MS;
    for (let previous = from; ;) {
      const offset = getOffset(scroll);
      if ((offset !== from && offset === previous) || performance.now() > deadline) return offset;
      previous = offset;
      await new Promise((resolvePromise) => setTimeout(resolvePromise, SCROLL_POLL_MS));
    }
  },

  finishScroll({ completed }) {
    const scroll = plannedScroll as Scroll;
    plannedScroll = undefined;
    if (!completed) scrollByScript(scroll);
    return getPosition(scroll);
  },
};
