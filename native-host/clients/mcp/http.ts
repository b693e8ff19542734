/** Serves MCP over HTTP to several clients at once, as Streamable HTTP at /mcp. */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import {
  createMcpHandler,
  isLegacyRequest,
  type Server,
  WebStandardStreamableHTTPServerTransport as StreamableTransport,
} from '@modelcontextprotocol/server';
import { Hono } from 'hono';
import { getRequestRejection } from '../../os/http-guard.ts';
import { getErrorMessage, ReynardError } from '../../protocol/errors.ts';
import type { McpService } from './service.ts';

export interface HttpOptions {
  host: string;
  port: number;
  token: string;
  /** Clients may disconnect without closing their session, so one with no open request expires after this long. */
  idleMs: number;
}

interface HttpSession {
  server: Server;
  transport: StreamableTransport;
  requests: number;
  idle?: NodeJS.Timeout;
}

const MAX_SESSIONS = 200;

export async function serveOnHttp(
  service: McpService,
  { host, port, token, idleMs }: HttpOptions,
): Promise<{ origin: string; close(): Promise<void> }> {
  const sessions = new Map<string, HttpSession>();
  const statelessHandler = createMcpHandler(() => service.create({ kind: 'request' }), { legacy: 'reject' });
  service.onToolsChanged?.(() => {
    statelessHandler.notify.toolsChanged();
    for (const { server } of sessions.values()) server.sendToolListChanged().catch(() => {});
  });

  async function createSession(id: string, transport: StreamableTransport): Promise<HttpSession> {
    const session: HttpSession = { server: service.create({ kind: 'session', id }), transport, requests: 0 };
    sessions.set(id, session);
    session.server.onclose = () => {
      clearTimeout(session.idle);
      if (sessions.delete(id)) service.onSessionEnded?.(id);
    };
    await session.server.connect(transport);
    return session;
  }

  function startIdleTimer(session: HttpSession): void {
    if (!session.requests && session.server.transport)
      session.idle = setTimeout(() => void session.server.close(), idleMs).unref();
  }

  function trackRequest(session: HttpSession, response: ServerResponse): void {
    clearTimeout(session.idle);
    session.requests++;
    response.once('close', () => {
      session.requests--;
      startIdleTimer(session);
    });
  }

  /** The library would serve these clients statelessly, so they would never receive change notifications. */
  async function serveLegacy(request: Request, response: ServerResponse): Promise<Response> {
    const sessionId = request.headers.get('mcp-session-id');
    if (sessionId !== null) {
      const session = sessions.get(sessionId);
      if (!session) return createErrorResponse(404, 'Unknown Mcp-Session-Id. Initialize a new session.');
      trackRequest(session, response);
      return session.transport.handleRequest(request);
    }
    if (sessions.size >= MAX_SESSIONS)
      return createErrorResponse(503, `Session limit of ${MAX_SESSIONS} reached. Close a session.`);
    const id = randomUUID();
    const transport = new StreamableTransport({ sessionIdGenerator: () => id });
    const session = await createSession(id, transport);
    try {
      return await transport.handleRequest(request);
    } finally {
      if (transport.sessionId) startIdleTimer(session);
      else await session.server.close();
    }
  }

  const app = new Hono<{ Bindings: HttpBindings }>();
  app.use(async ({ env }, next) => {
    const rejection = getRequestRejection(env.incoming, token, !/^(localhost|127\.0\.0\.1|::1)$/.test(host));
    if (!rejection) return next();
    return rejection.status === 401
      ? createErrorResponse(401, 'Send the token as "Authorization: Bearer TOKEN".', { 'www-authenticate': 'Bearer' })
      : createErrorResponse(rejection.status, rejection.message);
  });
  app.all('/mcp', async ({ req: { raw }, env }) =>
    (await isLegacyRequest(raw)) ? serveLegacy(raw, env.outgoing) : statelessHandler.fetch(raw),
  );
  app.notFound(() => createErrorResponse(404, 'MCP is served at /mcp, as Streamable HTTP.'));

  const listener = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(listener.listen(port, host), 'listening').catch((error) => {
    throw new ReynardError(
      'bad-arguments',
      `listen failed (${getErrorMessage(error)}). Choose another --port or --host.`,
    );
  });
  return {
    origin: `http://${host.includes(':') ? `[${host}]` : host}:${(listener.address() as AddressInfo).port}`,
    async close() {
      listener.close().closeAllConnections();
      await Promise.allSettled([
        statelessHandler.close(),
        ...[...sessions.values()].map(({ server }) => server.close()),
      ]);
    },
  };
}

function createErrorResponse(status: number, message: string, headers?: Record<string, string>): Response {
  return Response.json({ jsonrpc: '2.0', id: null, error: { code: -32000, message } }, { status, headers });
}
