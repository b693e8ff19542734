/** The state of the page-idle state machine, and its pure reducer. `steps.ts` derives what to do next from the state. */
import type { NetworkRequest } from '../../protocol/console.ts';
import type { ParsingState } from '../../protocol/page.ts';
import { removeUrlFragment } from '../../runtime/text.ts';
import { IDLE_TIMEOUTS } from './timeouts.ts';

/**
 * The caller's assessment of a read. `provisional`: a debounced update may follow. `unchanged`: the action had no
 * visible effect. `unknown`: there is no way to tell. `loading`: content is missing, or the page says that it is busy.
 */
export type Assessment = 'complete' | 'provisional' | 'unchanged' | 'unknown' | 'loading';

type RequestData = { id: number } & Pick<
  NetworkRequest,
  'url' | 'type' | 'navigation' | 'status' | 'failure' | 'cancelled' | 'mayNeverFinish'
>;

export type IdleEvent =
  /** With `isPassive`, the action only waits, so the open requests of earlier actions are still reported. */
  | { type: 'actionStarted'; isPassive?: boolean }
  | { type: 'waitStarted' | 'probeStarted' | 'readStarted' }
  | { type: 'requestStarted' | 'responseStarted' | 'requestFinished'; request: RequestData }
  | { type: 'topDocumentAttached'; url: string }
  | { type: 'topDocumentDetached' | 'frameAttached' | 'frameDetached' | 'channelOpened' }
  | { type: 'popupOpening' | 'popupOpened' | 'downloadStarted' | 'downloadFinished' }
  | { type: 'fileChooserOpening' | 'fileChooserOpened' }
  | { type: 'domIdle'; hasTimers: boolean; parsing: ParsingState; isLeaving: boolean; isFrameLeaving: boolean }
  | { type: 'readFinished'; assessment: Assessment }
  | { type: 'domChanged' | 'domUnchanged' };

interface Navigation extends RequestData {
  startedAt: number;
  endedAt?: number;
  /** False once a later action has started. */
  isAwaited: boolean;
  /** A top document attached after the response. */
  hasDocument?: boolean;
}

export interface OpenRequest extends RequestData {
  startedAt: number;
  isAwaited: boolean;
  respondedAt?: number;
}

export interface IdleState {
  /** How far the checks have come since the page's latest activity. */
  phase: 'dirty' | 'probing' | 'probed' | 'watched';
  hasReadSinceProbe: boolean;
  navigation?: Navigation;
  navigationCount: number;
  hasNavigatedSinceProbe: boolean;
  /** A top document that attached before any response: the extension's events can overtake the browser's. */
  earlyDocument?: { url: string; attachedAt: number };
  /** Set while the tab has no top document. */
  detachedAt?: number;
  requests: OpenRequest[];
  lastFinished?: { url: string; at: number };
  /** When the document opened a WebSocket, an event stream or a worker, through which it can change at any time. */
  channelOpenedAt?: number;
  /** Deadlines for events that the page has announced, and that the browser has yet to report. */
  expected: { navigation?: number; frameNavigation?: number; frame?: number; popup?: number };
  hasNewFrame: boolean;
  hasPopupOrDownload: boolean;
  downloadCount: number;
  isChooserOpening: boolean;
  hasTimers: boolean;
  parsing: ParsingState;
  /** The first `domIdle` since the action or its latest navigation. Timeouts count from here. */
  idleAt?: number;
  /** The latest `domIdle`. */
  probedAt: number;
  firstReadAt?: number;
  assessment?: Assessment;
}

const AWAITED_TYPES = new Set(['document', 'fetch', 'xhr', 'script', 'stylesheet']);
const CHANNEL_TYPES = new Set(['websocket', 'eventsource', 'worker']);
export const REDIRECT_STATUSES: ReadonlySet<number> = new Set([301, 302, 303, 307, 308]);
const MAX_OPEN_REQUESTS = 1000;

