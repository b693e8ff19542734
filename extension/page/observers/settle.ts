/** Observes the page after an action, without hooks that the page could detect. */

import type { PageActivity, ParsingState } from '../../../native-host/protocol/page.ts';
import { takeBlockedUrl } from '../actions/app-links.ts';
import { isGecko } from '../dom/gecko.ts';
import { recordLiveMessages, takeLiveMessages } from './live-messages.ts';
import { isBackgroundAnimation } from './motion.ts';
import { getParsingState } from './parsing.ts';

/** Animation frames stop in hidden tabs and off-screen frames. */
const FRAME_TIMEOUT_MS = 34;
/** In a visible top-level page, an animation frame that takes up to this long is only delayed. */
const VISIBLE_FRAME_TIMEOUT_MS = 250;
const STABILITY_TIMEOUT_MS = 200;
const MAX_TRANSITION_MS = 600;
const PARSING_TIMEOUT_MS = 5000;
const FRAME_LOAD_TIMEOUT_MS = 3000;
const OBSERVATION_TIMEOUT_MS = 900_000;
const VISIBILITY_PROPERTY =
  /^(opacity|visibility|display|transform|translate|scale|(max)?height|left|right|top|bottom)$/i;

const roots = new WeakSet<ShadowRoot>();
let knownRoots: WeakRef<ShadowRoot>[] = [];
let observer: MutationObserver | undefined;
let listeners: AbortController | undefined;
let expiryTimer: number | undefined;
let mutationCount = 0;
/** The number of `mutationCount` batches that are not background animation, and so justify a wait. */
let significantMutationCount = 0;
let countsAtLastRead = { mutations: mutationCount, significantMutations: significantMutationCount };
let actionTime: number | undefined;
let onMutation: (() => void) | undefined;
let onUnload: (() => void) | undefined;
let isNavigating = false;
let actionTarget: Element | undefined;
let parsingPromise: Promise<void> | undefined;

// A document's timer ids are sequential across worlds, so a gap between two of ours means that the page set a timer.
let lastTimerId = 0;
let hasPageTimers = false;
// So are animation frame ids. An overdue frame also counts: the page's observers are waiting for it.
let lastFrameRequestId = 0;
let hasPageFrameRequests = false;
/** The page had not finished loading when `waitForSettle` last returned. */
let wasLoading = false;
/** Resolves to `mutationCount` before the parsed document's first animation frame, or to undefined on timeout. */
let firstFrame: Promise<number | undefined> | undefined;

function setTrackedTimeout(ms: number, callback: () => void): number {
  const id = window.setTimeout(callback, ms);
  if (id > lastTimerId + 1) hasPageTimers = true;
  lastTimerId = id;
  return id;
}

/** Requests an animation frame. `pageAsked` is whether the page has requested one since the previous call. */
function requestTrackedFrame(callback: () => void): { id: number; pageAsked: boolean } {
  const id = requestAnimationFrame(callback);
  const pageAsked = id > lastFrameRequestId + 1;
  lastFrameRequestId = id;
  return { id, pageAsked };
}

/** Whether the page has requested a timer or an animation frame, and so can still change without input. */
function hasScheduledWork(): boolean {
  startObserving();
  const { id, pageAsked } = requestTrackedFrame(() => {});
  cancelAnimationFrame(id);
  hasPageFrameRequests ||= pageAsked;
  return hasPageTimers || hasPageFrameRequests;
}

function observeMutations(root: Node): void {
  observer?.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
}

/** Mutations inside a shadow root reach only its own observers. */
export function observeRoot(root: ShadowRoot): void {
  if (roots.has(root)) return;
  roots.add(root);
  knownRoots.push(new WeakRef(root));
  observeMutations(root);
}

function startObserving(): void {
  countMutations();
  listenForNavigation();
}

function countMutations(): void {
  clearTimeout(expiryTimer);
  expiryTimer = setTrackedTimeout(OBSERVATION_TIMEOUT_MS, stopObserving);
  if (observer) return;
  observer = new MutationObserver((records) => {
    mutationCount++;
    if (isBackgroundAnimation(records, actionTime)) return;
    significantMutationCount++;
    recordLiveMessages(records);
    onMutation?.();
  });
  knownRoots = knownRoots.filter((root) => root.deref());
  for (const root of [document, ...knownRoots.map((known) => known.deref() as Node)]) observeMutations(root);
}

