/** Formats zod's issues as one message that names the field and the closest valid choice. */
import { closest } from 'fastest-levenshtein';
import { z } from 'zod';
import { quote, ReynardError } from './errors.ts';

/** No valid name is longer, and edit distance is slow on long input. */
const MAX_COMPARED_CHARS = 128;

/** `knownKeys` lists the keys to suggest, if `schema` contains only some of them. */
export function parseOrThrow<S extends z.ZodObject>(
  schema: S,
  input: unknown,
  noun: string,
  knownKeys?: string[],
): z.output<S> {
  const parsed = schema.safeParse(omitNullFields(schema, input), { reportInput: true });
  if (parsed.success) return parsed.data;
  const messages = parsed.error.issues
    .slice(0, 5)
    .map((issue) => describeIssue(issue, knownKeys ?? Object.keys(schema.shape), noun));
  throw new ReynardError('bad-arguments', messages.join(' '));
}

/**
 * Models pass null for a field that they mean to omit. Removes those from every object that `schema` declares field by
 * field, at any depth. Free-form values, such as a site tool's arguments, keep their nulls.
 */
function omitNullFields(schema: z.core.$ZodType | undefined, value: unknown): unknown {
  if (!schema || !value || typeof value !== 'object') return value;
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if ('innerType' in def) return omitNullFields(def.innerType, value);
  if (Array.isArray(value))
    return def.type === 'array' ? value.map((item) => omitNullFields(def.element, item)) : value;
  if (def.type !== 'object') return value;
  return Object.fromEntries(
    Object.entries(value)
      .filter(([, field]) => field !== null)
      .map(([key, field]) => [key, Object.hasOwn(def.shape, key) ? omitNullFields(def.shape[key], field) : field]),
  );
}

/** Returns the entry of `choices` that is closest to `input`, ignoring case. `choices` must not be empty. */
export function findClosestChoice(input: string, choices: string[]): string {
  const lowercaseChoices = choices.map((choice) => choice.toLowerCase());
  return choices[
    lowercaseChoices.indexOf(closest(input.slice(0, MAX_COMPARED_CHARS).toLowerCase(), lowercaseChoices))
  ] as string;
}

function describeIssue(issue: z.core.$ZodIssue, knownKeys: string[], noun: string): string {
  const fieldPath = z.core.toDotPath(issue.path);
  if (issue.code === 'unrecognized_keys') {
    const formatSuggestion = (key: string): string =>
      knownKeys.length ? ` Did you mean ${findClosestChoice(key, knownKeys)}?` : '';
    return issue.keys
      .slice(0, 3)
      .map((key) => `Unknown ${noun} ${quote(key, 60)}${fieldPath && ` in ${fieldPath}`}.${formatSuggestion(key)}`)
      .join(' ');
  }
  if (issue.code === 'invalid_value') {
    const choices = issue.values.map(String);
    const hint = typeof issue.input === 'string' ? ` Did you mean ${findClosestChoice(issue.input, choices)}?` : '';
    return `${fieldPath} must be one of ${choices.join(', ')}.${hint}`;
  }
  if (issue.code === 'invalid_type' && issue.input === undefined) return `Give the ${noun} ${fieldPath}.`;
  return `${fieldPath ? `${fieldPath}: ` : ''}${issue.message}.`;
}
