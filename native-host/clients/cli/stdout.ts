/** Makes a failed write to stdout fail the command. */
import { fstatSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';

let writeError: NodeJS.ErrnoException | undefined;

/** After a failed write the command continues, so that it cleans up, and then exits with a non-zero code. */
export function watchStdout(): void {
  process.stdout.on('error', (error) => (writeError ??= error));
  process.on('exit', (exitCode) => {
    const error: NodeJS.ErrnoException | null = writeError ?? process.stdout.errored;
    if (!error) return;
    // A reader such as `head` may close the pipe early. By convention, only the exit code reports that.
    const isClosedPipe = error.code === 'EPIPE';
    if (!isClosedPipe) console.error(`file-error: Writing to stdout failed: ${error.message}.`);
    process.exitCode = exitCode || (isClosedPipe ? 128 + (constants.signals.SIGPIPE ?? 13) : 1);
  });
}

export function writeStdout(text: string): void {
  try {
    // When stdout is a file, its stream ignores a short write, which is the first symptom of a full disk.
    if (fstatSync(process.stdout.fd).isFile()) writeFileSync(process.stdout.fd, text);
    else process.stdout.write(text);
  } catch (error) {
    writeError ??= error as NodeJS.ErrnoException;
  }
}
