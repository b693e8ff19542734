/** Describes the cause of a browser launch failure, and its remedy. */
import type { ChildProcess } from 'node:child_process';
import { getErrorMessage, quote } from '../../protocol/errors.ts';
import type { Engine } from '../engine.ts';

const MAX_STDERR_CHARS = 8000;

const REMEDIES: [RegExp, string][] = [
  [/ENOSPC|No space left/, 'Free some space in the temporary directory, or point TMPDIR elsewhere.'],
  [
    /error while loading shared libraries|cannot open shared object|XPCOMGlueLoad/,
    'Install the libraries that it needs (Debian: sudo apt-get install firefox-esr, or chromium, brings them).',
  ],
  [/no DISPLAY|Missing X server|XServer|cannot open display/i, 'Give it a display, or turn headless on.'],
  [
    /No usable sandbox|sandboxing failed|SUID sandbox|Failed to move to new namespace/i,
    'Reynard keeps the sandbox on: allow user namespaces, install the sandbox helper (Debian: chromium-sandbox), or choose another engine.',
  ],
];

function getRemedy({ name, howToInstall }: Engine, text: string): string {
  if (/(ENOENT|ENOTDIR).*, access /.test(text)) return howToInstall;
  if (/EACCES.*(, access |spawn)|spawn.*EACCES/.test(text))
    return `Make it an executable file, or correct ${name}Path.`;
  return (
    REMEDIES.find(([pattern]) => pattern.test(text))?.[1] ??
    `Check that it starts by itself, set ${name}Path to another build, or choose another engine.`
  );
}

/** The tail of a browser process's stderr, and its exit reason. */
export class ExitDiagnostics {
  /** Set once the process has exited. */
  exitReason: string | undefined;
  #stderrTail = '';

  watchProcess(child: ChildProcess): void {
    child.stderr?.on('data', (chunk) => (this.#stderrTail = (this.#stderrTail + chunk).slice(-MAX_STDERR_CHARS)));
    child.once('exit', (code, signal) => (this.exitReason ??= `its process ended with ${signal ?? `code ${code}`}`));
  }

  /** The cause and the remedy, as sentences. */
  describeFailure(engine: Engine, error: unknown): string {
    // After any other failure, the SIGKILL came from the host's cleanup.
    const exitReason = this.exitReason?.endsWith('SIGKILL') ? undefined : this.exitReason;
    const lines = this.#stderrTail.split('\n').flatMap((line) => line.trim() || []);
    const stderrSummary = lines.length ? `; it printed ${quote(lines.slice(-2).join(' '), 400)}` : '';
    return `${exitReason ?? getErrorMessage(error)}${stderrSummary}. ${getRemedy(engine, `${getErrorMessage(error)}\n${this.#stderrTail}`)}`;
  }
}
