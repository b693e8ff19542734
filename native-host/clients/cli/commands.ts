/** The commands that are not tools. Each loads its code only when it runs. */
import type { Command } from 'commander';
import { createIntegerParser } from './integer-option.ts';
import { addMcpCommands } from './mcp-commands.ts';
import { loadCommandConfig } from './settings-flags.ts';

export function addCommands(program: Command): void {
  addMcpCommands(program);
  program
    .command('check')
    .description("Score a page's WebMCP tools. Exits with 0 at 60 or more, 1 below, and 2 if it cannot tell.")
    .argument('<url>')
    .option('--json', 'Print the result as JSON')
    // Usage errors exit with code 2, because code 1 means a low score.
    .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
    .action(async (url, { json = false }) => {
      process.exitCode = await (await import('./check.ts')).runCheck(loadCommandConfig(program), url, json);
    });
  program
    .command('dashboard')
    .description('Serve the dashboard until this command is interrupted, and open it.')
    .option('--port <number>', 'A port on 127.0.0.1 (default: a free one)', createIntegerParser('--port', 65_535))
    .option('--no-open', 'Only print the address')
    .action(async (options) => (await import('./dashboard.ts')).runDashboard(loadCommandConfig(program), options));
  const install = program.command('install').description('Install an engine or the extension.');
  install
    .command('camoufox')
    .description('Download Camoufox, once for this machine.')
    .option('--force', 'Replace the installed copy')
    .action(async ({ force = false }) =>
      (await import('./install-camoufox.ts')).installCamoufox(loadCommandConfig(program), force),
    );
  install
    .command('extension')
    .description('Let the extension in your own Chrome, Edge or Firefox reach the host, and say how to load it.')
    .action(async () => (await import('./registration.ts')).installExtension(loadCommandConfig(program)));

  program
    .command('uninstall')
    .description('Undo an install.')
    .command('extension')
    .description('Remove what "install extension" wrote.')
    .action(async () => (await import('./registration.ts')).uninstallExtension(loadCommandConfig(program)));

  program
    .command('doctor')
    .description('Open a page on every engine, and say how to fix what fails.')
    .action(async () => (await import('./doctor.ts')).runDoctor(loadCommandConfig(program)));

  program
    .command('demo')
    .description('Serve a small shop, then read it, operate it and find its planted fault.')
    .action(async () => (await import('../demo/run.ts')).runDemo(loadCommandConfig(program)));

  program
    .command('host')
    .description('Keep the host running until this command is interrupted.')
    .action(async () => (await import('./host-commands.ts')).runHost(loadCommandConfig(program)));

  program
    .command('stop')
    .description('Stop the host, with all its sessions and browsers.')
    .action(async () => (await import('./host-commands.ts')).stopHost(loadCommandConfig(program)));
}
