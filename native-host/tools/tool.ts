/** What a tool is: one declaration, from which the CLI, MCP, the harness plugin, the SDK and the reference are derived. */
import type { EventEmitter } from 'node:events';
import { z } from 'zod';
import type { Log } from '../browser/engine.ts';
import type { Engines } from '../browser/supervision/engines.ts';
import type { StatePaths } from '../os/paths.ts';
import type { Declaration } from '../protocol/catalog.ts';
import type { ErrorCode } from '../protocol/errors.ts';
import type { Settings } from '../protocol/settings.ts';
import type { Image } from '../protocol/socket.ts';
import type { Call } from '../sessions/call.ts';
import type { Session } from '../sessions/session.ts';
import type { Sessions } from '../sessions/sessions.ts';
import { addLoginGuard } from './login-guard.ts';

export interface FinishedCall {
  session: Session;
  tool: string;
  startedAt: number;
  ms: number;
  /** Absent on success. */
  code?: ErrorCode;
}

/** What all calls share. */
export interface Host {
  engines: Engines;
  sessions: Sessions;
  paths: StatePaths;
  log: Log;
  events: EventEmitter<{ call: [FinishedCall] }>;
}

export interface ToolCall extends Call {
  host: Host;
  /** Adds a picture to the reply. */
  attach(image: Image): void;
}

export interface Rendered {
  /** Our own words. Anything in them from a page is quoted. */
  head: string;
  /** Text from the page. It comes last, marked as untrusted. */
  content?: string;
  /** The head is already a part of a longer reply, and goes out as it is. */
  isPart?: boolean;
}

export interface Tool<
  Name extends string = string,
  Input extends z.ZodObject = z.ZodObject,
  Value extends object = object,
> extends Pick<Declaration, 'description' | 'annotations' | 'positionalsAfter'>,
    Partial<Pick<Declaration, 'core' | 'deadline' | 'positionals'>> {
  name: Name;
  input: Input;
  /** It does not wait behind the session's other calls. */
  immediate?: boolean;
  /** Such a call only waits for news, so its duration would distort the call log and the dashboard. */
  isWatch?(args: z.output<Input>): boolean;
  /** The reply's budget in characters, if not `defaultMaxChars`. */
  budget?(settings: Settings, args: z.output<Input>): number | undefined;
  run(args: z.output<Input>, call: ToolCall): Promise<Value>;
  render(value: Value): Rendered;
}

export function defineTool<Name extends string, Input extends z.ZodObject, Value extends object>(
  tool: Tool<Name, Input, Value>,
): Tool<Name, Input, Value> {
  return { ...tool, run: addLoginGuard(tool, tool.run) };
}

export const tabId = z.string().optional();
