/** Dispatches the user's mouse and keyboard input to a tab. */

import type { RemoteDocument } from '../../browser/extension-link/link.ts';
import { ReynardError } from '../../protocol/errors.ts';
import type { Picker } from '../../protocol/takeover.ts';
import { raceWithSignal, raceWithTimeout } from '../../runtime/waiting.ts';
import type { Session } from '../../sessions/session.ts';
import { awaitCause } from '../../tab/losses.ts';
import type { Tab } from '../../tab/tab.ts';
import { parseChord } from '../../tools/act/keyboard.ts';
import { callDocuments, type Focus, findFocus } from './documents.ts';
import type { Gesture } from './messages.ts';
import { PasswordTracker } from './passwords.ts';

type MouseButtonGesture = Extract<Gesture, { type: 'down' | 'up' }>;
export type InputGesture = Extract<Gesture, { type: 'move' | 'down' | 'up' | 'wheel' | 'key' | 'text' | 'pick' }>;

const INPUT_TIMEOUT_MS = 10_000;
/** A pasted code is typed key by key, so that it fills a segmented input. Longer text is inserted at once. */
const KEY_BY_KEY_TEXT = /^[ -~]{1,12}$/;
const PICKER_KEY = /^(Enter|Alt\+Arrow(Up|Down))$/;

export class UserInputDispatcher {
  readonly #passwords: PasswordTracker;
  readonly #preparedDocs = new Set<RemoteDocument>();
  #pressed: { tab: Tab; button: MouseButtonGesture['button'] } | undefined;
  #openPicker: { tab: Tab; doc: RemoteDocument; picker: Picker } | undefined;

  constructor(session: Session) {
    this.#passwords = new PasswordTracker(session);
  }

  getOpenPicker(tab: Tab): Picker | undefined {
    return this.#openPicker?.tab === tab && this.#openPicker.doc.alive ? this.#openPicker.picker : undefined;
  }

  async dispatchGesture(tab: Tab, gesture: InputGesture): Promise<void> {
    if (tab.interruption.aborted) return;
    const { mouse } = tab.driver;
    if (gesture.type === 'move' || gesture.type === 'wheel') {
      return sendInput(tab, async () => {
        await mouse.move(gesture.x, gesture.y);
        // WebDriver BiDi accepts only integers, whereas touchpads and swipes produce fractions.
        if (gesture.type === 'wheel') await mouse.wheel?.(Math.round(gesture.dx), Math.round(gesture.dy));
      });
    }
    if (gesture.type === 'pick') return this.#closePicker(tab, gesture.value);
    if (gesture.type === 'up') return this.#releaseButton(tab, gesture);
    const hadPicker = this.getOpenPicker(tab);
    await this.#closePicker(tab);
    await this.#prepareDocuments(tab);
    if (gesture.type === 'key') return this.#pressKey(tab, gesture.chord);
    if (gesture.type === 'text') return this.#enterText(tab, gesture.text);
    // As in a browser, a click outside an open picker only closes it.
    if (hadPicker) return;
    this.#passwords.commit();
    this.#pressed = { tab, button: gesture.button };
    await sendInput(tab, async () => {
      await mouse.move(gesture.x, gesture.y);
      await mouse.down({ button: gesture.button, clickCount: gesture.clicks });
    });
  }

