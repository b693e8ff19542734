/** The host's protocol: JSON-RPC 2.0 over a WebSocket on a local socket. docs/protocol.md describes it. */

import { z } from 'zod';
import { type ErrorCode, formatFailureLine } from './errors.ts';
import type { Notice } from './notices.ts';

export const helloResultSchema = z.object({ proof: z.string(), nonce: z.string(), version: z.string(), pid: z.int() });

export interface DashboardAddress {
  origin: string;
  token: string;
  /** The dashboard's URL, including the token. */
  url: string;
  /** A single-use URL that leads to `url`. It is for a browser's command line, which other users can read. */
  launchUrl: string;
}

export interface Progress {
  progress: number;
  total?: number;
  message: string;
}

/** `unavailable` means that no user could be prompted. */
export type Answer = 'yes' | 'no' | 'unavailable';

export interface Image {
  mimeType: string;
  /** Base64. */
  data: string;
}

/** How a session may have signed in, by ascending rank: not at all, by a URL, or by input or imported cookies. */
export const LOGIN_SOURCES = ['none', 'navigation', 'input'] as const;
export type LoginSource = (typeof LOGIN_SOURCES)[number];

/** What a session's successor needs after a loss: ids not to reuse, and whether logins were lost. */
export interface Checkpoint {
  lastTabNumber: number;
  lastRefNumber: number;
  loginSource: LoginSource;
}

export interface CallResult<Value = unknown> {
  /** The text for the model, also on failure. */
  text: string;
  value?: Value;
  images?: Image[];
  error?: { code: ErrorCode; message: string; retrySafe: boolean };
  /** The error and the notices in `text`, for a client that renders them itself. Sent together with `value`. */
  details?: { error?: Notice; notices: Notice[] };
}

export function toFailedCallResult(
  { code, message, retrySafe }: NonNullable<CallResult['error']>,
  onlyEarlierStepsActed?: boolean,
): CallResult {
  const error = { code, message, retrySafe };
  return { text: formatFailureLine(error, onlyEarlierStepsActed), error };
}
