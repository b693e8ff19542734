import { readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, delimiter, isAbsolute, join } from 'node:path';

export interface ExecutableLocations {
  /** Looked up on PATH. */
  commands: string[];
  /** Under /Applications and ~/Applications. */
  mac: string[];
  /** Under Program Files and LOCALAPPDATA. */
  windows: string[];
}

export function isFile(path: string | undefined): path is string {
  try {
    return path !== undefined && statSync(path).isFile();
  } catch {
    return false;
  }
}

const MAX_WRAPPER_BYTES = 16_384;

/** Whether `path` starts a snap: a link to snapd's launcher, or a wrapper script such as Ubuntu's `firefox`. */
function isSnap(path: string): boolean {
  if (basename(realpathSync(path)) === 'snap') return true;
  return statSync(path).size <= MAX_WRAPPER_BYTES && /^\s*exec\s+"?\/snap\/bin\//m.test(readFileSync(path, 'utf8'));
}

/** The first executable in the OS's standard directories. Snaps are skipped: their sandbox blocks native messaging. */
export function findExecutable({ commands, mac, windows }: ExecutableLocations): string | undefined {
  const { env, platform } = process;
  const joinPaths = (directories: (string | undefined)[], names: string[]): string[] =>
    names.flatMap((name) =>
      directories.flatMap((directory) => (directory && isAbsolute(directory) ? [join(directory, name)] : [])),
    );
  const path = (env.PATH ?? '').split(delimiter);
  if (platform === 'win32') {
    const programs = joinPaths([env.ProgramFiles, env['ProgramFiles(x86)'], env.LOCALAPPDATA], windows);
    return [
      ...programs,
      ...joinPaths(
        path,
        commands.map((command) => `${command}.exe`),
      ),
    ].find(isFile);
  }
  const applications = platform === 'darwin' ? joinPaths(['/Applications', `${env.HOME}/Applications`], mac) : [];
  return [...applications, ...joinPaths([...path, '/usr/bin'], commands)].find((path) => isFile(path) && !isSnap(path));
}
