/** During a takeover, suppresses the browser's popups for `<select>`, date and color fields. The live view shows its own. */
import { PICKER_INPUT_TYPES, type Picker, type TakeoverMethods } from '../../../native-host/protocol/takeover.ts';
import { isGecko } from '../dom/gecko.ts';
import { listenFirst } from '../dom/listen.ts';
import { dispatchChangeEvents } from '../dom/properties.ts';
import { getElementAtPoint, getFocusedElement, getInclusiveAncestors } from '../dom/tree.ts';
import { getAriaName, normalizeWhitespace } from '../extraction/names.ts';

type PickerField = HTMLSelectElement | HTMLInputElement;

const PICKER_INPUTS = `input:enabled:not([readonly]):is(${PICKER_INPUT_TYPES.map((type) => `[type=${type}]`)})`;
/** A space within this time of another character continues a type-ahead search, and opens no popup. */
const TYPE_AHEAD_MS = 1000;

let intercepting = false;
let listening = false;
let lastCharacterAt = -Infinity;
/** `options` are those shown to the user, which the page may reorder before the selection arrives. */
let openPicker: { field: PickerField; options: HTMLOptionElement[] } | undefined;

export function setPickerInterception(enabled: boolean): void {
  intercepting = enabled;
  openPicker = undefined;
  if (listening || !enabled) return;
  listening = true;
  listenFirst('mousedown', (event) => {
    const element = findTarget(event);
    if (isDropdown(element)) interceptDefaultAction(event, element);
  });
  listenFirst('click', (event) => {
    const element = findTarget(event);
    if (isPickerInput(element)) interceptDefaultAction(event, element);
  });
  listenFirst('keydown', onKeyDown);
}

export function getOpenPicker(): Picker | undefined {
  if (!openPicker?.field.isConnected) return undefined;
  const { field } = openPicker;
  const labelText = [...(field.labels?.[0]?.childNodes ?? [])].map((node) =>
    node.contains(field) ? '' : node.textContent,
  );
  const label = normalizeWhitespace(getAriaName(field) || labelText.join(''));
  if (isPickerInput(field)) {
    const { type, value, min, max, step } = field;
    return { label, type: type as (typeof PICKER_INPUT_TYPES)[number], value, min, max, step };
  }
  openPicker.options = [...field.options];
  const options = openPicker.options.flatMap((option, index) => {
    const group = option.closest('optgroup');
    if ([option, group].some((element) => element && getComputedStyle(element).display === 'none')) return [];
    const { selected } = option;
    return [
      {
        index,
        label: normalizeWhitespace(option.label),
        group: group?.label,
        selected,
        disabled: option.matches(':disabled'),
      },
    ];
  });
  return { label, type: 'select', options };
}

export const closePicker: TakeoverMethods['closePicker'] = ({ value }) => {
  const picker = openPicker;
  openPicker = undefined;
  if (!picker || value === undefined) return;
  const { field, options } = picker;
  if (field.localName === 'select') {
    const option = options[Number(value)];
    if (!option || !field.contains(option) || option.selected || option.matches(':disabled')) return;
    option.selected = true;
  } else if (field.value === value) return;
  else field.value = value;
  dispatchChangeEvents(field);
};

function findTarget({ button, clientX, clientY }: MouseEvent): Element | null {
  return intercepting && button === 0 ? getElementAtPoint(clientX, clientY) : null;
}

/** A list box and a customizable select are drawn within the page. */
function isDropdown(element: Element | null): element is HTMLSelectElement {
  if (!element?.matches('select:enabled')) return false;
  const { multiple, size } = element as HTMLSelectElement;
  return !multiple && size <= 1 && getComputedStyle(element, '::picker(select)').appearance !== 'base-select';
}

function isPickerInput(element: Element | null): element is HTMLInputElement {
  return element?.matches(PICKER_INPUTS) ?? false;
}

function onKeyDown(event: KeyboardEvent): void {
  const { key, altKey, timeStamp } = event;
  const field = intercepting ? getFocusedElement() : null;
  const opensPopup =
    (key === ' ' && timeStamp - lastCharacterAt > TYPE_AHEAD_MS) || (altKey && /^Arrow(Up|Down)$/.test(key));
  // Chromium also opens a dropdown on Enter.
  if (
    isDropdown(field)
      ? opensPopup || (key === 'Enter' && !isGecko)
      : isPickerInput(field) && (opensPopup || key === ' ')
  )
    interceptDefaultAction(event, field as PickerField);
  else if (key.length === 1 && isDropdown(field)) lastCharacterAt = timeStamp;
}

/** Cancels `event` after the page's listeners have run, unless one of them cancelled it to show a widget of its own. */
function interceptDefaultAction(event: Event, field: PickerField): void {
  if (!event.isTrusted) return;
  const listeners = new AbortController();
  const intercept = (current: Event): void => {
    if (current !== event || event.defaultPrevented || !(event.cancelBubble || event.currentTarget === window)) return;
    event.preventDefault();
    field.focus({ preventScroll: true });
    openPicker = { field, options: [] };
  };
  for (const target of [...getInclusiveAncestors(field), document, window])
    target.addEventListener(event.type, intercept, { signal: listeners.signal });
  setTimeout(() => listeners.abort());
}
