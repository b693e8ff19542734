/** Shared-tab messages between the host and the extension in an operator's browser. No zod: content scripts load it. */
import type { LogEntry, NetworkRequest } from './console.ts';
import type { Box, Point } from './page.ts';

/** The native host that `reynard install extension` registers. */
export const OPERATOR_HOST_NAME = 'dev.reynard.operator';
/** A placeholder session id: the tab is assigned to the next session that starts. */
export const NEXT_SESSION = 'next';
/** The session of `reynard check`. */
export const CHECK_SESSION = 'reynard check';

/** Sessions that Reynard's own commands run in. No agent uses their tabs, so no tab is shared with them. */
export function isCommandSession(name: string): boolean {
  return /^reynard (check|demo|doctor|gateway)$/.test(name);
}

export interface SessionChoice {
  id: string;
  name: string;
  workspace: string;
  /** What the session has open, which distinguishes sessions with the same name. */
  showing: string;
}

/** The bits of `modifiers`, as defined by the DevTools protocol. */
export const MODIFIERS = { Alt: 1, Control: 2, Meta: 4, Shift: 8 } as const;

export interface MouseInput extends Point {
  kind: 'mouse';
  action: 'move' | 'down' | 'up';
  /** On a move, the button that is held. */
  button: 'none' | 'left' | 'middle' | 'right';
  clickCount: number;
}

export interface KeyInput {
  kind: 'key';
  action: 'down' | 'up';
  key: string;
  code: string;
  keyCode: number;
  /** What the key types, if anything. */
  text: string;
  modifiers: number;
}

export type Input = MouseInput | KeyInput | { kind: 'text'; text: string };

export interface SharedScreenshotOptions {
  format: 'png' | 'jpeg';
  /** In page coordinates. */
  clip: Box;
  /** The clip may extend outside the viewport. */
  beyond: boolean;
}

/** The host's RPC methods for a tab. The extension rejects each call unless `tab` is shared. */
export interface SharedTabMethods {
  /** Reports the `session` that the tab is assigned to, and its `tabId` there. */
  assigned(params: { tab: number; session: string; tabId: string }): void;
  release(params: { tab: number; why: string }): void;
  input(params: { tab: number; input: Input }): void;
  /** False if the history has no such entry. */
  navigate(params: { tab: number; to: string }): boolean;
  /** `screenshot` and `pdf` return base64. */
  screenshot(params: { tab: number; options: SharedScreenshotOptions }): string;
  pdf(params: { tab: number }): string;
  answerDialog(params: { tab: number; accept: boolean; text?: string }): void;
}

export interface SharingMethods extends SharedTabMethods {
  /** Sets the sessions that a tab can be shared with. The first call also signals that a host is connected. */
  sessions(params: { sessions: SessionChoice[] }): void;
}

export type SharedTabEvent =
  | { event: 'began'; session: string; engine: string; url: string; title: string; entries: Omit<LogEntry, 'at'>[] }
  | { event: 'ended'; why: string }
  /** `fresh` is true if the navigation loaded a new document. */
  | { event: 'moved'; url: string; fresh: boolean }
  | { event: 'exchange'; id: string; exchange: NetworkRequest }
  | { event: 'dialog'; type: string; message: string }
  | { event: 'dialogClosed' }
  | { event: 'popup' };
