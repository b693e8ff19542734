/** A call's exclusive access to a tab. Its work is aborted by cancellation, a dialog, a crash or a hang. */
import type { RemoteDocument } from '../../browser/extension-link/link.ts';
import { hasCode, quote, ReynardError } from '../../protocol/errors.ts';
import type { PageMethods } from '../../protocol/page.ts';
import { pause, raceWithSignal } from '../../runtime/waiting.ts';
import { HANG_TIMEOUT_MS, isHung } from '../../tab/hang-detection.ts';
import { awaitCause } from '../../tab/losses.ts';
import type { Tab } from '../../tab/tab.ts';
import type { Call } from '../call.ts';
import type { Session } from '../session.ts';

const PING_AFTER_MS = 500;
/** Serializing a very large page also makes it unresponsive. */
const READ_TIMEOUT_MS = 45_000;
const READ_METHODS = new Set<keyof PageMethods>(['read', 'html', 'query', 'hasText', 'stats']);
const DOCUMENT_TIMEOUT_MS = 3000;
const READ_RETRIES = 2;

export function withTab<T>(call: Call, tab: Tab, work: (operation: TabOperation) => Promise<T>): Promise<T> {
  const { signal } = call;
  const { takeoverLock: control, operationQueue: turns } = tab;
  const startOperation = (): Promise<T> => {
    tab.driver.bringToFront?.();
    const operation = new TabOperation(call, tab);
    return work(operation).finally(() => (call.mayEcho ||= operation.mayEcho));
  };
  return control.runWithTakeoverProgress(call, () =>
    turns.add(() => control.runAsAgent(signal, startOperation), { signal }),
  );
}

export class TabOperation {
  readonly call: Call;
  readonly session: Session;
  readonly tab: Tab;

  constructor(call: Call, tab: Tab) {
    this.call = call;
    this.session = call.session;
    this.tab = tab;
  }

  /** Whether the tab shows a document that a secret may have been typed into, or the next document after it. */
  get mayEcho(): boolean {
    const { lastMaskedAt: hiddenAt } = this.session.secrets;
    const { urlRequestedAt: addressedAt, previousTopAttachedAt: previousTopSince, network } = this.tab;
    return addressedAt < hiddenAt && (previousTopSince <= hiddenAt || network.navigation?.method === 'POST');
  }

