/** The sitekit: registers a site's tools for agents, with whichever variant of the WebMCP API the browser has. */
import { getDefinitionError, type ToolAnnotations, type ToolDefinition } from './definition.ts';
import { recordRejection } from './rejections.ts';

export type { ToolAnnotations, ToolDefinition };

interface ModelContextApi {
  registerTool(tool: object, options: { signal: AbortSignal }): unknown;
  unregisterTool?(name: string): unknown;
}

/** Stored on the listed tool, so that another copy of this script on the page can unregister it. */
const UNREGISTER_KEY: unique symbol = Symbol.for('webmcp.withdraw');

interface ListedTool extends ToolDefinition<never> {
  [UNREGISTER_KEY]?(): void;
}

const EFFECT_HINTS: Record<string, ToolAnnotations> = {
  none: { readOnlyHint: true },
  modifies: { destructiveHint: false },
  consequential: { consequentialHint: true },
};

const fallbackTools: ListedTool[] = [];

/**
 * Registers a tool, or replaces the one of that name. Resolves to true once the browser has registered it, and to false
 * if the browser has no WebMCP: it is then only listed in `window.webmcp`. Rejects with a TypeError if `definition` is
 * invalid.
 */
export async function register<Input = Record<string, unknown>>(definition: ToolDefinition<Input>): Promise<boolean> {
  const validationError = getDefinitionError(definition) ?? getSchemaOrAnnotationError(definition);
  if (validationError) {
    const error = new TypeError(`WebMCP.register(${JSON.stringify(definition?.name) ?? ''}): ${validationError}.`);
    throw recordRejection(definition?.name, error);
  }
  // There is no `document` during server-side rendering.
  if (typeof document === 'undefined') return false;
  const { name, title, description, inputSchema = { type: 'object', properties: {} }, outputSchema } = definition;
  const tool: ListedTool = {
    name,
    description,
    inputSchema,
    ...(title && { title }),
    ...(outputSchema && { outputSchema }),
    annotations: applyAnnotationDefaults(definition.annotations),
    execute: (input, options) => definition.execute(input, options ?? {}),
  };
  // The readiness check scores what the author wrote, not the defaults.
  Object.defineProperty(tool, 'originalDefinition', { value: definition });
  unregister(name);
  const tools = getListedTools();
  tools.push(tool);
  const modelContext =
    [document, navigator]
      .map((hostObject): ModelContextApi | undefined => Reflect.get(hostObject, 'modelContext'))
      .find((candidate) => candidate?.registerTool) ?? adaptToolManager();
  if (!modelContext) return false;
  const registration = new AbortController();
  try {
    tool[UNREGISTER_KEY] = () => {
      // Implementations that have `unregisterTool` predate the `signal` option.
      modelContext.unregisterTool?.(name);
      registration.abort();
    };
    await modelContext.registerTool(tool, { signal: registration.signal });
  } catch (error) {
    // A later call has replaced or removed it meanwhile.
    if (!tools.includes(tool)) return true;
    tools.splice(tools.indexOf(tool), 1);
    throw error;
  }
  return true;
}

/** Unregisters the tool called `name`. Returns false if there is none. */
export function unregister(name: string): boolean {
  if (typeof document === 'undefined') return false;
  const tools = getListedTools();
  const index = tools.findIndex((tool) => tool.name === name);
  if (index >= 0) tools.splice(index, 1)[0]?.[UNREGISTER_KEY]?.();
  return index >= 0;
}

export const WebMCP: { register: typeof register; unregister: typeof unregister } = { register, unregister };

/** `window.toolManager` behind the interface of `modelContext`. */
function adaptToolManager(): ModelContextApi | undefined {
  const manager = Reflect.get(window, 'toolManager');
  if (!manager?.waitForToolsUntil) return undefined;
  return {
    registerTool({ name, execute, annotations = {}, outputSchema = {}, ...properties }: ListedTool, { signal }) {
      const { readOnlyHint, destructiveHint, consequentialHint, untrustedContentHint } = annotations;
      const hints = {
        effectHint: destructiveHint || consequentialHint ? 'consequential' : readOnlyHint ? 'none' : 'modifies',
        outputTrustHint: untrustedContentHint ? 'untrusted' : 'unknown',
      };
      const naturalLanguageProperties = { ...properties, outputSchema, annotations: hints };
      return manager.registerTool({ name, execute, signal, naturalLanguageProperties });
    },
  };
}

function getListedTools(): ListedTool[] {
  const page = window as { webmcp?: { tools?: ListedTool[] } };
  // An element with that id also appears on the window.
  if (!page.webmcp || page.webmcp instanceof Node) page.webmcp = {};
  page.webmcp.tools ??= [];
  // Another script's registry with a different structure is not modified.
  return Array.isArray(page.webmcp.tools) ? page.webmcp.tools : fallbackTools;
}

/** Unless the tool is read-only, omitted hints default to the least safe case: destructive and open-world. */
function applyAnnotationDefaults(declared: ToolAnnotations = {}): ToolAnnotations {
  const hints = { ...EFFECT_HINTS[declared.effectHint ?? 'unknown'], ...declared };
  const { destructiveHint = !hints.readOnlyHint, openWorldHint = !hints.readOnlyHint } = hints;
  return { ...hints, destructiveHint, openWorldHint };
}

function getSchemaOrAnnotationError({
  inputSchema,
  outputSchema,
  annotations = {},
}: ToolDefinition<never>): string | undefined {
  const isObject = (value: unknown): boolean => typeof value === 'object' && value !== null && !Array.isArray(value);
  if (inputSchema !== undefined && !(isObject(inputSchema) && Reflect.get(inputSchema, 'type') === 'object'))
    return 'inputSchema must be a JSON Schema such as {type: "object", properties: {}}';
  if (outputSchema !== undefined && !isObject(outputSchema)) return 'outputSchema must be a JSON Schema object';
  if (!isObject(annotations)) return 'annotations must be an object such as {readOnlyHint: true}';
  for (const [hint, value] of Object.entries(annotations)) {
    if (/^(readOnly|destructive|consequential|idempotent|openWorld|untrustedContent)$/i.test(hint))
      return `annotations.${hint} should end in "Hint"`;
    const isEnum = /^(effect|outputTrust|audience)Hint$/.test(hint);
    if (hint.endsWith('Hint') && !isEnum && value !== undefined && typeof value !== 'boolean')
      return `annotations.${hint} must be true or false`;
  }
  return annotations.readOnlyHint && annotations.destructiveHint
    ? 'a tool cannot be both read-only and destructive'
    : undefined;
}
