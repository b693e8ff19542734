/** Maps a form's fields to tool parameters: their schema, validation and value assignment. */

import type { JsonSchema } from '../../native-host/protocol/catalog.ts';
import { dispatchChangeEvents } from '../page/dom/properties.ts';
import { normalizeWhitespace } from '../page/extraction/names.ts';

export type Field = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

export interface Parameter {
  schema: JsonSchema;
  required: boolean;
  /** Returns an error message if `value` is invalid. */
  validate(value: unknown): string | undefined;
  fill(value: unknown): void;
  /** These two return a value that `fill` accepts. */
  getValue(): unknown;
  getDefaultValue(): unknown;
}

const NON_PARAMETER_TYPES = /^(hidden|submit|button|reset|image|file)$/;
const FORMATS: Record<string, string> = { email: 'email', url: 'uri', date: 'date' };

/** A field's name shadows the form's property of that name, so forms are read through their prototype. */
export function getFormControls(form: HTMLFormElement): Field[] {
  return Array.from(Reflect.get(HTMLFormElement.prototype, 'elements', form)) as Field[];
}

export function getFormParameters(form: HTMLFormElement): Map<string, Parameter> {
  const fields = getFormControls(form).filter(
    (field) =>
      field.name &&
      field.matches(':is(input,select,textarea):not(:disabled,[readonly])') &&
      !NON_PARAMETER_TYPES.test(field.type),
  );
  const groups = Map.groupBy(fields, ({ name }) => name);
  return new Map([...groups].map(([name, group]) => [name, createParameter(group as [Field, ...Field[]])]));
}

function createParameter(group: [Field, ...Field[]]): Parameter {
  const [first] = group;
  const inputs = group as HTMLInputElement[];
  const grouped = first.type === 'radio' || (first.type === 'checkbox' && group.length > 1);
  const parameter =
    first instanceof HTMLSelectElement
      ? createSelectParameter(first)
      : grouped
        ? createGroupParameter(inputs)
        : first.type === 'checkbox'
          ? createBooleanParameter(first as HTMLInputElement)
          : createInputParameter(first);
  const description = getParameterDescription(group, grouped);
  return {
    ...parameter,
    schema: { ...parameter.schema, ...(description && { description }) },
    required: group.some(({ required }) => required),
  };
}

type FieldAdapter = Omit<Parameter, 'required'>;

function createInputParameter(field: Field): FieldAdapter {
  const numeric = field.type === 'number' || field.type === 'range';
  const getAttribute = (name: string): string | undefined => field.getAttribute(name) || undefined;
  const getNumericAttribute = (name: string): number | undefined =>
    getAttribute(name) ? Number(getAttribute(name)) : undefined;
  return {
    schema: numeric
      ? { type: 'number', minimum: getNumericAttribute('min'), maximum: getNumericAttribute('max') }
      : {
          type: 'string',
          format: FORMATS[field.type],
          maxLength: getNumericAttribute('maxlength'),
          pattern: getAttribute('pattern') && `^(?:${getAttribute('pattern')})$`,
        },
    validate(value) {
      if (typeof value === 'object') return 'expected a scalar value';
      // A field silently discards or clamps an invalid value.
      const testField = field.cloneNode() as Field;
      testField.value = String(value);
      const isAccepted = numeric
        ? testField.value !== '' && Number(testField.value) === Number(value)
        : testField.value !== '';
      return isAccepted || value === '' ? undefined : `invalid value for input type ${field.type}`;
    },
    fill(value) {
      // Bypasses the setter that React defines on the field itself, or React would detect no change.
      Reflect.set(Object.getPrototypeOf(field), 'value', String(value), field);
      dispatchChangeEvents(field);
    },
    getValue: () => field.value,
    getDefaultValue: () => (field as HTMLInputElement).defaultValue,
  };
}

function createBooleanParameter(input: HTMLInputElement): FieldAdapter {
  return {
    schema: { type: 'boolean' },
    validate: (value) => (/^(true|false)$/.test(String(value)) ? undefined : 'expected a boolean'),
    fill: (value) => setChecked(input, String(value) === 'true'),
    getValue: () => input.checked,
    getDefaultValue: () => input.defaultChecked,
  };
}

