/**
 * The DeepSeek Harness API that the plugin uses, as of 0.1.0-rc.8, with later additions as optional members. The plugin
 * imports none of its packages.
 */
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Attachment, RpcResult } from './channel.ts';

type Disposer = () => unknown;

interface ModelChoice {
  provider: string;
  model: string;
}

interface Session {
  header: { cwd?: string; origin?: string };
  requestHeader(): { config: ModelChoice } | undefined;
}

interface Agent {
  id: string;
  session: Session;
  options: ModelChoice;
}

export interface Execution {
  name: string;
  callId: string;
  signal: AbortSignal;
  /** Absent when another plugin makes the call for itself. */
  agent?: Agent;
  /** Set when a program in code mode makes the call. */
  parent?: unknown;
}

export type Block = { type: 'text'; text: string } | { type: 'image'; attachment: Attachment };

interface Outcome {
  isError: boolean;
  content: Block[];
  error?: { message: string; info?: { name: string; code: string } };
}

interface NativeTool<Value> {
  name: string;
  description: string;
  parameters: object;
  timeoutMs: number;
  isConcurrencySafe(): boolean;
  execute(args: unknown, execution: Execution): Promise<Value>;
  output: {
    schema: object;
    render(args: unknown, value: Value): Block[];
    presentationMeta(args: unknown, value: Value): object;
  };
}

interface Services {
  approval: {
    config: { policy?: 'ask' | 'never' };
    overrideOf(session: Session): 'ask' | 'never' | undefined;
    request(request: {
      agent: Agent;
      toolName: string;
      callId: string;
      reason: string;
      signal: AbortSignal;
    }): Promise<'allowed-once' | 'rejected' | 'cancelled' | 'unavailable'>;
  };
  attachments: {
    saveImage(image: { data: Uint8Array; mediaType: string; name: string }): Promise<Attachment>;
    readImage(attachment: Attachment, signal: AbortSignal): Promise<{ data: Uint8Array }>;
    /** Downscales a stored image. 0.1.5 reads `maxPixels` from `target`, and later versions `width` and `height`. */
    readImageRequest?(
      attachment: Attachment,
      target: Record<string, number>,
      signal: AbortSignal,
    ): Promise<{ data: Uint8Array; mediaType: string }>;
  };
  llm: {
    resolveModelInfo(provider: string, model: string, signal: AbortSignal): Promise<{ inputModalities?: string[] }>;
  };
  sandboxPolicy: { resolve(request: { session?: Session }): { mode: string } };
}

export interface Context {
  tools: { register<Value>(tool: NativeTool<Value>): Disposer };
  systemPrompt: {
    section(section: { name: string; order: number; text: string }): Disposer;
    getSectionOrder?(name: 'TOOL_WEB_FETCH'): number | undefined;
  };
  logger: { warn(message: string): void };
  /** Returns the service `name`, or undefined if the profile lacks it. */
  get<Name extends keyof Services>(name: Name): Services[Name] | undefined;
  effect(start: () => Disposer): void;
  /** Runs `apply` while the profile has these services. */
  inject(names: (keyof WebContext)[], apply: (context: WebContext) => void): void;
  on(event: 'agent/disposed', listener: (event: { agent: Agent }) => void): void;
  on(
    event: 'tools/execute',
    middleware: (execution: Execution, next: () => Promise<Outcome>) => Promise<Outcome>,
  ): void;
}

export interface WebContext extends Context {
  /** Returns a child context with `properties` as own properties. */
  extend(properties: Partial<WebContext>): WebContext;
  connection: {
    rpc: {
      handle(
        channel: string,
        handler: (endpoint: string, payload: unknown, signal: AbortSignal) => Promise<RpcResult>,
        options: { authority: 'trusted-host' | 'loopback' },
      ): Disposer;
    };
  };
  webServer: {
    port: number;
    register(route: {
      kind: 'exact' | 'prefix';
      path: string;
      handler(request: IncomingMessage, response: ServerResponse): unknown;
    }): Disposer;
  };
}
