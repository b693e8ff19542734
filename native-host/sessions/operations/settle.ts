/** Waits, with a timeout, for an action's effects: a navigation, requests, popups, downloads and DOM changes. */

import type { RemoteDocument } from '../../browser/extension-link/link.ts';
import { hasCode, quote } from '../../protocol/errors.ts';
import type { Notice } from '../../protocol/notices.ts';
import type { PageActivity } from '../../protocol/page.ts';
import { removeUrlFragment } from '../../runtime/text.ts';
import { raceWithTimeout } from '../../runtime/waiting.ts';
import { STREAM_THRESHOLD_MS } from '../../tab/network-log.ts';
import { FRAME_RESPONSE_TIMEOUT_MS } from '../reading/frame-merging.ts';
import { createNavigationError, createNavigationTimeoutError, POPUP_OR_DOWNLOAD_TIMEOUT_MS } from './navigate.ts';
import { recordParsingState } from './parsing.ts';
import type { TabOperation } from './tab-operation.ts';

const SETTLE_TIMEOUT_MS = 2000;
/** The maximum delay before the browser reports a navigation that the page has started. */
export const NAVIGATION_EVENT_TIMEOUT_MS = 1000;
const REQUEST_EVENT_TIMEOUT_MS = 300;
const MAX_ROUNDS = 12;

/** The wait for one action's effects. Created before the action; `wait` may be called again if more effects follow. */
export class Settling {
  /** Whether the page may have pending timers. */
  hasPendingTimers = false;
  /** The action's target document. */
  targetDocument: RemoteDocument | undefined;
  /** Set if the latest action only set a field's value. Unlike typing, a choice fires `change`, which may submit. */
  fillKind: 'typed' | 'chosen' | undefined;
  readonly #operation: TabOperation;
  readonly #initialTopDocument: RemoteDocument | undefined;
  readonly #initialDocuments: Set<RemoteDocument>;
  readonly #initialPopupAndDownloadCount: number;
  #deadline: number | undefined;
  #parsingNotices: Notice[] = [];
  #hasWaitedForLateFrames = false;

  constructor(operation: TabOperation) {
    const { tab } = operation;
    this.#operation = operation;
    this.#initialTopDocument = tab.top;
    this.#initialDocuments = new Set(tab.docs);
    this.#initialPopupAndDownloadCount = tab.popupAndDownloadCount;
    tab.pendingPopupCount = 0;
    tab.awaitsChooser = false;
    tab.network.startWatching();
  }

  get remainingMs(): number {
    this.#deadline ??= Date.now() + SETTLE_TIMEOUT_MS;
    return this.#deadline - Date.now();
  }

  /** Whether the action led to a popup or a download. */
  get hasNewPopupOrDownload(): boolean {
    return this.#operation.tab.popupAndDownloadCount > this.#initialPopupAndDownloadCount;
  }

