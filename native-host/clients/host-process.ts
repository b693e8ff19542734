/** Spawns the host in its own process group, without this client's policy settings. */
import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { parse } from 'node:path';
import { getDistPath, type StatePaths } from '../os/paths.ts';
import type { Settings } from '../protocol/settings.ts';
import { findNode } from './find-node.ts';

export interface SpawnedHost {
  /** Set after the process exits: the error message, or empty if it exited because another host holds the lock. */
  outcome?: string;
  /** Releases the parent process's lease. */
  release(): void;
}

/** Otherwise, under sustained load, V8's young generation exceeds 100 MB and its old one is 4 times the live size. */
const HEAP_LIMIT_FLAGS = ['--max-semi-space-size=16', '--heap-growing-percent=50'];

export async function spawnHost(
  paths: StatePaths,
  { nodePath, accessKey }: Pick<Settings, 'nodePath' | 'accessKey'>,
): Promise<SpawnedHost> {
  const inheritedEnv = Object.entries(process.env).filter(
    ([name]) => !/^(REYNARD_|(HTTPS?|ALL|NO)_PROXY$|NODE_OPTIONS$|MCP_BEARER_TOKEN$)/i.test(name),
  );
  const child = spawn(nodePath ?? (await findNode()), [...HEAP_LIMIT_FLAGS, getDistPath('host.js'), paths.dir], {
    cwd: parse(paths.dir).root,
    env: { ...Object.fromEntries(inheritedEnv), ELECTRON_RUN_AS_NODE: '1', REYNARD_ACCESS_KEY: accessKey },
    detached: true,
    windowsHide: true,
    stdio: ['pipe', 'ignore', 'pipe'],
  });
  let stderrText = '';
  const spawnedHost: SpawnedHost = {
    release() {
      child.stdin.destroy();
      child.stderr.destroy();
    },
  };
  child.stderr.on('data', (chunk) => (stderrText += chunk));
  child.on('error', (error) => (spawnedHost.outcome = error.message));
  child.on(
    'close',
    (code, signal) =>
      (spawnedHost.outcome ??= code === 0 ? '' : stderrText.trim().slice(0, 1000) || `exit status ${code ?? signal}`),
  );
  child.unref();
  for (const pipe of [child.stdin, child.stderr]) (pipe as unknown as Socket).unref();
  return spawnedHost;
}
