/** Parses a scrape's schema, and converts each field's extracted text to a typed value. */

import { z } from 'zod';
import { quote, ReynardError } from '../../protocol/errors.ts';
import type { Cell } from '../../protocol/harvest.ts';
import { findClosestChoice } from '../../protocol/validation.ts';
import { isLoadingText } from '../../runtime/loading-text.ts';
import { type ParseResult, parseNumber } from './numbers.ts';

type Scalar = string | number | boolean | null;

export interface ExtractedRecord {
  data: Record<string, Scalar | Scalar[]>;
  /** By field name, the reason that a field is null although its element exists. */
  notes?: Record<string, string>;
}

export interface Field {
  name: string;
  type: (typeof SCALARS)[number];
  all: boolean;
  selector?: string;
  ref?: string;
  attr?: string;
}

const SCALARS = ['string', 'number', 'integer', 'boolean'] as const;
const MAX_FIELDS = 100;
const BLANK = /^(\.{3}|…|)$/;
/** Values that pages also show until their data arrives, such as `0`, `$0.00` and a dash. */
const ZERO_OR_DASH = /^[^\p{L}\d]{0,3}(0([.,]0+)?|[-–—]+)[^\p{L}\d]{0,3}$/u;
const MASKED = /\[(password|secret .*)\]/;
const TRUE_PATTERN = /^(true|yes|y|on|1|checked|✓|✔)$/i;
const FALSE_PATTERN = /^(false|no|n|off|0|unchecked|✗|✘)$/i;

/** Accepts JSON Schema's nullable form, such as `["number", "null"]`, since every field is nullable. */
const createTypeSchema = <const T extends readonly string[]>(names: T) =>
  z
    .preprocess((type) => (Array.isArray(type) ? type.filter((name) => name !== 'null').join() : type), z.enum(names))
    .optional();

const propertySchema = z.looseObject({
  type: createTypeSchema([...SCALARS, 'array']),
  items: z.looseObject({ type: createTypeSchema(SCALARS) }).optional(),
  selector: z.string().min(1).optional(),
  attr: z.string().min(1).optional(),
  all: z.boolean().optional(),
  'x-ref': z.string().optional(),
});

export const recordSchema = z.looseObject({ properties: z.record(z.string(), propertySchema) });

/** JSON Schema keywords that do not describe what to extract, and that schema generators add. */
const ANNOTATIONS = ['$schema', '$id', '$comment', 'title', 'description', 'examples', 'format', 'nullable'];

function rejectUnknownKeys(object: object, knownKeys: string[], path: string): void {
  const key = Object.keys(object).find((name) => !knownKeys.includes(name) && !ANNOTATIONS.includes(name));
  if (key === undefined) return;
  const hint = key === 'properties' ? 'Fields cannot be nested.' : `Did you mean ${findClosestChoice(key, knownKeys)}?`;
  throw new ReynardError(
    'bad-arguments',
    `Unknown key ${quote(key, 60)} in ${path}; expected ${knownKeys.join(', ')}. ${hint}`,
  );
}

export function parseFields(schema: z.output<typeof recordSchema>): Field[] {
  const entries = Object.entries(schema.properties);
  rejectUnknownKeys(schema, ['properties', 'type', 'required', 'additionalProperties'], 'schema');
  if (schema.type !== undefined && schema.type !== 'object')
    throw new ReynardError('bad-arguments', 'schema.type must be "object": each URL gives one record.');
  for (const [name, field] of entries) {
    rejectUnknownKeys(field, Object.keys(propertySchema.shape), `the field ${quote(name)}`);
    rejectUnknownKeys(field.items ?? {}, ['type'], `items of the field ${quote(name)}`);
  }
  if (!entries.length || entries.length > MAX_FIELDS)
    throw new ReynardError('bad-arguments', `schema.properties needs 1 to ${MAX_FIELDS} fields.`);
  const bySelector = entries.some(([, { selector }]) => selector);
  return entries.map(([name, { type = 'string', items, selector, attr, all = false, 'x-ref': ref }]) => {
    if (!(bySelector ? selector : ref))
      throw new ReynardError(
        'bad-arguments',
        `The field ${quote(name)} has no selector. Set selector on every field, or x-ref on every field.`,
      );
    const isList = type === 'array';
    return {
      name,
      attr,
      type: isList ? (items?.type ?? 'string') : type,
      all: all || isList,
      ...(bySelector ? { selector } : { ref }),
    };
  });
}

/** `language` is the page's Content-Language, the fallback for cells whose elements declare none. */
export function convertCells(fields: Field[], cells: Cell[][], language = ''): ExtractedRecord {
  const notes = new Map<string, string>();
  const entries = fields.map((field, index) => {
    const values = (cells[index] ?? []).map((cell) => {
      const parsed = parseCell(field, { ...cell, language: cell.language || language });
      if ('why' in parsed && !notes.has(field.name))
        notes.set(field.name, `${quote(cell.text ?? '', 80)} ${parsed.why}`);
      return parsed.value;
    });
    return [field.name, field.all && values.length ? values : (values[0] ?? null)];
  });
  return { data: Object.fromEntries(entries), ...(notes.size > 0 && { notes: Object.fromEntries(notes) }) };
}

/** Whether no field is missing, blank or a loading placeholder. */
export function isComplete({ data }: ExtractedRecord): boolean {
  const isPresent = (value: Scalar): boolean =>
    value !== null && !BLANK.test(String(value)) && !isLoadingText(String(value));
  return Object.values(data).every((value) => [value].flat().some(isPresent));
}

/** Unless the page `isActive`, a bare "Loading" is taken to be the field's real value. */
export function hasLoadingValue({ data }: ExtractedRecord, isActive: boolean): boolean {
  const isPlaceholder = (text: string): boolean => isLoadingText(text) && (isActive || /(\.{3}|…)$/.test(text));
  return Object.values(data).some((value) => isPlaceholder(String(value)));
}

export function hasZeroValue({ data }: ExtractedRecord): boolean {
  return Object.values(data).some((value) => !Array.isArray(value) && ZERO_OR_DASH.test(String(value)));
}

function parseCell({ type, attr }: Field, cell: Cell): ParseResult<Scalar> {
  const { text, checked } = cell;
  if (type === 'boolean') {
    if (checked !== undefined) return { value: checked };
    if (text === null || FALSE_PATTERN.test(text)) return { value: false };
    // An HTML boolean attribute is true with an empty value, or with its own name as the value.
    if (TRUE_PATTERN.test(text) || (attr && (text === '' || text === attr))) return { value: true };
    return { value: null, why: 'is neither yes nor no' };
  }
  if (type === 'string' || text === null) return { value: text };
  if (MASKED.test(text)) return { value: null, why: 'holds a hidden value' };
  if (cell.hasCounter) return { value: null, why: 'has a part that a CSS counter generates' };
  if (cell.broken) return { value: null, why: 'is split over elements in a way that hides its decimals' };
  const parsed = parseNumber(text, cell);
  return type === 'integer' && parsed.value !== null && !Number.isInteger(parsed.value)
    ? { value: null, why: 'is not a whole number' }
    : parsed;
}