function recordUnload(): void {
  isNavigating = true;
  onUnload?.();
}

function recordDownload(event: Event): void {
  isNavigating ||= Reflect.get(event, 'downloadRequest') !== null;
}

/** Called repeatedly, since `document.open()` removes listeners. The browser ignores duplicates. */
function listenForNavigation(): void {
  listeners ??= new AbortController();
  const { signal } = listeners;
  addEventListener('beforeunload', recordUnload, { signal });
  const navigation: EventTarget | undefined = Reflect.get(window, 'navigation');
  navigation?.addEventListener('navigate', recordDownload, { signal });
}

function stopObserving(): void {
  observer?.disconnect();
  listeners?.abort();
  observer = listeners = actionTarget = firstFrame = undefined;
}

export function watchAction(target?: Element): void {
  startObserving();
  actionTime = performance.now();
  actionTarget = target;
  firstFrame = undefined;
  isNavigating = hasPageTimers = hasPageFrameRequests = false;
}

/** Observes a new document's activity before the host can call it. */
export function watchInitialLoad(): void {
  if (window !== top) return;
  // Gecko may report a script's redirect late. No early timer is set there, since the page could detect it.
  if (isGecko) return void listenForNavigation();
  const awaitFrame = (): void => {
    countMutations();
    const before = mutationCount;
    firstFrame = waitForAnimationFrame().then((hasRendered) => (hasRendered ? before : undefined));
  };
  addEventListener('DOMContentLoaded', awaitFrame, { once: true });
}

/** Whether a page without iframes has loaded, is unchanged since before its first frame, and has nothing scheduled. */
async function isIdleSinceLoad(): Promise<boolean> {
  const pendingFrame = firstFrame;
  firstFrame = undefined;
  if (!pendingFrame || hasPageTimers || window.length > 0 || (await pendingFrame) !== mutationCount) return false;
  return !hasScheduledWork() && document.readyState === 'complete';
}

export function recordRead(): void {
  countsAtLastRead = { mutations: mutationCount, significantMutations: significantMutationCount };
}

/** Resolves after the currently queued tasks, such as a form submission, have run. */
export function waitForQueuedTasks(): Promise<unknown> {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = resolve;
    port2.postMessage(0);
  });
}

export async function hasNavigationStarted(): Promise<boolean> {
  await waitForQueuedTasks();
  return isNavigating;
}

/** Resolves after the next animation frame's callbacks, and the tasks that they queued, have run. False on timeout. */
function waitForAnimationFrame(): Promise<boolean> {
  return new Promise((resolve) => {
    const isFrameExpected = window === top && !document.hidden;
    const timer = setTrackedTimeout(isFrameExpected ? VISIBLE_FRAME_TIMEOUT_MS : FRAME_TIMEOUT_MS, () => {
      hasPageFrameRequests ||= isFrameExpected || pageAsked;
      resolve(false);
    });
    // Earlier requests run in this frame, so they are not pending work. Firefox's driver makes one at every input.
    const { pageAsked } = requestTrackedFrame(() => {
      clearTimeout(timer);
      void waitForQueuedTasks().then(() => resolve(true));
    });
  });
}

export async function waitForPaint(): Promise<void> {
  await waitForAnimationFrame();
  await waitForAnimationFrame();
}

function waitForCallback(ms: number, register: (done: () => void) => void): Promise<void> {
  return new Promise((resolve) => {
    setTrackedTimeout(ms, resolve);
    register(resolve);
  });
}

