/** Identifies interactive elements, and reads their values and states. */
import { normalizeWhitespace } from './names.ts';
import { getSecretLabel } from './secret-fields.ts';

const WIDGET_ROLES = new Set(
  'button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio option treeitem textbox searchbox combobox slider spinbutton'.split(
    ' ',
  ),
);
const INPUT_ROLES: Record<string, string> = {
  button: 'button',
  submit: 'button',
  reset: 'button',
  image: 'button',
  checkbox: 'checkbox',
  radio: 'radio',
  range: 'slider',
  number: 'spinbutton',
  search: 'searchbox',
  file: 'file',
  color: 'color',
  date: 'date',
  time: 'time',
  'datetime-local': 'datetime',
  month: 'month',
  week: 'week',
};
const TAG_ROLES: Record<string, string> = {
  button: 'button',
  summary: 'button',
  textarea: 'textbox',
  canvas: 'canvas',
  video: 'video',
  audio: 'audio',
};

/** Attributes that can give any element a role or make it interactive. */
export const SEMANTIC_SELECTOR =
  '[role],[onclick],[onmousedown],[onmouseup],[ondblclick],[onpointerdown],[oncontextmenu],[tabindex],[contenteditable],[draggable=true]';
const HANDLER_SELECTOR = '[onclick],[onmousedown],[onmouseup],[ondblclick],[onpointerdown],[oncontextmenu]';
const STATEFUL_SELECTOR =
  '[aria-checked],[aria-pressed],[aria-selected=true],[aria-expanded],[aria-current],[aria-disabled=true],[aria-invalid=true],[aria-required=true],[aria-valuenow],:disabled';
const MAX_LISTED_OPTIONS = 30;

export const INTERACTIVE_SELECTOR = `a[href],button,input,select,textarea,summary,${HANDLER_SELECTOR},${[...WIDGET_ROLES].map((role) => `[role=${role}]`).join(',')}`;

export function isField(tag: string): boolean {
  return tag === 'input' || tag === 'select' || tag === 'textarea';
}

/** The role of a control. `role` is the element's attribute, and `marked` whether it matches `SEMANTIC_SELECTOR`. */
export function getControlRole(
  element: Element,
  tag: string,
  role: string | undefined,
  marked: boolean,
): string | undefined {
  if (role && WIDGET_ROLES.has(role)) return role;
  if (tag === 'a' && element.hasAttribute('href')) return 'link';
  if (tag === 'input') return INPUT_ROLES[(element as HTMLInputElement).type] ?? 'textbox';
  if (tag === 'select') return (element as HTMLSelectElement).multiple ? 'listbox' : 'combobox';
  if (Object.hasOwn(TAG_ROLES, tag)) return TAG_ROLES[tag];
  if (!marked) return undefined;
  if (isEditor(element)) return 'textbox';
  if (tag === 'body' || tag === 'html' || tag === 'label') return undefined;
  if (role === 'listbox') return role;
  if (element.matches(HANDLER_SELECTOR)) return 'clickable';
  if (element.getAttribute('draggable') === 'true') return 'draggable';
  return !role && (tag === 'div' || tag === 'span' || tag === 'li') && (element as HTMLElement).tabIndex >= 0
    ? 'clickable'
    : undefined;
}

export function isEditor(element: Element): boolean {
  return (element as HTMLElement).isContentEditable === true && !element.parentElement?.isContentEditable;
}

/** A password field stays masked after the page changes its `type` to reveal the value. */
const passwordFields = new WeakSet<Element>();

export function markPassword(element: Element): void {
  passwordFields.add(element);
}

export function isPassword(element: Element): boolean {
  if ((element as HTMLInputElement).type === 'password') passwordFields.add(element);
  return passwordFields.has(element);
}

export function getFieldValue(element: Element, tag: string): string {
  if (tag === 'select')
    return [...(element as HTMLSelectElement).selectedOptions]
      .map((option) => normalizeWhitespace(option.label))
      .join(', ');
  const input = element as HTMLInputElement;
  if (isPassword(input)) return input.value && '••••';
  if (input.type === 'file') return [...(input.files ?? [])].map((file) => file.name).join(', ');
  return /^(checkbox|radio|button|submit|reset|image)$/.test(input.type)
    ? ''
    : input.value && (getSecretLabel(input) ?? input.value);
}

/** The text on an `input` that is a button. */
export function getButtonText({ type, value }: HTMLInputElement): string {
  if (type === 'submit' || type === 'reset') return value || (type === 'submit' ? 'Submit' : 'Reset');
  return type === 'button' ? value : '';
}

export function getControlStates(element: Element, tag: string, role: string): string[] {
  const states: string[] = [];
  const input = element as HTMLInputElement;
  if (isField(tag)) {
    if (input.indeterminate) states.push('mixed');
    else if (input.checked) states.push('checked');
    if (input.readOnly) states.push('readonly');
    if (input.required && input.validity.valueMissing) states.push('required');
    if (role === 'slider') states.push(`range ${Number(input.min || 0)}..${Number(input.max || 100)}`);
    if (element.matches(':user-invalid')) states.push(`invalid ${JSON.stringify(input.validationMessage)}`);
  } else if (tag === 'summary') states.push(element.parentElement?.hasAttribute('open') ? 'expanded' : 'collapsed');
  if (!element.matches(STATEFUL_SELECTOR)) return states;
  const getAriaAttribute = (name: string): string | null => element.getAttribute(`aria-${name}`);
  for (const name of ['checked', 'pressed', 'selected', 'expanded', 'required', 'invalid'])
    if (getAriaAttribute(name) === 'true') states.push(name);
  if (getAriaAttribute('checked') === 'mixed') states.push('mixed');
  if (getAriaAttribute('expanded') === 'false') states.push('collapsed');
  if (getAriaAttribute('current') && getAriaAttribute('current') !== 'false') states.push('current');
  if (getAriaAttribute('valuenow') && !isField(tag))
    states.push(`= ${JSON.stringify(getAriaAttribute('valuetext') ?? getAriaAttribute('valuenow'))}`);
  if (getAriaAttribute('disabled') === 'true' || element.matches(':disabled')) states.push('disabled');
  return [...new Set(states)];
}

export function listOptions(select: HTMLSelectElement, all: boolean): string {
  const labels = [...select.options]
    .filter((option) => !option.hidden)
    .map(
      (option) =>
        normalizeWhitespace(option.label).replace(/;(?= )|(?<=\(disabled)\)/g, '\\$&') +
        (option.disabled ? ' (disabled)' : ''),
    );
  const shown = all ? labels : labels.slice(0, MAX_LISTED_OPTIONS);
  const omittedCount = labels.length - shown.length;
  return `options: ${shown.join('; ')}${omittedCount ? ` (${omittedCount} more: read with this ref as scope)` : ''}`;
}
