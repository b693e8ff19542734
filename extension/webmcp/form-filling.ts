/** Fills a form with one call's arguments, so that no value of an earlier call stays in a parameter that it omits. */
import { getFormParameters, type Parameter } from './form-fields.ts';

interface Write {
  /** The parameter's value before any call set it. */
  originalValue: unknown;
  /** Its value after the last call. */
  writtenValue: unknown;
}

/** By tool name, then by parameter name: a framework may replace the elements and keep their values. */
const writesByTool = new Map<string, Map<string, Write>>();

const isEqual = (a: unknown, b: unknown): boolean =>
  JSON.stringify([a].flat().map(String).sort()) === JSON.stringify([b].flat().map(String).sort());

/** Returns the validation errors. If there are any, the form is unchanged. */
export function fillForm(
  form: HTMLFormElement,
  toolName: string,
  args: Record<string, unknown>,
  previousArgs: Record<string, unknown> = {},
): string[] {
  const parameters = getFormParameters(form);
  const providedArgs = new Map(Object.entries(args).filter(([, value]) => value !== null));
  const errors = [...providedArgs].flatMap(([name, value]) => {
    const error = parameters.has(name) ? parameters.get(name)?.validate(value) : 'the form has no such field';
    return error ? [`${name}: ${error}`] : [];
  });
  if (errors.length) return errors;

  const previousWrites = writesByTool.get(toolName);
  const getOriginalValue = (name: string, parameter: Parameter): unknown => {
    const value = parameter.getValue();
    const write = previousWrites?.get(name);
    // A value that the page or the user has changed since the last call is preserved.
    if (write) return isEqual(value, write.writtenValue) ? write.originalValue : value;
    // Browsers restore a form's values into a new document after a reload or a history traversal.
    const isRestored = !previousWrites && Object.hasOwn(previousArgs, name) && isEqual(value, previousArgs[name]);
    return isRestored ? parameter.getDefaultValue() : value;
  };
  const originalValues = new Map([...parameters].map(([name, each]) => [name, getOriginalValue(name, each)]));
  const stale = [...parameters].filter(
    ([name, parameter]) => !providedArgs.has(name) && !isEqual(parameter.getValue(), originalValues.get(name)),
  );
  for (const [name, parameter] of stale) parameter.fill(originalValues.get(name));
  for (const [name, value] of providedArgs) parameters.get(name)?.fill(value);

  const writes = new Map<string, Write>();
  // A field that is disabled during this call keeps its record for the next.
  for (const [name, write] of previousWrites ?? []) if (!parameters.has(name)) writes.set(name, write);
  for (const name of providedArgs.keys())
    writes.set(name, { originalValue: originalValues.get(name), writtenValue: parameters.get(name)?.getValue() });
  writesByTool.set(toolName, writes);
  return [];
}
