import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { getDistPath } from '../../native-host/os/paths.ts';
import { computeReadiness } from '../../native-host/runtime/webmcp/readiness.ts';
import { toSiteTool } from '../../native-host/runtime/webmcp/site-tools.ts';
import { register } from '../../sitekit/index.ts';
import { ADD_SCHEMA } from '../fixtures/webmcp.ts';

const createTool = (declared, callable = true) =>
  toSiteTool({ name: 'add', description: 'Adds', ...declared }, { surface: 'document', frame: 'top', callable });

test('the score is 60 for schemas and 40 for annotations, over the tools that can be called', () => {
  const annotations = { readOnlyHint: true };
  const getScore = (...tools) => computeReadiness(tools).score;
  expect(getScore()).toBe(0);
  expect(getScore(createTool({ inputSchema: ADD_SCHEMA }))).toBe(60);
  expect(getScore(createTool({ description: '', annotations }))).toBe(40);
  expect(getScore(createTool({ inputSchema: JSON.stringify(ADD_SCHEMA), annotations }), createTool({}, false))).toBe(
    100,
  );
  const inputSchema = { type: 'object', properties: { a: { type: 'number' } }, required: ['b'] };
  expect(computeReadiness([createTool({ inputSchema, annotations })]).fixes).toEqual([
    { tool: 'add', points: 15, fix: 'Give "a", "b" a description in inputSchema.properties.' },
    { tool: 'add', points: 7.5, fix: 'Give "b" a type in inputSchema.properties.' },
  ]);
});

test('whatever a site declares, the fixes account for every lost point', () => {
  const createRecordOrJsonArbitrary = (fields) =>
    fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.record(fields, { requiredKeys: [] }));
  const property = createRecordOrJsonArbitrary({ type: fc.string(), description: fc.jsonValue({ maxDepth: 1 }) });
  const declared = fc.record({
    description: fc.jsonValue({ maxDepth: 1 }),
    inputSchema: createRecordOrJsonArbitrary({
      type: fc.constant('object'),
      properties: createRecordOrJsonArbitrary({ a: property, b: property }),
      required: fc.jsonValue(),
    }),
    annotations: createRecordOrJsonArbitrary({
      readOnlyHint: fc.boolean(),
      destructiveHint: fc.jsonValue({ maxDepth: 0 }),
    }),
  });
  fc.assert(
    fc.property(fc.array(declared, { maxLength: 5 }), (tools) => {
      const { score, fixes } = computeReadiness(tools.map((tool) => createTool(tool)));
      expect(Math.abs(fixes.reduce((sum, { points }) => sum + points, score) - 100)).toBeLessThan(0.51);
    }),
    { seed: 4, numRuns: 500 },
  );
});

test.each([
  [{ name: 'add to cart' }, 'WebMCP.register("add to cart"): name must be'],
  [{ description: '' }, 'description must say'],
  [{ execute: undefined }, 'execute must be a function'],
  [{ inputSchema: { item: 'string' } }, 'inputSchema must be a JSON Schema such as'],
  [{ annotations: { readOnly: true } }, 'annotations.readOnly should end in "Hint"'],
  [{ annotations: { readOnlyHint: 'false' } }, 'must be true or false'],
  [{ annotations: { readOnlyHint: true, destructiveHint: true } }, 'both read-only and destructive'],
])('the sitekit explains the definition %j', async (invalidFields, expectedMessage) => {
  await expect(register({ name: 'add', description: 'Adds', execute() {}, ...invalidFields })).rejects.toThrow(
    expectedMessage,
  );
});

test('the sitekit does nothing on a server', async () => {
  expect(await register({ name: 'add', description: 'Adds', execute() {} })).toBe(false);
});

test.each(['webmcp-register.js', 'sitekit.js'])('%s is under 5 KB gzipped', (file) => {
  expect(gzipSync(readFileSync(getDistPath(file))).length).toBeLessThan(5000);
});
