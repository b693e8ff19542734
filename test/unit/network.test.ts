import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { SocksClient } from 'socks';
import { expect } from 'vitest';
import { NetworkGuard } from '../../native-host/guards/network.ts';
import { startProxy } from '../../native-host/guards/proxy.ts';
import { test } from '../fixtures/scratch.ts';

const createPolicy = (overrides) => ({ allowPrivateHosts: false, allowHosts: [], noProxy: [], ...overrides });
const resolveToLoopback = async () => [{ address: '127.0.0.1', family: 4 }];

/** Gets a page through the filtering proxy, as a browser does. */
async function fetchViaProxy(guard, host, port) {
  const proxy = await startProxy(guard);
  try {
    const { socket } = await SocksClient.createConnection({
      command: 'connect',
      destination: { host, port },
      proxy: { type: 5, host: '127.0.0.1', port: Number(new URL(proxy.url).port) },
    });
    const [response] = await once(
      request({ host, port, path: '/page', createConnection: () => socket }).end(),
      'response',
    );
    return await text(response);
  } catch {
    return guard.failureOf(`http://${host}:${port}/`).code;
  } finally {
    proxy.close();
  }
}

test('a name that comes to resolve to a private address is refused from then on', async ({ site, forbidden }) => {
  site.file('/page', 'allowed', 'text/plain');
  let address = '127.0.0.1';
  const guard = new NetworkGuard(createPolicy({ allowHosts: ['127.0.0.1'] }), async () => [{ address, family: 4 }]);
  expect(await fetchViaProxy(guard, 'shop.test', site.port)).toBe('allowed');
  await forbidden.close();
  await once(forbidden.server.listen(site.port, '127.0.0.2'), 'listening');
  address = '127.0.0.2';
  expect(await fetchViaProxy(guard, 'shop.test', site.port)).toBe('private-host-blocked');
  expect(forbidden.connections).toBe(0);
});

test('the address that was checked is the one that is used', async ({ site }) => {
  site.file('/page', 'allowed', 'text/plain');
  let lookupCount = 0;
  const guard = new NetworkGuard(createPolicy({ allowHosts: ['127.0.0.1'] }), async () => [
    { address: lookupCount++ ? '127.0.0.2' : '127.0.0.1', family: 4 },
  ]);
  expect([await fetchViaProxy(guard, 'shop.test', site.port), lookupCount]).toEqual(['allowed', 1]);
});

test('a failure keeps its true cause', async ({ forbidden }) => {
  const rejectLookup = () =>
    Promise.reject(Object.assign(new Error('getaddrinfo ENOTFOUND'), { code: 'ENOTFOUND', syscall: 'getaddrinfo' }));
  expect(await fetchViaProxy(new NetworkGuard(createPolicy(), rejectLookup), 'typo.test', 80)).toBe('dns-failed');
  expect(await fetchViaProxy(new NetworkGuard(createPolicy(), resolveToLoopback), 'sly.test', forbidden.port)).toBe(
    'private-host-blocked',
  );
  await forbidden.close();
  expect(
    await fetchViaProxy(new NetworkGuard(createPolicy({ allowPrivateHosts: true })), '127.0.0.1', forbidden.port),
  ).toBe('network');
});

test('taking a grant back ends its connections', async ({ site }) => {
  const guard = new NetworkGuard(createPolicy());
  const revoke = guard.allow(`127.0.0.1:${site.port}`);
  const socket = await guard.connect({ host: '127.0.0.1', port: site.port });
  revoke();
  expect(socket.destroyed).toBe(true);
});

test.for(['tunnels', 'only forwards'])(
  'an upstream HTTP proxy that %s gets the name and the login, unless noProxy lists the host',
  async (kind, { site }) => {
    site.file('/page', 'content', 'text/plain');
    const upstreamRequests = [];
    const upstream = createServer(({ url, headers }, response) => {
      upstreamRequests.push([new URL(url).host, headers['proxy-authorization']]);
      response.end('content');
    }).on('connect', ({ url, headers }, socket) => {
      if (kind !== 'tunnels') return socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
      upstreamRequests.push([url, headers['proxy-authorization']]);
      socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(connect(site.port, '127.0.0.1').on('error', () => {})).pipe(socket);
    });
    await once(upstream.listen(0, '127.0.0.1'), 'listening');
    const proxy = `http://me:p%40ss@127.0.0.1:${upstream.address().port}`;
    const guard = new NetworkGuard(
      createPolicy({ proxy, noProxy: ['.direct.test'], allowHosts: ['a.direct.test'] }),
      resolveToLoopback,
    );
    expect(await fetchViaProxy(guard, 'shop.test', 8080)).toBe('content');
    expect(await fetchViaProxy(guard, 'a.direct.test', site.port)).toBe('content');
    expect(await fetchViaProxy(guard, 'localhost', site.port)).toBe('private-host-blocked');
    expect(upstreamRequests).toEqual([['shop.test:8080', `Basic ${btoa('me:p@ss')}`]]);
    upstream.close().closeAllConnections();
  },
);

test('an upstream SOCKS proxy resolves the name', async ({ site }) => {
  site.file('/page', 'content', 'text/plain');
  const upstream = await startProxy(new NetworkGuard(createPolicy({ allowHosts: ['shop.test'] }), resolveToLoopback));
  const guard = new NetworkGuard(createPolicy({ proxy: upstream.url }), () => expect.unreachable());
  expect(await fetchViaProxy(guard, 'shop.test', site.port)).toBe('content');
  upstream.close();
});
