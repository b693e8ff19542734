/** Recognizes password fields during a takeover and records their values, which the host masks in the agent's replies. */
import type { PasswordField } from '../../../native-host/protocol/takeover.ts';
import { listenFirst } from '../dom/listen.ts';
import { collectRoots, getFocusedElement, isVisible } from '../dom/tree.ts';
import { isPassword, markPassword } from '../extraction/controls.ts';

type TextField = HTMLInputElement | HTMLTextAreaElement;

/** A password field as it was when last visible. */
interface FieldSnapshot {
  value: string;
  parent: Element | null;
  bounds: DOMRect;
}

const PASSWORD_AUTOCOMPLETE = /\b(current|new)-password\b/i;
const PASSWORD_NAME = /(pass(word|wd|phrase|code)|pwd)[\W\d]*$/i;

const fieldIds = new WeakMap<Element, number>();
const snapshots = new Map<TextField, FieldSnapshot>();
/** The latest value of each edited field that is not, or not yet, recognized as a password field. */
const unclassifiedValues = new Map<TextField, string>();
/** The password fields edited since the last call of `takePasswordValues`. */
const editedFields = new Set<TextField>();
let passwordValues: string[] = [];
let lastFieldId = 0;
let capturing = false;
let listening = false;

export function startPasswordCapture(): void {
  capturing = true;
  snapshotPasswordFields();
  if (listening) return;
  listening = true;
  // Either event may activate a "Show password" button, possibly before anything is typed.
  listenFirst('pointerdown', snapshotPasswordFields);
  listenFirst('keydown', ({ key }) => (key === 'Enter' || key === ' ') && snapshotPasswordFields());
  listenFirst('input', recordInput);
}

export function stopPasswordCapture(): void {
  capturing = false;
  snapshots.clear();
  unclassifiedValues.clear();
}

export function getPasswordField(element: Element): PasswordField | undefined {
  if (!isTextField(element) || !holdsPassword(element)) return undefined;
  const { value, selectionStart, selectionEnd, maxLength } = element;
  return {
    id: fieldIds.get(element) as number,
    value,
    selectionStart: selectionStart ?? value.length,
    selectionEnd: selectionEnd ?? value.length,
    maxLength,
  };
}

export function takePasswordValues(): string[] {
  for (const [field, value] of unclassifiedValues) {
    if (!holdsPassword(field)) continue;
    unclassifiedValues.delete(field);
    passwordValues.push(value);
  }
  // The page's listeners may have reformatted the value since it was recorded.
  const values = [...passwordValues, ...[...editedFields].map(({ value }) => value)];
  editedFields.clear();
  passwordValues = [];
  return values;
}

/** Runs before the listeners on the field, which may clear it. */
function recordInput({ isTrusted }: Event): void {
  const field = getFocusedElement();
  if (!capturing || !isTrusted || !isTextField(field)) return;
  if (holdsPassword(field)) {
    passwordValues.push(field.value);
    editedFields.add(field);
  } else unclassifiedValues.set(field, field.value);
}

function isTextField(element: Element | null): element is TextField {
  return element?.matches('input,textarea') ?? false;
}

function findInputs(): HTMLInputElement[] {
  return collectRoots().flatMap((root) => [...root.querySelectorAll('input')]);
}

function snapshotPasswordFields(): void {
  if (!capturing) return;
  for (const field of findInputs()) {
    const visible = isVisible(field);
    if (!(isPassword(field) || (visible && replacesPasswordField(field))) || !visible) continue;
    snapshots.set(field, { value: field.value, parent: field.parentElement, bounds: field.getBoundingClientRect() });
  }
}

/** Once true for a field, this stays true. */
function holdsPassword(field: TextField): boolean {
  if (fieldIds.has(field)) return true;
  const recognized =
    isPassword(field) || hasPasswordHints(field) || replacesPasswordField(field) || mirrorsPasswordField(field);
  if (!recognized) return false;
  fieldIds.set(field, ++lastFieldId);
  markPassword(field);
  return true;
}

function hasPasswordHints(field: TextField): boolean {
  if (PASSWORD_AUTOCOMPLETE.test(field.getAttribute('autocomplete') ?? '')) return true;
  if (/disc|circle|square/.test(getComputedStyle(field).getPropertyValue('-webkit-text-security'))) return true;
  const labels = [...(field.labels ?? [])].map((label) => label.textContent);
  const names = [field.name, field.id, field.placeholder, field.getAttribute('aria-label'), ...labels];
  return field.type === 'text' && names.some((name) => PASSWORD_NAME.test(name ?? ''));
}

/** Whether a password field was removed or hidden, and `field` has its value and its name or position. */
function replacesPasswordField(field: TextField): boolean {
  if (field.type !== 'text') return false;
  return [...snapshots].some(([original, { value, parent, bounds }]) => {
    if (value !== field.value || isVisible(original)) return false;
    const sameName = (field.name && field.name === original.name) || (field.id && field.id === original.id);
    const onlyChild =
      field.parentElement === parent && [...(parent?.querySelectorAll('input') ?? [])].filter(isVisible).length === 1;
    return Boolean(value || sameName) || onlyChild || containsCenter(bounds, field.getBoundingClientRect());
  });
}

/** Whether the page has copied the value of `field` into a password field. */
function mirrorsPasswordField({ value }: TextField): boolean {
  return value !== '' && findInputs().some((other) => other.type === 'password' && other.value === value);
}

function containsCenter(outer: DOMRect, inner: DOMRect): boolean {
  const [x, y] = [inner.x + inner.width / 2, inner.y + inner.height / 2];
  return x >= outer.left && x <= outer.right && y >= outer.top && y <= outer.bottom;
}
