/** Finds or starts the host, and authenticates it before sending any other message. */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { connect } from 'node:net';
import { WebSocket } from 'ws';
import { getStatePaths, type StatePaths } from '../os/paths.ts';
import { isRunning, killRecordedProcess, readProcessRecord } from '../os/processes.ts';
import { createPeer, createProof, isSameSecret, type Peer } from '../os/socket-rpc.ts';
import { ReynardError } from '../protocol/errors.ts';
import type { Settings } from '../protocol/settings.ts';
import { helloResultSchema } from '../protocol/socket.ts';
import { pause, raceWithTimeout } from '../runtime/waiting.ts';
import { type SpawnedHost, spawnHost } from './host-process.ts';

export interface HostConnection {
  socket: WebSocket;
  peer: Peer;
  pid: number;
  version: string;
  /** This client's proof, for `attach`. */
  proof: string;
}

export class NoHostError extends ReynardError {}

const RETRY_DELAY_MS = 5;
const RESPAWN_DELAY_MS = 100;

export async function connectToHost(settings: Settings, signal?: AbortSignal): Promise<HostConnection> {
  const paths = getStatePaths(settings.stateDir);
  const startedAt = Date.now();
  let spawnedHost: SpawnedHost | undefined;
  let unresponsiveSince = startedAt;
  try {
    for (;;) {
      signal?.throwIfAborted();
      const handshake = await performHandshake(paths, settings);
      if (typeof handshake === 'object') return handshake;
      const owner = readProcessRecord(paths.lock);
      const isLockHeld = owner !== undefined && isRunning(owner);
      if (!isLockHeld && handshake === 'silent') throw createUnverifiedHostError(paths);
      if (!isLockHeld && !settings.autostart)
        throw new NoHostError(
          'host-unavailable',
          `No host is running in ${paths.dir}, and autostart is off. Run "reynard host".`,
        );
      if (spawnedHost?.outcome)
        throw createHostUnavailableError(`The host did not start in ${paths.dir}: ${spawnedHost.outcome}`);
      if (Date.now() - startedAt > settings.startTimeoutMs)
        throw createHostUnavailableError(
          `The host was not ready within ${settings.startTimeoutMs} ms (startTimeoutMs). See ${paths.log}.`,
        );
      if (!isLockHeld) unresponsiveSince = Date.now();
      else if (
        Date.now() - unresponsiveSince >= settings.reuseTimeoutMs &&
        (!spawnedHost || spawnedHost.outcome === '')
      ) {
        if (!(await killRecordedProcess(owner, settings.shutdownTimeoutMs)))
          throw createHostUnavailableError(`The host (pid ${owner.pid}) is unresponsive and unkillable.`);
        continue;
      }
      if (!isLockHeld && (!spawnedHost || spawnedHost.outcome === '')) {
        if (spawnedHost) await pause(RESPAWN_DELAY_MS);
        spawnedHost = await spawnHost(paths, settings);
      }
      await pause(RETRY_DELAY_MS);
    }
  } finally {
    spawnedHost?.release();
  }
}

async function performHandshake(
  paths: StatePaths,
  { accessKey, reuseTimeoutMs }: Settings,
): Promise<HostConnection | 'absent' | 'silent'> {
  if (process.platform !== 'win32' && isMissing(paths.socket)) return 'absent';
  const socket = new WebSocket('ws://reynard/', {
    createConnection: () => connect(paths.socket),
    maxPayload: 0,
    perMessageDeflate: false,
  });
  const peer = createPeer(socket);
  const nonce = randomUUID();
  let connection: HostConnection | undefined;
  let isAwaitingHello = false;
  try {
    const helloResponse = await raceWithTimeout(
      reuseTimeoutMs,
      once(socket, 'open').then(() => {
        isAwaitingHello = true;
        return peer.request('hello', { nonce });
      }),
    );
    isAwaitingHello = false;
    if (helloResponse === undefined) return 'silent';
    const hello = helloResultSchema.parse(helloResponse);
    const key = accessKey ?? readFileSync(paths.key, 'utf8');
    if (!isSameSecret(hello.proof, createProof(key, 'host', nonce))) throw new Error('Wrong proof');
    connection = {
      socket,
      peer,
      pid: hello.pid,
      version: hello.version,
      proof: createProof(key, 'client', hello.nonce),
    };
    return connection;
  } catch (error) {
    const { code, syscall, message } = error as NodeJS.ErrnoException;
    if (code === 'EACCES')
      throw createHostUnavailableError(
        `${message}. The state directory ${paths.dir} must belong to this user; choose another with stateDir.`,
      );
    // A host that is shutting down closes the connection.
    const wasClosedByHost =
      code === 'ECONNRESET' || code === 'EPIPE' || (isAwaitingHello && socket.readyState !== socket.OPEN);
    if (syscall === 'connect' || wasClosedByHost) return 'absent';
    throw createUnverifiedHostError(paths);
  } finally {
    if (!connection) socket.terminate();
  }
}

/** Faster than a failed connection attempt. Other errors are left for the connection attempt to report. */
function isMissing(path: string): boolean {
  try {
    return !statSync(path, { throwIfNoEntry: false });
  } catch {
    return false;
  }
}

function createUnverifiedHostError({ socket }: StatePaths): ReynardError {
  return createHostUnavailableError(
    `The process listening on ${socket} failed authentication as a Reynard host, and was not terminated. Check accessKey, or choose another stateDir.`,
  );
}

export function createHostUnavailableError(message: string): ReynardError {
  return new ReynardError('host-unavailable', message);
}
