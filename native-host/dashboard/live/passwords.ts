/** Registers the passwords that the user types as secrets of the session, before the page receives the input. */
import { unescape as decodePercent } from 'node:querystring';
import type { RemoteDocument } from '../../browser/extension-link/link.ts';
import type { PasswordField } from '../../protocol/takeover.ts';
import type { Session } from '../../sessions/session.ts';
import type { Tab } from '../../tab/tab.ts';
import { callDocuments, type Focus } from './documents.ts';
import { PasswordMasks } from './password-masks.ts';

export type Edit = { text: string } | { key: 'Backspace' | 'Delete' };

/** A field with a longer value is not a segment of a segmented code input. */
const MAX_SEGMENT_LENGTH = 3;

export class PasswordTracker {
  readonly #session: Session;
  readonly #masks: PasswordMasks;
  /**
   * The text typed into password fields since the last commit, if it began in an empty field. It differs from the
   * field's value where a code spans several fields, or the page replaces the characters with bullets.
   */
  #typedText: string | undefined;
  /** The IDs of the fields that received `#typedText`. */
  readonly #editedFields = new Set<number | undefined>();
  #lastEdit: { doc?: RemoteDocument; value: string; inserted: boolean } | undefined;
  #firstEditAt = Infinity;
  #lastEditAt = 0;

  constructor(session: Session) {
    this.#session = session;
    this.#masks = new PasswordMasks(session.secrets);
  }

  /** Masks the result of `edit`. Without `focus` the target is unknown, and is treated as a password field. */
  maskEdit(focus: Focus | undefined, edit: Edit): void {
    const field = focus?.password;
    if (focus ? !field : !('text' in edit)) return;
    if (this.#isNewEntry(focus)) this.commit();
    const value = field ? applyEdit(field, edit) : '';
    this.#editedFields.add(field?.id);
    this.#lastEdit = { doc: focus?.doc, value, inserted: 'text' in edit };
    if (!field?.value) this.#typedText ??= '';
    if (this.#typedText !== undefined)
      this.#typedText = 'text' in edit ? this.#typedText + edit.text : this.#typedText.slice(0, -1);
    this.#lastEditAt = Date.now();
    this.#firstEditAt = Math.min(this.#firstEditAt, this.#lastEditAt);
    this.#session.secrets.hasTypedSecret = true;
    this.#masks.replaceCurrent([this.#typedText ?? '', value]);
  }

  /** Masks the values that the fields really had, which covers undo and fields that were recognized late. */
  async maskRecordedValues(docs: RemoteDocument[]): Promise<void> {
    await callDocuments(docs, async (doc) => {
      const values = await doc.call('takePasswordValues');
      if (values.length) this.#session.secrets.hasTypedSecret = true;
      this.#masks.addCurrent(values);
    });
  }

  /** Call before input that may submit the form or move the caret. */
  commit(): void {
    this.#typedText = undefined;
    this.#editedFields.clear();
    this.#masks.commitCurrent();
  }

  /** Ends the tracking, and unmasks the intermediate values that none of `tabs` has echoed. */
  async finish(tabs: Tab[]): Promise<void> {
    const docs = tabs.flatMap((tab) => (tab.interruption.aborted ? [] : tab.docs));
    await this.maskRecordedValues(docs);
    this.commit();
    if (!this.#lastEditAt) return;
    const requests = tabs.flatMap((tab) => tab.network.requests);
    // Request bodies are not recorded, so one that was sent between two keys may hold any intermediate value.
    const sentWhileTyping = requests.some(
      ({ method, startedAt }) => method !== 'GET' && startedAt > this.#firstEditAt && startedAt < this.#lastEditAt,
    );
    if (sentWhileTyping) return;
    const pageTexts = await callDocuments(docs, (doc) => doc.call('getTextContent'));
    const urls = [...requests, ...tabs].flatMap(({ url }) =>
      [url, url.replaceAll('+', ' ')].map((form) => decodePercent(form)),
    );
    const messages = tabs.flatMap((tab) => tab.console.all.map(({ text }) => text));
    if (pageTexts.length === docs.length) this.#masks.unmaskPrefixes([...pageTexts, ...urls, ...messages].join('\n'));
  }

  /** Whether the page has consumed the previous entry: it navigated, cleared the field or moved the focus. */
  #isNewEntry(focus: Focus | undefined): boolean {
    const lastEdit = this.#lastEdit;
    if (lastEdit?.doc !== focus?.doc) return true;
    if (!lastEdit?.inserted || focus?.password?.value !== '') return false;
    return this.#editedFields.has(focus.password.id) || lastEdit.value.length > MAX_SEGMENT_LENGTH;
  }
}

/** Returns the value that `field` has after `edit`. */
function applyEdit({ value, selectionStart, selectionEnd, maxLength }: PasswordField, edit: Edit): string {
  const [before, after] = [value.slice(0, selectionStart), value.slice(selectionEnd)];
  if ('text' in edit) {
    const capacity = maxLength < 0 ? Infinity : Math.max(0, maxLength - before.length - after.length);
    return before + edit.text.slice(0, capacity) + after;
  }
  if (selectionStart !== selectionEnd) return before + after;
  return edit.key === 'Backspace' ? before.replace(/.$/u, '') + after : before + after.replace(/^./u, '');
}
