/** Renders errors for the dashboard's user. Recovery hints address an agent, so they are omitted. */
import type { ErrorCode } from '../protocol/errors.ts';

const FAILURE_TEXTS: Partial<Record<ErrorCode, string>> = {
  'confirm-required': 'This tool may change things, so it did not run. Tick "Confirm" and press Run again.',
  'unknown-tool': 'The page no longer has this tool. Press "Find tools" again.',
  'page-changed': 'The page changed during the call. Press "Find tools" again.',
  'page-crashed': 'The page crashed.',
  'page-unresponsive': 'The page is not responding.',
  'dialog-open': 'The page shows a dialog. Answer it in the live view of the page, under "WebMCP pool".',
};

export function describeFailure({ code, summary }: { code: ErrorCode; summary: string }): string {
  return FAILURE_TEXTS[code] ?? summary;
}
