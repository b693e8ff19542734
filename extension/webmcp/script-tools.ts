/** Tools that scripts declare: on either `modelContext`, native or not, on `window.toolManager`, and in `window.webmcp`. */

import type { Surface } from '../../native-host/protocol/webmcp.ts';
import { raceWithTimeout } from '../../native-host/runtime/waiting.ts';
import { MAX_SITE_TOOLS, parseAnnotations } from '../../native-host/runtime/webmcp/site-tools.ts';
import { createContextCaller, createDirectCaller } from './calling.ts';
import { findDefinitionIssues } from './definition-issues.ts';
import type { DiscoveredTool } from './discovered-tool.ts';
import type { Recording } from './native.ts';
import { awaitPageValue, callMethod, isMainWorldObject, type MainWorldObject, waiveXrays } from './realm.ts';
import { listManagedTools } from './tool-manager.ts';

const LISTING_TIMEOUT_MS = 1500;

export function getModelContext(
  hostObject: Document | Navigator | Window,
  property = 'modelContext',
): MainWorldObject | undefined {
  try {
    const modelContext: unknown = Reflect.get(waiveXrays(hostObject), property);
    // An element with that id also appears on the window.
    return isMainWorldObject(modelContext) && !('nodeType' in modelContext) ? modelContext : undefined;
  } catch {
    return undefined;
  }
}

export async function discoverScriptTools(recording: Recording | undefined): Promise<DiscoveredTool[]> {
  const modelContexts: [MainWorldObject | undefined, Surface][] = [
    [getModelContext(document), 'document'],
    [getModelContext(navigator), 'navigator'],
    [getModelContext(window, 'webmcp'), 'registry'],
  ];
  const seen = new Set<unknown>([recording?.context]);
  const listings = modelContexts.map(([modelContext, surface]) =>
    modelContext && !seen.has(modelContext) && seen.add(modelContext) ? listContextTools(modelContext, surface) : [],
  );
  const recorded = parseToolCollection(recording?.tools, {}, 'document');
  const managed = listManagedTools().then(
    (tools) => parseToolCollection(tools, {}, 'window'),
    () => [],
  );
  return [...recorded, ...(await Promise.all(listings.toSpliced(-1, 0, managed))).flat()];
}

/** A listing method that fails does not discard the results of the others. */
async function listContextTools(modelContext: MainWorldObject, surface: Surface): Promise<DiscoveredTool[]> {
  const lists = surface === 'registry' && !('tools' in modelContext) ? [() => modelContext] : [];
  const listings = [
    () => modelContext.tools,
    () => modelContext._tools,
    () => callMethod(modelContext, 'getTools'),
    () => callMethod(modelContext, 'listTools'),
    ...lists,
  ].map(async (list) => {
    const listed = list();
    const isThenable = isMainWorldObject(listed) && 'then' in listed;
    return parseToolCollection(
      isThenable ? (await raceWithTimeout(LISTING_TIMEOUT_MS, awaitPageValue(listed)))?.value : listed,
      modelContext,
      surface,
    );
  });
  return (await Promise.allSettled(listings)).flatMap((listing) => ('value' in listing ? listing.value : []));
}

function parseToolCollection(collection: unknown, modelContext: MainWorldObject, surface: Surface): DiscoveredTool[] {
  return getCollectionEntries(collection)
    .slice(0, MAX_SITE_TOOLS)
    .flatMap(([key, tool]): DiscoveredTool[] => {
      if (!isMainWorldObject(tool) || typeof tool === 'function') return [];
      const name = tool.name ?? (typeof tool.description === 'string' ? key : undefined);
      // A native listing includes the tools of other frames, which report their own.
      const owner = tool.source ?? tool.window;
      if (typeof name !== 'string' || (isMainWorldObject(owner) && owner !== waiveXrays<unknown>(window))) return [];
      let annotations = parseAnnotations(tool.annotations);
      // In a native listing, false is only the default value.
      if (owner) annotations = Object.fromEntries(Object.entries(annotations).filter(isExplicitHint));
      const { title, description, inputSchema, outputSchema } = tool;
      const direct = createDirectCaller(tool, name);
      const run = direct ?? createContextCaller(modelContext, tool, name);
      const issues = findDefinitionIssues(tool);
      return [
        { name, title, description, inputSchema, outputSchema, annotations, surface, issues, run, direct: !!direct },
      ];
    });
}

function isExplicitHint([hint, value]: [string, boolean]): boolean {
  return value || /^(destructive|idempotent|openWorld)/.test(hint);
}

/** `collection` is an array, a Map, a Set, an object keyed by name, or MCP's `{tools}`. */
function getCollectionEntries(collection: unknown): [unknown, unknown][] {
  if (!isMainWorldObject(collection)) return [];
  if (Array.isArray(collection.tools)) return getCollectionEntries(collection.tools);
  return typeof collection.entries === 'function'
    ? Array.from(callMethod(collection, 'entries') as Iterable<[unknown, unknown]>)
    : Object.entries(collection);
}
