import { formatNotice, type Hint } from './notices.ts';

/** Every way that a call can fail, and what each code means. */
export const ERROR_CODES = {
  'bad-arguments': 'An argument or setting is missing, unknown or invalid.',
  'bad-url': 'The URL is malformed, or its scheme is not http or https.',
  'private-host-blocked': 'The target is a loopback, private or link-local host that the settings do not allow.',
  'dns-failed': 'The host name did not resolve.',
  network: 'The connection was refused, reset or otherwise failed.',
  timeout: 'The call, or a wait within it, timed out.',
  'navigate-failed': 'The browser could not show the page.',
  cancelled: 'The client cancelled the call.',
  'tab-not-found': 'The session has no such tab.',
  'stale-ref': 'The element is gone, or now shows other content.',
  'no-match': 'No element or option matches.',
  'ambiguous-selector': 'More than one element matches.',
  'not-actionable': 'The element is covered, hidden, disabled or of the wrong kind.',
  'dialog-open': 'A dialog blocks the page until it is answered.',
  'page-crashed': "The tab's process ended.",
  'page-unresponsive': 'A script blocks the main thread.',
  'page-changed': 'The page navigated during the call.',
  'script-threw': 'The evaluated script threw.',
  'session-expired': 'The session was idle for too long. Its tabs and logins are gone.',
  'cursor-expired': 'The text of that cursor was evicted.',
  'browser-restarted': 'The browser exited. Its tabs and logins are gone.',
  'browser-launch-timeout': 'The browser did not become ready in time.',
  'engine-unavailable': 'The browser is missing, cannot start or keeps crashing.',
  'host-unavailable': 'The host cannot be started or reached, or failed authentication.',
  'concurrency-timeout': 'The call was queued until its deadline, and never ran.',
  unsupported: 'This engine, tab or kind of page cannot do that.',
  'path-not-allowed': 'The path is outside the workspace and `fileRoots`, or is protected.',
  'file-exists': 'The file exists and `overwrite` was not set.',
  'file-error': 'The system could not read or write a file.',
  'too-large': 'The input exceeds a stated limit.',
  blocked: 'A bot, login or consent wall blocks the content.',
  'confirm-required': 'The site tool may change things, and needs `confirm: true`.',
  declined: 'The user declined.',
  'unknown-tool': 'There is no tool of that name.',
  'not-callable': 'The site advertises the tool, but the page does not provide it.',
  'tool-threw': "The site's tool threw.",
  internal: 'A bug in Reynard. The log has the details.',
} as const;

export type ErrorCode = keyof typeof ERROR_CODES;

export interface FailureOptions {
  /** False if the call may have had side effects, which a retry could duplicate. */
  retrySafe?: boolean;
  /** Untrusted page text that accompanies the message, such as a new snapshot. */
  content?: string;
  /** The recovery hint, which is appended to `message`. */
  hint?: Hint;
  cause?: unknown;
}

export class ReynardError extends Error {
  override readonly name = 'ReynardError';
  readonly code: ErrorCode;
  /** `message` without the text of `hint`. */
  readonly summary: string;
  readonly hint?: Hint;
  retrySafe: boolean;
  content?: string;

  constructor(code: ErrorCode, summary: string, { retrySafe = true, content, hint, cause }: FailureOptions = {}) {
    super(formatNotice({ summary, hint }), { cause });
    this.code = code;
    this.summary = summary;
    this.hint = hint;
    this.retrySafe = retrySafe;
    this.content = content;
    // Until `stack` is read, V8 retains every object in its frames. A stored error would retain a closed tab.
    void this.stack;
  }
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is ReynardError {
  return error instanceof ReynardError && codes.includes(error.code);
}

export function createPageChangedError(): ReynardError {
  return new ReynardError('page-changed', 'The page navigated during the call. Read it again.');
}

const PLAYWRIGHT_METHOD =
  /^(page|keyboard|mouse|browser(Type|Context)?|tracing|download|dialog|fileChooser|response|cdpSession)\.\w+: /;

/** The first line of the message of `error`, without the method name that Playwright puts before it. */
export function getErrorMessage(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  return (message.split('\n')[0] ?? '').replace(PLAYWRIGHT_METHOD, '');
}

/** Converts any thrown value to a `ReynardError`. */
export function toFailure(error: unknown): ReynardError {
  if (error instanceof ReynardError) return error;
  if (
    error instanceof Error &&
    'syscall' in error &&
    ('path' in error || ('code' in error && error.code === 'ENOSPC'))
  ) {
    return new ReynardError('file-error', `${error.message}. Check the path, its permissions and the free space.`, {
      cause: error,
    });
  }
  return new ReynardError('internal', `${quote(getErrorMessage(error), 300)}.`, {
    hint: 'find-log',
    cause: error,
  });
}

/** Quotes untrusted `text`, truncated to `limit`, so that it can neither end the line nor appear to be trusted text. */
export function quote(text: string, limit = 200): string {
  const truncatedText = text.length > limit ? `${text.slice(0, limit).toWellFormed()}…` : text;
  return JSON.stringify(truncatedText).replace(/[\u0085\u2028\u2029\u202a-\u202e\u2066-\u2069]/g, ' ');
}

/** Formats the first line of a failure reply. `onlyEarlierStepsActed`: the failed step of a batch changed nothing. */
export function formatFailureLine(
  { code, message, retrySafe }: Pick<ReynardError, 'code' | 'message' | 'retrySafe'>,
  onlyEarlierStepsActed = false,
): string {
  const warning = onlyEarlierStepsActed
    ? 'Do not repeat the steps that ran.'
    : 'It may have taken effect: check before repeating.';
  return `${code}: ${message} (${retrySafe ? 'Safe to repeat.' : warning})`;
}
