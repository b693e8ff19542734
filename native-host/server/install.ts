/** The child process of `reynard install camoufox`. It handles one request, and exits if its parent does. */
import { findCamoufox } from '../browser/camoufox/find.ts';
import { installCamoufox } from '../browser/camoufox/install.ts';
import { toFailure } from '../protocol/errors.ts';
import type { InstallEvent, InstallRequest } from '../protocol/install.ts';

const interruptController = new AbortController();
for (const event of ['disconnect', 'SIGINT', 'SIGTERM', 'SIGHUP']) process.on(event, () => interruptController.abort());
const sendEvent = (installEvent: InstallEvent, onSent = (): void => {}): void =>
  void process.send?.(installEvent, onSent);

process.once('message', async ({ settings, force }: InstallRequest) => {
  const findExecutable = (): string | undefined => findCamoufox(settings.camoufoxPath);
  try {
    const existingExecutable = findExecutable();
    const missing = await installCamoufox(
      // An explicit install overrides `bootstrap: false`, which only disables automatic downloads.
      {
        settings: { ...settings, bootstrap: true },
        report: (progress) => sendEvent({ progress }),
        signal: interruptController.signal,
      },
      force,
    );
    const fetched = !existingExecutable || (force && !settings.camoufoxPath);
    sendEvent({ done: { executable: findExecutable() as string, fetched, missing } }, process.exit);
  } catch (error) {
    const { code, message } = toFailure(error);
    if (interruptController.signal.aborted) process.exit();
    sendEvent({ failed: { code, message } }, process.exit);
  }
});
