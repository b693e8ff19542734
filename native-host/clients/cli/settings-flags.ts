/** A flag for every setting, valid before or after any command. */
import { type Command, Option } from 'commander';
import { SETTINGS } from '../../protocol/settings.ts';
import { type Config, loadConfig } from '../config.ts';

export function toFlagName(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

export function appendValue(value: string, previous: string[] = []): string[] {
  return [...previous, value];
}

export function addSettingFlags(program: Command): void {
  program.option('--config <file>', 'A JSON file of settings');
  program.optionsGroup('Settings:');
  for (const [name, { initial, description }] of Object.entries(SETTINGS)) {
    const flag = toFlagName(name);
    if (typeof initial === 'boolean') {
      program.addOption(new Option(`--${flag}`, description).hideHelp(initial));
      program.addOption(
        new Option(`--no-${flag}`, `Do not ${description.replace(/^./, (letter) => letter.toLowerCase())}`).hideHelp(
          !initial,
        ),
      );
    } else {
      const option = new Option(`--${flag} <${Array.isArray(initial) ? 'list' : 'value'}>`, description);
      // A setting name that starts with "no" is not a negated flag.
      option.negate = false;
      program.addOption(
        Array.isArray(initial)
          ? option.argParser((value, previous) => (previous ? `${previous},${value}` : value))
          : option,
      );
    }
  }
}

export function loadCommandConfig(command: Command): Config {
  let program = command;
  while (program.parent) program = program.parent;
  const { config, ...values } = program.opts();
  return loadConfig({ file: config, values });
}
