/** One client's dashboard: an HTTP server on loopback with its own token. It runs until the client disconnects. */
import { createServer } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { createAccessToken, getRequestRejection } from '../os/http-guard.ts';
import { listenOnLoopback } from '../os/loopback.ts';
import { getErrorMessage, ReynardError } from '../protocol/errors.ts';
import type { DashboardAddress } from '../protocol/socket.ts';
import { createRoutes } from './routes.ts';
import type { DashboardSources } from './status.ts';

const HEADERS = new Map([
  ['cache-control', 'no-store'],
  ['content-security-policy', "default-src 'none'; frame-ancestors 'none'"],
  ['cross-origin-opener-policy', 'same-origin'],
  ['cross-origin-resource-policy', 'same-origin'],
  ['referrer-policy', 'same-origin'],
  ['x-content-type-options', 'nosniff'],
]);

export async function startDashboardServer(
  sources: DashboardSources,
  { port, token = createAccessToken() }: { port: number; token?: string },
  disconnectSignal: AbortSignal,
): Promise<DashboardAddress> {
  const pagePath = `/webmcp/dashboard?token=${token}`;
  const launchToken = createAccessToken();
  let launched = false;
  const handleRequest = getRequestListener(createRoutes(sources).fetch, { overrideGlobalObjects: false });
  const server = createServer((request, response) => {
    response.setHeaders(HEADERS);
    const rejection = getRequestRejection(request, token);
    if (!rejection) return void handleRequest(request, response);
    if (launched || getRequestRejection(request, launchToken))
      return void response.writeHead(rejection.status, { 'content-type': 'text/plain' }).end(rejection.message);
    launched = true;
    response.writeHead(303, { location: pagePath }).end();
  });
  const { authority } = await listenOnLoopback(server, port).catch((error) => {
    throw new ReynardError(
      'bad-arguments',
      `The dashboard cannot start: ${getErrorMessage(error)}. Choose another port.`,
    );
  });
  const origin = `http://${authority}`;
  const closeServer = (): void => server.close().closeAllConnections();
  if (disconnectSignal.aborted) closeServer();
  else disconnectSignal.addEventListener('abort', closeServer);
  return { origin, token, url: origin + pagePath, launchUrl: `${origin}/webmcp/dashboard?token=${launchToken}` };
}
