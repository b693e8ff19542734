/** One user's view of a tab. Streams screenshots until their page disconnects, which also ends its takeover. */

import { ReynardError, toFailure } from '../../protocol/errors.ts';
import { ChangeNotifier, raceWithSignal, raceWithTimeout } from '../../runtime/waiting.ts';
import type { Session } from '../../sessions/session.ts';
import type { Tab } from '../../tab/tab.ts';
import { describeFailure } from '../operator-text.ts';
import type { Command, LiveEvents, LiveState } from './messages.ts';
import { getChallenge } from './sign-in.ts';
import { isTabClosed } from './supervised.ts';
import { Takeover } from './take-over.ts';

export type SendEvent = <E extends keyof LiveEvents>(event: E, data: LiveEvents[E]) => Promise<void>;

const VIEWING_FRAME_INTERVAL_MS = 300;
const TAKEOVER_FRAME_INTERVAL_MS = 80;
/** Playwright serializes the screenshots of a page, so one that hangs would block the agent's. */
const SCREENSHOT_TIMEOUT_MS = 5000;

export class LiveView {
  readonly id: string = crypto.randomUUID();
  readonly #session: Session;
  readonly #tab: Tab;
  readonly #changes = new ChangeNotifier();
  #stale = false;
  #ended = false;
  #takeover: Takeover | undefined;

  constructor(session: Session, tab: Tab) {
    this.#session = session;
    this.#tab = tab;
  }

  async stream(sendEvent: SendEvent, disconnectSignal: AbortSignal): Promise<void> {
    let lastStateJson = '';
    let lastScreenshot: Buffer | undefined;
    try {
      while (!disconnectSignal.aborted) {
        this.#stale = false;
        const tab = this.#takeover?.tabs.at(-1) ?? this.#tab;
        if (isTabClosed(tab)) return await sendEvent('end', `Tab ${tab.id} is closed.`);
        const state = this.#getState(tab);
        if (lastStateJson !== (lastStateJson = JSON.stringify(state))) await sendEvent('state', state);
        const screenshot = await captureScreenshot(tab, disconnectSignal);
        if (screenshot && !lastScreenshot?.equals(screenshot)) await sendEvent('frame', screenshot.toString('base64'));
        lastScreenshot = screenshot ?? lastScreenshot;
        await this.#changes.waitUntil(
          () => this.#stale,
          this.#takeover ? TAKEOVER_FRAME_INTERVAL_MS : VIEWING_FRAME_INTERVAL_MS,
        );
      }
    } finally {
      this.#ended = true;
      await this.#takeover?.end();
    }
  }

  async handleCommand(command: Command): Promise<void> {
    // A takeover that began after the stream ended would never be released.
    if (this.#ended) return;
    const takeover = this.#takeover;
    if (command.type === 'takeOver')
      this.#takeover ??= new Takeover(this.#session, this.#tab, () => this.#requestRefresh());
    else if (command.type === 'handBack') {
      await takeover?.end();
      this.#takeover = undefined;
    } else if (!takeover?.granted)
      throw new ReynardError('not-actionable', 'The agent has the tab. Take it over first.');
    else if (command.type === 'show') takeover.selectTab(command.tabId);
    else await takeover.performGesture(command);
    this.#requestRefresh();
  }

  #requestRefresh(): void {
    this.#stale = true;
    this.#changes.notify();
  }

  #getState(tab: Tab): LiveState {
    const { dialog, interruption, takeoverLock: control } = tab;
    const takeover = this.#takeover;
    const takeoverTabs = takeover?.tabs ?? [];
    return {
      view: this.id,
      tabId: tab.id,
      control: takeover ? (takeover.granted ? 'person' : 'asked') : control.isTakenOver ? 'other' : 'agent',
      held: takeoverTabs.map(({ id }) => id).sort(),
      waitingCalls: takeoverTabs.reduce((sum, takeoverTab) => sum + takeoverTab.takeoverLock.waitingCallCount, 0),
      picker: takeover?.getOpenPicker(tab),
      challenge: getChallenge(tab),
      ...this.#session.secrets.mask({
        url: tab.url,
        dialog: dialog && { type: dialog.type, message: dialog.message },
        trouble: interruption.aborted && !dialog ? describeFailure(toFailure(interruption.reason)) : undefined,
      }),
    };
  }
}

/** Returns undefined if the page cannot be captured: while a dialog is open, or during a navigation. */
async function captureScreenshot(tab: Tab, disconnectSignal: AbortSignal): Promise<Buffer | undefined> {
  if (tab.interruption.aborted) return undefined;
  const screenshot = raceWithTimeout(SCREENSHOT_TIMEOUT_MS, tab.driver.takeScreenshot({ format: 'jpeg' }));
  return raceWithSignal(raceWithSignal(screenshot, tab.interruption), disconnectSignal).catch(() => undefined);
}
