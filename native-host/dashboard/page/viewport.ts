/** Zooming and panning of the tab's screenshot. `viewport` is the scroll container of `image`. */
import type { Point } from '../../protocol/page.ts';

const MAX_SCALE = 3;
/** A touch that moves less is a tap. */
const TAP_TOLERANCE_PX = 8;

const getViewport = (image: HTMLImageElement): HTMLElement => image.parentElement as HTMLElement;

export function fitImage(image: HTMLImageElement): void {
  image.dataset.zoom = 'fit';
  image.style.width = '';
}

/** Scales `image` by `factor` around `anchor`, in client coordinates. The default anchor is the viewport's center. */
export function zoomImage(image: HTMLImageElement, factor: number, anchor?: Point): void {
  const viewport = getViewport(image);
  const viewportRect = viewport.getBoundingClientRect();
  const { x, y } = anchor ?? {
    x: viewportRect.x + viewportRect.width / 2,
    y: viewportRect.y + viewportRect.height / 2,
  };
  const before = image.getBoundingClientRect();
  const width = Math.min(before.width * factor, image.naturalWidth * MAX_SCALE);
  if (width <= viewportRect.width && (before.height * width) / before.width <= viewportRect.height && factor < 1) {
    fitImage(image);
    return;
  }
  image.dataset.zoom = 'custom';
  image.style.width = `${width}px`;
  const after = image.getBoundingClientRect();
  const ratio = after.width / before.width;
  viewport.scrollBy(after.x + (x - before.x) * ratio - x, after.y + (y - before.y) * ratio - y);
}

/**
 * Pinching zooms and swiping pans. The distance that a swipe goes past the image's edge is passed to `onOverscroll`,
 * with the point where the swipe began. Taps are left to the browser, which turns them into mouse events.
 */
export function handleTouches(
  image: HTMLImageElement,
  onOverscroll: (origin: Point, distance: Point) => void,
  signal: AbortSignal,
): void {
  const viewport = getViewport(image);
  const touches = new Map<number, Point>();
  let origin: Point = { x: 0, y: 0 };
  let swiping = false;
  const handlePointerDown = ({ pointerType, pointerId, x, y }: PointerEvent): void => {
    if (pointerType !== 'touch') return;
    touches.set(pointerId, (origin = { x, y }));
    swiping = touches.size > 1;
  };
  const handlePointerMove = ({ pointerId, x, y }: PointerEvent): void => {
    const previous = touches.get(pointerId);
    if (!previous) return;
    swiping ||= getDistance(previous, { x, y }) > TAP_TOLERANCE_PX;
    if (!swiping) return;
    touches.set(pointerId, { x, y });
    const otherTouch = [...touches].find(([id]) => id !== pointerId)?.[1];
    if (otherTouch) {
      zoomImage(image, getDistance(otherTouch, { x, y }) / (getDistance(otherTouch, previous) || 1), otherTouch);
      return;
    }
    const { scrollLeft, scrollTop } = viewport;
    viewport.scrollBy(previous.x - x, previous.y - y);
    const remainder = {
      x: Math.trunc(previous.x - x - (viewport.scrollLeft - scrollLeft)),
      y: Math.trunc(previous.y - y - (viewport.scrollTop - scrollTop)),
    };
    if (remainder.x || remainder.y) onOverscroll(origin, remainder);
  };
  viewport.addEventListener('pointerdown', handlePointerDown, { signal });
  viewport.addEventListener('pointermove', handlePointerMove, { signal });
  // Otherwise Chromium starts a fling despite `touch-action: none`, and uses the next tap to stop it.
  viewport.addEventListener('touchmove', (event) => swiping && event.preventDefault(), { signal, passive: false });
  for (const type of ['pointerup', 'pointercancel'] as const)
    viewport.addEventListener(type, ({ pointerId }) => touches.delete(pointerId), { signal });
}

function getDistance(a: Point, b: Point): number {
  return Math.hypot(a.x - b.x, a.y - b.y);
}
