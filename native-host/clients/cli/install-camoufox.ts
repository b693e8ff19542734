/** `reynard install camoufox`. */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { getDistPath } from '../../os/paths.ts';
import { ReynardError } from '../../protocol/errors.ts';
import type { InstallEvent, InstallRequest } from '../../protocol/install.ts';
import { getLaunchSettings } from '../../protocol/settings.ts';
import type { Config } from '../config.ts';
import { createProgressBar, sanitizeForTerminal } from './terminal.ts';

export async function installCamoufox({ settings }: Config, force: boolean): Promise<void> {
  const installer = fork(getDistPath('install.js'), { execArgv: [] });
  const bar = createProgressBar();
  const installState: InstallEvent = {};
  installer.on('message', (installEvent: InstallEvent) => {
    const { progress } = installEvent;
    if (progress) bar.show(progress);
    // If stderr is not a TTY, print one line per step instead of the progress bar.
    if (progress && !process.stderr.isTTY && progress.message !== installState.progress?.message)
      console.error(sanitizeForTerminal(progress.message));
    Object.assign(installState, installEvent);
  });
  installer.send({ settings: getLaunchSettings(settings), force } satisfies InstallRequest);
  await once(installer, 'close');
  bar.clear();
  const { done, failed = { code: 'cancelled', message: 'The download was interrupted. Run the command again.' } } =
    installState;
  if (!done) throw new ReynardError(failed.code, sanitizeForTerminal(failed.message));
  console.log(`${done.fetched ? 'Installed Camoufox' : 'Camoufox is already'} at ${done.executable}.`);
  for (const line of done.missing) console.error(sanitizeForTerminal(line));
}
