import { resolve } from 'node:path';
import { z } from 'zod';
import { resolveRealPath } from '../../guards/files.ts';
import { quote } from '../../protocol/errors.ts';
import { defineTool } from '../tool.ts';
import { SERVER_TTL_MS, type ServerInfo, StaticServers } from './servers.ts';

export interface ServeResult {
  /** The URL of the server that `start` started. */
  url?: string;
  /** The URLs of the servers that `stop` closed. */
  stopped?: string[];
  /** The session's running servers. */
  servers: ServerInfo[];
}

export const serve = defineTool({
  name: 'camofox_serve',
  description: `Serve a workspace directory for ${SERVER_TTL_MS / 1000} s, to open local files. Not for apps that need a backend.`,
  annotations: { destructiveHint: false, openWorldHint: false },
  positionals: ['action|root', 'root'],
  input: z.strictObject({ action: z.enum(['start', 'stop', 'list']).optional(), root: z.string().min(1).optional() }),

  async run({ root, action = root ? 'start' : 'list' }, { session }): Promise<ServeResult> {
    const { files } = session;
    if (action === 'start') {
      const rootDirectory = files.shareable(root ?? '.', 'directory');
      const servers = session.getOrCreateResource(StaticServers);
      return { url: (await servers.start(rootDirectory)).url, servers: servers.all };
    }
    const servers = session.getResource(StaticServers) ?? new StaticServers(session);
    const stopped =
      action === 'stop' ? servers.stop(root && resolveRealPath(resolve(files.workspace, root))) : undefined;
    return { stopped, servers: servers.all };
  },

  render({ url, stopped, servers }) {
    const lines = servers
      .filter((server) => !url || server.url === url)
      .map((server) => `${server.url} serves ${quote(server.root, 4096)} for ${server.secondsLeft} s more.`);
    if (stopped) lines.unshift(stopped.length ? `Stopped ${stopped.join(', ')}.` : 'There was nothing to stop.');
    return { head: lines.join('\n') || 'No directory is being served.' };
  },
});