  /** Whether the next action must wait. Filling a field seldom has effects, and the next target is awaited anyway. */
  async shouldBlockNextStep(): Promise<boolean> {
    const { targetDocument: acted, fillKind: filled } = this;
    if (!filled || this.#operation.tab.network.newNavigation) return true;
    if (filled === 'typed' || !acted) return false;
    return this.#operation
      .callPage(acted, 'leaves')
      .catch((error) => hasCode(error, 'page-changed') || Promise.reject(error));
  }

  async wait(): Promise<void> {
    const operation = this.#operation;
    const { tab } = operation;
    const { network } = tab;
    for (let round = 0; round < MAX_ROUNDS; round++) {
      await this.#waitForNavigation();
      const [navigation, top, roundStartedAt] = [network.navigation, await operation.getTopDocument(), Date.now()];
      const knownDocuments = new Set(tab.docs);
      const activity = await this.#waitForDomIdle(top);
      const hasNavigated = (): boolean => network.navigation !== navigation || !top.alive;
      if (activity?.leaving)
        await operation.waitUntil(() => hasNavigated() || this.hasNewPopupOrDownload, NAVIGATION_EVENT_TIMEOUT_MS);
      if (hasNavigated() || !activity) continue;
      await this.#waitForLateFramesAndPopups();
      if (tab.docs.some((doc) => !knownDocuments.has(doc)) && this.remainingMs > 0) continue;
      const isBusy = (): boolean =>
        network.pending.length > 0 || tab.pendingPopupCount > 0 || tab.awaitsChooser || tab.downloads.size > 0;
      if (this.remainingMs <= 0 || !(isBusy() || network.hasRequestEndedSince(roundStartedAt))) return;
      // No event fires when a response is reclassified as a stream, so this polls.
      while (isBusy() && !hasNavigated() && this.remainingMs > 0)
        await operation.waitUntil(
          () => !isBusy() || hasNavigated(),
          Math.min(this.remainingMs, STREAM_THRESHOLD_MS / 4),
        );
    }
  }

  /** Whether a request is pending or ended after `since`. Its event can arrive after the page's idle report. */
  async waitForLateRequest(since: number): Promise<boolean> {
    const { network } = this.#operation.tab;
    const hasRequest = (): boolean => network.pending.length > 0 || network.hasRequestEndedSince(since);
    return Boolean(await this.#operation.waitUntil(hasRequest, since + REQUEST_EVENT_TIMEOUT_MS - Date.now()));
  }

  /** Returns notices for what was still pending when the wait ended. */
  getPendingNotices(): (Notice | string)[] {
    const { network, downloads } = this.#operation.tab;
    const [firstRequest, ...otherRequests] = network.pending;
    return [
      ...this.#parsingNotices,
      ...(firstRequest
        ? [
            `Still waiting for ${quote(firstRequest.url)}${otherRequests.length ? ` and ${otherRequests.length} more` : ''}.`,
          ]
        : []),
      ...[...downloads].map(({ name }) => `Still downloading ${quote(name)}. A later reply gives its path.`),
    ];
  }

  /** A frame's document is reported after its request, and a popup's window may be slow to open. */
  async #waitForLateFramesAndPopups(): Promise<void> {
    const operation = this.#operation;
    const { tab } = operation;
    if (this.#hasWaitedForLateFrames || !(tab.network.hasFrameResponse || tab.pendingPopupCount > 0)) return;
    this.#hasWaitedForLateFrames = true;
    const hasNewFrame = (): boolean => tab.docs.some((doc) => doc.frame !== 0 && !this.#initialDocuments.has(doc));
    await operation.waitUntil(
      () => !tab.network.hasFrameResponse || hasNewFrame() || this.hasNewPopupOrDownload,
      NAVIGATION_EVENT_TIMEOUT_MS,
    );
    await operation.waitUntil(
      () => tab.pendingPopupCount <= 0 || this.hasNewPopupOrDownload,
      POPUP_OR_DOWNLOAD_TIMEOUT_MS,
    );
  }

  async #waitForNavigation(): Promise<void> {
    const operation = this.#operation;
    const { tab } = operation;
    const { navigationTimeoutMs } = operation.session.settings;
    // A document's detachment may be reported before the navigation request that caused it.
    if (this.#initialTopDocument && !tab.top)
      await operation.waitUntil(() => tab.top ?? tab.network.newNavigation, NAVIGATION_EVENT_TIMEOUT_MS);
    if (!tab.network.newNavigation) return;
    const isDocumentReplaced = (): boolean => tab.top !== undefined && tab.top !== this.#initialTopDocument;
    // The extension and the driver use separate channels, so their events may arrive in either order.
    const hasCommitted = (startedAt: number): boolean =>
      isDocumentReplaced() && (tab.topAttachedAt >= startedAt || tab.network.navigation?.endedAt !== undefined);
    const isNavigationDone = (): boolean => {
      const { status = 0, failure, startedAt = 0 } = tab.network.navigation ?? {};
      return (
        Boolean(failure) ||
        status === 204 ||
        status === 205 ||
        this.hasNewPopupOrDownload ||
        (status > 0 && hasCommitted(startedAt))
      );
    };
    // A document that was reported before its request, and never finishes loading, is identified only by its URL.
    const isNavigationLikelyDone = (): boolean => {
      const { status, url = '' } = tab.network.navigation ?? {};
      return Boolean(status) && isDocumentReplaced() && removeUrlFragment(tab.url) === removeUrlFragment(url);
    };
    if (!isNavigationDone()) this.#deadline = undefined;
    const deadline = Date.now() + navigationTimeoutMs;
    do {
      if (
        Date.now() > deadline ||
        !(await operation.waitUntil(() => isNavigationDone() || isNavigationLikelyDone(), deadline - Date.now()))
      ) {
        tab.driver.stopLoading();
        throw createNavigationTimeoutError(tab, navigationTimeoutMs);
      }
      // The previous page may have had the same URL.
    } while (!(await operation.waitUntil(isNavigationDone, NAVIGATION_EVENT_TIMEOUT_MS)) && !isNavigationLikelyDone());
    const request = tab.network.navigation;
    if (!request?.failure || (request.status && hasCommitted(request.startedAt))) return;
    // Firefox reports a download's failure as its navigation's too.
    if (request.status === 200 && this.hasNewPopupOrDownload) return;
    if (!request.cancelled) throw createNavigationError(tab, request);
    // A navigation that turns into a download is cancelled first.
    if (request.status === 200)
      await operation.waitUntil(() => this.hasNewPopupOrDownload, POPUP_OR_DOWNLOAD_TIMEOUT_MS);
  }

  /** Resolves to undefined if `top` was detached meanwhile. */
  async #waitForDomIdle(top: RemoteDocument): Promise<PageActivity | undefined> {
    const operation = this.#operation;
    operation.tab.driver.bringToFront?.();
    const frames = operation.tab.docs.filter(
      (doc) => doc !== top && (!this.#initialDocuments.has(doc) || doc === this.targetDocument),
    );
    const pendingFrameActivities = frames.map((doc) =>
      raceWithTimeout(
        FRAME_RESPONSE_TIMEOUT_MS,
        doc.call('quiet').catch(() => undefined),
      ),
    );
    try {
      const activity = await operation.callPage(top, 'quiet');
      const frameActivities = await operation.run(() => Promise.all(pendingFrameActivities));
      for (const documentActivity of [activity, ...frameActivities]) {
        this.hasPendingTimers ||= documentActivity?.timers ?? false;
        if (documentActivity?.heldBack)
          operation.call.notices.add(`${quote(documentActivity.heldBack)} is for another program, and was not opened.`);
      }
      this.#parsingNotices = recordParsingState(top, activity.parsing);
      if (activity.parsing === 'under-way') this.#deadline = 0;
      const navigatingFrames = frames.filter((_doc, index) => frameActivities[index]?.leaving);
      if (navigatingFrames.length)
        await operation.waitUntil(
          () =>
            operation.tab.network.pending.length > 0 ||
            this.hasNewPopupOrDownload ||
            navigatingFrames.every((doc) => !doc.alive),
          NAVIGATION_EVENT_TIMEOUT_MS,
        );
      return activity;
    } catch (error) {
      if (hasCode(error, 'page-changed')) return undefined;
      throw error;
    }
  }
}
