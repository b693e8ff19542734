/**
 * Relays one host call over MCP, with its progress, cancellation and prompts. MCP prompts the user by ending the
 * request with "input required" and resending it with the answer, while the host's call waits and is not repeated. A
 * call that exceeds the client's request timeout is resumed in the same way, with a cursor.
 */
import { randomBytes, randomUUID } from 'node:crypto';
import {
  type InputRequiredResult,
  inputRequired,
  inputResponse,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { quote } from '../../protocol/errors.ts';
import { MAX_TIMER_DELAY_MS } from '../../protocol/limits.ts';
import type { Answer, CallResult } from '../../protocol/socket.ts';
import { raceWithTimeout } from '../../runtime/waiting.ts';
import type { CallOptions } from '../call-options.ts';
import { getClientCapabilities } from './client-info.ts';

export type CallStarter = (options: Pick<CallOptions, 'signal' | 'onProgress' | 'ask'>) => Promise<CallResult>;

interface PendingPrompt {
  question: string;
  answer(answer: Answer): void;
}

/** A client may discard a prompt without responding. */
const PROMPT_TIMEOUT_MS = 600_000;
/** Longer than the default deadline of any tool. */
const RESULT_RETENTION_MS = 3_600_000;
const RUNNING_CURSOR = /running-[\da-f]{16}/;

class RelayedCall {
  context: ServerContext;
  /** Time left to answer the client's request, excluding time spent waiting on a prompt. */
  remainingMs = MAX_TIMER_DELAY_MS;
  /** No request is open, so progress has no recipient. */
  isSuspended = false;
  progressMessage = '';
  readonly cancellation = new AbortController();
  readonly #result: Promise<CallResult>;
  /** A call that processes several pages may have several prompts pending. */
  readonly #pendingPrompts: PendingPrompt[] = [];
  #onPrompt = (): void => {};

  constructor(context: ServerContext, canAsk: boolean, startCall: CallStarter) {
    this.context = context;
    const ask = (question: string): Promise<Answer> =>
      new Promise((answer) => {
        this.#pendingPrompts.push({ question, answer });
        this.#onPrompt();
      });
    let lastProgress = -1;
    this.#result = startCall({
      signal: this.cancellation.signal,
      ask: canAsk ? ask : undefined,
      onProgress: (progress) => {
        const { _meta, notify } = this.context.mcpReq;
        this.progressMessage = progress.message;
        if (this.isSuspended || _meta?.progressToken === undefined) return;
        // MCP requires `progress` to increase strictly, but the host may repeat a value with a new message.
        lastProgress = Math.max(progress.progress, lastProgress + 0.001);
        const params = { progressToken: _meta.progressToken, ...progress, progress: lastProgress };
        notify({ method: 'notifications/progress', params }).catch(() => {});
      },
    });
  }

  /** Waits for the result or the next prompt. Resolves to undefined once `remainingMs` has elapsed. */
  async waitForOutcome(): Promise<CallResult | PendingPrompt | undefined> {
    const { signal } = this.context.mcpReq;
    const cancel = (): void => this.cancellation.abort();
    if (signal.aborted) cancel();
    signal.addEventListener('abort', cancel);
    const startedAt = Date.now();
    try {
      const promptQueued = new Promise<undefined>((resolve) => {
        this.#onPrompt = () => resolve(undefined);
        if (this.#pendingPrompts.length) resolve(undefined);
      });
      return (
        (await raceWithTimeout(this.remainingMs, Promise.race([this.#result, promptQueued]))) ??
        this.#pendingPrompts.shift()
      );
    } finally {
      this.remainingMs -= Date.now() - startedAt;
      signal.removeEventListener('abort', cancel);
    }
  }
}

interface SuspendedCall {
  dialogue: RelayedCall;
  question?: PendingPrompt;
  timer: NodeJS.Timeout;
}

export interface RelayOptions {
  /** After this long the request is answered with a cursor, and the call keeps running. */
  responseTimeoutMs?: number;
  /** The `cursor` argument of camofox_read, which may name a running call. */
  cursor?: unknown;
}

export class CallRelay {
  /** Keyed by request state for a call that awaits an answer, and otherwise by cursor. */
  readonly #suspendedCalls = new Map<string, SuspendedCall>();

  /** Starts a call, or resumes the one that this request answers or continues. */
  async relayCall(
    server: Server,
    context: ServerContext,
    startCall: CallStarter,
    { responseTimeoutMs = MAX_TIMER_DELAY_MS, cursor }: RelayOptions = {},
  ): Promise<CallResult | InputRequiredResult> {
    let relayedCall = this.#resume(String(context.mcpReq.requestState()), context);
    if (!relayedCall) {
      const { elicitation } = getClientCapabilities(server, context);
      const canAsk = elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
      const runningCursor = RUNNING_CURSOR.exec(String(cursor))?.[0] ?? '';
      relayedCall = this.#resume(runningCursor, context) ?? new RelayedCall(context, canAsk, startCall);
      relayedCall.remainingMs = responseTimeoutMs;
    }
    const outcome = await relayedCall.waitForOutcome();
    if (!outcome) {
      const token = `running-${randomBytes(8).toString('hex')}`;
      this.#suspend(token, relayedCall, RESULT_RETENTION_MS);
      const progress = relayedCall.progressMessage ? ` (${quote(relayedCall.progressMessage)})` : '';
      return {
        text: `The call is still running${progress}. Do not repeat it: camofox_read cursor=${token} waits for its result.`,
      };
    }
    if (!('question' in outcome)) return outcome;
    const requestState = randomUUID();
    this.#suspend(requestState, relayedCall, PROMPT_TIMEOUT_MS, outcome);
    // Codex in Full Access accepts a form without fields by itself, so consent is the value of a required field.
    const allow = inputRequired.elicit({
      message: outcome.question,
      requestedSchema: {
        type: 'object',
        properties: { allow: { type: 'boolean', title: 'Allow', default: false } },
        required: ['allow'],
      },
    });
    return inputRequired({ inputRequests: { allow }, requestState });
  }

  /** Cancels the call unless a request presents `key` within `timeoutMs`. */
  #suspend(key: string, relayedCall: RelayedCall, timeoutMs: number, question?: PendingPrompt): void {
    const cancelCall = (): void => {
      this.#suspendedCalls.delete(key);
      relayedCall.cancellation.abort();
    };
    relayedCall.isSuspended = true;
    this.#suspendedCalls.set(key, {
      dialogue: relayedCall,
      question,
      timer: setTimeout(cancelCall, timeoutMs).unref(),
    });
  }

  #resume(key: string, context: ServerContext): RelayedCall | undefined {
    const suspended = this.#suspendedCalls.get(key);
    if (!suspended) return undefined;
    const { dialogue: relayedCall, question, timer } = suspended;
    this.#suspendedCalls.delete(key);
    clearTimeout(timer);
    relayedCall.context = context;
    relayedCall.isSuspended = false;
    const response = inputResponse(context.mcpReq.inputResponses, 'allow');
    const isAllowed = response.kind === 'elicit' && response.action === 'accept' && response.content?.allow === true;
    // A dismissed prompt counts as 'no': 'unavailable' would let a site tool run with `confirm: true`.
    question?.answer(isAllowed ? 'yes' : 'no');
    return relayedCall;
  }
}