  /** A button that is still down would turn the next mouse move into a drag. */
  async releasePressedButton(): Promise<void> {
    if (!this.#pressed) return;
    const { tab, button } = this.#pressed;
    this.#pressed = undefined;
    await sendInput(tab, () => tab.driver.mouse.up({ button }));
  }

  /** Restores the documents' normal behaviour. `tabs` are all those of the takeover, including closed ones. */
  async finish(tabs: Tab[]): Promise<void> {
    await this.releasePressedButton().catch(() => {});
    await this.#passwords.finish(tabs);
    await callDocuments([...this.#preparedDocs], (doc) => doc.callWithRetry('endTakeover'));
  }

  async #prepareDocuments(tab: Tab): Promise<void> {
    const docs = tab.docs.filter((doc) => !this.#preparedDocs.has(doc));
    for (const doc of docs) this.#preparedDocs.add(doc);
    await callDocuments(docs, (doc) => doc.call('beginTakeover'));
  }

  async #releaseButton(tab: Tab, { x, y, button, clicks }: MouseButtonGesture): Promise<void> {
    if (!this.#pressed) return;
    this.#pressed = undefined;
    const { mouse } = tab.driver;
    await sendInput(tab, async () => {
      await mouse.move(x, y);
      await mouse.up({ button, clickCount: clicks });
    });
    await this.#inspectPage(tab);
  }

  async #pressKey(tab: Tab, chord: string): Promise<void> {
    const keys = parseChord(chord);
    if (keys === 'Backspace' || keys === 'Delete')
      this.#passwords.maskEdit(await waitForPageResponse(tab, findFocus(tab)), { key: keys });
    else this.#passwords.commit();
    await sendInput(tab, () => tab.driver.keyboard.press(keys));
    if (PICKER_KEY.test(keys) || /Backspace|Delete|\+[yz]$/i.test(keys)) await this.#inspectPage(tab);
  }

  async #enterText(tab: Tab, input: string): Promise<void> {
    const focus = await waitForPageResponse(tab, findFocus(tab));
    // The drivers turn a line break into Enter, which submits a form. A browser's own paste never does.
    const text = focus?.multiline ? input.replace(/\r\n?/g, '\n') : toSingleLine(input);
    if (!text || tab.interruption.aborted) return;
    if (text.length > 1 && KEY_BY_KEY_TEXT.test(text)) {
      for (const character of text) await this.#enterText(tab, character);
      return;
    }
    this.#passwords.maskEdit(focus, { text });
    await sendInput(tab, () => insertText(tab, focus, text));
    if (text === ' ') await this.#inspectPage(tab);
    else if (focus && (focus.password || text.length > 1)) await this.#passwords.maskRecordedValues([focus.doc]);
  }

  /** Collects what the latest input caused in the focused document: password values and an opened picker. */
  async #inspectPage(tab: Tab): Promise<void> {
    const focus = tab.top && (await waitForPageResponse(tab, findFocus(tab, 0)));
    if (!focus) return;
    this.#openPicker = focus.picker && { tab, doc: focus.doc, picker: focus.picker };
    await this.#passwords.maskRecordedValues([focus.doc]);
  }

  async #closePicker(tab: Tab, value?: string): Promise<void> {
    const doc = this.#openPicker?.doc;
    this.#openPicker = undefined;
    if (doc)
      await waitForPageResponse(
        tab,
        doc.call('closePicker', { value }).catch(() => {}),
      );
  }
}

function toSingleLine(text: string): string {
  return text
    .split(/[\r\n]+/)
    .filter(Boolean)
    .join(' ');
}

async function insertText({ driver }: Tab, focus: Focus | undefined, text: string): Promise<void> {
  if (KEY_BY_KEY_TEXT.test(text)) return driver.keyboard.type(text);
  if (driver.capabilities.atomicInsert) return driver.keyboard.insertText(text);
  // WebDriver BiDi inserts text as key presses: Enter and Tab would act, and the page would get each password prefix.
  if (focus && (focus.password || /[\n\t]/.test(text))) {
    // An `input` listener may navigate before the reply is sent.
    if (await focus.doc.call('pasteText', { text }).catch(() => true)) return;
  }
  await driver.keyboard.insertText(text.replace(/[\n\t]/g, ' '));
}

async function sendInput(tab: Tab, send: () => Promise<void>): Promise<void> {
  if (!tab.interruption.aborted) await waitForPageResponse(tab, tab.driver.runWithFocus?.(send) ?? send());
}

/** Resolves to undefined if a dialog opens or the tab closes, in which case `work` is never acknowledged. */
async function waitForPageResponse<T>(tab: Tab, work: Promise<T>): Promise<T | undefined> {
  const { interruption } = tab;
  const settled = raceWithSignal(work, interruption).then(
    (value) => ({ value }),
    async () => {
      // The driver rejects the input before it reports that the tab has closed.
      await awaitCause(interruption).catch(() => {});
      if (interruption.aborted) return { value: undefined };
      // Playwright's message may contain the typed text.
      throw new ReynardError('not-actionable', 'The page did not accept the input.');
    },
  );
  const outcome = await raceWithTimeout(INPUT_TIMEOUT_MS, settled);
  if (!outcome) throw new ReynardError('page-unresponsive', 'The page is not responding. Wait, or hand the tab back.');
  return outcome.value;
}
