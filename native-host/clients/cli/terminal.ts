/** Terminal output and prompts. */
import type { Answer, Progress } from '../../protocol/socket.ts';

const BAR_WIDTH = 24;

/** Replaces control characters, so that page text cannot inject terminal escape sequences. */
export function sanitizeForTerminal(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, '\ufffd');
}

let promptQueue: Promise<unknown> = Promise.resolve();

/** Queues the prompts; otherwise one input line would answer every pending prompt. */
function enqueuePrompt(question: string): Promise<Answer> {
  const answer = promptQueue.then(() => promptUser(question));
  promptQueue = answer.catch(() => {});
  return answer;
}

async function promptUser(question: string): Promise<Answer> {
  const { createInterface } = await import('node:readline/promises');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  try {
    return /^y(es)?$/i.test((await terminal.question(`${sanitizeForTerminal(question)} [y/N] `)).trim()) ? 'yes' : 'no';
  } finally {
    terminal.close();
  }
}

/** Undefined unless both stdin and stderr are TTYs. */
export const askOnTerminal: typeof enqueuePrompt | undefined =
  process.stderr.isTTY && process.stdin.isTTY ? enqueuePrompt : undefined;

export function createProgressBar(): { show(progress: Progress): void; clear(): void } {
  const { stderr } = process;
  let isShown = false;
  return {
    show({ progress, total, message }) {
      if (!stderr.isTTY) return;
      const filledWidth = total ? Math.round(BAR_WIDTH * Math.min(1, progress / total)) : 0;
      const bar = total
        ? `[${'#'.repeat(filledWidth).padEnd(BAR_WIDTH)}] ${Math.floor((100 * progress) / total)}% `
        : '';
      stderr.write(
        `\r\u001b[K${(bar + sanitizeForTerminal(message).replace(/\s/g, ' ')).slice(0, (stderr.columns || 80) - 1)}`,
      );
      isShown = true;
    },
    clear: () => void (isShown && stderr.write('\r\u001b[K')),
  };
}
