/** Camoufox keeps a field focused when Tab leaves the document, so that the field fires no `change` or `blur`. */
import { listenFirst } from '../dom/listen.ts';

/** Tab moves between the parts of these inputs. */
const SEGMENTED_TYPES = /^(date|time|month|week)/;

export function blurOnTabOut(): void {
  listenFirst('keydown', (event) => {
    const [field] = event.composedPath();
    if (!event.isTrusted || event.key !== 'Tab' || !(field instanceof HTMLElement)) return;
    const isTextField =
      field instanceof HTMLInputElement ? !SEGMENTED_TYPES.test(field.type) : field.matches(':read-write');
    if (!isTextField) return;
    setTimeout(() => {
      if (!event.defaultPrevented && field.matches(':focus')) field.blur();
    });
  });
}
