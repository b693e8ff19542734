import { pipeline } from 'node:stream';
import { INVALID_REQUEST, type Server } from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import { MAX_REQUEST_BYTES } from '../../os/socket-rpc.ts';
import { limitLineSize } from './line-limit.ts';
import type { McpService } from './service.ts';

/** Serves until stdin ends. The connection is one session. */
export function serveOnStdio(service: McpService): void {
  const input = limitLineSize(MAX_REQUEST_BYTES, (byteCount, id) => {
    const message = `too-large: Message size ${byteCount} bytes exceeds the limit of ${MAX_REQUEST_BYTES} bytes. Reduce the arguments.`;
    transport.send({ jsonrpc: '2.0', id, error: { code: INVALID_REQUEST, message } }).catch(() => {});
  });
  const transport = new StdioServerTransport(input, process.stdout, { maxBufferSize: MAX_REQUEST_BYTES });
  let server: Server | undefined;
  serveStdio(
    () => {
      server = service.create({ kind: 'owner' });
      return server;
    },
    { transport },
  );
  service.onToolsChanged?.(() => void server?.sendToolListChanged().catch(() => {}));
  pipeline(process.stdin, input, () => void service.close());
  // The transport stops reading when stdout fails.
  process.stdout.once('error', () => process.stdin.destroy());
}
