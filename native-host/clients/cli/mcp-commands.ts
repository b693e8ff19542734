/** `reynard mcp` and `reynard gateway`, and their transports. */
import { type Command, Option } from 'commander';
import { createAccessToken } from '../../os/http-guard.ts';
import { ReynardError } from '../../protocol/errors.ts';
import { MAX_TIMER_DELAY_MS } from '../../protocol/limits.ts';
import type { Config } from '../config.ts';
import { HostClient } from '../host-client.ts';
import type { McpService } from '../mcp/service.ts';
import { createIntegerParser } from './integer-option.ts';
import { loadCommandConfig } from './settings-flags.ts';
import { sanitizeForTerminal } from './terminal.ts';

interface TransportOptions {
  http?: boolean;
  host: string;
  port: number;
  token?: string;
}

export function addMcpCommands(program: Command): void {
  addTransportOptions(program.command('mcp'))
    .description('Serve the tools over MCP, on stdio or HTTP.')
    .addOption(new Option('--tools <set>', 'Which tools to offer').choices(['core', 'all']).default('all'))
    .action(async ({ tools, ...transport }) => {
      const config = loadCommandConfig(program);
      const client = new HostClient(config, { expire: transport.http });
      // The host starts while the MCP library loads. If startup fails, the first call reports the error.
      client.connect().catch(() => {});
      await new Promise(setImmediate);
      await startTransport((await import('../mcp/server.ts')).createMcpService({ client, tools }), config, transport);
    });

  addTransportOptions(program.command('gateway'))
    .description("Serve one page's WebMCP tools as an MCP server.")
    .argument('<url>')
    .option(
      '--manifest-ttl-ms <ms>',
      'How long a cached tool list is used',
      createIntegerParser('--manifest-ttl-ms', MAX_TIMER_DELAY_MS),
      300_000,
    )
    .option('--no-cache', 'Neither read nor write the cached tool list')
    .action(async (url, { manifestTtlMs, cache, ...transport }) => {
      const config = loadCommandConfig(program);
      const [{ createGatewayService: gatewayService }, { ManifestCache }] = await Promise.all([
        import('../gateway/service.ts'),
        import('../gateway/manifest-cache.ts'),
      ]);
      const service = gatewayService({
        client: new HostClient(config),
        url,
        cache: cache ? new ManifestCache(config.settings.stateDir, url) : undefined,
        ttlMs: manifestTtlMs,
        warn: (line) => console.error(sanitizeForTerminal(line)),
      });
      await startTransport(service, config, transport);
    });
}

function addTransportOptions(command: Command): Command {
  const createHttpOption = (flags: string, description: string): Option =>
    new Option(flags, description).implies({ http: true });
  return command
    .option('--http', 'Serve Streamable HTTP at /mcp instead of stdio')
    .addOption(createHttpOption('--host <address>', 'The address to listen on').default('127.0.0.1'))
    .addOption(
      createHttpOption('--port <number>', 'The port (0: a free one)')
        .argParser(createIntegerParser('--port', 65_535))
        .default(0),
    )
    .addOption(new Option('--token <token>', 'The bearer token for HTTP (default: generated)').env('MCP_BEARER_TOKEN'));
}

async function startTransport(
  service: McpService,
  { settings }: Config,
  { http, host, port, token }: TransportOptions,
): Promise<void> {
  if (!http) return (await import('../mcp/stdio.ts')).serveOnStdio(service);
  try {
    if (token !== undefined && !/^[!-~]+$/.test(token))
      throw new ReynardError('bad-arguments', '--token must be non-empty printable ASCII without spaces.');
    // With an empty `host`, Node listens on every interface.
    if (!host) throw new ReynardError('bad-arguments', '--host is empty; expected an IP such as 127.0.0.1.');
    const options = { host, port, token: token ?? createAccessToken(), idleMs: settings.scopeIdleMs };
    const { origin, close } = await (await import('../mcp/http.ts')).serveOnHttp(service, options);
    console.error(`MCP at ${origin}/mcp${token ? '' : `\nBearer token: ${options.token}`}`);
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => close().then(() => service.close()));
  } catch (error) {
    await service.close();
    throw error;
  }
}
