/** Calling conventions for script tools. One is selected in advance, since a failed attempt may have run the tool. */
import type { DiscoveredTool } from './discovered-tool.ts';
import { awaitPageValue, callMethod, cloneIntoPage, exportToPage, type MainWorldObject } from './realm.ts';
import { dispatchActivation } from './tool-events.ts';

/** The last argument of `execute` and `executeTool`. */
function createCallOptions(signal: AbortSignal): MainWorldObject {
  const options: MainWorldObject = cloneIntoPage({});
  options.signal = signal;
  return options;
}

/** Calling `execute` bypasses `modelContext`, so the events that it would fire are dispatched here. */
export function createDirectCaller(tool: MainWorldObject, name: string): DiscoveredTool['run'] {
  const method = ['execute', 'handler'].find((key) => typeof tool[key] === 'function');
  if (!method) return undefined;
  return async (args, { signal }) => {
    try {
      return awaitPageValue(callMethod(tool, method, cloneIntoPage(args), createCallOptions(signal)));
    } finally {
      dispatchActivation(name, signal);
    }
  };
}

/** `executeTool` takes the listed `tool`, as in the specification, and `executeToolByName` takes its `name`. */
export function createContextCaller(
  modelContext: MainWorldObject,
  tool: MainWorldObject,
  name: string,
): DiscoveredTool['run'] {
  const method = ['executeToolByName', 'executeTool'].find((key) => typeof modelContext[key] === 'function');
  if (!method) return undefined;
  return async (args, { signal }) => {
    // An API that lists schemas as JSON text also takes its input as JSON text.
    const input = typeof tool.inputSchema === 'string' ? JSON.stringify(args) : createJsonCoercible(args);
    const { value } = await awaitPageValue(
      callMethod(modelContext, method, method === 'executeTool' ? tool : name, input, createCallOptions(signal)),
    );
    return { value: typeof value === 'string' ? decodeResult(value) : value };
  };
}

/** A copy of `args` that coerces to its own JSON, for an API that calls `JSON.parse` on it, as `@mcp-b` does. */
function createJsonCoercible(args: Record<string, unknown>): object {
  return Object.defineProperty(cloneIntoPage(args), Symbol.toPrimitive, {
    value: exportToPage(() => JSON.stringify(args)),
  });
}

/** These APIs return JSON text, but most return a string result unencoded. So "007" or "42" stays a string. */
function decodeResult(text: string): unknown {
  try {
    return /^[[{"]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}
