/** Finds a Node that can run the host. A client may be embedded in an older Node or Electron, as the dsh plugin is. */
import { execFile } from 'node:child_process';
import { delimiter, isAbsolute, join } from 'node:path';
import { promisify } from 'node:util';
import { ReynardError } from '../protocol/errors.ts';

const MIN_NODE_MAJOR = 26;
const VERSION_TIMEOUT_MS = 10_000;

const isSupportedVersion = (version: string): boolean => Number.parseInt(version, 10) >= MIN_NODE_MAJOR;

/** Returns the running binary if its version is supported, or else the first supported `node` on PATH. */
export async function findNode(): Promise<string> {
  if (isSupportedVersion(process.versions.node)) return process.execPath;
  const fileName = process.platform === 'win32' ? 'node.exe' : 'node';
  for (const directory of new Set((process.env.PATH ?? '').split(delimiter).filter(isAbsolute))) {
    const path = join(directory, fileName);
    if (isSupportedVersion(await getNodeVersion(path))) return path;
  }
  throw new ReynardError(
    'host-unavailable',
    `The host needs Node ${MIN_NODE_MAJOR} or later. This program runs on Node ${process.versions.node}, and PATH has no newer one. Install it from https://nodejs.org, then add it to PATH or set nodePath to it.`,
  );
}

/** Returns an empty string if `path` cannot be run. */
function getNodeVersion(path: string): Promise<string> {
  return promisify(execFile)(path, ['--version'], { timeout: VERSION_TIMEOUT_MS, windowsHide: true }).then(
    ({ stdout }) => stdout.slice(1),
    () => '',
  );
}
