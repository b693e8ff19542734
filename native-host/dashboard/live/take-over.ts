/** The user's exclusive control of a tab and of the popups that it opens. */
import PQueue from 'p-queue';
import { ReynardError } from '../../protocol/errors.ts';
import type { Picker } from '../../protocol/takeover.ts';
import { throwIfFormResubmission } from '../../sessions/operations/navigate.ts';
import { Traces } from '../../sessions/resources/traces.ts';
import type { Session } from '../../sessions/session.ts';
import type { Tab } from '../../tab/tab.ts';
import { UserInputDispatcher } from './input.ts';
import type { Gesture } from './messages.ts';
import { signIn } from './sign-in.ts';
import { isTabClosed } from './supervised.ts';

export class Takeover {
  /** False until the agent's current call completes. */
  granted = false;
  readonly #session: Session;
  readonly #onChange: () => void;
  readonly #tabs: Tab[] = [];
  readonly #abortController = new AbortController();
  readonly #gestureQueue = new PQueue({ concurrency: 1 });
  readonly #input: UserInputDispatcher;

  constructor(session: Session, tab: Tab, onChange: () => void) {
    if (tab.takeoverLock.isTakenOver)
      throw new ReynardError('not-actionable', `Tab ${tab.id} is taken over in another view. Hand it back there.`);
    this.#session = session;
    this.#onChange = onChange;
    this.#input = new UserInputDispatcher(session);
    this.#acquireTab(tab);
  }

  /** The open tabs. The displayed tab is last. */
  get tabs(): Tab[] {
    return this.#tabs.filter((tab) => !isTabClosed(tab));
  }

  getOpenPicker(tab: Tab): Picker | undefined {
    return this.#input.getOpenPicker(tab);
  }

  selectTab(tabId: string): void {
    this.#tabs.sort((a, b) => Number(a.id === tabId) - Number(b.id === tabId));
  }

  performGesture(gesture: Gesture): Promise<void> {
    return this.#gestureQueue.add(async () => {
      const tab = this.tabs.at(-1);
      if (!tab || !this.granted) return;
      // A trace records every key. The agent can start one from another tab at any time.
      await this.#session.getResource(Traces)?.endForSecret();
      if (gesture.type === 'dialog') {
        if (tab.dialog) await tab.answerDialog(gesture.accept, gesture.text);
        return this.#input.releasePressedButton();
      }
      if (gesture.type === 'signIn') return signIn(this.#session, tab, gesture);
      if (gesture.type === 'go') return startNavigation(tab, gesture.to);
      await this.#input.dispatchGesture(tab, gesture);
    });
  }

  async end(): Promise<void> {
    await this.#gestureQueue.add(async () => {
      if (!this.granted) return;
      this.granted = false;
      await this.#input.finish(this.#tabs);
      for (const tab of this.tabs) {
        tab.screenshotOrigin = undefined;
        this.#session.notices.add(`A person took over tab ${tab.id} and has handed it back. It may have changed.`);
      }
    });
    this.#abortController.abort();
  }

  #acquireTab(tab: Tab): void {
    const { signal } = this.#abortController;
    // A sign-in often continues in a popup. The session has already registered the popup as a tab.
    const subscription = tab.listen((event) => {
      const popup =
        event.type === 'popupOpened' && this.#session.tabs.all.find(({ driver }) => driver === event.driver);
      if (popup && this.granted) this.#acquireTab(popup);
    });
    signal.addEventListener('abort', () => subscription[Symbol.dispose]());
    this.#tabs.push(tab);
    tab.takeoverLock.acquireForTakeover(signal).then(
      () => {
        this.granted = true;
        this.#onChange();
      },
      () => {},
    );
  }
}

function startNavigation(tab: Tab, to: 'back' | 'forward' | 'refresh'): void {
  if (to === 'refresh') throwIfFormResubmission(tab);
  // Not awaited: the view shows the outcome, and a slow site must not block further input.
  tab.driver.navigate(to).catch(() => {});
}
