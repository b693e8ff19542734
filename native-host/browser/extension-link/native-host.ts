/** Registers the relay as the extension's native messaging host for a browser that we launch. */
import { join } from 'node:path';
import { type BrowserFamily, registerNativeHost, writeRelayLauncher } from '../../os/native-messaging.ts';
import { getStatePaths } from '../../os/paths.ts';
import { SUPERVISED_HOST_NAME } from '../../protocol/extension.ts';

/**
 * Writes the manifest into `directory`. If the browser reads one per-user location (`shared`, and always on Windows),
 * the manifest must outlive this launch, so it references a launcher in the default state directory. Every launcher
 * finds its host through the browser's environment variables.
 */
export function registerNativeHostForLaunch(
  family: BrowserFamily,
  directory: string,
  relay: string,
  shared = false,
): void {
  const isWindows = process.platform === 'win32';
  const persistentDirectory = join(getStatePaths().dir, 'native-messaging', family);
  const launcher = shared || isWindows ? writeRelayLauncher(persistentDirectory) : relay;
  registerNativeHost(family, SUPERVISED_HOST_NAME, isWindows ? persistentDirectory : directory, launcher);
}