/** Short animations that show or hide an element. Pages often update the DOM when they end. */
function getVisibilityTransitions(): Animation[] {
  return document.getAnimations().filter((animation) => {
    const effect = animation.effect as KeyframeEffect | null;
    if (animation.playState !== 'running' || !effect || effect.pseudoElement || actionTarget?.contains(effect.target))
      return false;
    const remainingMs = Number(effect.getComputedTiming().endTime) - Number(animation.currentTime);
    return (
      remainingMs <= MAX_TRANSITION_MS &&
      effect.getKeyframes().some((keyframe) => Object.keys(keyframe).some((key) => VISIBILITY_PROPERTY.test(key)))
    );
  });
}

/** Frames that have loaded, or whose load has already been awaited. */
const awaitedFrames = new WeakSet<EventTarget>();

export function trackFrameLoads(): void {
  // In a shared tab, this script is injected after the page has loaded.
  if (document.readyState === 'complete')
    for (const each of document.querySelectorAll('iframe,frame')) awaitedFrames.add(each);
  document.addEventListener('load', ({ target }) => target && awaitedFrames.add(target), true);
}

async function waitForFrameLoads(): Promise<void> {
  const frames = [
    ...document.querySelectorAll(
      'iframe[src^=http i],iframe[src^="/"],iframe[src]:not([src*=":"],[src=""]),iframe[srcdoc],frame',
    ),
  ];
  const loading = frames.filter(
    (each) => !awaitedFrames.has(each) && each.clientHeight > 1 && each.getAttribute('loading') !== 'lazy',
  );
  for (const each of loading) awaitedFrames.add(each);
  await Promise.all(
    loading.map((each) =>
      waitForCallback(FRAME_LOAD_TIMEOUT_MS, (done) => each.addEventListener('load', done, { once: true })),
    ),
  );
}

export async function waitForParsing(): Promise<ParsingState> {
  if (getParsingState() === 'under-way') {
    parsingPromise ??= waitForCallback(PARSING_TIMEOUT_MS, (done) => {
      document.addEventListener('DOMContentLoaded', done, { once: true });
      // A stopped page fires no `DOMContentLoaded`.
      document.addEventListener('readystatechange', () => document.readyState === 'complete' && done());
    });
    await parsingPromise;
  }
  return getParsingState();
}

async function waitForRendering(): Promise<void> {
  await waitForFrameLoads();
  if (!(await isIdleSinceLoad())) await waitForStableDom();
  const running = isNavigating ? [] : getVisibilityTransitions();
  if (running.length) {
    await waitForCallback(
      MAX_TRANSITION_MS,
      (done) => void Promise.allSettled(running.map((animation) => animation.finished)).then(done),
    );
    await waitForStableDom();
  }
}

export async function waitForSettle({ skipsFrames }: { skipsFrames?: boolean }): Promise<PageActivity> {
  startObserving();
  await waitForParsing();
  await (skipsFrames ? waitForQueuedTasks() : waitForRendering());
  wasLoading = document.readyState !== 'complete';
  const activity = {
    hasTimers: hasScheduledWork() || wasLoading,
    parsing: getParsingState(),
    isLeaving: isNavigating,
    blockedUrl: takeBlockedUrl(),
    liveMessages: takeLiveMessages(),
  };
  isNavigating = false;
  return activity;
}

async function waitForStableDom(): Promise<void> {
  const deadline = performance.now() + STABILITY_TIMEOUT_MS;
  for (
    let previousCount = -1;
    previousCount !== significantMutationCount && !isNavigating && performance.now() < deadline;
  ) {
    previousCount = significantMutationCount;
    // A page that is unloading runs no more animation frames.
    await Promise.race([waitForAnimationFrame(), new Promise<void>((resolve) => (onUnload = resolve))]);
  }
}

async function isIdleAfterLoad(): Promise<boolean> {
  if (document.readyState !== 'complete') await new Promise((done) => addEventListener('load', done, { once: true }));
  await waitForPaint();
  return !hasScheduledWork();
}

export async function waitForChange({ timeoutMs }: { timeoutMs: number }): Promise<boolean> {
  startObserving();
  if (significantMutationCount === countsAtLastRead.significantMutations)
    await waitForCallback(timeoutMs, (done) => {
      onMutation = done;
      if (wasLoading) void isIdleAfterLoad().then((idle) => idle && done());
    });
  return mutationCount !== countsAtLastRead.mutations;
}
