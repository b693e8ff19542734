/**
 * The filtering proxy for all traffic of a browser context. It implements SOCKS5 (RFC 1928): one setting then covers
 * HTTP, HTTPS and WebSockets on every engine, bytes are unmodified, and no failure can be mistaken for an HTTP status.
 */
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import ipaddr from 'ipaddr.js';
import { listenOnLoopback } from '../os/loopback.ts';
import { canonicalizeHost, type Endpoint } from './addresses.ts';
import { isOwnUserConnection } from './peer.ts';

export interface FilteringProxy {
  url: string;
  close(): void;
}

const createReply = (status: number): Buffer => Buffer.from([5, status, 0, 1, 0, 0, 0, 0, 0, 0]);
const SUCCESS_REPLY = createReply(0);
const FAILURE_REPLY = createReply(1);
const NO_AUTHENTICATION = Buffer.from([5, 0]);

/** `guard` opens the outgoing connections. Without one, every connection is refused. */
export async function startProxy(guard?: { connect(endpoint: Endpoint): Promise<Duplex> }): Promise<FilteringProxy> {
  const clients = new Set<Socket>();
  const server = createServer({ noDelay: true }, async (client) => {
    clients.add(client);
    client.on('error', () => client.destroy()).on('close', () => clients.delete(client));
    try {
      const [endpoint, isOwnUser] = await Promise.all([performHandshake(client), isOwnUserConnection(client)]);
      // Chromium has no SOCKS authentication, so the connection's owner is checked instead.
      if (!isOwnUser) throw new Error('The client belongs to another user');
      if (!guard) throw new Error('No guard');
      pipeSockets(client, await guard.connect(endpoint));
    } catch {
      client.end(FAILURE_REPLY).resume();
    }
  });
  const { authority } = await listenOnLoopback(server);
  return {
    url: `socks5://${authority}`,
    close() {
      server.close();
      for (const client of clients) client.destroy();
    },
  };
}

function pipeSockets(client: Socket, upstream: Duplex): void {
  upstream.on('error', () => {});
  if (client.destroyed) return void upstream.destroy();
  // A graceful close would signal to the browser that a response without Content-Length is complete.
  upstream.on('close', () => (upstream.readableEnded ? client.end() : client.destroyed || client.resetAndDestroy()));
  client.on('close', () => upstream.destroy());
  client.write(SUCCESS_REPLY);
  client.pipe(upstream).pipe(client);
}

async function performHandshake(client: Socket): Promise<Endpoint> {
  const greeting = await readBytes(client, 2);
  if (greeting[0] !== 5) throw new Error('Not SOCKS5');
  await readBytes(client, greeting.readUInt8(1));
  client.write(NO_AUTHENTICATION);
  const [, command, , addressType] = await readBytes(client, 4);
  if (command !== 1) throw new Error('Only CONNECT is offered');
  const host =
    addressType === 3
      ? (await readBytes(client, (await readBytes(client, 1)).readUInt8())).toString()
      : ipaddr.fromByteArray([...(await readBytes(client, addressType === 1 ? 4 : 16))]).toString();
  if (!/^[\w.:[\]-]+$/.test(host)) throw new Error('Not a host name');
  return { host: canonicalizeHost(host), port: (await readBytes(client, 2)).readUInt16BE() };
}

async function readBytes(client: Socket, size: number): Promise<Buffer> {
  for (;;) {
    const bytes: Buffer | null = client.read(size);
    if (bytes?.length === size) return bytes;
    if (bytes || !size || !client.readable) throw new Error('Truncated SOCKS5 handshake');
    await once(client, 'readable');
  }
}
