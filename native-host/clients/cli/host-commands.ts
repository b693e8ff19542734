/** `reynard host` and `reynard stop`. */
import { once } from 'node:events';
import { getStatePaths } from '../../os/paths.ts';
import {
  getProcessIdentity,
  isRunning,
  killRecordedProcess,
  readProcessRecord,
  waitForProcessExit,
} from '../../os/processes.ts';
import type { Config } from '../config.ts';
import { HostClient } from '../host-client.ts';
import { connectToHost, createHostUnavailableError, NoHostError } from '../reach-host.ts';

export async function runHost({ settings, given }: Config): Promise<void> {
  const { socket, pid } = await new HostClient({ settings: { ...settings, autostart: true }, given }).connect();
  const paths = getStatePaths(settings.stateDir);
  console.log(`The host (pid ${pid}) listens on ${paths.socket} and logs to ${paths.log}. Ctrl-C detaches.`);
  await once(socket, 'close');
  console.log('The host has stopped.');
}

export async function stopHost({ settings }: Config): Promise<void> {
  let owner = readProcessRecord(getStatePaths(settings.stateDir).lock);
  if (owner && !isRunning(owner)) owner = undefined;
  try {
    // Every host version accepts `attach` and `stop`.
    const { peer, proof, pid } = await connectToHost({
      ...settings,
      autostart: false,
      reuseTimeoutMs: settings.shutdownTimeoutMs,
    });
    // The lock file may be corrupt or missing.
    owner ??= getProcessIdentity(pid);
    await peer.request('attach', { proof });
    await peer.request('stop', {});
  } catch (error) {
    if (!owner && error instanceof NoHostError) return void console.log('No host is running.');
    if (!owner || isRunning(owner)) throw error;
  }
  const hasExited =
    (await waitForProcessExit(owner, 3 * settings.shutdownTimeoutMs)) ||
    (await killRecordedProcess(owner, settings.shutdownTimeoutMs));
  if (!hasExited) throw createHostUnavailableError(`Cannot kill the host (pid ${owner.pid}).`);
  console.log('Stopped the host.');
}
