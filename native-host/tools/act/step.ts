/** One step of camofox_act: its schema, and the required and optional fields of each action. */
import { z } from 'zod';
import { ReynardError } from '../../protocol/errors.ts';
import type { Settling } from '../../sessions/operations/settle.ts';
import type { TabOperation } from '../../sessions/operations/tab-operation.ts';

const ACTION_NAMES = [
  'click',
  'type',
  'select',
  'press',
  'hover',
  'drag',
  'scroll',
  'upload',
  'dialog',
  'wait',
  'waitForSelector',
  'waitForUrl',
  'viewport',
  'back',
  'forward',
  'refresh',
] as const;

export const stepFields = {
  action: z.enum(ACTION_NAMES),
  ref: z.string().min(1).optional(),
  selector: z.string().min(1).optional().describe('CSS or text=…'),
  x: z.number().min(0).optional().describe('With y: a point in the last capture'),
  y: z.number().min(0).optional(),
  text: z.string().max(500_000).optional().describe('To type, wait for, or answer a prompt'),
  secret: z.string().optional().describe("Types the operator's secret of this name"),
  key: z.string().min(1).max(100).optional().describe('Enter, Control+a; with type, pressed after'),
  values: z.array(z.string()).optional().describe('Option labels'),
  paths: z.array(z.string()).min(1).max(100).optional(),
  url: z.string().min(1).max(2000).optional().describe('Substring; * is a wildcard'),
  accept: z.boolean().optional(),
  button: z.enum(['left', 'right', 'middle']).optional(),
  double: z.boolean().optional(),
  to: z.string().optional().describe('Drop target: ref, selector or "x,y"'),
  direction: z.enum(['up', 'down', 'left', 'right', 'top', 'bottom']).optional(),
  amount: z.number().positive().optional().describe('Scroll px'),
  width: z.int().min(100).max(4000).optional(),
  height: z.int().min(100).max(4000).optional(),
  ms: z.int().min(0).max(600_000).optional().describe('Time to wait, or its limit'),
};

export const stepSchema = z.strictObject(stepFields);
export type Step = z.output<typeof stepSchema>;

/** Performs `step`. Resolves to an optional note on the outcome. */
export type ActionHandler = (operation: TabOperation, step: Step, settling: Settling) => Promise<string | undefined>;

type Field = Exclude<keyof Step, 'action'>;
const ELEMENT_FIELDS: Field[] = ['ref', 'selector'];
const TARGET_FIELDS: Field[] = [...ELEMENT_FIELDS, 'x'];

/** Each inner list of `needs` holds alternatives, of which exactly one must be given. */
const ACTION_FIELDS: Record<Step['action'], { needs?: Field[][]; takes?: Field[] }> = {
  click: { needs: [TARGET_FIELDS], takes: ['y', 'button', 'double', 'ms'] },
  type: { needs: [['text', 'secret']], takes: [...TARGET_FIELDS, 'y', 'key', 'ms'] },
  select: { needs: [ELEMENT_FIELDS, ['values', 'text']], takes: ['ms'] },
  press: { needs: [['key']], takes: [...ELEMENT_FIELDS, 'ms'] },
  hover: { needs: [TARGET_FIELDS], takes: ['y', 'ms'] },
  drag: { needs: [TARGET_FIELDS, ['to']], takes: ['y', 'ms'] },
  scroll: { takes: [...ELEMENT_FIELDS, 'direction', 'amount', 'ms'] },
  upload: { needs: [['paths']], takes: [...ELEMENT_FIELDS, 'ms'] },
  dialog: { needs: [['accept']], takes: ['text'] },
  wait: { takes: ['text', 'ms'] },
  waitForSelector: { needs: [['selector']], takes: ['ms'] },
  waitForUrl: { needs: [['url']], takes: ['ms'] },
  viewport: { needs: [['width'], ['height']] },
  back: {},
  forward: {},
  refresh: {},
};

/** Throws if `step` lacks a required field or has an unused one. `messagePrefix` identifies it within a batch. */
export function validateStep(step: Step, messagePrefix: string): void {
  const { needs = [], takes = [] } = ACTION_FIELDS[step.action];
  const providedFields = (Object.keys(step) as (keyof Step)[]).filter(
    (field): field is Field => field !== 'action' && step[field] !== undefined,
  );
  const throwInvalidStep = (problem: string): never => {
    throw new ReynardError('bad-arguments', `${messagePrefix}${step.action} ${problem}. Nothing was done.`);
  };
  const allowedFields = [...needs.flat(), ...takes];
  const unusedFields = providedFields.filter((field) => !allowedFields.includes(field) && step[field] !== false);
  if (unusedFields.length)
    throwInvalidStep(
      `does not use ${unusedFields.join(', ')}; it takes ${allowedFields.join(', ') || 'no other field'}`,
    );
  for (const alternatives of needs)
    if (!alternatives.some((field) => providedFields.includes(field)))
      throwInvalidStep(`needs ${alternatives.join(' or ').replace(/\bx$/, 'x and y')}`);
  for (const alternatives of [...needs, TARGET_FIELDS]) {
    if (alternatives.filter((field) => providedFields.includes(field)).length > 1)
      throwInvalidStep(`takes only one of ${alternatives.join(', ')}`);
  }
  if ((step.x === undefined) !== (step.y === undefined)) throwInvalidStep('needs both x and y');
  if (step.action === 'wait' && !providedFields.length) throwInvalidStep('needs text or ms');
}
