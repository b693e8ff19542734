/** A polyfill of `window.toolManager`, `ToolSource` and `ToolExecutionError`, for same-origin windows. */
import { getDefinitionError, type ToolDefinition } from './definition.ts';
import { executeAbortable } from './execution.ts';
import { getSameOriginWindows, isSameOrigin } from './frame-tree.ts';
import { recordRejection } from './rejections.ts';

type LanguageProperties = Omit<ToolDefinition, 'name' | 'execute'>;

interface ToolManagerTool extends Pick<ToolDefinition, 'name' | 'execute'> {
  naturalLanguageProperties?: LanguageProperties;
  composedUnderAncestorOrigins?: string[];
  signal?: AbortSignal;
}

interface Registration extends ToolManagerTool {
  isExposedToAgent: boolean;
}

const READINESS_TIMEOUT_MS = 10_000;
const ENUM_HINTS = {
  effectHint: ['unknown', 'none', 'modifies', 'consequential'],
  outputTrustHint: ['unknown', 'trusted', 'untrusted'],
  audienceHint: ['unknown', 'user', 'developer'],
};

class ToolManager {
  /** These three are not in the specification. The probe and the polyfills of other frames read them. */
  readonly registrations = new Map<string, Registration>();
  readonly sourceUpdaters = new Set<() => void>();
  pendingWaitCount = 0;

  async registerTool(tool: ToolManagerTool): Promise<void> {
    const error = this.#validateTool(tool);
    if (error) throw recordRejection(tool?.name, error);
    const { name, execute, naturalLanguageProperties, composedUnderAncestorOrigins = [], signal } = tool;
    signal?.throwIfAborted();
    this.registrations.set(name, {
      name,
      execute,
      naturalLanguageProperties: naturalLanguageProperties && copyJson(naturalLanguageProperties),
      isExposedToAgent: Boolean(naturalLanguageProperties) && allowsAncestors(composedUnderAncestorOrigins),
    });
    const unregister = (): void => {
      if (this.registrations.delete(name)) updateSources();
    };
    signal?.addEventListener('abort', unregister, { once: true });
    addEventListener('pagehide', updateSources);
    updateSources();
  }

  waitForToolsUntil(promise: unknown): void {
    this.pendingWaitCount++;
    const timeout = new Promise((resolve) => setTimeout(resolve, READINESS_TIMEOUT_MS));
    void Promise.race([Promise.allSettled([promise]), timeout]).then(() => this.pendingWaitCount--);
  }

  #validateTool(tool: ToolManagerTool): Error | undefined {
    const properties = tool?.naturalLanguageProperties;
    const validationError = this.registrations.has(tool?.name)
      ? `"${tool.name}" is already registered`
      : getDefinitionError({
          name: tool?.name,
          execute: tool?.execute,
          description: properties ? properties.description : '-',
        });
    if (validationError) return new DOMException(`registerTool: ${validationError}.`, 'InvalidStateError');
    if (!properties) return undefined;
    for (const key of ['inputSchema', 'outputSchema'] as const) {
      if (Object(properties[key]) !== properties[key] || Array.isArray(properties[key]))
        return new TypeError(`registerTool: naturalLanguageProperties.${key} must be a JSON Schema object.`);
    }
    for (const [hint, values] of Object.entries(ENUM_HINTS)) {
      if (!values.includes(Object(properties.annotations)[hint] ?? 'unknown'))
        return new TypeError(`registerTool: annotations.${hint} must be one of ${values.join(', ')}.`);
    }
    return undefined;
  }
}

class ToolExecutionError extends DOMException {
  override readonly cause: unknown;

  constructor(cause: unknown) {
    super(String(Object(cause).message ?? cause), 'ToolExecutionError');
    this.cause = cause;
  }
}

class ToolSource extends EventTarget {
  readonly source: Window;
  tools: readonly object[] = Object.freeze([]);
  onchange: ((event: Event) => void) | null = null;

