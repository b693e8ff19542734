/** The native messaging protocol between the host and the extension. Loaded by content scripts: no zod. */
import type { ErrorCode } from './errors.ts';
import type { SharedTabEvent, SharingMethods } from './sharing.ts';

/** The native host of browsers that the host launched. */
export const SUPERVISED_HOST_NAME = 'dev.reynard.supervised';
export const GECKO_ADDON_ID = 'addon@reynard.invalid';
export const CHROMIUM_EXTENSION_ID = 'nhcmamadmljfkfehmliddojeoklioblp';
/** A top document logs this prefix and its id from the isolated world, to map a Playwright page to a browser tab. */
export const DOCUMENT_LOG_PREFIX = 'reynard-document:';

/** A request for one document's content script or, without `doc`, for the background. */
export interface HostMessage {
  id: number;
  doc?: string;
  method: string;
  params?: unknown;
}

export interface RpcResponse {
  result?: unknown;
  error?: { code: ErrorCode; message: string };
}

export interface Reply extends RpcResponse {
  type: 'reply';
  id: number;
}

export type ExtensionMessage =
  | Reply
  | { type: 'hello' }
  | { type: 'attached'; doc: string; tab: number; frame: number }
  | { type: 'detached'; doc: string }
  /** The tab has started to open another tab. */
  | { type: 'opening'; tab: number }
  | { type: 'sharing'; tab: number; event: SharedTabEvent }
  | { type: 'console'; doc: string; entries: ConsoleEntry[] };

export interface BackgroundMethods extends SharingMethods {
  ping(): void;
}

export const CONSOLE_KINDS = ['exception', 'error', 'warning', 'log'] as const;

export interface ConsoleEntry {
  kind: (typeof CONSOLE_KINDS)[number];
  text: string;
  /** Stack frames, innermost first, one per line. */
  stack?: string;
  count: number;
}
