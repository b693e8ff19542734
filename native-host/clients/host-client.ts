/** The socket client that every other client is built on. It reconnects, and never sends a call twice. */

import { loadCatalog } from '../os/catalog-file.ts';
import { getStatePaths, VERSION } from '../os/paths.ts';
import { MAX_REQUEST_BYTES } from '../os/socket-rpc.ts';
import { type Declaration, isOffered } from '../protocol/catalog.ts';
import { type ErrorCode, getErrorMessage, ReynardError } from '../protocol/errors.ts';
import { type CallResult, type Checkpoint, toFailedCallResult } from '../protocol/socket.ts';
import { raceWithSignal } from '../runtime/waiting.ts';
import type { CallOptions } from './call-options.ts';
import type { Config } from './config.ts';
import { connectToHost, createHostUnavailableError, type HostConnection } from './reach-host.ts';

export interface ClientOptions {
  /** Sessions outlive this client until their idle timeout, and are keyed by workspace and name. */
  keep?: boolean;
  /** Idle sessions expire, because this client cannot always report the end of a session. */
  expire?: boolean;
}

/** How long a cancelled call waits for its partial result. dsh cannot stop a turn or exit until the call returns. */
const CANCEL_TIMEOUT_MS = 4500;

export class HostClient {
  readonly config: Config;
  readonly #options: ClientOptions;
  readonly #calls = new Map<number, CallOptions>();
  readonly #closeController = new AbortController();
  /** The sessions used on the current connection, and those lost with an earlier one and not yet reported as lost. */
  readonly #activeSessions = new Set<string>();
  readonly #lostSessions = new Set<string>();
  /** Each session's latest checkpoint, sent to the next host if this one exits. */
  readonly #checkpoints = new Map<string, Checkpoint>();
  #connection: Promise<HostConnection> | undefined;
  #lastCallId = 0;

  constructor(config: Config, options: ClientOptions = {}) {
    this.config = config;
    this.#options = options;
  }

  get tools(): Declaration[] {
    return loadCatalog().filter(({ name }) => isOffered(name, this.config.settings));
  }

  /** Connects to the host, starting it if needed. `call` does this too; connecting early speeds up the first call. */
  connect(): Promise<HostConnection> {
    this.#connection ??= this.#attach().catch((error) => {
      this.#connection = undefined;
      throw error;
    });
    return this.#connection;
  }

  /** Never rejects: a failure is a result with `error`. */
  async call(tool: string, args: unknown, options: CallOptions = {}): Promise<CallResult> {
    const { session = 'default', workspace = process.cwd(), value, signal } = options;
    const callId = ++this.#lastCallId;
    let cancel = (): void => {};
    let wasSent = false;
    try {
      if (Buffer.byteLength(JSON.stringify(args ?? {})) > MAX_REQUEST_BYTES - 4096)
        throw new ReynardError('too-large', 'args exceeds the limit of 16 MiB.');
      const { peer } = await raceWithSignal(this.connect(), signal);
      const cancelTimeout = new AbortController();
      cancel = () => {
        peer.notify('cancel', { callId });
        setTimeout(() => cancelTimeout.abort(), CANCEL_TIMEOUT_MS).unref();
      };
      signal?.addEventListener('abort', cancel);
      this.#calls.set(callId, options);
      const previousCheckpoint = this.#activeSessions.has(session) ? undefined : this.#checkpoints.get(session);
      this.#activeSessions.add(session);
      wasSent = true;
      const reply = peer.request('call', {
        callId,
        session,
        workspace,
        tool,
        args,
        value,
        canAsk: options.ask !== undefined,
        lost: this.#lostSessions.delete(session),
        checkpoint: previousCheckpoint,
      });
      const { checkpoint, ...result } = await raceWithSignal(reply, cancelTimeout.signal);
      // The session may have been closed meanwhile.
      if (checkpoint && this.#activeSessions.has(session)) this.#checkpoints.set(session, checkpoint);
      return result;
    } catch (error) {
      if (error instanceof ReynardError) return createFailureResult(error.code, error.message, true);
      if (!wasSent)
        return signal?.aborted
          ? createFailureResult('cancelled', 'The call was cancelled.', true)
          : createFailureResult('bad-arguments', getErrorMessage(error), true);
      if (signal?.aborted)
        return createFailureResult('cancelled', 'The call was cancelled, and the host did not reply.', false);
      const errorCode = (error as { data?: { code?: ErrorCode } }).data?.code;
      if (errorCode) return createFailureResult(errorCode, getErrorMessage(error), true);
      this.#lostSessions.delete(session);
      return createFailureResult(
        'host-unavailable',
        "The host exited during the call; this session's tabs and logins are lost. The next call starts a new host.",
        false,
      );
    } finally {
      signal?.removeEventListener('abort', cancel);
      this.#calls.delete(callId);
    }
  }

  async closeSession(session: string): Promise<void> {
    this.#lostSessions.delete(session);
    this.#checkpoints.delete(session);
    if (!this.#activeSessions.delete(session)) return;
    await this.#connection?.then(({ peer }) => peer.request('closeSession', { session })).catch(() => {});
  }

  /** Releases the lease. The host exits if it was the last one. */
  async close(): Promise<void> {
    this.#closeController.abort(createHostUnavailableError('This client has been closed.'));
    (await this.#connection?.catch(() => undefined))?.socket.terminate();
  }

  async #attach(): Promise<HostConnection> {
    const { settings, given } = this.config;
    const connection = await connectToHost(settings, this.#closeController.signal);
    const { socket, peer, proof, version, pid } = connection;
    try {
      if (version !== VERSION) {
        throw createHostUnavailableError(
          `The host in ${getStatePaths(settings.stateDir).dir} (pid ${pid}) is Reynard ${version}, and this is ${VERSION}. Run "reynard stop" when its sessions are done, or choose another stateDir.`,
        );
      }
      await peer.request('attach', { proof, settings: { ...given, accessKey: undefined }, ...this.#options });
    } catch (error) {
      socket.terminate();
      throw error instanceof ReynardError
        ? error
        : createHostUnavailableError(`The host rejected this client: ${getErrorMessage(error)}`);
    }
    peer.addMethod('progress', ({ callId, ...progress }) => this.#calls.get(callId)?.onProgress?.(progress));
    peer.addMethod('ask', ({ callId, question }) => this.#calls.get(callId)?.ask?.(question) ?? 'unavailable');
    socket.prependOnceListener('close', () => {
      this.#connection = undefined;
      for (const session of this.#activeSessions) this.#lostSessions.add(session);
      this.#activeSessions.clear();
    });
    return connection;
  }
}

function createFailureResult(code: ErrorCode, message: string, retrySafe: boolean): CallResult {
  return toFailedCallResult({ code, message, retrySafe });
}
