/** Navigates a tab to a URL or through its history, and reports the actual cause of a failure. */

import type { RemoteDocument } from '../../browser/extension-link/link.ts';
import { getEndpoint } from '../../guards/addresses.ts';
import { PrivateHostError } from '../../guards/network.ts';
import type { NetworkRequest } from '../../protocol/console.ts';
import { getErrorMessage, hasCode, quote, ReynardError } from '../../protocol/errors.ts';
import { raceWithSignal, raceWithTimeout } from '../../runtime/waiting.ts';
import { isHung } from '../../tab/hang-detection.ts';
import { IDLE_TIMEOUTS } from '../../tab/idle/timeouts.ts';
import type { Tab } from '../../tab/tab.ts';
import type { Call } from '../call.ts';
import { describeChallenge, findCredentials, storeAddressCredentials, withCredentials } from './authentication.ts';
import type { TabOperation } from './tab-operation.ts';

export type Destination = URL | 'back' | 'forward' | 'refresh';

const ERROR_PAGE_TIMEOUT_MS = 3000;
const [RESPONSE_GRACE_MS, COMMIT_TIMEOUT_MS] = [200, 800];
const MAX_PERMISSION_REQUESTS = 3;

/** Throws if the host of `url` is private without a DNS lookup, unless the user allows it. */
export async function ensureHostAllowed(call: Call, url: URL): Promise<void> {
  const { scope } = call.session;
  try {
    scope.network.check(getEndpoint(url));
  } catch (error) {
    await scope.requestHostPermission(error as PrivateHostError, call);
  }
}

/** Resolves to true once the new document has started loading, or to false if `destination` was a download. */
export async function navigate(operation: TabOperation, destination: Destination): Promise<boolean> {
  const { tab, call } = operation;
  let target = destination instanceof URL ? storeAddressCredentials(operation, destination) : destination;
  if (
    tab.isInputBlocked ||
    hasCode(tab.interruption.reason, 'page-crashed') ||
    (!tab.interruption.aborted && (await raceWithSignal(isHung(tab.top), call.signal)))
  ) {
    if (target === 'back' || target === 'forward') {
      throw new ReynardError(
        'page-unresponsive',
        `Tab ${tab.id} has crashed or hangs. Use "refresh", or open an address in it.`,
      );
    }
    if (target === 'refresh') target = new URL(tab.url);
    await tab.replace();
    if (operation.session.tabs.all.includes(tab))
      operation.session.notices.add(`Tab ${tab.id} had crashed or hung, so it was restarted without its history.`);
  }
  if (target instanceof URL) tab.urlRequestedAt = Date.now();
  for (let permissionRequestCount = 0; ; permissionRequestCount++) {
    try {
      const origin = URL.parse(target instanceof URL ? target : tab.url)?.origin;
      const hasNavigated = await withCredentials(operation, origin, () => performNavigation(operation, target));
      return (await answerChallenge(operation)) ?? hasNavigated;
    } catch (error) {
      const retryResult = hasCode(error, 'navigate-failed') ? await answerChallenge(operation) : undefined;
      if (retryResult !== undefined) return retryResult;
      if (!(error instanceof PrivateHostError) || permissionRequestCount === MAX_PERMISSION_REQUESTS) throw error;
      await call.session.scope.requestHostPermission(error, call);
      // Only the blocked request of a redirect chain is retried.
      target = new URL(tab.network.navigation?.url ?? tab.url);
    }
  }
}

/**
 * If the top document is a challenge for which there are untried credentials, loads it again with them and resolves as
 * `navigate` does. A link or a redirect leads to such a page. A form is never sent twice.
 */
export async function answerChallenge(operation: TabOperation): Promise<boolean | undefined> {
  const { tab } = operation;
  const { authenticationChallenge: challenge, network } = tab;
  if (!challenge || network.navigation?.method !== 'GET') return undefined;
  const url = new URL(network.navigation.url);
  const credentials = await findCredentials(operation, challenge.origin);
  if (!credentials || credentials === tab.offeredCredentials) return undefined;
  return withCredentials(operation, challenge.origin, () => performNavigation(operation, url));
}

/** Throws if a reload would resubmit a form. An interactive browser would ask for confirmation. */
export function throwIfFormResubmission({ id, url, network }: Tab): void {
  if (!network.wasPosted(url)) return;
  throw new ReynardError(
    'not-actionable',
    `Tab ${id} shows the answer to a form, and refreshing would send that form again. To load the address without it, use camofox_open with this tabId.`,
  );
}

