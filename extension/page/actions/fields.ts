/** Prepares fields for keyboard input, and sets the value of those that accept none. */

import { quote, ReynardError } from '../../../native-host/protocol/errors.ts';
import type { ActionabilityFailure, PageMethods } from '../../../native-host/protocol/page.ts';
import { isGecko } from '../dom/gecko.ts';
import { dispatchChangeEvents } from '../dom/properties.ts';
import { getFocusedElement, getInclusiveAncestors, getShadowRoot } from '../dom/tree.ts';
import { getFieldValue, isPassword, listOptions } from '../extraction/controls.ts';
import { describeElement, normalizeWhitespace } from '../extraction/names.ts';
import { resolveElement, typedValues } from '../extraction/refs.ts';
import { clearSecretLabel, insertSecret } from '../extraction/secret-fields.ts';
import { watchAction } from '../observers/settle.ts';
import { findHitPoint, getDisabledReason } from './aim.ts';

/** Input types whose value is assigned directly, each with its expected format. */
const PICKER_VALUE_FORMATS: Record<string, string> = {
  date: '2030-12-31',
  time: '23:59',
  'datetime-local': '2030-12-31T23:59',
  month: '2030-12',
  week: '2030-W52',
  color: '#ff8800',
  range: 'a number on its scale',
};
const TEXT_FIELDS =
  'textarea,input:not([type=hidden],[type=checkbox],[type=radio],[type=file],[type=button],[type=submit],[type=reset],[type=image])';

let activeField: HTMLElement | undefined;
/** The start of the text that is being typed, unless it is a secret. */
let plainText: string | undefined;

/** The field matching `selector` that `element` is, labels or contains. */
export function findField<E extends Element>(element: Element, selector: string): E | undefined {
  const labelled = (element as HTMLLabelElement).control;
  const inner = [element, getShadowRoot(element)].flatMap((root) => [...(root?.querySelectorAll(selector) ?? [])]);
  return [element, labelled, inner.length === 1 ? inner[0] : undefined].find((candidate) =>
    candidate?.matches?.(selector),
  ) as E | undefined;
}

/** A field that a floating label or a suggestion list covers is actionable. One that an overlay covers is not. */
function checkFieldActionability(element: Element): ActionabilityFailure | undefined {
  const disabled = getDisabledReason(element);
  if (disabled) return { failureReason: disabled };
  const hitResult = findHitPoint(element);
  if (!('failureReason' in hitResult)) return undefined;
  const ancestors = getInclusiveAncestors(element);
  const overlay = getInclusiveAncestors(hitResult.cover ?? null).some(
    (cover) => !ancestors.includes(cover) && getComputedStyle(cover).position === 'fixed',
  );
  return !hitResult.cover || overlay || hitResult.failureReason.includes('modal')
    ? { failureReason: hitResult.failureReason }
    : undefined;
}

function focusField(element: HTMLElement): ActionabilityFailure | undefined {
  const failure = checkFieldActionability(element);
  if (failure) return failure;
  watchAction(element);
  element.focus({ preventScroll: true });
  const ancestors = getInclusiveAncestors(getFocusedElement());
  const hasFocus =
    ancestors.includes(element) ||
    (element.isContentEditable && getInclusiveAncestors(element).includes(ancestors[0] as Element));
  return hasFocus ? undefined : { failureReason: 'it is not focusable' };
}

export const focusElement: PageMethods['focus'] = ({ id }) => focusField(resolveElement(id) as HTMLElement);

export const beginTyping: PageMethods['beginTyping'] = ({ id, text }) => {
  const element = resolveElement(id) as HTMLElement;
  const field = element.isContentEditable
    ? element
    : findField<HTMLElement>(element, `${TEXT_FIELDS},[contenteditable]:not([contenteditable=false])`);
  if (!field)
    throw new ReynardError(
      'not-actionable',
      `${describeElement(element)} is not editable. Use click, select or upload, or target a text field.`,
    );
  const input = field as HTMLInputElement;
  const failure = input.readOnly ? { failureReason: 'it is read-only' } : focusField(field);
  if (failure) return failure;
  activeField = field;
  plainText = text;
  const typedRecord = typedValues.get(field);
  typedValues.set(field, {
    before: typedRecord && typedRecord.after === input.value ? typedRecord.before : input.value,
  });
  const done = field.localName === 'input' && Object.hasOwn(PICKER_VALUE_FORMATS, input.type);
  if (done) setPickerValue(input, text);
  else if (field.isContentEditable) getSelection()?.selectAllChildren(field);
  else {
    if (input.type === 'number' && text && !Number.isFinite(Number(text)))
      throw new ReynardError('bad-arguments', 'text must be a plain number, such as 1234.5.');
    input.select();
  }
  return { done, password: isPassword(field), origin: window.origin };
};

