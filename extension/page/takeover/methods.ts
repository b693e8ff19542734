/** The page methods of a takeover. */
import type { TakeoverMethods } from '../../../native-host/protocol/takeover.ts';
import { collectRoots, getFocusedElement } from '../dom/tree.ts';
import { getFrameSlot } from '../observers/frames.ts';
import { getPasswordField, startPasswordCapture, stopPasswordCapture, takePasswordValues } from './password-capture.ts';
import { closePicker, getOpenPicker, setPickerInterception } from './pickers.ts';

function endTakeover(): void {
  stopPasswordCapture();
  setPickerInterception(false);
}

/** The host cannot reach a document in the back/forward cache when the takeover ends. */
function onPageHide({ isTrusted }: Event): void {
  if (isTrusted) endTakeover();
}

function getTextNodeValues(root: Node): string[] {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const values: string[] = [];
  while (walker.nextNode()) values.push((walker.currentNode as Text).data);
  return values;
}

export const takeoverMethods: TakeoverMethods = {
  beginTakeover() {
    startPasswordCapture();
    setPickerInterception(true);
    addEventListener('pagehide', onPageHide);
  },
  endTakeover,
  getFocusState() {
    const element = getFocusedElement() as HTMLElement | null;
    if (!element) return { multiline: false };
    if (element.matches('iframe,frame')) return { multiline: false, frame: { key: getFrameSlot(element).key } };
    const password = getPasswordField(element);
    const multiline = !password && (element.localName === 'textarea' || element.isContentEditable);
    return { multiline, password, picker: getOpenPicker() };
  },
  takePasswordValues,
  getTextContent: () => collectRoots().flatMap(getTextNodeValues).join('\n'),
  pasteText: ({ text }) => document.execCommand('insertText', false, text),
  closePicker,
};
