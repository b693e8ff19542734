/** A site's tool definition, and its validation. */

export interface ToolAnnotations {
  /** The tool has no side effects. */
  readOnlyHint?: boolean;
  /** The tool may delete data or make irreversible changes. */
  destructiveHint?: boolean;
  /** The tool makes a commitment on the user's behalf, such as a purchase or a message. */
  consequentialHint?: boolean;
  idempotentHint?: boolean;
  /** The tool accesses resources outside the site's own data. */
  openWorldHint?: boolean;
  /** The tool's result contains third-party text. */
  untrustedContentHint?: boolean;
  /** The form that `window.toolManager` uses for the hints about a tool's effect. */
  effectHint?: 'unknown' | 'none' | 'modifies' | 'consequential';
}

export interface ToolDefinition<Input = Record<string, unknown>> {
  name: string;
  title?: string;
  description: string;
  /** JSON Schema. */
  inputSchema?: object;
  outputSchema?: object;
  annotations?: ToolAnnotations;
  /** `signal` aborts when the agent cancels the call. Some browsers and polyfills omit it. */
  execute(input: Input, options?: { signal?: AbortSignal }): unknown;
}

/** A copy of `tool` as it is at registration. `originalDefinition` is what its author wrote, for the readiness check. */
export function copyDefinition(tool: ToolDefinition & { originalDefinition?: object }): ToolDefinition {
  const { name, title, description, inputSchema, outputSchema, annotations, execute, originalDefinition = tool } = tool;
  const copy = { name, title, description, inputSchema, outputSchema, annotations, execute };
  return Object.defineProperty(copy, 'originalDefinition', { value: originalDefinition });
}

/** Returns an error message if `tool` is a definition that every browser rejects. */
export function getDefinitionError(tool: Partial<ToolDefinition<never>> | undefined): string | undefined {
  if (!tool || typeof tool !== 'object') return 'the definition must be an object: {name, description, execute}';
  if (typeof tool.name !== 'string' || !/^[\w.-]{1,128}$/.test(tool.name))
    return 'name must be 1 to 128 ASCII letters, digits, "_", "-" or "."';
  if (typeof tool.description !== 'string' || !tool.description) return 'description must say what the tool does';
  return typeof tool.execute === 'function' ? undefined : 'execute must be a function';
}
