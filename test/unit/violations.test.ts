import { expect, test } from 'vitest';
import { findSchemaViolations } from '../../native-host/tools/webmcp/violations.ts';

test.for([
  undefined,
  'http://json-schema.org/draft-04/schema#',
  'http://json-schema.org/draft-06/schema#',
  'http://json-schema.org/draft-07/schema#',
  'https://json-schema.org/draft-07/schema',
  'https://json-schema.org/draft/2020-12/schema',
])('a schema with $schema %s is applied', async ($schema) => {
  const schema = { $schema, type: 'object', properties: { seats: { type: 'integer' } }, required: ['name'] };
  expect(await findSchemaViolations(schema, { name: 'Ada', seats: 2 })).toBeUndefined();
  expect(await findSchemaViolations(schema, { seats: 'two' })).toMatch(/"name".* seats: .*"integer"/);
});
