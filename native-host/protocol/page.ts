/** The RPC methods that each document's content script exposes to the host. */

import type { HarvestMethods } from './harvest.ts';
import type { TakeoverMethods } from './takeover.ts';
import type { WebMcpMethods } from './webmcp.ts';

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

export type ReadFormat = 'snapshot' | 'interactive' | 'text' | 'markdown' | 'links' | 'images';

/**
 * A serialized document contains markers that page text cannot: `REF_MARK n END_MARK` represents the element `ids[n]`,
 * and `FRAME_MARK n END_MARK` the document of `frames[n]`.
 */
export const REF_MARK = '\u0001';
export const FRAME_MARK = '\u0002';
export const END_MARK = '\u0003';

/** A ref as callers write it: `e5`, `[e5]` or `@e5`. */
export const REF_PATTERN = /^[[@]?e(\d+)\]?$/;

export const MARK_PATTERN: RegExp = new RegExp(`([${REF_MARK}${FRAME_MARK}])(\\d+)${END_MARK}`, 'g');

export interface FrameSlot {
  /** The child's document id (Chromium) or frame id (Gecko). Absent if its content script has sent no message. */
  key?: string | number;
  /** The frame element. */
  id: number;
}

export interface SerializedDocument {
  text: string;
  ids: number[];
  frames: FrameSlot[];
  title: string;
  url: string;
  contentType: string;
}

export interface PageExtent {
  /** In page coordinates. */
  viewport: Box;
  width: number;
  height: number;
}

export interface PageStats extends PageExtent {
  elements: number;
  links: number;
  images: number;
  forms: number;
  fields: number;
  frames: number;
  scripts: number;
  language: string;
  characterSet: string;
}

/** Why an element is not actionable. The condition may be transient. */
export interface ActionabilityFailure {
  failureReason: string;
}

export interface PointerTarget {
  point: Point;
  scrolled: boolean;
  /** The element is a checkbox or a radio button. */
  ticks?: boolean;
}

/** `moved`: the press hit the target but the release would not have. `none`: the document received no press. */
export type HitTestResult = 'hit' | 'missed' | 'moved' | 'none';

export type ParsingState = 'under-way' | 'stopped' | 'done';

/** Schemes that tabs may load. Chromium must handle each itself, or it would open an external handler unprompted. */
export const BROWSER_HANDLED_SCHEMES: string[] =
  'http https about blob data filesystem view-source chrome devtools chrome-extension'.split(' ');

export interface PageActivity {
  /** The page has set a timer or requested a frame since `watch`, or has not fired `load`, so it may still change. */
  hasTimers: boolean;
  parsing: ParsingState;
  /** A navigation or a download has begun. */
  isLeaving: boolean;
  /** An external-protocol URL, such as `mailto:`, that the page was blocked from opening. */
  blockedUrl?: string;
  /** As from `takeLiveMessages`. */
  liveMessages: string[][];
}

type Direction = 'up' | 'down' | 'left' | 'right' | 'top' | 'bottom';

export interface ScrollRequest {
  id?: number;
  direction?: Direction;
  amount?: number;
  /** With `id` alone: do not scroll if the element is already in view. */
  ifNeeded?: boolean;
}

interface ScrollPlan {
  /** A viewport point at which the wheel scrolls the box, if there is one. */
  point?: Point;
  horizontal: boolean;
  /** The box's current scroll offset, and the offset that satisfies the request. */
  start: number;
  targetOffset: number;
}

export interface PageMethods extends HarvestMethods, TakeoverMethods, WebMcpMethods {
  ping(): void;
  /** `partial` is true if the agent will receive only part of the text. */
  read(params: { format: ReadFormat; scope?: number; partial?: boolean }): SerializedDocument;
  html(params: { scope?: number }): SerializedDocument;
  stats(): PageStats;
  extent(): PageExtent;
  /** Elements for a CSS selector or `text=…`: the visible ones, or the hidden ones if there are no others. */
  query(params: { selector: string }): { ids: number[]; labels: string[]; count: number; visible: boolean };
  hasText(params: { text: string }): boolean;
  /** Returns the id of the frame element that contains the child document `doc`. */
  frameElement(params: { doc: string; frame: number }): number | undefined;

