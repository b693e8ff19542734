/** A session's static file servers. The network guard lets the session's browser reach each one while it runs. */
import { createServer } from 'node:http';
import { listenOnLoopback } from '../../os/loopback.ts';
import { ReynardError } from '../../protocol/errors.ts';
import type { Session } from '../../sessions/session.ts';
import { ConnectionAccess } from './access.ts';
import { handleFileRequest } from './directory.ts';

export interface ServerInfo {
  root: string;
  url: string;
  secondsLeft: number;
}

interface RunningServer {
  url: string;
  expiresAt: number;
  timer?: NodeJS.Timeout;
  stop(): void;
}

export const SERVER_TTL_MS = 120_000;
const MAX_SERVERS = 8;

export class StaticServers {
  readonly #session: Pick<Session, 'files' | 'scope'>;
  readonly #serversByRoot = new Map<string, RunningServer>();
  #closed = false;

  constructor(session: Pick<Session, 'files' | 'scope'>) {
    this.#session = session;
  }

  get all(): ServerInfo[] {
    return [...this.#serversByRoot].map(([root, { url, expiresAt }]) => ({
      root,
      url,
      secondsLeft: Math.ceil((expiresAt - Date.now()) / 1000),
    }));
  }

  /** If `root` is already being served, its server keeps its URL and its timeout restarts. */
  async start(root: string): Promise<ServerInfo> {
    const runningServer = this.#serversByRoot.get(root) ?? (await this.#listen(root));
    clearTimeout(runningServer.timer);
    runningServer.timer = setTimeout(() => this.stop(root), SERVER_TTL_MS);
    runningServer.expiresAt = Date.now() + SERVER_TTL_MS;
    return { root, url: runningServer.url, secondsLeft: SERVER_TTL_MS / 1000 };
  }

  /** Stops the server for `root`, or all servers if it is undefined. Returns their URLs. */
  stop(root?: string): string[] {
    const stoppedServers = [...this.#serversByRoot].filter(([servedRoot]) => root === undefined || servedRoot === root);
    for (const [servedRoot, { timer, stop }] of stoppedServers) {
      clearTimeout(timer);
      stop();
      this.#serversByRoot.delete(servedRoot);
    }
    return stoppedServers.map(([, { url }]) => url);
  }

  close(): void {
    this.#closed = true;
    this.stop();
  }

  async #listen(root: string): Promise<RunningServer> {
    if (this.#serversByRoot.size >= MAX_SERVERS)
      throw new ReynardError('too-large', `The limit is ${MAX_SERVERS} servers per session. Stop one first.`);
    const { files, scope } = this.#session;
    const server = createServer(async (request, response) => {
      if (await access.isAllowed(request.socket)) await handleFileRequest(root, files, request, response);
      else response.writeHead(403, { connection: 'close' }).end();
    });
    const { authority } = await listenOnLoopback(server);
    const access = new ConnectionAccess();
    server.once('close', () => access.close());
    // During the `await`, another call may have started a server for `root`, or ended the session.
    const existingServer = this.#serversByRoot.get(root);
    if (existingServer || this.#closed) {
      server.close();
      return existingServer ?? Promise.reject(new ReynardError('cancelled', 'The session was reset during the call.'));
    }
    const revokeAccess = scope.network.allow(authority);
    const stop = (): void => {
      revokeAccess();
      server.close().closeAllConnections();
    };
    const runningServer = { url: `http://${authority}/`, expiresAt: 0, stop };
    this.#serversByRoot.set(root, runningServer);
    return runningServer;
  }
}
