import type { Server } from '@modelcontextprotocol/server';

/**
 * The client of a server instance. `owner` started the process and uses stdio. Over HTTP, a client up to the 2025
 * revisions has a session, and from the 2026 revision on each request is stateless.
 */
export type Caller = { kind: 'owner' } | { kind: 'session'; id: string } | { kind: 'request' };

/** A transport-independent MCP service. */
export interface McpService {
  create(caller: Caller): Server;
  /** Called when the HTTP session `id` has ended. */
  onSessionEnded?(id: string): void;
  onToolsChanged?(listener: () => void): void;
  close(): Promise<void>;
}