export const INITIAL_IDLE_STATE: IdleState = {
  phase: 'dirty',
  hasReadSinceProbe: false,
  navigationCount: 0,
  hasNavigatedSinceProbe: false,
  requests: [],
  expected: {},
  hasNewFrame: false,
  hasPopupOrDownload: false,
  downloadCount: 0,
  isChooserOpening: false,
  hasTimers: false,
  parsing: 'done',
  probedAt: 0,
};

/** The changes that invalidate all checks, because the document is being replaced. */
const NEW_DOCUMENT = {
  phase: 'dirty',
  hasNavigatedSinceProbe: true,
  idleAt: undefined,
  firstReadAt: undefined,
} as const;

export function reduceIdleState(state: IdleState, event: IdleEvent, now: number): IdleState {
  return { ...state, ...getChanges(state, event, now) };
}

function getChanges(state: IdleState, event: IdleEvent, now: number): Partial<IdleState> {
  const { navigation, expected, phase } = state;
  switch (event.type) {
    case 'actionStarted':
      return {
        ...INITIAL_IDLE_STATE,
        ...{ idleAt: undefined, firstReadAt: undefined, earlyDocument: undefined, lastFinished: undefined },
        assessment: undefined,
        downloadCount: state.downloadCount,
        navigation: navigation && { ...navigation, hasDocument: isCommitted(state, now), isAwaited: false },
        requests: event.isPassive ? state.requests.map((request) => ({ ...request, isAwaited: false })) : [],
      };
    case 'waitStarted':
      return { phase: 'dirty', hasReadSinceProbe: false, assessment: undefined };
    case 'requestStarted':
    case 'responseStarted':
    case 'requestFinished':
      return event.request.navigation ? getNavigationChanges(state, event, now) : getRequestChanges(state, event, now);
    case 'topDocumentAttached': {
      const isAnswered = navigation && hasFinalResponse(navigation) && !navigation.hasDocument;
      const isChannelOlder = (state.channelOpenedAt ?? now) < (navigation?.isAwaited ? navigation.startedAt : now);
      return {
        ...NEW_DOCUMENT,
        detachedAt: undefined,
        navigationCount: state.navigationCount + 1,
        expected: { ...expected, navigation: undefined },
        navigation: isAnswered ? { ...navigation, hasDocument: true } : navigation,
        earlyDocument: isAnswered ? undefined : { url: event.url, attachedAt: now },
        ...(isChannelOlder && { channelOpenedAt: undefined }),
      };
    }
    case 'topDocumentDetached':
      return { ...NEW_DOCUMENT, detachedAt: now, expected: { ...expected, navigation: undefined } };
    case 'frameAttached':
      return { phase: 'dirty', hasNewFrame: true, expected: { ...expected, frame: undefined } };
    case 'frameDetached':
      return { expected: { ...expected, frameNavigation: undefined } };
    case 'channelOpened':
      return { channelOpenedAt: now };
    case 'popupOpening':
      return state.hasPopupOrDownload
        ? {}
        : { expected: { ...expected, popup: expected.popup ?? now + IDLE_TIMEOUTS.popupOrDownloadEvent } };
    case 'popupOpened':
      return { phase: 'dirty', hasPopupOrDownload: true, expected: {} };
    case 'downloadStarted':
      return { phase: 'dirty', hasPopupOrDownload: true, expected: {}, downloadCount: state.downloadCount + 1 };
    case 'downloadFinished':
      return { downloadCount: state.downloadCount - 1 };
    case 'fileChooserOpening':
      return { isChooserOpening: true };
    case 'fileChooserOpened':
      return { phase: 'dirty', isChooserOpening: false };
    case 'probeStarted':
      return { phase: 'probing', hasNavigatedSinceProbe: false, hasReadSinceProbe: false };
    case 'domIdle': {
      if (state.hasNavigatedSinceProbe) return {};
      const deadline = state.hasPopupOrDownload ? undefined : now + IDLE_TIMEOUTS.navigationEvent;
      return {
        phase: phase === 'probing' ? 'probed' : phase,
        // Waiting for the parser has already taken longer than the timeout.
        idleAt: event.parsing === 'under-way' ? now - IDLE_TIMEOUTS.settle : (state.idleAt ?? now),
        probedAt: now,
        hasTimers: state.hasTimers || event.hasTimers,
        parsing: event.parsing,
        expected: {
          ...expected,
          ...(event.isLeaving && { navigation: deadline }),
          ...(event.isFrameLeaving && !state.requests.length && { frameNavigation: deadline }),
        },
      };
    }
    case 'readStarted':
      return { hasReadSinceProbe: true, firstReadAt: state.firstReadAt ?? now };
    case 'readFinished':
      return { assessment: event.assessment };
    case 'domChanged':
      return { phase: 'dirty' };
    case 'domUnchanged':
      return phase === 'probed' ? { phase: 'watched' } : {};
  }
}

