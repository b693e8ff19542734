/** A tab's recent requests. */
import type { NetworkRequest } from '../protocol/console.ts';
import { keepNewest } from '../runtime/keep-newest.ts';
import { removeUrlFragment } from '../runtime/text.ts';

const API_TYPES = new Set(['document', 'fetch', 'xhr', 'websocket', 'eventsource', 'ping', 'beacon']);
const HISTORY_LENGTH = 50;

function isApiCall({ type }: NetworkRequest): boolean {
  return API_TYPES.has(type);
}

export class NetworkLog {
  /** The latest request for the top document. */
  navigation: NetworkRequest | undefined;
  /** The number of this page's requests that were evicted from the log. */
  dropped = 0;
  readonly #limit: number;
  readonly #apiCalls = new Set<NetworkRequest>();
  readonly #assets = new Set<NetworkRequest>();
  /** The URLs whose latest document was the response to a POST. */
  readonly #postedUrls = new Set<string>();

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** API calls first. */
  get requests(): NetworkRequest[] {
    return [...this.#apiCalls, ...this.#assets];
  }

  wasPosted(url: string): boolean {
    return this.#postedUrls.has(removeUrlFragment(url));
  }

  recordRequest(request: NetworkRequest): void {
    if (request.navigation) this.#recordNavigation(request);
    const retainedRequests = isApiCall(request) ? this.#apiCalls : this.#assets;
    retainedRequests.add(request);
    const [oldest = request] = retainedRequests;
    if (retainedRequests.size > this.#limit && oldest.startedAt >= (this.navigation?.startedAt ?? 0)) this.dropped++;
    keepNewest(retainedRequests, this.#limit);
  }

  clear(): void {
    this.#apiCalls.clear();
    this.#assets.clear();
    this.dropped = 0;
  }

  #recordNavigation(request: NetworkRequest): void {
    this.navigation = request;
    this.dropped = 0;
    this.#postedUrls.delete(removeUrlFragment(request.url));
    if (request.method === 'POST') this.#postedUrls.add(removeUrlFragment(request.url));
    keepNewest(this.#postedUrls, HISTORY_LENGTH);
  }
}