function setPickerValue(input: HTMLInputElement, text: string | undefined): void {
  const before = input.value;
  const requestedValue = (text ?? '?').trim();
  input.value = requestedValue;
  const isAccepted =
    input.type === 'range'
      ? Number(input.value) === Number(requestedValue)
      : input.type === 'color'
        ? input.value === requestedValue.toLowerCase()
        : input.value !== '' || requestedValue === '';
  if (isAccepted) return void dispatchChangeEvents(input);
  input.value = before;
  throw new ReynardError(
    'bad-arguments',
    `text is invalid for input type ${input.type}; expected ${PICKER_VALUE_FORMATS[input.type]}.`,
  );
}

function getCurrentText(field: HTMLElement): string {
  return field.isContentEditable ? field.innerText : (field as HTMLInputElement).value;
}

function hasAcceptedKey(key: string): boolean {
  if (!activeField || getFocusedElement() !== activeField) return false;
  // Input masks often accept the first character, and require a key event for each of the rest.
  const masked = activeField.matches(
    '[type=tel],[inputmode=numeric],[inputmode=tel],[inputmode=decimal],[autocomplete^=cc-],[maxlength="1"]',
  );
  return !masked && !/\d/.test(key) && getCurrentText(activeField).trimEnd() === key;
}

export const insertText: PageMethods['insertText'] = ({ text, secret, label, afterKey }) => {
  if (afterKey && !hasAcceptedKey(afterKey)) return 'keys';
  // Editors need `beforeinput`, which Chromium does not fire here. A secret must still be inserted into this field.
  if (activeField?.isContentEditable && !isGecko && !secret) return 'driver';
  const containsField = (element: Element): boolean =>
    element.contains(activeField ?? null) && element.matches(':read-write');
  if (!activeField || !getInclusiveAncestors(getFocusedElement()).some(containsField))
    throw new ReynardError('not-actionable', 'The page moved the focus out of the field. Read the page and retry.');
  // Firefox removes line breaks in a single-line field, whereas a paste converts them to spaces.
  const normalizedText = activeField.localName === 'input' ? text.replace(/\r?\n/g, ' ') : text;
  // Chromium's `execCommand` is slow for each inserted line.
  if (!isGecko && !secret && normalizedText.includes('\n')) return 'driver';
  const runInsertCommand = (): boolean => document.execCommand('insertText', false, normalizedText);
  if (!label) return runInsertCommand() || secret ? 'done' : 'driver';
  insertSecret(activeField, text, label, runInsertCommand);
  return 'done';
};

export const hasTextFocus: PageMethods['hasTextFocus'] = () => getFocusedElement()?.matches(':read-write') ?? false;

export const endTyping: PageMethods['endTyping'] = () => {
  const field = activeField as HTMLElement;
  activeField = undefined;
  // Typing replaces the value, so a field that now holds the plain text no longer holds a secret.
  if (
    plainText !== undefined &&
    getCurrentText(field).trim().startsWith(plainText.trim()) &&
    (plainText.trim() || !getCurrentText(field).trim())
  )
    clearSecretLabel(field);
  const typedRecord = typedValues.get(field);
  if (typedRecord) typedRecord.after = getCurrentText(field);
  return { value: getCurrentText(field), strayed: !getInclusiveAncestors(getFocusedElement()).includes(field) };
};

export const selectOptions: PageMethods['select'] = ({ id, values }) => {
  const element = resolveElement(id);
  const list = findField<HTMLSelectElement>(element, 'select');
  if (!list) return element.matches('[role=listbox],[role=menu],[aria-expanded=true]') ? 'open' : 'closed';
  const failure = focusField(list);
  if (failure) return failure;
  if (values.length > 1 && !list.multiple) throw new ReynardError('bad-arguments', 'Expected a single value.');
  const options = [...list.options];
  const matchedOptions = values.map((value) => {
    const label = normalizeWhitespace(value);
    return (
      options.find((option) => normalizeWhitespace(option.label) === label) ??
      options.find((option) => option.value === value) ??
      options.find((option) => normalizeWhitespace(option.label).toLowerCase() === label.toLowerCase())
    );
  });
  const missingIndex = matchedOptions.indexOf(undefined);
  if (missingIndex >= 0)
    return {
      failureReason: `it has no option ${quote(values[missingIndex] ?? '')}; it holds ${quote(getFieldValue(list, 'select'))} and has ${quote(listOptions(list, false), 800)}`,
    };
  if (matchedOptions.some((option) => option?.matches(':disabled')))
    return { failureReason: 'that option is disabled' };
  for (const option of options) option.selected = matchedOptions.includes(option);
  dispatchChangeEvents(list);
  return 'done';
};
