/** Derives a stdio client's workspace from its MCP roots. */
import { isAbsolute } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type InputRequiredResult, inputRequired, type Server, type ServerContext } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { raceWithTimeout } from '../../runtime/waiting.ts';
import { getClientCapabilities, hasRequestEnvelope } from './client-info.ts';

const ROOTS_STATE = 'roots';
const ROOTS_TIMEOUT_MS = 10_000;

/** The SDK's own schema rejects a root that is not a `file:` URL, and Cursor sends plain paths. */
const rootsResult = z.object({ roots: z.array(z.object({ uri: z.string().catch('') })) });

/** Requests the roots once per connection. If that fails or no root is a local path, the workspace is `process.cwd()`. */
export class WorkspaceResolver {
  readonly #server: Server;
  readonly #response = Promise.withResolvers<unknown>();
  #workspace: Promise<string> | undefined;

  constructor(server: Server) {
    this.#server = server;
  }

  /** Returns the workspace, or the result that requests the roots from a client of the 2026 revision. */
  async resolve(context: ServerContext): Promise<string | InputRequiredResult> {
    if (context.mcpReq.requestState() === ROOTS_STATE) this.#response.resolve(context.mcpReq.inputResponses?.roots);
    if (this.#workspace) return this.#workspace;
    if (!getClientCapabilities(this.#server, context).roots) return process.cwd();
    if (hasRequestEnvelope(context)) {
      // A client whose roots handler fails sends no response.
      this.#workspace = raceWithTimeout(ROOTS_TIMEOUT_MS, this.#response.promise).then(selectWorkspace);
      return inputRequired({ inputRequests: { roots: inputRequired.listRoots() }, requestState: ROOTS_STATE });
    }
    this.#workspace = this.#server
      .request({ method: 'roots/list' }, rootsResult, { timeout: ROOTS_TIMEOUT_MS })
      .then(selectWorkspace, () => process.cwd());
    return this.#workspace;
  }
}

function selectWorkspace(response: unknown): string {
  const roots = rootsResult.safeParse(response).data?.roots ?? [];
  return roots.map(({ uri }) => toLocalPath(uri)).find(Boolean) ?? process.cwd();
}

function toLocalPath(uri: string): string | undefined {
  if (isAbsolute(uri)) return uri;
  try {
    return fileURLToPath(uri);
  } catch {
    return undefined;
  }
}
