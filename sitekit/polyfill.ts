/** A minimal `modelContext` for browsers without one, and the older `navigator.modelContext` for compatibility. */
import { copyDefinition, getDefinitionError, type ToolDefinition } from './definition.ts';
import { executeAbortable } from './execution.ts';
import { getSameOriginWindows } from './frame-tree.ts';
import { recordRejection } from './rejections.ts';
import { installToolManager } from './tool-manager.ts';

interface Options {
  signal?: AbortSignal;
}

class ModelContext extends EventTarget {
  /** Complete definitions, as other polyfills store them. */
  readonly tools = new Map<string, ToolDefinition>();
  ontoolchange: ((event: Event) => void) | null = null;
  ontoolactivated: ((event: Event) => void) | null = null;
  ontoolcancel: ((event: Event) => void) | null = null;

  constructor() {
    super();
    for (const type of ['toolchange', 'toolactivated', 'toolcancel'] as const)
      this.addEventListener(type, (event) => this[`on${type}`]?.(event));
  }

  async registerTool(tool: ToolDefinition, options?: Options): Promise<void> {
    const validationError = this.isNameTaken(tool?.name)
      ? `"${tool.name}" is already registered`
      : getDefinitionError(tool);
    if (validationError)
      throw recordRejection(tool?.name, new DOMException(`registerTool: ${validationError}.`, 'InvalidStateError'));
    this.add(tool, options);
  }

  async getTools(): Promise<object[]> {
    return [...this.getContexts()]
      .flatMap(([source, { tools }]) =>
        [...tools.values()].map(({ execute: _, ...tool }) => ({ ...tool, origin, source, window: source })),
      )
      .sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name));
  }

  /** Callers written for earlier drafts pass `input` as JSON text. */
  async executeTool(
    { name, window: owner = window, source = owner }: { name: string; window?: Window; source?: Window },
    input: object | string = {},
    options?: Options,
  ): Promise<string> {
    const context = this.getContexts().get(source);
    const tool = context?.tools.get(name);
    if (!context || !tool) throw new DOMException(`There is no tool "${name}".`, 'NotFoundError');
    const args = typeof input === 'string' ? JSON.parse(input) : input;
    const dispatchToolEvent = (type: string): unknown =>
      context.dispatchEvent(Object.assign(new Event(type), { toolName: name }));
    const execute = (signal: AbortSignal): unknown => {
      try {
        return tool.execute(args, { signal });
      } finally {
        dispatchToolEvent('toolactivated');
      }
    };
    const result = await executeAbortable(execute, options?.signal, () => dispatchToolEvent('toolcancel'));
    return typeof result === 'string' ? result : JSON.stringify(result);
  }

  /** This polyfill's context in each same-origin window of the frame tree. */
  protected getContexts(): Map<Window, ModelContext> {
    const contexts = new Map<Window, ModelContext>();
    for (const frame of getSameOriginWindows()) {
      const context = Reflect.get(frame.document, 'modelContext');
      if (context?.getContexts) contexts.set(frame, context);
    }
    return contexts.set(window, this);
  }

  /** Forms and scripts share one namespace, as in Chromium. */
  protected isNameTaken(name: string): boolean {
    return (
      this.tools.has(name) || document.querySelector(`form[tooldescription][toolname="${CSS.escape(name)}"]`) !== null
    );
  }

  protected add(tool: ToolDefinition, options?: Options): void {
    options?.signal?.throwIfAborted();
    const copy = copyDefinition(tool);
    const { name } = copy;
    this.tools.set(name, copy);
    options?.signal?.addEventListener('abort', () => this.tools.get(name) === copy && this.remove(name));
    this.#dispatchToolChange();
  }

  protected remove(name: string): void {
    if (this.tools.delete(name)) this.#dispatchToolChange();
  }

  #dispatchToolChange(): void {
    queueMicrotask(() => {
      for (const context of this.getContexts().values()) context.dispatchEvent(new Event('toolchange'));
    });
  }
}

/** Has a separate registry, since sites register the same tool on `document` and `navigator` for compatibility. */
class NavigatorModelContext extends ModelContext {
  protected override getContexts(): Map<Window, ModelContext> {
    return new Map([[window, this]]);
  }

  protected override isNameTaken(name: string): boolean {
    return this.tools.has(name);
  }

  override registerTool(tool: ToolDefinition, options?: Options): Promise<void> & { unregister(): void } {
    const isDuplicate = this.tools.has(tool?.name);
    const registered = super.registerTool(tool, options);
    const registeredTool = isDuplicate ? undefined : this.tools.get(tool?.name);
    return Object.assign(registered, {
      unregister: () =>
        void (
          registeredTool &&
          this.tools.get(registeredTool.name) === registeredTool &&
          this.remove(registeredTool.name)
        ),
    });
  }

  unregisterTool(tool: string | { name: string }): void {
    this.remove(typeof tool === 'string' ? tool : tool.name);
  }

  /** Removed from the specification, but sites still call it wherever `navigator.modelContext` exists. */
  provideContext({ tools = [] }: { tools?: ToolDefinition[] } = {}): void {
    this.clearContext();
    for (const tool of tools) this.add(tool);
  }

  clearContext(): void {
    for (const name of this.tools.keys()) this.remove(name);
  }
}

export function installPolyfill(): void {
  if (!isSecureContext) return;
  if (!('modelContext' in navigator)) defineModelContext(Navigator.prototype, NavigatorModelContext);
  installToolManager();
  if ('modelContext' in document) return;
  defineModelContext(Document.prototype, ModelContext);
  // The @mcp-b libraries refuse to work unless this is true, as it is by default in Chromium but not in Gecko.
  Object.defineProperty(window, 'originAgentCluster', { value: true, configurable: true });
}

/** Uses `prototype`, since a frame's first page inherits its blank document's window. Libraries may replace it. */
function defineModelContext(prototype: object, Context: typeof ModelContext): void {
  const contexts = new WeakMap<object, unknown>();
  Object.defineProperty(prototype, 'modelContext', {
    configurable: true,
    get() {
      if (!contexts.has(this)) contexts.set(this, new Context());
      return contexts.get(this);
    },
    set(replacement) {
      contexts.set(this, replacement);
    },
  });
}
