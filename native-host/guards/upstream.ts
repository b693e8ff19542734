/** Connections through the operator's HTTP or SOCKS proxy, which also resolves host names. */
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { type Duplex, duplexPair } from 'node:stream';
import { SocksClient } from 'socks';
import { getErrorMessage, ReynardError } from '../protocol/errors.ts';
import { type Endpoint, formatAuthority, getEndpoint } from './addresses.ts';

/** The statuses with which proxies reject CONNECT to a port other than 443, as Squid does by default. */
const TUNNEL_REJECTED_STATUSES = new Set([400, 403, 405, 501]);
/** Equal to the SOCKS library's connection timeout. */
const CONNECT_TIMEOUT_MS = 30_000;

export async function openTunnel(proxy: URL, target: Endpoint): Promise<Duplex> {
  try {
    return await (proxy.protocol.startsWith('socks') ? connectViaSocks(proxy, target) : connectViaHttp(proxy, target));
  } catch (error) {
    throw new ReynardError(
      'network',
      `The upstream proxy ${proxy.host} did not connect to ${formatAuthority(target)} (${getErrorMessage(error)}). Check the address and the proxy setting.`,
    );
  }
}

async function connectViaSocks(proxy: URL, destination: Endpoint): Promise<Duplex> {
  const { socket } = await SocksClient.createConnection({
    command: 'connect',
    destination,
    proxy: {
      type: proxy.protocol === 'socks4:' ? 4 : 5,
      host: getEndpoint(proxy).host,
      port: Number(proxy.port) || 1080,
      userId: decodeURIComponent(proxy.username),
      password: decodeURIComponent(proxy.password),
    },
  });
  return socket;
}

async function connectViaHttp(proxy: URL, target: Endpoint): Promise<Duplex> {
  const authority = formatAuthority(target);
  const request = createProxyRequest(proxy, 'CONNECT', authority, ['Host', authority]).end();
  const timeoutTimer = setTimeout(() => request.destroy(new Error('CONNECT timed out')), CONNECT_TIMEOUT_MS);
  const connected = once(request, 'connect').finally(() => clearTimeout(timeoutTimer));
  const [response, socket, head] = (await connected) as [http.IncomingMessage, Duplex, Buffer];
  if (response.statusCode === 200) {
    socket.unshift(head);
    return socket;
  }
  socket.destroy();
  if (target.port !== 443 && TUNNEL_REJECTED_STATUSES.has(response.statusCode ?? 0))
    return forwardPlainHttp(proxy, authority);
  throw new Error(`it answered ${response.statusCode}`);
}

/** Returns a stream that acts as the origin server, and forwards each plain HTTP request written to it to `proxy`. */
function forwardPlainHttp(proxy: URL, authority: string): Duplex {
  const [clientStream, serverStream] = duplexPair();
  const server = http.createServer((incoming, outgoing) => {
    const request = createProxyRequest(
      proxy,
      incoming.method,
      `http://${authority}${incoming.url}`,
      incoming.rawHeaders,
    );
    request.on('error', () => clientStream.destroy());
    request.on('response', (response) => {
      response.on('error', () => clientStream.destroy());
      response.pipe(outgoing.writeHead(response.statusCode ?? 200, response.rawHeaders));
    });
    clientStream.once('close', () => request.destroy());
    incoming.pipe(request);
  });
  clientStream.setMaxListeners(0);
  server.emit('connection', serverStream);
  return clientStream;
}

function createProxyRequest(
  proxy: URL,
  method: string | undefined,
  path: string,
  headers: string[],
): http.ClientRequest {
  const basicToken = Buffer.from(decodeURIComponent(`${proxy.username}:${proxy.password}`)).toString('base64');
  return (proxy.protocol === 'https:' ? https : http).request({
    ...getEndpoint(proxy),
    agent: false,
    method,
    path,
    headers: proxy.username ? [...headers, 'Proxy-Authorization', `Basic ${basicToken}`] : headers,
  });
}
