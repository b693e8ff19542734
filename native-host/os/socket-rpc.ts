/** A JSON-RPC peer on the socket, and the HMAC proofs by which each peer authenticates without sending the key. */
import { createHmac, timingSafeEqual } from 'node:crypto';
import {
  createJSONRPCErrorResponse,
  JSONRPCClient,
  JSONRPCErrorCode,
  JSONRPCServer,
  JSONRPCServerAndClient,
} from 'json-rpc-2.0';
import type { WebSocket } from 'ws';
import { ReynardError } from '../protocol/errors.ts';

export type Peer = JSONRPCServerAndClient;

/** The largest message that a client may send. */
export const MAX_REQUEST_BYTES = 16 * 2 ** 20;

export function createPeer(socket: WebSocket): Peer {
  const silentOptions = { errorListener: (): void => {} };
  const server = new JSONRPCServer(silentOptions);
  server.mapErrorToJSONRPCErrorResponse = (id, error: Error) =>
    error instanceof ReynardError
      ? createJSONRPCErrorResponse(id, -32000, error.message, { code: error.code })
      : createJSONRPCErrorResponse(id, JSONRPCErrorCode.InvalidParams, error.message);
  const send = async (message: unknown): Promise<void> => {
    if (socket.readyState !== socket.OPEN) throw new Error('The connection is closed');
    socket.send(JSON.stringify(message));
  };
  const peer = new JSONRPCServerAndClient(server, new JSONRPCClient(send), silentOptions);
  socket.on('message', async (data) => {
    try {
      await peer.receiveAndSend(JSON.parse(data.toString()));
    } catch {
      socket.send(
        JSON.stringify(createJSONRPCErrorResponse(null, JSONRPCErrorCode.ParseError, 'Not a JSON-RPC 2.0 message')),
      );
    }
  });
  socket.on('error', () => socket.terminate());
  socket.on('close', () => peer.rejectAllPendingRequests('The connection closed'));
  return peer;
}

export function createProof(key: string, role: 'host' | 'client', nonce: string): string {
  return createHmac('sha256', key).update(`${role}:${nonce}`).digest('hex');
}

export function isSameSecret(actual: string, expected: string): boolean {
  const [a, b] = [Buffer.from(actual), Buffer.from(expected)];
  return a.length === b.length && timingSafeEqual(a, b);
}
