/** One client's connection: mutual authentication, then its calls. */
import { randomUUID } from 'node:crypto';
import { isAbsolute } from 'node:path';
import type { WebSocket } from 'ws';
import { VERSION } from '../os/paths.ts';
import { createPeer, createProof, isSameSecret, type Peer } from '../os/socket-rpc.ts';
import { ReynardError, toFailure } from '../protocol/errors.ts';
import { parseSettings } from '../protocol/settings.ts';
import {
  type Answer,
  type CallResult,
  type Checkpoint,
  type DashboardAddress,
  toFailedCallResult,
} from '../protocol/socket.ts';
import { parseOrThrow } from '../protocol/validation.ts';
import type { Client } from '../sessions/sessions.ts';
import { createBrowserRestartedError } from '../tab/losses.ts';
import { runTool } from '../tools/run.ts';
import type { Host } from '../tools/tool.ts';
import {
  attachParams,
  type CallParams,
  callParams,
  cancelParams,
  closeSessionParams,
  type DashboardParams,
  dashboardParams,
  helloParams,
} from './parameters.ts';

export interface Server {
  host: Host;
  key: string;
  /** Keeps the host running until the returned function is called. */
  acquireLease(): () => void;
  stop(): void;
  /** Serves the dashboard for `client` until `disconnectSignal` aborts. Set by the dashboard service. */
  openDashboard?(client: Client, params: DashboardParams, disconnectSignal: AbortSignal): Promise<DashboardAddress>;
}

/** Starts a service that runs for the host's lifetime, and returns the function that stops it. */
export type Service = (server: Server) => Promise<() => unknown> | (() => unknown);

const HANDSHAKE_TIMEOUT_MS = 30_000;

export function serveConnection(socket: WebSocket, server: Server): void {
  const peer = createPeer(socket);
  const nonce = randomUUID();
  const handshakeTimer = setTimeout(() => socket.terminate(), HANDSHAKE_TIMEOUT_MS);
  socket.once('close', server.acquireLease());
  socket.once('close', () => clearTimeout(handshakeTimer));

  peer.addMethod('hello', (params) => {
    const proof = createProof(server.key, 'host', parseOrThrow(helloParams, params, 'parameter').nonce);
    return { proof, nonce, version: VERSION, pid: process.pid };
  });
  peer.addMethod('attach', (params) => {
    const { proof, settings, keep, expire } = parseOrThrow(attachParams, params, 'parameter');
    if (!isSameSecret(proof, createProof(server.key, 'client', nonce)))
      throw new ReynardError('host-unavailable', 'proof does not match the access key.');
    const client: Client = {
      id: randomUUID(),
      settings: parseSettings(settings),
      given: Object.keys(settings),
      keep,
      expire,
    };
    clearTimeout(handshakeTimer);
    peer.removeMethod('attach');
    serveClient(socket, peer, client, server);
    return {};
  });
}

function serveClient(socket: WebSocket, peer: Peer, client: Client, { host, stop, openDashboard }: Server): void {
  const disconnectController = new AbortController();
  let dashboard: Promise<DashboardAddress> | undefined;
  const calls = new Map<CallParams['callId'], AbortController>();
  const cancelCall = (call: AbortController | undefined): void =>
    call?.abort(new ReynardError('cancelled', 'The call was cancelled.'));

  async function handleCall({
    callId,
    session,
    workspace,
    tool,
    args,
    value,
    canAsk,
    lost,
    checkpoint,
  }: CallParams): Promise<CallResult & { checkpoint?: Checkpoint }> {
    if (calls.has(callId)) throw new ReynardError('bad-arguments', 'A call with that callId is still running.');
    checkWorkspace(workspace);
    const controller = new AbortController();
    calls.set(callId, controller);
    const ask = async (question: string): Promise<Answer> => {
      // An interrupted prompt counts as 'no': 'unavailable' would let a site tool run with `confirm: true`.
      const answer = canAsk && (await peer.request('ask', { callId, question }).then(String, () => 'no'));
      return answer === 'yes' || answer === 'no' ? answer : 'unavailable';
    };
    try {
      const result = await host.sessions.use(client, session, workspace, async (activeSession) => {
        // A kept session may have outlived the connection, and otherwise has its checkpoint on disk.
        if (!client.keep && (lost || checkpoint))
          activeSession.restore(checkpoint, createBrowserRestartedError('with its host'), lost);
        const toolResult = await runTool(host, activeSession, {
          tool,
          args,
          ask,
          signal: controller.signal,
          progress: (progress) => peer.notify('progress', { callId, ...progress }),
        });
        return { ...toolResult, checkpoint: activeSession.checkpoint };
      });
      return value ? result : { ...result, value: undefined, details: undefined };
    } catch (error) {
      return toFailedCallResult(toFailure(error));
    } finally {
      calls.delete(callId);
    }
  }

  peer.addMethod('call', (params) => handleCall(parseOrThrow(callParams, params, 'parameter')));
  peer.addMethod('cancel', (params) => cancelCall(calls.get(parseOrThrow(cancelParams, params, 'parameter').callId)));
  peer.addMethod('closeSession', (params) =>
    host.sessions.end(client, parseOrThrow(closeSessionParams, params, 'parameter').session),
  );
  peer.addMethod('dashboard', (params) => {
    const dashboardOptions = parseOrThrow(dashboardParams, params, 'parameter');
    checkWorkspace(dashboardOptions.workspace);
    dashboard ??= openDashboard?.(client, dashboardOptions, disconnectController.signal).catch((error) => {
      dashboard = undefined;
      throw error;
    });
    return dashboard;
  });
  peer.addMethod('stop', () => {
    host.sessions.discardCheckpoints();
    setImmediate(stop);
  });
  socket.once('close', () => {
    disconnectController.abort(new ReynardError('cancelled', 'Client disconnected.'));
    for (const runningCall of calls.values()) cancelCall(runningCall);
    void host.sessions.end(client);
  });
}

function checkWorkspace(workspace: string): void {
  if (!isAbsolute(workspace)) throw new ReynardError('bad-arguments', 'workspace must be an absolute path.');
}
