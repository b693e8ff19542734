/**
 * A page's requests, as Playwright reports them. The extension's webRequest API is insufficient: on Gecko it has no tab
 * id for a tab's first request and sends its events in delayed batches, and it never exposes a response body.
 */

import type { Page, Request } from 'playwright-core';
import type { NetworkRequest } from '../../protocol/console.ts';
import { isCancellation } from '../../runtime/console-log.ts';
import type { TabEvent } from '../driver.ts';
import { disposeRequest } from './library.ts';

/** Response bodies are retained for this many of a page's latest requests, and of its first failures. */
const MAX_RETAINED_REQUESTS = 300;
const MAX_RETAINED_FAILURES = 50;

type RequestEventType = Extract<TabEvent, { request: unknown }>['type'];

export function watchRequests(
  page: Page,
  engine: string,
  emit: (event: TabEvent) => void,
  isWorkerScript: (request: Request) => boolean,
): void {
  const networkRequests = new WeakMap<Request, NetworkRequest>();
  const endedRequests: Request[] = [];
  const failures: Request[] = [];

  function updateRequest(type: RequestEventType, request: Request, changes: Partial<NetworkRequest>): NetworkRequest {
    const networkRequest = networkRequests.get(request) ?? {
      method: request.method(),
      url: request.url(),
      type: request.resourceType(),
      navigation: isTopNavigation(page, request),
      startedAt: Date.now(),
      getRedirectSource: () => networkRequests.get(request.redirectedFrom() as Request),
    };
    networkRequests.set(request, Object.assign(networkRequest, changes));
    if (/^https?:/.test(networkRequest.url)) emit({ type, request: networkRequest });
    return networkRequest;
  }

  function finishRequest(request: Request, changes: Partial<NetworkRequest>): void {
    const { navigation, status = 0 } = updateRequest('requestFinished', request, { ...changes, endedAt: Date.now() });
    if (navigation) endedRequests.push(...failures.splice(0));
    (status >= 400 && failures.length < MAX_RETAINED_FAILURES ? failures : endedRequests).push(request);
    for (const evictedRequest of endedRequests.splice(0, endedRequests.length - MAX_RETAINED_REQUESTS))
      disposeRequest(evictedRequest);
  }

  page.on('request', (request) =>
    updateRequest('requestStarted', request, isWorkerScript(request) ? { type: 'worker' } : {}),
  );
  page.on('response', (response) => {
    const headers = response.headers();
    const request = response.request();
    updateRequest('responseStarted', request, {
      // BiDi gives these the type `document`, and a page can read an event stream with `fetch`.
      ...(response.status() === 101 && { type: 'websocket' }),
      ...(headers['content-type']?.startsWith('text/event-stream') && { type: 'eventsource' }),
      mayNeverFinish:
        engine === 'chromium' && request.resourceType() === 'fetch' && /no-store/.test(headers['cache-control'] ?? ''),
      getResponseHeader: (name) => headers[name],
      respondedAt: Date.now(),
      status: response.status(),
      isChallenge:
        response.status() === 401 && /(^|[,\n] *)(basic|digest|ntlm)\b/i.test(headers['www-authenticate'] ?? ''),
      contentLength: Number(headers['content-length']) || undefined,
      body: () => response.body(),
    });
  });
  page.on('requestfinished', async (request) => {
    const { navigation, status = 0, contentLength } = networkRequests.get(request) ?? {};
    const mayBeEmptyError = engine === 'camoufox' && navigation && status >= 400 && !contentLength;
    const sizes = mayBeEmptyError ? await request.sizes().catch(() => undefined) : undefined;
    // Gecko replaces an error response that has no body with its own error page, which Juggler does not report.
    finishRequest(request, sizes?.responseBodySize === 0 ? { failure: 'NS_ERROR_NET_EMPTY_RESPONSE' } : {});
  });
  page.on('requestfailed', (request) => {
    const failure = request.failure()?.errorText ?? 'failed';
    finishRequest(request, { failure, cancelled: isCancellation(failure) });
  });
}

function isTopNavigation(page: Page, request: Request): boolean {
  try {
    return request.isNavigationRequest() && request.frame() === page.mainFrame();
  } catch {
    // A popup's first request is reported before its frame exists.
    return true;
  }
}
