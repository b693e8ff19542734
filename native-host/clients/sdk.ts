/** `reynard/sdk`: the tools as typed functions. */
import type { Declaration } from '../protocol/catalog.ts';
import { ReynardError } from '../protocol/errors.ts';
import type { BridgeConfig } from '../protocol/settings.ts';
import type { Image } from '../protocol/socket.ts';
import type { CallOptions } from './call-options.ts';
import { loadConfig } from './config.ts';
import { HostClient } from './host-client.ts';
import type { ToolArgs, ToolName, ToolValue } from './types.ts';

export { SYSTEM_PROMPT } from '../protocol/prompt.ts';
export { ReynardError };

export interface Reply<Name extends ToolName> {
  /** The text for a model: within the character budget, with a cursor if it is truncated. */
  text: string;
  /** The complete, typed result. */
  value: ToolValue<Name>;
  images: Image[];
}

export interface ReynardOptions extends Pick<CallOptions, 'workspace' | 'ask'> {
  /** These override the REYNARD_ environment variables. */
  settings?: BridgeConfig;
}

export class Reynard {
  readonly #client: HostClient;
  readonly #defaults: CallOptions;

  /** Begins connecting to the host, starting it if needed, without waiting. */
  constructor({ settings, ...defaults }: ReynardOptions = {}) {
    this.#client = new HostClient(loadConfig({ values: settings }));
    this.#defaults = defaults;
    this.#client.connect().catch(() => {});
  }

  /** The declarations, for offering the tools to a model. */
  get tools(): Declaration[] {
    return this.#client.tools;
  }

  /** Rejects with a `ReynardError`, whose `content` is the text that a model would read. */
  async call<Name extends ToolName>(
    tool: Name,
    args: ToolArgs<Name>,
    options: Omit<CallOptions, 'value'> = {},
  ): Promise<Reply<Name>> {
    const {
      text,
      value,
      images = [],
      error,
    } = await this.#client.call(tool, args, { ...this.#defaults, ...options, value: true });
    if (error) throw new ReynardError(error.code, error.message, { retrySafe: error.retrySafe, content: text });
    return { text, value: value as ToolValue<Name>, images };
  }

  closeSession(session: string): Promise<void> {
    return this.#client.closeSession(session);
  }

  /** Ends this client's sessions. The host exits when its last client disconnects. */
  close(): Promise<void> {
    return this.#client.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
