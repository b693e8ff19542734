/** The host's lifecycle: acquires the lock, listens, and stops everything it started when its last lease ends. */

import { randomBytes } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { WebSocketServer } from 'ws';
import { Engines } from '../browser/supervision/engines.ts';
import { removeDirectory } from '../browser/supervision/reaper.ts';
import { type StatePaths, VERSION } from '../os/paths.ts';
import { MAX_REQUEST_BYTES } from '../os/socket-rpc.ts';
import { ReynardError } from '../protocol/errors.ts';
import { truncateText } from '../runtime/text.ts';
import { raceWithTimeout } from '../runtime/waiting.ts';
import { Sessions } from '../sessions/sessions.ts';
import type { Host } from '../tools/tool.ts';
import { startCallLog } from './call-log.ts';
import { type Server, serveConnection } from './connection.ts';
import { prepareDashboard } from './dashboard-service.ts';
import { acquireLock } from './lock.ts';
import { openLog } from './log.ts';
import { acceptOperators } from './operator.ts';
import { listenPrivately } from './private-socket.ts';

const SERVICES = [startCallLog, acceptOperators, prepareDashboard];

/** Returns undefined if another host holds the state directory's lock. */
export async function startHost(paths: StatePaths, accessKey: string | undefined): Promise<Server | undefined> {
  mkdirSync(paths.dir, { recursive: true, mode: 0o700 });
  const lock = await acquireLock(paths.lock);
  if (!lock) return undefined;
  // Playwright, the browsers and the tools then write all temporary files to one directory, removed at shutdown.
  for (const name of ['TMPDIR', 'TEMP', 'TMP']) process.env[name] = lock.scratch;
  const { log, close: closeLog } = openLog(paths.log);
  const engines = new Engines({ log, scratch: lock.scratch });
  const host: Host = { engines, sessions: new Sessions(engines, paths.dir), paths, log, events: new EventEmitter() };
  const listener = createServer((_request, response) => response.writeHead(426).end());
  const webSocketServer = new WebSocketServer({ server: listener, maxPayload: MAX_REQUEST_BYTES }).on(
    'error',
    () => {},
  );

  const serviceDisposers: (() => unknown)[] = [];
  let leaseCount = 0;
  let isStopping = false;
  async function shutDown(): Promise<void> {
    isStopping = true;
    listener.close();
    await engines.close();
    await raceWithTimeout(1000, host.sessions.close());
    await raceWithTimeout(1000, Promise.allSettled(serviceDisposers.map(async (stopService) => stopService())));
    await removeDirectory(lock?.scratch as string).catch((error) => log('warn', String(error)));
    log('info', 'Stopped');
    await raceWithTimeout(500, closeLog());
    lock?.release();
  }
  const stop = (): void => void (isStopping || shutDown().finally(() => process.exit()));
  const stopIfUnused = (): void => void (leaseCount === 0 && host.sessions.all.length === 0 && stop());
  const acquireLease = (): (() => void) => {
    leaseCount++;
    return () => {
      leaseCount--;
      // Deferred until the sessions of the released lease have ended.
      setImmediate(stopIfUnused);
    };
  };
  const server: Server = { host, key: accessKey ?? randomBytes(32).toString('hex'), acquireLease, stop };
  host.sessions.on('ended', stopIfUnused);
  webSocketServer.on('connection', (socket) => (isStopping ? socket.terminate() : serveConnection(socket, server)));

  try {
    await ensureSocketUnused(paths.socket);
    rmSync(paths.key, { force: true });
    writeFileSync(paths.key, server.key, { mode: 0o600, flag: 'wx' });
    for (const start of SERVICES) serviceDisposers.push(await start(server));
    await listenPrivately(listener, paths.socket);
  } catch (error) {
    await shutDown();
    throw error;
  }
  // Some page behaviour, such as logging an unusual object on Firefox, causes unhandled rejections in Playwright.
  const logUnhandledError = (error: unknown): void => {
    const text = truncateText(String(error instanceof Error ? error.stack : error), 2000);
    log(
      'error',
      host.sessions.all.reduce((masked, session) => session.secrets.mask(masked), `Unhandled: ${text}`),
    );
  };
  process.on('unhandledRejection', logUnhandledError).on('uncaughtException', logUnhandledError);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, stop);
  log(
    'info',
    `Reynard ${VERSION} listening, pid ${process.pid}${lock.swept ? `; killed ${lock.swept} orphaned browser(s)` : ''}`,
  );
  return server;
}

/** Throws if another process is listening on `path`. */
async function ensureSocketUnused(path: string): Promise<void> {
  const probe = connect(path);
  const isListening = await once(probe, 'connect').then(
    () => true,
    () => false,
  );
  probe.destroy();
  if (isListening)
    throw new ReynardError(
      'host-unavailable',
      `Another program listens on ${path}. Stop it, or choose another stateDir.`,
    );
}
