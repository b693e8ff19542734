/** The entries of a tab's console and network logs. */
import { CONSOLE_KINDS, type ConsoleEntry } from './extension.ts';

export const LOG_KINDS = [...CONSOLE_KINDS, 'request'] as const;

/** One HTTP request and its response. Its observer updates it and emits it again on each state change. */
export interface NetworkRequest {
  method: string;
  url: string;
  /** `document`, `fetch`, `xhr`, `script`, `image` and so on. */
  type: string;
  /** Whether it loads the tab's top document. */
  navigation: boolean;
  startedAt: number;
  respondedAt?: number;
  endedAt?: number;
  status?: number;
  /** The response is a 401 with a scheme that browsers answer with a username and a password. */
  isChallenge?: boolean;
  contentLength?: number;
  failure?: string;
  /** The page aborted the request, which is not an error. */
  cancelled?: boolean;
  /** Chromium never reports the end of a `no-store` response whose body the page does not read. */
  mayNeverFinish?: boolean;
  body?(): Promise<Buffer>;
  getResponseHeader?(name: string): string | undefined;
  /** The request that redirected to this one. */
  getRedirectSource?(): NetworkRequest | undefined;
}

export interface LogEntry extends Omit<ConsoleEntry, 'kind'> {
  kind: (typeof LOG_KINDS)[number];
  /** The time of the last occurrence, in epoch milliseconds. */
  at: number;
  exchange?: NetworkRequest;
}
