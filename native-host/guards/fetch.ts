/** The host's HTTP client. A session's network guard opens every connection, including those after a redirect. */
import { once } from 'node:events';
import { type IncomingHttpHeaders, type IncomingMessage, request } from 'node:http';
import { isIP } from 'node:net';
import { type Duplex, pipeline, type Readable } from 'node:stream';
import { connect as secure } from 'node:tls';
import { constants, createBrotliDecompress, createUnzip } from 'node:zlib';
import { getErrorMessage, quote, ReynardError } from '../protocol/errors.ts';
import { raceWithSignal } from '../runtime/waiting.ts';
import { getEndpoint } from './addresses.ts';
import type { NetworkGuard } from './network.ts';

export interface FetchOptions {
  method?: 'HEAD';
  signal: AbortSignal;
  /** The maximum size of the decompressed body. */
  maxBytes: number;
  /** Applies to the whole download, including redirects. */
  timeoutMs?: number;
  /** Called for each redirect, so that one site's cookies are never sent to another. It may throw to reject `url`. */
  headers?(url: URL): Record<string, string> | Promise<Record<string, string>>;
  /** Consumes the body stream of a 200 response. The result's `body` is then empty, and `maxBytes` does not apply. */
  sink?(body: Readable, headers: IncomingHttpHeaders): Promise<void>;
}

export interface FetchResult {
  /** The final URL after redirects. */
  url: URL;
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

const MAX_REDIRECTS = 10;
const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308]);

/** Fetches `address`. Resolves for any HTTP status; any other failure rejects with a `ReynardError`. */
export async function fetchWithGuard(guard: NetworkGuard, address: URL, options: FetchOptions): Promise<FetchResult> {
  const { timeoutMs = 30_000 } = options;
  const signal = AbortSignal.any([options.signal, AbortSignal.timeout(timeoutMs)]);
  try {
    return await followRedirects(guard, address, { ...options, signal });
  } catch (error) {
    options.signal.throwIfAborted();
    if (error instanceof ReynardError) throw error;
    throw signal.aborted
      ? new ReynardError('timeout', `${quote(address.href)} timed out after ${timeoutMs} ms. Try again later.`)
      : new ReynardError(
          'network',
          `Cannot fetch ${quote(address.href)}: ${quote(getErrorMessage(error))}. Check the server.`,
        );
  }
}

async function followRedirects(guard: NetworkGuard, address: URL, options: FetchOptions): Promise<FetchResult> {
  let url = address;
  for (let redirectCount = 0; redirectCount <= MAX_REDIRECTS; redirectCount++) {
    if (!/^https?:$/.test(url.protocol))
      throw new ReynardError('bad-url', `${quote(url.href)} is not an http or https URL.`);
    const headers = { host: url.host, 'accept-encoding': 'gzip, br', ...(await options.headers?.(url)) };
    const socket = await openSocket(guard, url, options.signal);
    try {
      const path = url.pathname + url.search;
      const clientRequest = request({
        method: options.method,
        path,
        headers,
        signal: options.signal,
        createConnection: () => socket,
      }).end();
      const [response] = (await once(clientRequest, 'response')) as [IncomingMessage];
      const { statusCode: status = 0, headers: responseHeaders } = response;
      if (status === 200 && options.sink) {
        await options.sink(decompressBody(response), responseHeaders);
        return { url, status, headers: responseHeaders, body: Buffer.alloc(0) };
      }
      if (!REDIRECT_STATUSES.has(status) || !responseHeaders.location)
        return { url, status, headers: responseHeaders, body: await readBody(response, url, options.maxBytes) };
      // Node decodes header bytes as Latin-1, whereas browsers decode a URL as UTF-8.
      url = new URL(Buffer.from(responseHeaders.location, 'latin1').toString(), url);
    } finally {
      socket.destroy();
    }
  }
  throw new ReynardError('network', `${quote(address.href)} redirects more than ${MAX_REDIRECTS} times.`);
}

async function openSocket(guard: NetworkGuard, url: URL, signal: AbortSignal): Promise<Duplex> {
  signal.throwIfAborted();
  const { host, port } = getEndpoint(url);
  const connecting = guard.connect({ host, port });
  const socket = await raceWithSignal(connecting, signal).catch((error) => {
    connecting.then((lateSocket) => lateSocket.destroy()).catch(() => {});
    throw error;
  });
  return url.protocol === 'https:' ? secure({ socket, host, servername: isIP(host) ? undefined : host }) : socket;
}

async function readBody(response: IncomingMessage, url: URL, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of decompressBody(response)) {
    size += chunk.length;
    if (size > maxBytes) throw new ReynardError('too-large', `${quote(url.href)} is larger than ${maxBytes} bytes.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function decompressBody(response: IncomingMessage): Readable {
  const encoding = response.headers['content-encoding']?.toLowerCase() ?? '';
  // These flush modes accept an empty body. A truncated body causes an error on `response` itself.
  if (encoding === 'br')
    return pipeline(response, createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH }), () => {});
  if (/^(x-gzip|gzip|deflate)$/.test(encoding))
    return pipeline(response, createUnzip({ finishFlush: constants.Z_SYNC_FLUSH }), () => {});
  return response;
}