  /**
   * Finds a point where the pointer hits the element. `arm` also guards the next press. `fraction` is the position
   * within the element's box to try first.
   */
  aim(params: { id: number; arm: boolean; fraction?: Point }): PointerTarget | ActionabilityFailure;
  /** Converts `point` from a child frame's coordinates to this document's viewport. */
  aimThrough(params: { id: number; point: Point }): PointerTarget | ActionabilityFailure;
  /** Scrolls a screenshot point into view. `origin` is the screenshot's page position, unless it is of the viewport. */
  reveal(params: Point & { origin?: Point }): Point | undefined;
  /** Blocks any press in this document, since it targets another document. */
  shield(): void;
  disarm(): HitTestResult;
  /** Returns false, with no effect, unless the element uses HTML drag and drop. */
  dragByEvents(params: { id: number; to: Point }): boolean;
  /** Scrolls an element into view and returns its box in viewport coordinates. */
  box(params: { id: number }): Box;
  /** Converts `box` from a child frame's coordinates to this document's viewport. */
  boxThrough(params: { id: number; box: Box }): Box;

  focus(params: { id: number }): ActionabilityFailure | undefined;
  /** Focuses a field and selects its content. A field without key input, such as a date, is set to `text` directly. */
  beginTyping(params: {
    id: number;
    text?: string;
  }): { done: boolean; password: boolean; origin: string } | ActionabilityFailure;
  /**
   * Inserts `text` as a paste would. `keys`: the field did not accept `afterKey` unchanged, and needs the rest as key
   * events. `driver`: only the driver can insert it. With `label`, later reads return that as the field's value.
   */
  insertText(params: { text: string; secret: boolean; label?: string; afterKey?: string }): 'done' | 'keys' | 'driver';
  hasTextFocus(): boolean;
  /** The text of each visible element, which the host searches for secrets. No secret is sent to the page. */
  listShownTexts(): string[];
  /** Covers the fields that contain a secret, and the listed elements at `indices`. Returns their count. */
  coverSecrets(params: { indices: number[] }): number;
  uncoverSecrets(): void;
  endTyping(): { value: string; strayed: boolean };
  /** Chooses options of a `select`. A custom control is `closed` or `open`, and needs clicks. */
  select(params: { id: number; values: string[] }): 'done' | 'closed' | 'open' | ActionabilityFailure;
  scroll(params: ScrollRequest): { position: number; end: number };
  /** Measures a scroll without performing it. */
  planScroll(params: ScrollRequest): ScrollPlan;
  /** The offset of the last planned box, once it differs from `from` and is stable, or after a short timeout. */
  waitForScroll(params: { from: number }): Promise<number>;
  /** Ends the last planned scroll. Unless the wheel `completed` it, a script does. */
  finishScroll(params: { completed: boolean }): { position: number; end: number };
  /** Whether the element is, contains or labels a file input. Also discards the staged files. */
  takesFiles(params: { id: number }): boolean;
  stageFile(params: { index: number; name: string; type: string; base64: string }): void;
  setFiles(params: { id: number }): void;

  /** Resolves once parsing has ended, or after a timeout of a few seconds that applies once per document. */
  parsed(): Promise<ParsingState>;
  /** Starts recording page activity. `aim` and `focus` do this too. */
  watch(): void;
  /** Whether a navigation has started since `watch`. */
  leaves(): Promise<boolean>;
  /** Resolves once the DOM is unchanged for one frame, or keeps changing. With `skipsFrames`, once it is parsed. */
  quiet(params: { skipsFrames?: boolean }): Promise<PageActivity>;
  /** The toasts and live-region messages since the previous call, each as the values of its text nodes. */
  takeLiveMessages(): string[][];
  /** Resolves to true once the DOM has changed since the last `read`. */
  changed(params: { timeoutMs: number }): Promise<boolean>;
  /** Waits until the scrolled content is painted, since browsers hit-test input against the last painted frame. */
  painted(): Promise<void>;
  stop(): void;
}
