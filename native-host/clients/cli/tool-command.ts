/** A command for each tool, derived from its declaration. */
import { constants } from 'node:os';
import { join } from 'node:path';
import { type Command, Option } from 'commander';
import { getStatePaths } from '../../os/paths.ts';
import type { Declaration } from '../../protocol/catalog.ts';
import { ReynardError } from '../../protocol/errors.ts';
import { SETTING_NAMES } from '../../protocol/settings.ts';
import type { CallResult } from '../../protocol/socket.ts';
import { HostClient } from '../host-client.ts';
import { parseArgumentValue, parsePositionals } from './arguments.ts';
import { saveCaptures } from './captures.ts';
import { appendValue, loadCommandConfig, toFlagName } from './settings-flags.ts';
import { writeStdout } from './stdout.ts';
import { askOnTerminal, createProgressBar, sanitizeForTerminal } from './terminal.ts';

/** These tools can succeed with a partial result, which the exit code must distinguish from a complete one. */
const BATCH_TOOLS = ['camofox_scrape', 'camofox_mirror'];

export function defineToolCommand(command: Command, tool: Declaration): void {
  const properties = Object.entries(tool.inputSchema.properties ?? {});
  const shortcuts = Object.entries(tool.positionalsAfter ?? {}).map(
    ([first, rest]) => `  reynard ${command.name()} ${first} ${rest.map((slot) => `[${slot}]`).join(' ')}`,
  );
  command
    .summary(tool.description.split(/(?<=\.) /)[0] ?? '')
    .description(tool.description)
    .usage(`${tool.positionals.map((slot) => `[${slot}] `).join('')}[options]`)
    .allowExcessArguments()
    .addHelpText(
      'after',
      `${shortcuts.length ? `\nShortcuts:\n${shortcuts.join('\n')}\n` : ''}\nSettings are listed by "reynard --help".`,
    );
  for (const [name, { type, description = '', enum: choices }] of properties) {
    const option = new Option(
      `--${toFlagName(name)}${type === 'boolean' ? '' : ` <${type === 'object' ? 'json' : 'value'}>`}`,
      [description, choices?.join(', ')].filter(Boolean).join(': '),
    );
    command.addOption(type === 'array' ? option.argParser(appendValue) : option);
  }
  command.addOption(
    new Option('--session <name>', 'Tabs and logins last between the commands of one session').env('REYNARD_SESSION'),
  );
  command.option('--json', 'Print the typed result');
  command.action(async ({ session, json, ...flags }) => {
    const args = parsePositionals(tool, command.args);
    const config = loadCommandConfig(command);
    for (const [name, schema] of properties) {
      // The root command parses a flag that is also a setting, such as --engine. Here it sets the tool's argument.
      const value =
        flags[name] ??
        ((SETTING_NAMES as string[]).includes(name) ? takeSetting(command, config.given, name) : undefined);
      if (value !== undefined && name in args)
        throw new ReynardError(
          'bad-arguments',
          `${name} is set both positionally and by --${toFlagName(name)}. Use one.`,
        );
      if (value !== undefined) args[name] = value === true ? value : parseArgumentValue(name, schema, [value].flat());
    }
    const client = new HostClient(config, { keep: true });
    const interruptController = new AbortController();
    process.once('SIGINT', () => interruptController.abort());
    const bar = createProgressBar();
    const result = await client.call(tool.name, args, {
      session,
      value: json || BATCH_TOOLS.includes(tool.name),
      signal: interruptController.signal,
      onProgress: bar.show,
      ask: askOnTerminal,
    });
    bar.clear();
    await client.close();
    process.exitCode = interruptController.signal.aborted
      ? 128 + constants.signals.SIGINT
      : getExitCode(tool.name, result);
    printResult(
      result,
      json,
      args.savePath === undefined ? join(getStatePaths(config.settings.stateDir).dir, 'captures') : undefined,
    );
  });
}

function getExitCode(toolName: string, { error, value }: CallResult): number {
  if (error) return error.code === 'bad-arguments' ? 2 : 1;
  if (!BATCH_TOOLS.includes(toolName)) return 0;
  const { stopped, keptExisting, scraped } = value as { stopped?: string; keptExisting?: true; scraped?: number };
  return stopped || keptExisting || scraped === 0 ? 1 : 0;
}

function takeSetting(command: Command, explicitSettings: Record<string, unknown>, name: string): unknown {
  const value = command.parent?.getOptionValue(name);
  if (value === undefined || value === 'auto') return undefined;
  delete explicitSettings[name];
  return value;
}

/** A terminal cannot display images, so any that were not saved elsewhere are written to `directory`. */
function printResult(
  { text, value, images = [], error }: CallResult,
  json: boolean,
  directory: string | undefined,
): void {
  const files = directory ? saveCaptures(images, directory) : [];
  const lines = `${sanitizeForTerminal([text, ...files.map((path) => `Image: ${path}`)].join('\n'))}\n`;
  if (json)
    writeStdout(
      `${JSON.stringify(error ? { error } : { ...(value as object), ...(files.length > 0 && { files }) })}\n`,
    );
  else if (error) process.stderr.write(lines);
  else writeStdout(lines);
}
