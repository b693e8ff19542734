import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';

/** Binds `server` to 127.0.0.1 on `requestedPort`, by default an ephemeral port. */
export async function listenOnLoopback(
  server: Server,
  requestedPort = 0,
): Promise<{ port: number; authority: string }> {
  await once(server.listen(requestedPort, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  return { port, authority: `127.0.0.1:${port}` };
}
