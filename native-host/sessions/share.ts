/** The lifecycle of one shared operator tab, from the `began` event until either side ends the sharing. */
import type { ExtensionLink } from '../browser/extension-link/link.ts';
import { SharedDriver } from '../browser/shared-tab/driver.ts';
import { quote } from '../protocol/errors.ts';
import type { SharedTabEvent } from '../protocol/sharing.ts';
import type { Tab } from '../tab/tab.ts';
import type { Session } from './session.ts';

type SharingBeganEvent = Extract<SharedTabEvent, { event: 'began' }>;

export class TabShare {
  readonly #link: ExtensionLink;
  /** The browser's id for the tab. */
  readonly #id: number;
  readonly #beganEvent: SharingBeganEvent;
  readonly #driver: SharedDriver;
  /** Set once the tab is assigned to a session. */
  #assignment: { session: Session; tab: Tab } | undefined;
  #hasEnded = false;

  constructor(link: ExtensionLink, id: number, beganEvent: SharingBeganEvent) {
    this.#link = link;
    this.#id = id;
    this.#beganEvent = beganEvent;
    this.#driver = new SharedDriver(link, id, beganEvent, () =>
      this.release(this.#assignment?.session.ended.aborted ? 'the session ended' : 'the agent let it go'),
    );
  }

  get isUnassigned(): boolean {
    return !this.#assignment && !this.#hasEnded;
  }

  assignToSession(session: Session): void {
    this.#driver.remoteTab = this.#link.getTab(this.#id);
    const tab = session.tabs.add(this.#driver);
    this.#assignment = { session, tab };
    tab.title = this.#beganEvent.title;
    for (const entry of this.#beganEvent.entries) tab.console.add(entry);
    session.notices.add(
      `The operator shared tab ${tab.id} from their own browser, at ${quote(tab.url)}. It has their login.`,
    );
    this.#link.call('assigned', { tab: this.#id, session: session.id, tabId: tab.id }).catch(() => {});
  }

  handleEvent(sharedTabEvent: SharedTabEvent): void {
    this.#driver.handleEvent(sharedTabEvent);
    const { session, tab } = this.#assignment ?? {};
    if (sharedTabEvent.event === 'ended') this.end(sharedTabEvent.why);
    else if (sharedTabEvent.event === 'dialogClosed' && tab?.dialog) void tab.answerDialog(false);
    else if (sharedTabEvent.event === 'popup')
      session?.notices.add(`Tab ${tab?.id} opened another tab, which is not shared.`);
  }

  /** Ends the sharing from the host's side. */
  release(reason: string): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.#link.call('release', { tab: this.#id, why: reason }).catch(() => {});
    void this.#assignment?.tab.close();
  }

  /** Handles the end of the sharing from the operator's side. */
  end(reason: string): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    if (!this.#assignment) return;
    const { session, tab } = this.#assignment;
    const message = `Tab ${tab.id} is no longer shared: ${reason}.`;
    // A pending operation on the tab reports this in its own error.
    if (!tab.operationQueue.pending) session.notices.add(message);
    void tab.close(message);
  }
}
