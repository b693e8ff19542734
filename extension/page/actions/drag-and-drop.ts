/** HTML drag and drop as a series of events, for Firefox, whose automated mouse starts no drag session. */
import type { PageMethods } from '../../../native-host/protocol/page.ts';
import { getElementAtPoint } from '../dom/tree.ts';
import { resolveElement } from '../extraction/refs.ts';

export const dragByEvents: PageMethods['dragByEvents'] = ({ id, to }) => {
  const source = resolveElement(id).closest('[draggable=true]');
  const destination = getElementAtPoint(to.x, to.y);
  if (!source || !destination) return false;
  const dataTransfer = new DataTransfer();
  const { x, y, width, height } = source.getBoundingClientRect();
  /** Returns false if the page calls `preventDefault`. */
  const dispatchDragEvent = (element: Element, type: string, point = to): boolean =>
    element.dispatchEvent(
      new DragEvent(type, {
        dataTransfer,
        clientX: point.x,
        clientY: point.y,
        bubbles: true,
        cancelable: true,
        composed: true,
      }),
    );
  if (!dispatchDragEvent(source, 'dragstart', { x: x + width / 2, y: y + height / 2 })) return false;
  dispatchDragEvent(destination, 'dragenter');
  dispatchDragEvent(destination, dispatchDragEvent(destination, 'dragover') ? 'dragleave' : 'drop');
  dispatchDragEvent(source, 'dragend');
  return true;
};