type RequestEvent = Extract<IdleEvent, { request: RequestData }>;

function getNavigationChanges(state: IdleState, { type, request }: RequestEvent, now: number): Partial<IdleState> {
  const { navigation } = state;
  if (type === 'requestStarted')
    return {
      ...NEW_DOCUMENT,
      navigation: { ...request, startedAt: now, isAwaited: true },
      expected: { ...state.expected, navigation: undefined },
      // An early document belongs to the first response that follows it.
      ...(navigation?.isAwaited &&
        hasFinalResponse(navigation) &&
        !navigation.hasDocument && { earlyDocument: undefined }),
    };
  if (request.id !== navigation?.id) return {};
  return {
    navigation: { ...navigation, ...request, ...(type === 'requestFinished' && { endedAt: now }) },
    // The browser does not always report the end of a request that a navigation aborts.
    ...(type === 'responseStarted' && { requests: [] }),
  };
}

function getRequestChanges(state: IdleState, { type, request }: RequestEvent, now: number): Partial<IdleState> {
  const { expected } = state;
  const openRequest = state.requests.find(({ id }) => id === request.id);
  const otherRequests = state.requests.filter((other) => other !== openRequest);
  // A response can reveal that its request is a channel.
  if (CHANNEL_TYPES.has(request.type)) return { requests: otherRequests, channelOpenedAt: now };
  if (type === 'requestStarted' && AWAITED_TYPES.has(request.type))
    return {
      requests: [...otherRequests, { ...request, startedAt: now, isAwaited: true }].slice(-MAX_OPEN_REQUESTS),
      expected: { ...expected, frameNavigation: undefined },
    };
  if (!openRequest) return {};
  if (type === 'requestFinished')
    return { phase: 'dirty', requests: otherRequests, lastFinished: { url: request.url, at: now } };
  const expectsFrame =
    request.type === 'document' && request.status === 200 && !state.hasNewFrame && !state.hasPopupOrDownload;
  return {
    requests: state.requests.map((other) =>
      other === openRequest ? { ...other, ...request, respondedAt: now } : other,
    ),
    ...(expectsFrame && { expected: { ...expected, frame: expected.frame ?? now + IDLE_TIMEOUTS.navigationEvent } }),
  };
}

function hasFinalResponse({ status }: Navigation): boolean {
  return status !== undefined && !REDIRECT_STATUSES.has(status);
}

/** When the latest navigation counts as committed, in epoch milliseconds. Infinity if it has no document yet. */
export function getCommitTime({ navigation, earlyDocument }: IdleState): number {
  if (navigation?.hasDocument) return 0;
  if (!navigation?.status || !earlyDocument) return Infinity;
  const isSameUrl = removeUrlFragment(earlyDocument.url) === removeUrlFragment(navigation.url);
  if (isSameUrl && navigation.endedAt) return 0;
  // The early document may be the previous page's, so the navigation's own gets time to attach.
  const since = isSameUrl ? Math.max(earlyDocument.attachedAt, navigation.startedAt) : navigation.endedAt;
  return (since ?? Infinity) + IDLE_TIMEOUTS.navigationEvent;
}

function isCommitted(state: IdleState, now: number): boolean {
  return getCommitTime(state) <= now;
}

/** Whether the top document's connection broke before its end. */
export function isDocumentTruncated(state: IdleState, now: number): boolean {
  const { failure, cancelled, status = 0 } = state.navigation ?? {};
  return Boolean(failure) && !cancelled && status < 400 && isCommitted(state, now);
}
