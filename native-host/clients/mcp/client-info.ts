/** An MCP client's declared name and capabilities, and workarounds for specific clients. */
import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type ClientCapabilities,
  type Implementation,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import type { JsonSchema } from '../../protocol/catalog.ts';

/** Gemini CLI adds this scheduling parameter to every tool's schema, and forwards it to the server. */
const SCHEDULING_PARAMETER = 'wait_for_previous';
/** Codex abandons a request after 120 s, not counting elicitations. Progress notifications do not extend that. */
const CODEX_RESPONSE_TIMEOUT_MS = 110_000;

function readEnvelope<Value>(context: ServerContext, key: string): Value | undefined {
  return Reflect.get(context.mcpReq.envelope ?? {}, key);
}

/** From the 2026 revision on, each request carries the client's capabilities. */
export function hasRequestEnvelope(context: ServerContext): boolean {
  return readEnvelope(context, CLIENT_CAPABILITIES_META_KEY) !== undefined;
}

export function getClientCapabilities(server: Server, context: ServerContext): ClientCapabilities {
  return readEnvelope(context, CLIENT_CAPABILITIES_META_KEY) ?? server.getClientCapabilities() ?? {};
}

export function getClientName(server: Server, context: ServerContext): string | undefined {
  return (readEnvelope<Implementation>(context, CLIENT_INFO_META_KEY) ?? server.getClientVersion())?.name;
}

/** The time within which a request must be answered, or undefined if the client is not known to limit it. */
export function getResponseTimeoutMs(server: Server, context: ServerContext): number | undefined {
  return getClientName(server, context) === 'codex-mcp-client' ? CODEX_RESPONSE_TIMEOUT_MS : undefined;
}

/** Removes the arguments that a client adds for its own use, unless the tool's `inputSchema` declares them. */
export function omitClientArguments(
  args: Record<string, unknown> = {},
  inputSchema: JsonSchema = {},
): Record<string, unknown> {
  if (inputSchema.properties?.[SCHEDULING_PARAMETER]) return args;
  const { [SCHEDULING_PARAMETER]: _omitted, ...rest } = args;
  return rest;
}
