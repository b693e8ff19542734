/** Tools registered with `window.toolManager`. */
import { raceWithTimeout } from '../../native-host/runtime/waiting.ts';
import { callMethod, exportToPage, isMainWorldObject, type MainWorldObject, waiveXrays } from './realm.ts';

/** A new `ToolSource` is empty, and fires `change` only if the document has tools. */
const FIRST_CHANGE_TIMEOUT_MS = 100;

let toolSource: MainWorldObject | undefined;

/** Undefined also if the page has an unrelated global of that name. */
export function getToolManager(): MainWorldObject | undefined {
  try {
    const manager: unknown = Reflect.get(waiveXrays(window), 'toolManager');
    return isMainWorldObject(manager) && typeof manager.waitForToolsUntil === 'function' ? manager : undefined;
  } catch {
    return undefined;
  }
}

/** The tools that are exposed to an agent, each with its description, schemas and `execute` at the top level. */
export async function listManagedTools(): Promise<object[]> {
  const manager = getToolManager();
  if (!manager) return [];
  if (isMainWorldObject(manager.registrations)) {
    return Array.from(callMethod(manager.registrations, 'values') as Iterable<MainWorldObject>)
      .filter(({ isExposedToAgent }) => isExposedToAgent)
      .map((tool) => flattenTool(tool, tool.naturalLanguageProperties as MainWorldObject));
  }
  if (!toolSource) {
    const source: MainWorldObject = waiveXrays(
      Reflect.construct(Reflect.get(waiveXrays(window), 'ToolSource'), [window]),
    );
    toolSource = source;
    const changed = new Promise<void>((resolve) => (source.onchange = exportToPage(() => resolve())));
    await raceWithTimeout(FIRST_CHANGE_TIMEOUT_MS, changed);
  }
  return Array.from(toolSource.tools as MainWorldObject[])
    .filter(({ description }) => description)
    .map((tool) => flattenTool(tool, tool));
}

function flattenTool(
  tool: MainWorldObject,
  { title, description, inputSchema, outputSchema, annotations }: MainWorldObject,
): object {
  const execute = (...args: unknown[]): unknown => callMethod(tool, 'execute', ...args);
  return { name: tool.name, title, description, inputSchema, outputSchema, annotations, execute };
}