async function performNavigation(operation: TabOperation, target: Destination): Promise<boolean> {
  const { tab, call } = operation;
  const { navigationTimeoutMs } = operation.session.settings;
  // A late error page would interrupt this navigation, or change the history during it.
  await operation.waitUntil(
    () => !tab.awaitsErrorPage,
    (tab.network.navigation?.endedAt ?? 0) + ERROR_PAGE_TIMEOUT_MS - Date.now(),
  );
  if (target === 'refresh') throwIfFormResubmission(tab);
  const { idle, top } = tab;
  idle.dispatch({ type: 'actionStarted' });
  let abortPromise: Promise<void> | undefined;
  const abortOnce = (): Promise<void> => (abortPromise ??= abortNavigation(tab, top));
  // The next call must not start while the tab is between two documents.
  call.delivered = abortOnce;
  try {
    const hasNavigated = await operation.run(() => raceWithTimeout(navigationTimeoutMs, tab.driver.navigate(target)), {
      hangTimeoutMs: Infinity,
    });
    if (hasNavigated === undefined) throw createNavigationTimeoutError(tab, navigationTimeoutMs);
    if (!hasNavigated) throw new ReynardError('navigate-failed', `Tab ${tab.id} has no page to go ${target} to.`);
    return true;
  } catch (error) {
    if (hasCode(error, 'timeout', 'cancelled')) await abortOnce();
    if (error instanceof ReynardError) throw error;
    await operation.waitUntil(() => tab.newNavigation?.endedAt ?? idle.state.hasPopupOrDownload, 200);
    const request = tab.newNavigation;
    const isSuccessResponse = request?.status !== undefined && request.status < 400 && request.status !== 204;
    if (
      (isSuccessResponse || /download/i.test(getErrorMessage(error))) &&
      (await operation.waitUntil(() => idle.state.hasPopupOrDownload, IDLE_TIMEOUTS.popupOrDownloadEvent))
    )
      return false;
    // The page, or the preceding browser error page, may start its own navigation during this one.
    if (/interrupted by another navigation|canceled by another/.test(getErrorMessage(error)) && !request?.failure)
      return true;
    throw createNavigationError(tab, request ?? { url: String(target) }, getErrorMessage(error));
  } finally {
    call.delivered = () =>
      tab.changes.waitUntil(() => !tab.newNavigation?.status || tab.top !== top, COMMIT_TIMEOUT_MS);
  }
}

/** Lets a nearly committed navigation finish, since stopping it leaves the document blank or without scripts. */
async function abortNavigation(tab: Tab, previousDocument: RemoteDocument | undefined): Promise<void> {
  const hasResponse = (): boolean => tab.newNavigation?.status !== undefined;
  const hasCommitted = (): boolean => tab.top !== undefined && tab.top !== previousDocument;
  if (
    !(
      (await tab.changes.waitUntil(hasResponse, RESPONSE_GRACE_MS)) &&
      (await tab.changes.waitUntil(hasCommitted, COMMIT_TIMEOUT_MS))
    )
  )
    tab.driver.stopLoading();
}

export function createNavigationTimeoutError(tab: Tab, ms: number): ReynardError {
  const url = tab.network.navigation?.url ?? tab.url;
  return new ReynardError(
    'timeout',
    `${quote(url)} did not answer within ${ms} ms (navigationTimeoutMs). Try again later, or check the server.`,
  );
}

export function createNavigationError(
  tab: Tab,
  request: Pick<NetworkRequest, 'url' | 'failure' | 'status'>,
  fallback = '',
): ReynardError {
  const { url, status, failure = fallback } = request;
  const cause = tab.getConnectionFailure(request);
  if (cause) return cause;
  if (tab.authenticationChallenge)
    return new ReynardError('navigate-failed', describeChallenge(tab.authenticationChallenge.origin));
  if (tab.isTruncated)
    return new ReynardError(
      'network',
      `The connection to ${quote(url)} broke before the page was complete. Try again.`,
    );
  if (status)
    return new ReynardError(
      'navigate-failed',
      `${quote(url)} answered HTTP ${status} with nothing to show. Check the address.`,
    );
  if (/CACHE_MISS|NOT_CACHED/.test(failure))
    return new ReynardError(
      'navigate-failed',
      `${quote(url)} was the answer to a form, and the browser no longer has it. The form was not sent again. Go further back, or open an address.`,
    );
  const code = /RESET|EMPTY_RESPONSE|CONNECTION|INTERRUPT|PARTIAL/.test(failure) ? 'network' : 'navigate-failed';
  return new ReynardError(
    code,
    `The browser could not load ${quote(url)}: ${quote(failure)}. Check the address and the server.`,
  );
}
