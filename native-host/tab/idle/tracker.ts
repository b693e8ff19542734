/** Feeds one tab's events to the page-idle state machine. */

import type { TabEvent } from '../../browser/driver.ts';
import type { NetworkRequest } from '../../protocol/console.ts';
import { type IdleEvent, type IdleState, INITIAL_IDLE_STATE, reduceIdleState } from './state.ts';
import { listPendingRequests } from './steps.ts';
import { IDLE_TIMEOUTS } from './timeouts.ts';

export class IdleTracker {
  state: IdleState = INITIAL_IDLE_STATE;
  readonly #requestIds = new WeakMap<NetworkRequest, number>();
  #lastRequestId = 0;

  dispatch(event: IdleEvent): void {
    this.state = reduceIdleState(this.state, event, Date.now());
  }

  /** The open requests, except the newest, whose end may just not have been reported yet. */
  listPendingUrls(): string[] {
    const now = Date.now();
    return listPendingRequests({ ...this.state, assessment: undefined }, now)
      .filter(({ startedAt }) => now - startedAt > IDLE_TIMEOUTS.requestEvent)
      .map(({ url }) => url);
  }

  handleTabEvent(event: TabEvent): void {
    switch (event.type) {
      case 'navigationCommitted':
      case 'consoleEntryAdded':
      case 'dialogOpened':
      case 'crashed':
      case 'closed':
        return;
      case 'requestStarted':
      case 'responseStarted':
      case 'requestFinished': {
        // The driver updates a request in place, so the state gets a copy.
        const { url, type, navigation, status, failure, cancelled, mayNeverFinish } = event.request;
        const id = this.#requestIds.getOrInsertComputed(event.request, () => ++this.#lastRequestId);
        const request = { id, url, type, navigation, status, failure, cancelled, mayNeverFinish };
        this.dispatch({ type: event.type, request });
        break;
      }
      default:
        this.dispatch(event);
    }
  }
}
