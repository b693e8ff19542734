/** Checks a value against a site's schema. */
import { createContext, Script } from 'node:vm';
import type { JsonSchema } from '../../protocol/catalog.ts';

const MAX_REPORTED_ERRORS = 5;
const VALIDATION_TIMEOUT_MS = 1000;
/** Errors for these keywords only report that a subschema failed. */
const SUMMARY_KEYWORDS = new Set(['properties', 'items', 'prefixItems', '$ref', 'allOf', 'false']);
/** The validator throws on any other `$schema`, so such a schema is read as 2020-12. */
const SUPPORTED_DRAFTS =
  /^(http:\/\/json-schema\.org\/draft-0[47]\/schema#?|https:\/\/json-schema\.org\/draft\/(2019-09|2020-12)\/schema)$/;

let runWithTimeout: (<T>(work: () => T) => T) | undefined;

/** A site's `pattern` could block the event loop indefinitely, and only `vm` can interrupt a regular expression. */
function createTimeoutRunner(): <T>(work: () => T) => T {
  const [script, context] = [new Script('work()'), createContext()];
  return (work) => script.runInContext(Object.assign(context, { work }), { timeout: VALIDATION_TIMEOUT_MS });
}

/** Resolves to undefined if `value` is valid against `schema`. */
export async function findSchemaViolations(
  schema: JsonSchema | undefined,
  value: unknown,
): Promise<string | undefined> {
  if (!schema) return undefined;
  const { Validator } = await import('@cfworker/json-schema');
  runWithTimeout ??= createTimeoutRunner();
  try {
    const { $schema, ...undeclared } = schema;
    const supported = (SUPPORTED_DRAFTS.test(String($schema)) ? schema : undeclared) as object;
    const { errors } = runWithTimeout(() => new Validator(supported, { shortCircuit: false }).validate(value));
    const leafErrors = errors.filter(({ keyword }) => !SUMMARY_KEYWORDS.has(keyword));
    const lines = (leafErrors.length ? leafErrors : errors).map(({ instanceLocation, error }) =>
      instanceLocation === '#' ? error : `${decodeURI(instanceLocation.slice(2))}: ${error}`,
    );
    return lines.slice(0, MAX_REPORTED_ERRORS).join(' ').replaceAll('Instance', 'It') || undefined;
  } catch {
    return "Not checked: the site's schema is invalid, or too slow to apply.";
  }
}