  /** Starts `work` unless the call or the tab is already interrupted, and stops waiting for it when either is. */
  async run<T>(
    work: () => Promise<T>,
    { doc, hangTimeoutMs = HANG_TIMEOUT_MS }: { doc?: RemoteDocument; hangTimeoutMs?: number } = {},
  ): Promise<T> {
    const { interruption } = this.tab;
    const { signal } = this.call;
    signal.throwIfAborted();
    interruption.throwIfAborted();
    const hangDetection = Promise.withResolvers<never>();
    let finished = false;
    const checkForHang = async (): Promise<void> => {
      if (await isHung(doc ?? this.tab.top, hangTimeoutMs)) hangDetection.reject(this.#createUnresponsiveError());
      else if (!finished) timer = setTimeout(checkForHang, PING_AFTER_MS);
    };
    let timer = Number.isFinite(hangTimeoutMs) ? setTimeout(checkForHang, PING_AFTER_MS) : undefined;
    try {
      return await raceWithSignal(raceWithSignal(Promise.race([work(), hangDetection.promise]), interruption), signal);
    } catch (error) {
      if (!(error instanceof ReynardError) && /closed|crashed|no such frame/i.test(String(error)))
        await awaitCause(this.tab.interruption);
      if (hasCode(error, 'page-changed')) this.tab.interruption.throwIfAborted();
      throw error;
    } finally {
      finished = true;
      clearTimeout(timer);
    }
  }

  /** Like `run`, for `work` that changes a page and so must never be retried. */
  act<T>(work: () => Promise<T>, delivered?: () => Promise<unknown>): Promise<T> {
    return this.run(() => {
      this.call.mayHaveActed = true;
      const pendingResult = work();
      this.call.delivered = delivered ?? (() => pendingResult);
      return pendingResult;
    });
  }

  /** Calls a document's content script. */
  async callPage<M extends keyof PageMethods>(
    doc: RemoteDocument,
    method: M,
    ...params: Parameters<PageMethods[M]>
  ): Promise<Awaited<ReturnType<PageMethods[M]>>> {
    const sendRequest = () => doc.call(method, ...params);
    if (!READ_METHODS.has(method)) return this.run(sendRequest, { doc });
    // A ping just before the read distinguishes a hung page from a large one.
    const [, result] = await Promise.all([
      this.callPage(doc, 'ping'),
      this.run(sendRequest, { doc, hangTimeoutMs: READ_TIMEOUT_MS }),
    ]);
    return result;
  }

  /** Like `callPage`, for a method that may change the page and open a dialog. `hasActed` tests its result. */
  async callPageAction<M extends keyof PageMethods>(
    hasActed: (result: Awaited<ReturnType<PageMethods[M]>>) => boolean,
    doc: RemoteDocument,
    method: M,
    ...params: Parameters<PageMethods[M]>
  ): Promise<Awaited<ReturnType<PageMethods[M]>>> {
    const { call } = this;
    const previousMayHaveActed = call.mayHaveActed;
    try {
      const result = await this.act(
        () => doc.call(method, ...params),
        () => doc.callWithRetry('ping'),
      );
      call.mayHaveActed = previousMayHaveActed || hasActed(result);
      call.delivered = undefined;
      return result;
    } catch (error) {
      if (hasCode(error, 'bad-arguments', 'not-actionable', 'stale-ref')) call.mayHaveActed = previousMayHaveActed;
      throw error;
    }
  }

  /** Waits for a condition on the tab's state. */
  waitUntil<T>(condition: () => T, ms: number): Promise<T | undefined> {
    return this.run(
      () => this.tab.changes.waitUntil(condition, ms, AbortSignal.any([this.call.signal, this.tab.interruption])),
      { hangTimeoutMs: Infinity },
    );
  }

  /** Sleeps for `ms`. If a takeover starts meanwhile, also waits until it ends. */
  async sleep(ms: number): Promise<void> {
    const { signal } = this.call;
    const sleepPromise = pause(ms, AbortSignal.any([signal, this.tab.interruption])).catch(() => {});
    await this.tab.takeoverLock.releaseWhileWaiting(signal, sleepPromise);
    signal.throwIfAborted();
    this.tab.interruption.throwIfAborted();
  }

  async getTopDocument(): Promise<RemoteDocument> {
    const { tab } = this;
    const hasNavigationFailed = (): boolean => {
      const { failure, cancelled, status, endedAt = 0 } = tab.network.navigation ?? {};
      // The old document remains briefly before the error page replaces it.
      return Boolean(failure) && !cancelled && !status && tab.topAttachedAt <= endedAt;
    };
    await this.waitUntil(() => tab.top ?? hasNavigationFailed(), DOCUMENT_TIMEOUT_MS);
    if (tab.top && !hasNavigationFailed()) return tab.top;
    const pageDescription = hasNavigationFailed() ? `the browser's error page for ${quote(tab.url)}` : quote(tab.url);
    throw new ReynardError(
      'unsupported',
      `Tab ${tab.id} shows ${pageDescription}, which has no document to read or operate. Go back, refresh, or open another address.`,
    );
  }

  /** Runs `read`, which must have no side effects, and retries it if the page navigates meanwhile. */
  async retryOnNavigation<T>(read: () => Promise<T>): Promise<T> {
    for (let retries = 0; ; retries++) {
      try {
        return await read();
      } catch (error) {
        if (retries === READ_RETRIES || !hasCode(error, 'page-changed')) throw error;
      }
    }
  }

  #createUnresponsiveError(): ReynardError {
    return new ReynardError(
      'page-unresponsive',
      `A script keeps tab ${this.tab.id} from answering. Try again if it is only busy, restart it with camofox_act "refresh", or close the tab.`,
    );
  }
}