const getValues = (options: { value: string }[]): string[] => options.map(({ value }) => value);
const toValues = (value: unknown): string[] => [value].flat().map(String);

function createSelectParameter(select: HTMLSelectElement): FieldAdapter {
  const options = Array.from(select.options);
  const enabled = options.filter((option) => !option.matches(':disabled'));
  return {
    ...describeChoices(
      enabled.map(({ value, label }) => ({ value, label })),
      select.multiple,
    ),
    fill(value) {
      const values = toValues(value);
      // A disabled option, such as a placeholder, is selected only to restore the form.
      const candidates = enabled.some((option) => values.includes(option.value)) ? enabled : options;
      for (const option of options) option.selected = candidates.includes(option) && values.includes(option.value);
      dispatchChangeEvents(select);
    },
    getValue: () => getValues(options.filter(({ selected }) => selected)),
    getDefaultValue: () => getValues(options.filter(({ defaultSelected }) => defaultSelected)),
  };
}

/** Radio buttons, or several checkboxes of one name. */
function createGroupParameter(inputs: HTMLInputElement[]): FieldAdapter {
  const multiple = inputs[0]?.type === 'checkbox';
  const choices = inputs.map((input) => ({
    value: input.value,
    label: getLabelText(input.labels?.[0], input) || (input.getAttribute('aria-label') ?? ''),
  }));
  return {
    ...describeChoices(choices, multiple),
    fill(value) {
      const values = toValues(value);
      for (const input of inputs) {
        if (multiple || values.includes(input.value)) setChecked(input, values.includes(input.value));
        else if (input.checked && !values.length) {
          // A click cannot uncheck a radio button.
          input.checked = false;
          dispatchChangeEvents(input);
        }
      }
    },
    getValue: () => getValues(inputs.filter(({ checked }) => checked)),
    getDefaultValue: () => getValues(inputs.filter(({ defaultChecked }) => defaultChecked)),
  };
}

/** Labels go into `oneOf` as titles, as in Chromium's schemas. */
function describeChoices(
  choices: { value: string; label: string }[],
  multiple: boolean,
): Pick<FieldAdapter, 'schema' | 'validate'> {
  const values = [...new Set(getValues(choices))];
  const labels = new Map(choices.toReversed().map(({ value, label }) => [value, label]));
  const getTitle = (value: string): string | undefined =>
    (labels.get(value) !== value && labels.get(value)) || undefined;
  const oneOf = values.some(getTitle) ? values.map((value) => ({ const: value, title: getTitle(value) })) : undefined;
  const itemSchema = { type: 'string', enum: values, oneOf };
  const formatChoice = (value: string): string =>
    JSON.stringify(value) + (getTitle(value) ? ` (${getTitle(value)})` : '');
  return {
    schema: multiple ? { type: 'array', items: itemSchema } : itemSchema,
    validate: (value) =>
      toValues(value).every((each) => values.includes(each)) && (multiple || toValues(value).length === 1)
        ? undefined
        : `expected ${multiple ? 'any' : 'one'} of ${values.map(formatChoice).join(', ')}`,
  };
}

function setChecked(input: HTMLInputElement, checked: boolean): void {
  if (input.checked !== checked) input.click();
}

function getLabelText(label: Element | null | undefined, field: Field): string {
  return normalizeWhitespace(
    Array.from(label?.childNodes ?? [], (node) => (node.contains(field) ? '' : node.textContent)).join(''),
  );
}

function getParameterDescription(group: [Field, ...Field[]], grouped: boolean): string | undefined {
  const [first] = group;
  const fieldset = grouped ? first.closest('fieldset') : null;
  const label = grouped ? fieldset?.querySelector('legend') : first.labels?.[0];
  return [
    ...[...group, fieldset].map((element) => element?.getAttribute('toolparamdescription')),
    getLabelText(label, first),
    ...['aria-description', 'aria-label', 'title', 'placeholder'].map((name) => first.getAttribute(name)),
  ].find((text): text is string => Boolean(text));
}
