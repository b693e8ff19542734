/** Converts a site tool's schema, which may be any value, to form fields, and the form's values to arguments. */
import { getErrorMessage, ReynardError } from '../../protocol/errors.ts';
import { isRecord } from './site-tools.ts';

export interface Field {
  name: string;
  description: string;
  required: boolean;
  kind: 'text' | 'number' | 'integer' | 'choice' | 'json';
  choices: unknown[];
  /** The `title` that `oneOf` gives each choice, by index. */
  choiceTitles?: (string | undefined)[];
  /** The schema's default, as a hint. */
  initial?: string;
}

const toRecord = (value: unknown): Record<string, unknown> => (isRecord(value) ? value : {});

export const formatValueLabel = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

const ANY_ARGUMENTS: Field = { name: 'args', description: '', required: false, kind: 'json', choices: [] };

export function getFormFields(schema: unknown): Field[] {
  const { properties, required } = toRecord(schema);
  // Without `properties`, a tool may still accept any arguments.
  if (!properties) return [ANY_ARGUMENTS];
  return Object.entries(toRecord(properties)).map(([name, property]) => {
    const { type, description, enum: enumValues, oneOf, default: initial } = toRecord(property);
    const choices = Array.isArray(enumValues) ? enumValues : type === 'boolean' ? [true, false] : [];
    const titles = new Map(
      (Array.isArray(oneOf) ? oneOf : []).map(toRecord).map((option) => [option.const, option.title]),
    );
    const scalar = type === 'string' ? 'text' : type === 'number' || type === 'integer' ? type : 'json';
    return {
      name,
      description: typeof description === 'string' ? description : '',
      required: Array.isArray(required) && required.includes(name),
      kind: choices.length ? 'choice' : scalar,
      choices,
      choiceTitles: choices
        .map((choice) => titles.get(choice))
        .map((title) => (typeof title === 'string' ? title : undefined)),
      initial: initial === undefined ? undefined : formatValueLabel(initial),
    };
  });
}

/** The controls of `form` map to `fields` by index. Empty values are omitted, and a choice's value is its index. */
export function parseFormArguments(fields: Field[], form: FormData): Record<string, unknown> {
  const texts = form.getAll('argument').map(String);
  if (fields[0] === ANY_ARGUMENTS) {
    const args = parseJson('args', texts[0] || '{}');
    if (isRecord(args)) return args;
    throw new ReynardError('bad-arguments', 'args is not a JSON object, such as {"name": "value"}.');
  }
  const entries = fields.flatMap(({ name, kind, choices }, index) => {
    const text = texts[index];
    if (!text) return [];
    if (kind === 'json') return [[name, parseJson(name, text)]];
    return [[name, kind === 'text' ? text : kind === 'choice' ? choices[Number(text)] : Number(text)]];
  });
  return Object.fromEntries(entries);
}

export function parseJson(name: string, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new ReynardError('bad-arguments', `${name} is not JSON: ${getErrorMessage(error)}.`);
  }
}