  constructor(source: Window, { signal }: { signal?: AbortSignal } = {}) {
    super();
    this.source = source;
    this.addEventListener('change', (event) => this.onchange?.(event));
    let listed: Registration[] = [];
    const update = (): void => {
      const registrations = signal?.aborted ? [] : [...(getManager(source)?.registrations.values() ?? [])];
      registrations.sort((a, b) => (a.name < b.name ? -1 : 1));
      if (registrations.length === listed.length && registrations.every((each, index) => each === listed[index]))
        return;
      listed = registrations;
      this.tools = Object.freeze(registrations.map((registration) => createTool(registration, source)));
      this.dispatchEvent(new Event('change'));
    };
    // The timer belongs to this window, so it fires even if the source's document is unloading.
    const scheduleUpdate = (): void => void setTimeout(update);
    const updaters = getManager(window)?.sourceUpdaters;
    updaters?.add(scheduleUpdate);
    signal?.addEventListener('abort', () => {
      updaters?.delete(scheduleUpdate);
      update();
    });
    scheduleUpdate();
  }
}

function createTool(registration: Registration, source: Window): object {
  const { name, execute, naturalLanguageProperties: properties } = registration;
  const {
    title = '',
    description = '',
    inputSchema = null,
    outputSchema = null,
    annotations = null,
  } = copyJson(properties ?? ({} as Partial<LanguageProperties>));
  const copyValue = properties ? copyJson : structuredClone;
  return {
    ...{ name, title, description, inputSchema, outputSchema, annotations, source, origin },
    async execute(input: Record<string, unknown> = {}, { signal }: { signal?: AbortSignal } = {}): Promise<unknown> {
      if (Object(input) !== input) throw new TypeError('inputObject must be an object.');
      if (getManager(source)?.registrations.get(name) !== registration)
        throw new DOMException(`The tool "${name}" is no longer registered.`, 'NotFoundError');
      const copiedInput = copyValue(input);
      const result = await executeAbortable(async (executionSignal) => {
        try {
          return await execute(copiedInput, { signal: executionSignal });
        } catch (error) {
          throw new ToolExecutionError(error);
        }
      }, signal);
      try {
        return copyValue(result);
      } catch {
        throw new DOMException(`The result of "${name}" cannot be serialized.`, 'OperationError');
      }
    },
  };
}

function copyJson<T>(value: T): T {
  return JSON.parse(JSON.stringify(value ?? null));
}

/** Undefined if `target` is cross-origin or has another implementation. */
function getManager(target: Window): ToolManager | undefined {
  const manager: ToolManager | undefined = isSameOrigin(target) ? Reflect.get(target, 'toolManager') : undefined;
  return manager?.registrations ? manager : undefined;
}

function updateSources(): void {
  const openerWindows = top?.opener?.top ? getSameOriginWindows(top.opener.top) : [];
  for (const target of [...getSameOriginWindows(), ...openerWindows])
    for (const scheduleUpdate of getManager(target)?.sourceUpdaters ?? []) scheduleUpdate();
}

/** Whether every ancestor is same-origin or in `allowedOrigins`. Before version 148, Firefox has no `ancestorOrigins`. */
function allowsAncestors(allowedOrigins: string[]): boolean {
  if (allowedOrigins.length === 1 && allowedOrigins[0] === '*') return true;
  const origins = allowedOrigins.map((allowed) => URL.parse(allowed)?.origin);
  let index = 0;
  for (let frame: Window = window; frame !== top; frame = frame.parent, index++) {
    if (!isSameOrigin(frame.parent) && !origins.includes(location.ancestorOrigins?.[index] ?? 'null')) return false;
  }
  return true;
}

/** All three are configurable and writable, so a page's own globals of these names keep working. */
export function installToolManager(): void {
  if (Object.hasOwn(window, 'toolManager')) return;
  // A frame's first page inherits the window of its blank document.
  const managers = new WeakMap<Document, unknown>();
  Object.defineProperties(window, {
    toolManager: {
      configurable: true,
      get() {
        if (!managers.has(document)) managers.set(document, new ToolManager());
        return managers.get(document);
      },
      set: (replacement) => managers.set(document, replacement),
    },
    ToolSource: { configurable: true, writable: true, value: ToolSource },
    ToolExecutionError: { configurable: true, writable: true, value: ToolExecutionError },
  });
}
