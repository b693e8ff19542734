/** The tab's screenshot. During a takeover, it forwards the user's mouse and keyboard input to the page. */
import type { RefObject, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Point } from '../../protocol/page.ts';
import type { Gesture } from '../live/messages.ts';
import { handleTouches } from './viewport.ts';

interface ScreenProps {
  frame: string;
  imageRef: RefObject<HTMLImageElement | null>;
  active: boolean;
  send(gesture: Gesture): void;
  /** Called when the user presses F2 to release the keyboard focus. */
  onLeave(): void;
}

const BUTTONS = ['left', 'middle', 'right'] as const;
const NAMED_KEY = /^(Enter|Tab|Escape|Backspace|Delete|Home|End|Page(Up|Down)|Arrow(Up|Down|Left|Right))$/;
/** On-screen keyboards may report these keys only as edits. */
const EDIT_KEYS: Record<string, string> = { insertLineBreak: 'Enter', deleteContentBackward: 'Backspace' };
const LINE_PX = 16;

export function Screen({ frame, imageRef, active, send, onLeave }: ScreenProps): VNode {
  const keyboardInput = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    const image = imageRef.current as HTMLImageElement;
    const listenerController = new AbortController();
    const scrollPage = (origin: Point, { x, y }: Point): void => {
      const scale = image.naturalWidth / image.width;
      if (active) send({ type: 'wheel', ...toPagePoint(image, origin), dx: x * scale, dy: y * scale });
    };
    handleTouches(image, scrollPage, listenerController.signal);
    if (active) {
      forwardMouseInput(image, keyboardInput.current as HTMLTextAreaElement, send, listenerController.signal);
      forwardKeyboardInput(keyboardInput.current as HTMLTextAreaElement, send, onLeave, listenerController.signal);
      keyboardInput.current?.focus({ preventScroll: true });
    }
    return () => listenerController.abort();
  }, [active, send]);
  return (
    <div class={active ? 'screen active' : 'screen'}>
      <div class="viewport">
        <img ref={imageRef} src={`data:image/jpeg;base64,${frame}`} alt="What the tab shows" draggable={false} />
      </div>
      <textarea
        ref={keyboardInput}
        disabled={!active}
        aria-label="Keyboard for the page. F2 leaves it."
        autocapitalize="off"
        autocomplete="off"
        spellcheck={false}
      />
    </div>
  );
}

/** Converts client coordinates to those of the tab's viewport. */
function toPagePoint(image: HTMLImageElement, { x, y }: Point): Point {
  const { left, top, width, height } = image.getBoundingClientRect();
  const scaleCoordinate = (ratio: number, size: number): number =>
    Math.max(0, Math.min(Math.round(ratio * size), size - 1));
  return {
    x: scaleCoordinate((x - left) / width, image.naturalWidth),
    y: scaleCoordinate((y - top) / height, image.naturalHeight),
  };
}

function forwardMouseInput(
  image: HTMLImageElement,
  keyboardInput: HTMLElement,
  send: ScreenProps['send'],
  signal: AbortSignal,
): void {
  let pressed = false;
  let hasBeenClicked = false;
  const forwardButton = (type: 'down' | 'up', event: MouseEvent): void => {
    const button = BUTTONS[event.button];
    if (!button) return;
    event.preventDefault();
    // The first click of this double click closed a picker or dialog that covered the screenshot.
    if (event.detail > 1 && !hasBeenClicked) return;
    hasBeenClicked = true;
    pressed = type === 'down';
    keyboardInput.focus({ preventScroll: true });
    send({ type, ...toPagePoint(image, event), button, clicks: Math.min(event.detail || 1, 3) });
  };
  const forwardWheel = (event: WheelEvent): void => {
    event.preventDefault();
    const { deltaX, deltaY, deltaMode } = event;
    const unit = [1, LINE_PX, image.naturalHeight][deltaMode] ?? 1;
    send({ type: 'wheel', ...toPagePoint(image, event), dx: deltaX * unit, dy: deltaY * unit });
  };
  const forwardMove = (event: MouseEvent): void => {
    if (pressed || event.target === image) send({ type: 'move', ...toPagePoint(image, event) });
  };
  image.addEventListener('mousedown', (event) => forwardButton('down', event), { signal });
  image.addEventListener('contextmenu', (event) => event.preventDefault(), { signal });
  image.addEventListener('wheel', forwardWheel, { signal, passive: false });
  // A drag may leave the image.
  addEventListener('mouseup', (event) => pressed && forwardButton('up', event), { signal });
  addEventListener('mousemove', forwardMove, { signal });
}

/** Text is read from a real field, so that dead keys, input methods, pasting and on-screen keyboards all work. */
function forwardKeyboardInput(
  keyboardInput: HTMLTextAreaElement,
  send: ScreenProps['send'],
  onLeave: () => void,
  signal: AbortSignal,
): void {
  const forwardText = (event: Event): void => {
    if ((event as InputEvent).isComposing || !keyboardInput.value) return;
    send({ type: 'text', text: keyboardInput.value });
    keyboardInput.value = '';
  };
  const forwardKey = (event: KeyboardEvent): void => {
    const chord = getKeyChord(event);
    if (!chord && event.key !== 'F2') return;
    event.preventDefault();
    if (chord) send({ type: 'key', chord });
    else onLeave();
  };
  const forwardEditKey = (event: InputEvent): void => {
    const chord = EDIT_KEYS[event.inputType];
    if (!chord || event.isComposing) return;
    event.preventDefault();
    send({ type: 'key', chord });
  };
  keyboardInput.addEventListener('beforeinput', forwardEditKey, { signal });
  keyboardInput.addEventListener('input', forwardText, { signal });
  keyboardInput.addEventListener('compositionend', forwardText, { signal });
  keyboardInput.addEventListener('keydown', forwardKey, { signal });
}

/** Returns undefined for a key that produces text, and for shortcuts that the user's browser handles, such as paste. */
function getKeyChord({ key, ctrlKey, metaKey, altKey, shiftKey, isComposing }: KeyboardEvent): string | undefined {
  const hasCommandModifier = ctrlKey || metaKey;
  if (isComposing || !(NAMED_KEY.test(key) || (hasCommandModifier && !altKey && /^[ayz]$/i.test(key))))
    return undefined;
  return [hasCommandModifier && 'ControlOrMeta', altKey && 'Alt', shiftKey && 'Shift', key].filter(Boolean).join('+');
}
