/** Lists and runs this document's tools, from any world with access to the page's objects. Methods return JSON text. */
import type { FormResponse, Invocation, SiteToolOutcome } from '../../native-host/protocol/webmcp.ts';
import { getResultTexts, MAX_SITE_TOOLS, parseAnnotations } from '../../native-host/runtime/webmcp/site-tools.ts';
import { REJECTIONS_KEY } from '../../sitekit/rejections.ts';
import { type DiscoveredTool, mergeDiscoveredTools, type RunResult } from './discovered-tool.ts';
import { discoverFormTools } from './forms.ts';
import type { Recording } from './native.ts';
import { isMainWorldObject, waiveXrays } from './realm.ts';
import { discoverScriptTools, getModelContext } from './script-tools.ts';
import { getToolManager } from './tool-manager.ts';

export interface Probe {
  list(params: { fastOnly?: boolean; formsOnly?: boolean }): Promise<string>;
  invoke(params: Invocation): Promise<string>;
  cancel(params: { id: string }): Promise<string>;
}

const { stringify } = JSON;
const MAX_FORM_RESPONSES = 5;

export function createProbe(recording?: Recording): Probe {
  const running = new Map<string, AbortController>();
  /** The forms in shadow roots are found only by a full listing, which an invocation follows. */
  let hasDeepForms = false;

  const formResponses: FormResponse[] = [];

  async function runInvocation(invocation: Invocation, signal: AbortSignal): Promise<SiteToolOutcome> {
    const { id, name, args, annotations, maxChars, previousArgs } = invocation;
    const discoveredTool = mergeDiscoveredTools([
      ...(await discoverScriptTools(recording)),
      ...discoverFormTools(hasDeepForms),
    ]).find((each) => each.name === name);
    const hasSameAnnotations =
      discoveredTool &&
      stringify(parseAnnotations(discoveredTool.annotations)) === stringify(parseAnnotations(annotations));
    if (!hasSameAnnotations || !discoveredTool.run || signal.aborted) return { kind: 'changed' };
    const onLateResponse = async (response: Promise<RunResult>): Promise<void> => {
      const outcome = await toOutcome(response, maxChars);
      if (formResponses.push({ invocationId: id, outcome }) > MAX_FORM_RESPONSES) formResponses.shift();
    };
    return toOutcome(discoveredTool.run(args, { signal, previousArgs, onLateResponse }), maxChars);
  }

  return {
    async list({ fastOnly, formsOnly }) {
      const forms = discoverFormTools(!fastOnly);
      if (!fastOnly) hasDeepForms = forms.length > discoverFormTools(false).length;
      const discoveredTools = mergeDiscoveredTools([
        ...(formsOnly ? [] : await discoverScriptTools(recording)),
        ...forms,
      ]);
      const tools = discoveredTools.slice(0, MAX_SITE_TOOLS).map(describeTool);
      if (formsOnly) return stringify({ tools, formResponses });
      const manager = getToolManager();
      return stringify({
        tools,
        formResponses,
        hasContext: Boolean(getModelContext(document) ?? getModelContext(navigator) ?? manager),
        registering: Boolean(manager?.pendingWaitCount),
        rejections: Reflect.get(waiveXrays(window), REJECTIONS_KEY),
      });
    },
    async invoke(invocation) {
      const controller = new (waiveXrays(window).AbortController)();
      running.set(invocation.id, controller);
      try {
        return stringify(await runInvocation(invocation, controller.signal));
      } finally {
        running.delete(invocation.id);
      }
    },
    async cancel({ id }) {
      running.get(id)?.abort();
      running.delete(id);
      return 'null';
    },
  };
}

async function toOutcome(running: Promise<RunResult>, maxChars: number): Promise<SiteToolOutcome> {
  try {
    const result = await running;
    return 'kind' in result ? result : createReturnOutcome(result.value, maxChars);
  } catch (error) {
    return createErrorOutcome(waiveXrays(error));
  }
}

function describeTool(discoveredTool: DiscoveredTool): object {
  const { name, title, description, inputSchema, outputSchema, annotations, surface, issues, run } = discoveredTool;
  const asString = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
  return {
    name,
    title: asString(title),
    description: asString(description),
    inputSchema: asString(inputSchema) ?? tryStringify(inputSchema),
    outputSchema: asString(outputSchema) ?? tryStringify(outputSchema),
    annotations,
    surface,
    issues,
    callable: run !== undefined,
  };
}

function tryStringify(value: unknown): string | undefined {
  try {
    return stringify(value, (_key, item) => (typeof item === 'bigint' ? String(item) : item));
  } catch {
    return undefined;
  }
}

function createReturnOutcome(value: unknown, maxChars: number): SiteToolOutcome {
  if (value === undefined) return { kind: 'returned' };
  const json = tryStringify(value) ?? stringify('(a value that JSON cannot hold, such as one that contains itself)');
  // MCP's error result. It must be detected before truncation to `maxChars`.
  const failure = isMainWorldObject(value) && value.isError === true ? JSON.parse(json) : undefined;
  if (Array.isArray(failure?.content))
    return { kind: 'threw', message: getResultTexts(failure)?.join('\n') ?? stringify(failure.content) };
  if (json.length <= maxChars) return { kind: 'returned', json };
  return { kind: 'returned', json: json.slice(0, maxChars), totalBytes: new Blob([json]).size };
}

function createErrorOutcome(error: unknown): SiteToolOutcome {
  if (!isMainWorldObject(error)) return { kind: 'threw', message: String(error) };
  const { name, message, stack } = error;
  if (typeof message !== 'string') return { kind: 'threw', message: tryStringify(error) ?? 'an object' };
  return {
    kind: 'threw',
    message: typeof name === 'string' ? `${name}: ${message}` : message,
    stack: typeof stack === 'string' ? stack : undefined,
  };
}
