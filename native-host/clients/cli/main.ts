/** The `reynard` command. */
import './plain-parsing.ts';
import { Command } from 'commander';
import { loadCatalog } from '../../os/catalog-file.ts';
import { VERSION } from '../../os/paths.ts';
import { getCommandName } from '../../protocol/catalog.ts';
import { toFailure } from '../../protocol/errors.ts';
import { addCommands } from './commands.ts';
import { addSettingFlags } from './settings-flags.ts';
import { watchStdout } from './stdout.ts';
import { defineToolCommand } from './tool-command.ts';

const program = new Command('reynard').description('A real browser for AI agents.').version(VERSION);
addSettingFlags(program);
program.commandsGroup('Tools:');
for (const tool of loadCatalog()) defineToolCommand(program.command(getCommandName(tool.name)), tool);
program.commandsGroup('Commands:');
addCommands(program);

watchStdout();
program.parseAsync().catch((error) => {
  const { code, message } = toFailure(error);
  console.error(`${code}: ${message}`);
  process.exitCode = code === 'bad-arguments' ? 2 : 1;
});
