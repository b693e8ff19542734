/** Proxies the dashboard at /webmcp of dsh's web server. dsh leaves plugin routes open, so this requires a token. */
import { once } from 'node:events';
import { request as forward, type IncomingMessage, type ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { createAccessToken, getRequestRejection } from '../../os/http-guard.ts';
import { getErrorMessage } from '../../protocol/errors.ts';
import type { DashboardAddress } from '../../protocol/socket.ts';
import type { HostClient } from '../host-client.ts';
import type { WebContext } from './harness.ts';

const INVALID_TOKEN_MESSAGE = 'The token is missing or invalid. dsh prints the URL with its token at startup.';

export function serveDashboard(context: WebContext, client: HostClient): void {
  const token = createAccessToken();

  async function proxyRequest(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const refusal = getRequestRejection(request, token);
    if (refusal)
      return sendText(response, refusal.status, refusal.status === 401 ? INVALID_TOKEN_MESSAGE : refusal.message);
    // A takeover lasts as long as its request, so a disconnect must propagate to the host.
    const disconnectController = new AbortController();
    response.once('close', () => disconnectController.abort());
    try {
      // The host's dashboard server closes with this client's connection, so `origin` is requested each time.
      const { peer } = await client.connect();
      const { origin }: DashboardAddress = await peer.request('dashboard', { workspace: process.cwd(), token });
      const { method, url: path, headers } = request;
      const upstream = request.pipe(forward(origin, { method, path, headers, signal: disconnectController.signal }));
      upstream.on('error', () => {});
      const [upstreamResponse] = (await once(upstream, 'response')) as [IncomingMessage];
      response.writeHead(upstreamResponse.statusCode as number, upstreamResponse.headers).flushHeaders();
      await pipeline(upstreamResponse, response);
    } catch (error) {
      if (!response.headersSent) sendText(response, 502, getErrorMessage(error));
    }
  }

  context.effect(() => context.webServer.register({ kind: 'prefix', path: '/webmcp', handler: proxyRequest }));
  // Printed only to the terminal: the token grants access to every tab, so no model or page may receive it.
  console.log(`Reynard dashboard: http://127.0.0.1:${context.webServer.port}/webmcp/dashboard?token=${token}`);
}

function sendText(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(message);
}
