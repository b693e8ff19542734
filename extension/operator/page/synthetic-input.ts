/** Synthetic mouse and key events with their default actions, since extensions have no trusted input on Gecko. */
import { ReynardError } from '../../../native-host/protocol/errors.ts';
import { type Input, type KeyInput, MODIFIERS, type MouseInput } from '../../../native-host/protocol/sharing.ts';
import { syntheticEvents } from '../../page/actions/press-guard.ts';
import { getElementAtPoint, getFocusedElement, getInclusiveAncestors } from '../../page/dom/tree.ts';
import { getFrameSlot, projectPoint } from '../../page/observers/frames.ts';
import type { OperatorPageMethods } from './methods.ts';

const BUBBLING_EVENT_INIT = { bubbles: true, cancelable: true, composed: true };
const FOCUSABLE = 'a[href],button,input,select,textarea,summary,[tabindex],[contenteditable]';
const KEY_ACTIVATABLE =
  'button,summary,input:is([type=submit],[type=button],[type=reset],[type=checkbox],[type=radio])';
const EDIT_COMMANDS: Record<string, string> = { Backspace: 'delete', Delete: 'forwardDelete' };
/** Keys with which the browser would move the focus, the caret or the page. */
const NAVIGATION_KEY = /^(Tab|Arrow\w+|Home|End|Page\w+)$/;

let hoveredElement: Element | undefined;
let pressedPath: Element[] = [];

export const dispatchSyntheticInput: OperatorPageMethods['dispatchSyntheticInput'] = (input) => {
  const target =
    (input.kind === 'mouse' ? getElementAtPoint(input.x, input.y) : getFocusedElement()) ?? document.documentElement;
  if (target.matches('iframe,frame'))
    return { frame: Number(getFrameSlot(target).key), input: toFrameInput(target, input) };
  if (input.kind === 'mouse') dispatchMouseInput(target, input);
  else if (input.kind === 'key') dispatchKeyInput(target as HTMLElement, input);
  else document.execCommand('insertText', false, input.text);
  return undefined;
};

function toFrameInput(frame: Element, input: Input): Input {
  if (input.kind !== 'mouse') return input;
  const origin = projectPoint(frame, { x: 0, y: 0 });
  const [right, down] = [projectPoint(frame, { x: 1, y: 0 }), projectPoint(frame, { x: 0, y: 1 })];
  const basisVectors = [right.x - origin.x, right.y - origin.y, down.x - origin.x, down.y - origin.y];
  const { a, b, c, d, e, f } = new DOMMatrix(`matrix(${[...basisVectors, origin.x, origin.y]})`).inverse();
  return { ...input, x: a * input.x + c * input.y + e, y: b * input.x + d * input.y + f };
}

function dispatchMouseInput(target: Element, { action, x, y, button, clickCount }: MouseInput): void {
  const fireEvent = (type: string, eventTarget = target, overrides: PointerEventInit = {}): boolean => {
    const EventConstructor = type.startsWith('pointer') ? PointerEvent : MouseEvent;
    const event = new EventConstructor(type, {
      ...BUBBLING_EVENT_INIT,
      view: window,
      clientX: x,
      clientY: y,
      button: button === 'right' ? 2 : 0,
      buttons: action === 'up' || button === 'none' ? 0 : button === 'right' ? 2 : 1,
      detail: clickCount,
      pointerType: 'mouse',
      isPrimary: true,
      ...overrides,
    });
    syntheticEvents.add(event);
    return eventTarget.dispatchEvent(event);
  };
  const firePointerAndMouseEvents = (name: string, eventTarget = target, overrides?: PointerEventInit): boolean =>
    [fireEvent(`pointer${name}`, eventTarget, overrides), fireEvent(`mouse${name}`, eventTarget, overrides)].every(
      Boolean,
    );
  if (action === 'move') {
    if (hoveredElement !== target) {
      const [previousPath, currentPath] = [
        getInclusiveAncestors(hoveredElement ?? null),
        getInclusiveAncestors(target),
      ];
      if (hoveredElement) firePointerAndMouseEvents('out', hoveredElement, { relatedTarget: target });
      for (const element of previousPath)
        if (!currentPath.includes(element)) firePointerAndMouseEvents('leave', element, { bubbles: false });
      firePointerAndMouseEvents('over', target, { relatedTarget: hoveredElement });
      for (const element of currentPath.reverse())
        if (!previousPath.includes(element)) firePointerAndMouseEvents('enter', element, { bubbles: false });
      hoveredElement = target;
    }
    firePointerAndMouseEvents('move');
  } else if (action === 'down') {
    pressedPath = getInclusiveAncestors(target);
    if (firePointerAndMouseEvents('down'))
      (pressedPath.find((element) => element.matches(FOCUSABLE)) as HTMLElement | undefined)?.focus();
  } else {
    firePointerAndMouseEvents('up');
    const clicked = getInclusiveAncestors(target).find((element) => pressedPath.includes(element));
    if (
      !clicked ||
      getInclusiveAncestors(clicked).some((element) => element.matches(':is(button,input,select,textarea):disabled'))
    )
      return;
    fireEvent(button === 'right' ? 'contextmenu' : 'click', clicked);
    if (clickCount === 2) fireEvent('dblclick', clicked);
  }
}

function dispatchKeyInput(target: HTMLElement, { action, key, code, keyCode, text, modifiers }: KeyInput): void {
  const [altKey, ctrlKey, metaKey, shiftKey] = Object.values(MODIFIERS).map((bit) => (modifiers & bit) > 0);
  const init = { ...BUBBLING_EVENT_INIT, view: window, key, code, keyCode, altKey, ctrlKey, metaKey, shiftKey };
  const fireEvent = (type: string): boolean => target.dispatchEvent(new KeyboardEvent(type, init));
  if (!fireEvent(`key${action}`) || action === 'up' || (text && !fireEvent('keypress'))) return;
  if ((key === 'Enter' && target.matches('a[href]')) || (/^(Enter| )$/.test(key) && target.matches(KEY_ACTIVATABLE)))
    target.click();
  else if (key === 'Enter' && target instanceof HTMLInputElement) submitForm(target.form);
  else if (key === 'Enter') document.execCommand(target.isContentEditable ? 'insertParagraph' : 'insertLineBreak');
  else if (text) document.execCommand('insertText', false, text);
  else if (EDIT_COMMANDS[key]) document.execCommand(EDIT_COMMANDS[key]);
  else if (key === 'a' && (ctrlKey || metaKey)) document.execCommand('selectAll');
  else if (NAVIGATION_KEY.test(key)) {
    throw new ReynardError(
      'unsupported',
      `Key ${key} was dispatched, but has no default action in a shared Firefox tab. Use click, type or scroll.`,
    );
  }
}

/** Implicit submission: Enter in a field clicks its form's first submit button, if there is one. */
function submitForm(form: HTMLFormElement | null): void {
  const button = [...(form?.elements ?? [])].find((element) => Reflect.get(element, 'type') === 'submit');
  if (button) (button as HTMLElement).click();
  else form?.requestSubmit();
}
