/** Derives the page-idle state machine's next step from its state and the time. Pure. */
import { getCommitTime, type IdleState, isDocumentTruncated, type OpenRequest } from './state.ts';
import { IDLE_TIMEOUTS } from './timeouts.ts';

export interface IdleGoal {
  /** `idle` needs no read. `content` is collected without a model, so it waits longer and accepts no truncated page. */
  kind: 'idle' | 'view' | 'content';
  navigationTimeoutMs: number;
  /** Whether the browser's request events often trail the page's reports. */
  hasLateRequestEvents: boolean;
}

export type IdleStep =
  /** Wait for an event, until the given time at most. */
  | { type: 'wait'; until: number }
  /** Ask the documents to report when their DOM is idle. */
  | { type: 'probe' | 'read' }
  /** Ask the documents to report a DOM change. */
  | { type: 'watch'; until: number }
  | { type: 'navigationFailed' | 'navigationTimedOut' }
  | { type: 'settled' }
  /** `pendingUrls` is empty if only a download or the parser is unfinished. */
  | { type: 'timedOut'; pendingUrls: string[] };

/** A page that keeps replacing its document is read after this many. */
const MAX_NAVIGATIONS = 12;

export function getNextStep(state: IdleState, goal: IdleGoal, now: number): IdleStep {
  const { phase, idleAt = now, assessment, detachedAt = 0, lastFinished } = state;
  const isLooping = state.navigationCount > MAX_NAVIGATIONS;
  const navigationStep = getNavigationStep(state, goal, now);
  if (navigationStep && !(isLooping && navigationStep.type === 'wait')) return navigationStep;
  // A document's detachment can be reported before the request that caused it.
  const eventDeadline = Math.max(
    detachedAt + IDLE_TIMEOUTS.navigationEvent,
    ...Object.values(state.expected).map((time) => time ?? 0),
  );
  if (now < eventDeadline && !isLooping) return { type: 'wait', until: eventDeadline };

  const deadline = getRequestDeadline(state, goal, idleAt);
  // Past the deadline there is one last probe and read, whatever happens during them.
  const isLastRoundDone = isLooping
    ? state.navigationCount > 2 * MAX_NAVIGATIONS
    : state.idleAt !== undefined && state.probedAt >= deadline;
  if (phase === 'dirty' && !isLastRoundDone) return { type: 'probe' };
  const requests = listPendingRequests(state, now);
  const awaitedRequests = requests.filter(({ isAwaited }) => isAwaited);
  if (now < deadline && (awaitedRequests.length || state.downloadCount || state.isChooserOpening)) {
    const expiries = awaitedRequests.map(getExpiry).filter((time) => time > now);
    return { type: 'wait', until: Math.min(deadline, ...expiries) };
  }
  if (goal.kind !== 'idle' && !state.hasReadSinceProbe) return { type: 'read' };

  // A broken connection also ends the parsing, and is reported later.
  const isEndUnreported = state.navigation?.isAwaited && !state.navigation.endedAt && state.parsing === 'done';
  const requestEventDeadline = idleAt + IDLE_TIMEOUTS.requestEvent;
  if (isEndUnreported && goal.hasLateRequestEvents && now < requestEventDeadline)
    return { type: 'wait', until: requestEventDeadline };
  const lateStep = assessment && phase !== 'dirty' ? getLateStep(state, goal, idleAt, now) : undefined;
  if (lateStep) return lateStep;
  // The response of a request that finished after the last probe may not be in the read.
  const missedUrls = phase === 'dirty' && lastFinished && lastFinished.at >= state.probedAt ? [lastFinished.url] : [];
  const pendingUrls = requests.length ? requests.map(({ url }) => url) : missedUrls;
  return pendingUrls.length || state.downloadCount || state.parsing === 'under-way'
    ? { type: 'timedOut', pendingUrls }
    : { type: 'settled' };
}

/** Returns undefined once the navigation has committed, or has ended without replacing the document. */
function getNavigationStep(state: IdleState, goal: IdleGoal, now: number): IdleStep | undefined {
  const { navigation, hasPopupOrDownload } = state;
  if (!navigation?.isAwaited) return undefined;
  const { status, failure, cancelled, startedAt, endedAt = now } = navigation;
  if (goal.kind === 'content' && isDocumentTruncated(state, now)) return { type: 'navigationFailed' };
  const commitTime = getCommitTime(state);
  // Gecko commits an error response that has no body, then replaces it with its own error page.
  const isErrorPage = failure && (status ?? 0) >= 400 && state.detachedAt;
  if ((commitTime <= now && !isErrorPage) || status === 204 || status === 205) return undefined;
  if (failure && status === 200) {
    // A navigation that turns into a download is cancelled first. Firefox reports a download's failure on both.
    if (hasPopupOrDownload) return undefined;
    const until = endedAt + (cancelled ? IDLE_TIMEOUTS.popupOrDownloadEvent : IDLE_TIMEOUTS.navigationEvent);
    if (now < until) return { type: 'wait', until };
  }
  if (failure) return cancelled ? undefined : { type: 'navigationFailed' };
  if (hasPopupOrDownload) return undefined;
  const deadline = startedAt + goal.navigationTimeoutMs;
  return now < deadline ? { type: 'wait', until: Math.min(deadline, commitTime) } : { type: 'navigationTimedOut' };
}

function getRequestDeadline({ assessment, lastFinished }: IdleState, { kind }: IdleGoal, idleAt: number): number {
  const deadline = idleAt + IDLE_TIMEOUTS.settle;
  if (kind !== 'content') return deadline;
  const isMissing = assessment === 'loading' || assessment === 'provisional';
  const extendedDeadline = isMissing ? Infinity : (lastFinished?.at ?? 0) + IDLE_TIMEOUTS.progress;
  return Math.min(Math.max(deadline, extendedDeadline), idleAt + IDLE_TIMEOUTS.content);
}

/** After a read that is not complete, waits for a change or a request for as long as one can still come. */
function getLateStep(state: IdleState, goal: IdleGoal, idleAt: number, now: number): IdleStep | undefined {
  const { assessment, firstReadAt = now } = state;
  if (assessment === 'complete') return undefined;
  const deadline = idleAt + IDLE_TIMEOUTS.settle;
  const isBrief = assessment === 'provisional' || assessment === 'unchanged';
  const watchDeadline = isBrief ? Math.min(deadline, firstReadAt + IDLE_TIMEOUTS.lateChange) : deadline;
  const canChange = state.hasTimers || state.channelOpenedAt !== undefined;
  if (state.phase === 'probed' && canChange && now < watchDeadline) return { type: 'watch', until: watchDeadline };
  const expectsRequest =
    assessment === 'loading' ||
    (isBrief && goal.hasLateRequestEvents && (assessment === 'unchanged' || goal.kind === 'content'));
  const until = Math.min(deadline, state.probedAt + IDLE_TIMEOUTS.requestEvent);
  return expectsRequest && now < until ? { type: 'wait', until } : undefined;
}

function getExpiry({ mayNeverFinish, respondedAt = Infinity }: OpenRequest): number {
  return mayNeverFinish ? respondedAt + IDLE_TIMEOUTS.unreadBody : Infinity;
}

/** A body that may never be reported as finished stays pending only while the page seems to be waiting for it. */
export function listPendingRequests({ requests, assessment }: IdleState, now: number): OpenRequest[] {
  const isWaiting = assessment === 'unchanged' || assessment === 'loading';
  return requests.filter((request) => isWaiting || now < getExpiry(request));
}
