/** Restricts a loopback server, which every user of the machine can connect to, to this user. */
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { Socket } from 'node:net';
import { isOwnUserConnection } from '../../guards/peer.ts';

const CLIENT_SOCKET_CHANNEL = 'net.client.socket';

/**
 * Browsers reach a server through the host's proxy, so their connections come from this process, which every platform
 * can verify. A connection from another process is accepted only on Linux, where its user can be looked up.
 */
export class ConnectionAccess {
  readonly #clientSockets = new Set<Socket>();

  readonly #trackSocket = (message: unknown): void => {
    const { socket } = message as { socket: Socket };
    this.#clientSockets.add(socket.once('close', () => this.#clientSockets.delete(socket)));
  };

  constructor() {
    subscribe(CLIENT_SOCKET_CHANNEL, this.#trackSocket);
  }

  /** `accepted` is the server's end of a connection. */
  async isAllowed(accepted: Socket): Promise<boolean> {
    if (this.#clientSockets.values().some((client) => isSameConnection(client, accepted))) return true;
    return process.platform === 'linux' && isOwnUserConnection(accepted);
  }

  close(): void {
    unsubscribe(CLIENT_SOCKET_CHANNEL, this.#trackSocket);
  }
}

function isSameConnection(client: Socket, accepted: Socket): boolean {
  return (
    client.remotePort !== undefined &&
    client.remotePort === accepted.localPort &&
    client.remoteAddress === accepted.localAddress &&
    client.localPort === accepted.remotePort &&
    client.localAddress === accepted.remoteAddress
  );
}
