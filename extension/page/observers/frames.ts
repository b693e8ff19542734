/** Maps frame elements to their documents, and child frame coordinates to this viewport. */
import type { FrameSlot, PageMethods, Point } from '../../../native-host/protocol/page.ts';
import { isGecko } from '../dom/gecko.ts';
import { listenFirst } from '../dom/listen.ts';
import { collectRoots, getInclusiveAncestors } from '../dom/tree.ts';
import { idOf } from '../extraction/refs.ts';
import { documentId } from '../transport/connection.ts';
import { trackFrameLoads } from './settle.ts';

const DOCUMENT_ID_PREFIX = 'reynard-frame:';
const documentIdsByWindow = new WeakMap<object, string>();

/** Chromium has no `runtime.getFrameId`, so each child posts its `documentId` to its parent, hidden from the page. */
export function listenForFrames(): void {
  trackFrameLoads();
  if (isGecko) return;
  listenFirst('message', (event) => {
    if (typeof event.data !== 'string' || !event.data.startsWith(DOCUMENT_ID_PREFIX)) return;
    event.stopImmediatePropagation();
    if (event.source) documentIdsByWindow.set(event.source, event.data.slice(DOCUMENT_ID_PREFIX.length));
  });
  postDocumentId();
}

function postDocumentId(): void {
  if (!isGecko && window !== parent) parent.postMessage(DOCUMENT_ID_PREFIX + documentId, '*');
}

function getFrameKey(frame: Element): string | number | undefined {
  const child = (frame as HTMLIFrameElement).contentWindow;
  if (!child) return undefined;
  return isGecko
    ? (chrome.runtime as unknown as { getFrameId(target: Element): number }).getFrameId(frame)
    : documentIdsByWindow.get(child);
}

export function getFrameSlot(frame: Element): FrameSlot {
  return { key: getFrameKey(frame), id: idOf(frame) };
}

export const findFrameElement: PageMethods['frameElement'] = ({ doc, frame }) => {
  const hasRequestedKey = (element: Element): boolean => getFrameKey(element) === (isGecko ? frame : doc);
  const findInRoot = (root: ParentNode): Element | undefined =>
    [...root.querySelectorAll('iframe,frame')].find(hasRequestedKey);
  const element = findInRoot(document) ?? collectRoots().map(findInRoot).find(Boolean);
  return element && idOf(element);
};

/** Maps `point` from the viewport of `frame` to this one, allowing for borders, padding, zoom and 2D transforms. */
export function projectPoint(frame: Element, point: Point): Point {
  let matrix = new DOMMatrix();
  for (const element of getInclusiveAncestors(frame)) {
    const { transform, rotate, scale, zoom } = getComputedStyle(element);
    const steps = [
      zoom && `scale(${zoom})`,
      /^\S+deg$/.test(rotate) && `rotate(${rotate})`,
      scale !== 'none' && `scale(${scale.split(' ').slice(0, 2)})`,
      transform !== 'none' && transform,
    ];
    matrix = new DOMMatrix(steps.filter(Boolean).join(' ')).multiply(matrix);
  }
  const { offsetWidth, offsetHeight, clientLeft, clientTop } = frame as HTMLElement;
  const { paddingLeft, paddingTop } = getComputedStyle(frame);
  const x = point.x + clientLeft + Number.parseFloat(paddingLeft) - offsetWidth / 2;
  const y = point.y + clientTop + Number.parseFloat(paddingTop) - offsetHeight / 2;
  // Such transforms keep the centre of a box at the centre of its bounds.
  const bounds = frame.getBoundingClientRect();
  return {
    x: bounds.left + bounds.width / 2 + matrix.a * x + matrix.c * y,
    y: bounds.top + bounds.height / 2 + matrix.b * x + matrix.d * y,
  };
}
