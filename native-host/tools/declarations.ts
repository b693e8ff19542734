/** The tool declarations sent to clients. Each token costs model context, so the schemas are minimal. */
import { z } from 'zod';
import type { Declaration, JsonSchema } from '../protocol/catalog.ts';
import { TOOLS } from './index.ts';
import type { Tool } from './tool.ts';

/** Keywords omitted from the schemas. The host validates them, and its error names the exceeded limit. */
const OMITTED_KEYWORDS = [
  '$schema',
  'minLength',
  'maxLength',
  'minItems',
  'minimum',
  'maximum',
  'exclusiveMinimum',
  'propertyNames',
  'additionalProperties',
];

export function getToolDeclarations(): Declaration[] {
  return (TOOLS as readonly Tool[]).map(
    ({
      name,
      description,
      input,
      annotations,
      core = false,
      deadline = 1,
      writesTo,
      positionals = [],
      positionalsAfter,
    }) => ({
      name,
      description,
      inputSchema: minimizeSchema(z.toJSONSchema(input, { io: 'input' }) as JsonSchema),
      annotations,
      core,
      deadline,
      writesTo,
      positionals,
      positionalsAfter,
    }),
  );
}

function minimizeSchema(schema: JsonSchema): JsonSchema {
  // `.meta({ opaque: true })` omits an object's properties, which the description already lists.
  if (schema.opaque) return { type: 'object', ...(schema.description && { description: schema.description }) };
  const minimized: JsonSchema = Object.fromEntries(
    Object.entries(schema).filter(([keyword]) => !OMITTED_KEYWORDS.includes(keyword)),
  );
  if (minimized.items) minimized.items = minimizeSchema(minimized.items);
  // `.meta({ hidden: true })` marks an argument that is for programs, not for models.
  if (minimized.properties)
    minimized.properties = Object.fromEntries(
      Object.entries(minimized.properties)
        .filter(([, propertySchema]) => !propertySchema.hidden)
        .map(([name, propertySchema]) => [name, minimizeSchema(propertySchema)]),
    );
  return minimized;
}
