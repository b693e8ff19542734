/** Reynard's tools as an MCP server. */
import { type CallToolResult, Server, type Tool } from '@modelcontextprotocol/server';
import { VERSION } from '../../os/paths.ts';
import { SYSTEM_PROMPT } from '../../protocol/prompt.ts';
import type { CallResult } from '../../protocol/socket.ts';
import type { HostClient } from '../host-client.ts';
import { getClientName, getResponseTimeoutMs, omitClientArguments } from './client-info.ts';
import { CallRelay, type CallStarter } from './dialogue.ts';
import { addSessionParameter, SessionHandles } from './handles.ts';
import type { Caller, McpService } from './service.ts';
import { WorkspaceResolver } from './workspace.ts';

export interface McpOptions {
  client: HostClient;
  tools: 'core' | 'all';
}

export function toCallToolResult({ text, images = [], error }: CallResult): CallToolResult {
  return {
    content: [{ type: 'text', text }, ...images.map((image) => ({ type: 'image' as const, ...image }))],
    ...(error && { isError: true }),
  };
}

export function createMcpService({ client, tools }: McpOptions): McpService {
  const enabledTools = client.tools.filter(({ core }) => core || tools === 'all');
  const callRelay = new CallRelay();
  const handles = new SessionHandles();
  /** The host session's name for each connection. The dashboard and the popup show it to the operator. */
  const sessionNames = new Map<string, string>();

  function createServer(caller: Caller): Server {
    const server = new Server(
      { name: 'reynard', version: VERSION },
      { capabilities: { tools: {} }, instructions: SYSTEM_PROMPT },
    );
    const isStateless = caller.kind === 'request';
    // An HTTP caller may not choose which local directories it can access.
    const workspaceResolver = caller.kind === 'owner' ? new WorkspaceResolver(server) : undefined;

    server.setRequestHandler('tools/list', () => ({
      tools: enabledTools.map(
        ({ name, description, inputSchema, annotations }) =>
          ({
            name,
            description,
            inputSchema: isStateless ? addSessionParameter(inputSchema) : inputSchema,
            annotations,
          }) as Tool,
      ),
    }));
    server.setRequestHandler('tools/call', async ({ params: { name, arguments: receivedArgs } }, context) => {
      if (!enabledTools.some((tool) => tool.name === name))
        return createErrorResult(
          `unknown-tool: This server has no such tool. It offers ${enabledTools.map(({ name }) => name).join(', ')}.`,
        );
      const workspace = (await workspaceResolver?.resolve(context)) ?? process.cwd();
      if (typeof workspace !== 'string') return workspace;
      const args = omitClientArguments(receivedArgs);
      const { session: sessionHandle, ...toolArgs } = args;
      if (isStateless && sessionHandle && !handles.isValid(sessionHandle))
        return createErrorResult(
          'session-expired: session is not a handle from this server. Omit it to start a new one.',
        );
      const startCall: CallStarter = async (options) => {
        if (!isStateless) {
          const id = caller.kind === 'session' ? caller.id : `pid ${process.ppid}`;
          const clientName = getClientName(server, context)?.slice(0, 60) || 'MCP client';
          const session = sessionNames.getOrInsert(id, `${clientName} (${id})`);
          return client.call(name, args, { ...options, workspace, session });
        }
        const session = handles.isValid(sessionHandle) ? sessionHandle : handles.issue();
        const result = await client.call(name, toolArgs, { ...options, workspace, session });
        return sessionHandle ? result : insertSessionHandle(result, session);
      };
      const outcome = await callRelay.relayCall(server, context, startCall, {
        responseTimeoutMs: getResponseTimeoutMs(server, context),
        cursor: name === 'camofox_read' ? args.cursor : undefined,
      });
      return 'text' in outcome ? toCallToolResult(outcome as CallResult) : outcome;
    });
    return server;
  }

  function endSession(id: string): void {
    const session = sessionNames.get(id);
    sessionNames.delete(id);
    if (session) void client.closeSession(session);
  }

  return { create: createServer, onSessionEnded: endSession, close: () => client.close() };
}

function createErrorResult(text: string): CallToolResult {
  return { content: [{ type: 'text', text }], isError: true };
}

/** Inserts the handle after the first line, which has the error code or cursor, and before any page content. */
function insertSessionHandle(result: CallResult, session: string): CallResult {
  const line = `session=${session} Pass it as "session" in later calls, or they will not find these tabs and logins.`;
  return { ...result, text: result.text.replace(/$/m, `\n${line}`) };
}
