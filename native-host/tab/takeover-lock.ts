/** Mutual exclusion on a tab between the agent and a human takeover. */
import { EventEmitter, once } from 'node:events';
import type { WaitingCall } from '../browser/supervision/engines.ts';
import { raceWithSignal } from '../runtime/waiting.ts';

/** Clients time out a call that sends no progress notifications. */
const PROGRESS_INTERVAL_MS = 10_000;

export class TakeoverLock {
  readonly #events = new EventEmitter<{ granted: []; released: []; idle: [] }>().setMaxListeners(0);
  readonly #tabId: string;
  /** True while a takeover is active, or is waiting for the agent's current call to finish. */
  #claimed = false;
  #granted = false;
  #activeCallCount = 0;
  #waitingCallCount = 0;

  constructor(tabId: string) {
    this.#tabId = tabId;
  }

  get isTakenOver(): boolean {
    return this.#claimed;
  }

  /** The number of agent calls that are waiting for the takeover to end. */
  get waitingCallCount(): number {
    return this.#waitingCallCount;
  }

  /** Acquires the lock for a takeover until `releaseSignal` aborts. Resolves once the agent has released it. */
  async acquireForTakeover(releaseSignal: AbortSignal): Promise<void> {
    releaseSignal.throwIfAborted();
    this.#claimed = true;
    releaseSignal.addEventListener('abort', () => {
      this.#claimed = this.#granted = false;
      this.#events.emit('released');
    });
    if (this.#activeCallCount) await once(this.#events, 'idle', { signal: releaseSignal });
    releaseSignal.throwIfAborted();
    this.#granted = true;
    this.#events.emit('granted');
  }

  /** Runs `work`. While a takeover is active, suspends the timeout of `call` and sends it progress notifications. */
  async runWithTakeoverProgress<T>(call: WaitingCall, work: () => Promise<T>): Promise<T> {
    let notificationCount = 0;
    const reportProgress = (): void =>
      call.progress({
        progress: ++notificationCount,
        message: `Waiting for the person who has taken over tab ${this.#tabId}`,
      });
    const suspendTimeout = async (): Promise<void> => {
      const timer = setInterval(reportProgress, PROGRESS_INTERVAL_MS);
      reportProgress();
      this.#waitingCallCount++;
      await call.untimed(this.#waitForRelease(call.signal)).catch(() => {});
      this.#waitingCallCount--;
      clearInterval(timer);
    };
    if (this.#granted) void suspendTimeout();
    this.#events.on('granted', suspendTimeout);
    try {
      return await work();
    } finally {
      this.#events.off('granted', suspendTimeout);
    }
  }

  /** Waits until no takeover is active, then runs `work` and blocks takeovers meanwhile. Rejects if `signal` aborts. */
  async runAsAgent<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    while (this.#claimed) await this.#waitForRelease(signal);
    this.#activeCallCount++;
    try {
      return await work();
    } finally {
      this.#releaseAgentLock();
    }
  }

  /** Call within `runAsAgent`: releases the lock until `wait` settles, so that a takeover can start. */
  async releaseWhileWaiting(signal: AbortSignal, wait: Promise<unknown>): Promise<void> {
    this.#releaseAgentLock();
    try {
      await wait;
      while (this.#claimed) await this.#waitForRelease(signal);
    } finally {
      this.#activeCallCount++;
    }
  }

  /** Resolves once no takeover is active. For actions that run without a `TabOperation`, such as closing the tab. */
  waitUntilReleased(call: WaitingCall): Promise<void> {
    return this.runWithTakeoverProgress(call, () => this.#waitForRelease(call.signal));
  }

  #releaseAgentLock(): void {
    if (--this.#activeCallCount === 0) this.#events.emit('idle');
  }

  async #waitForRelease(signal: AbortSignal): Promise<void> {
    if (this.#claimed) await raceWithSignal(once(this.#events, 'released', { signal }), signal);
  }
}
