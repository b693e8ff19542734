/** Observes the requests of one tab through webRequest. */
import browser, { type WebRequest } from 'webextension-polyfill';
import type { NetworkRequest } from '../../native-host/protocol/console.ts';
import { isCancellation } from '../../native-host/runtime/console-log.ts';

const RESOURCE_TYPES: Record<string, string> = {
  main_frame: 'document',
  sub_frame: 'document',
  xmlhttprequest: 'fetch',
};
/** Replaces the URL of a cross-origin navigation, which is private to the operator. */
const REDACTED_URL = 'another site';

type RequestDetails = Pick<
  WebRequest.OnBeforeRequestDetailsType,
  'requestId' | 'url' | 'method' | 'type' | 'timeStamp'
> &
  Partial<
    Pick<WebRequest.OnHeadersReceivedDetailsType, 'statusCode' | 'originUrl' | 'responseHeaders'> & {
      error: string;
      initiator: string;
    }
  >;

/** Returns a resource's cache validator: its ETag, or else its Last-Modified. */
export function getValidator(getHeader: (name: string) => string | null | undefined): string | undefined {
  return getHeader('etag') ?? getHeader('last-modified') ?? undefined;
}

/** Returns a function that removes the listeners. `validator` is reported with the response of a script. */
export function observeRequests(
  tabId: number,
  origin: string,
  reportRequest: (id: string, request: NetworkRequest, validator?: string) => void,
): () => void {
  const pendingRequests = new Map<string, NetworkRequest>();
  let lastId = 0;
  const ids = new WeakMap<NetworkRequest, string>();
  /** A cross-origin navigation has a response. The new page's requests may be reported before its commit is. */
  let isLeavingOrigin = false;

  function beginRequest({
    requestId,
    url,
    method,
    type,
    timeStamp,
    originUrl,
    initiator = originUrl ?? '',
  }: RequestDetails): void {
    const navigation = type === 'main_frame';
    const isCrossOrigin = navigation && new URL(url).origin !== origin;
    if (navigation) isLeavingOrigin = false;
    // A response that becomes a download does not replace the page.
    if (isLeavingOrigin && URL.parse(initiator)?.origin !== origin) return;
    const request = {
      method,
      url: isCrossOrigin ? REDACTED_URL : url,
      type: RESOURCE_TYPES[type] ?? type,
      navigation,
      // Firefox batches these events, so one can arrive after its document has attached.
      startedAt: Math.floor(timeStamp),
    };
    // The requests of a redirect chain share one `requestId`.
    ids.set(request, String(++lastId));
    pendingRequests.set(requestId, request);
    updateRequest(requestId, {});
  }

  function updateRequest(requestId: string, changes: Partial<NetworkRequest>, validator?: string): void {
    const request = pendingRequests.get(requestId);
    if (!request) return;
    Object.assign(request, changes);
    if (request.url === REDACTED_URL) isLeavingOrigin = request.status !== undefined && !request.failure;
    if (request.endedAt) pendingRequests.delete(requestId);
    reportRequest(ids.get(request) as string, request, validator);
  }

  const { webRequest } = browser;
  const listeners: [typeof webRequest.onErrorOccurred, (details: RequestDetails) => void, string[]?][] = [
    [webRequest.onBeforeRequest as never, beginRequest],
    [
      webRequest.onResponseStarted as never,
      ({ requestId, statusCode, type, responseHeaders = [] }) => {
        const getHeader = (header: string) => responseHeaders.find(({ name }) => name.toLowerCase() === header)?.value;
        updateRequest(
          requestId,
          { status: statusCode, respondedAt: Date.now() },
          type === 'script' ? getValidator(getHeader) : undefined,
        );
      },
      ['responseHeaders'],
    ],
    [
      webRequest.onBeforeRedirect as never,
      ({ requestId, statusCode }) => updateRequest(requestId, { status: statusCode, endedAt: Date.now() }),
    ],
    [webRequest.onCompleted as never, ({ requestId }) => updateRequest(requestId, { endedAt: Date.now() })],
    [
      webRequest.onErrorOccurred,
      ({ requestId, error: failure = 'failed' }) =>
        updateRequest(requestId, { endedAt: Date.now(), failure, cancelled: isCancellation(failure) }),
    ],
  ];
  for (const [event, listener, extraInfo] of listeners)
    event.addListener(
      listener,
      { urls: ['http://*/*', 'https://*/*'], tabId },
      ...((extraInfo ? [extraInfo] : []) as []),
    );
  return () => {
    for (const [event, listener] of listeners) event.removeListener(listener);
  };
}
