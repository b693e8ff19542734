/** Type and press. */

import { requireFeature } from '../../browser/capabilities.ts';
import type { RemoteDocument } from '../../browser/extension-link/link.ts';
import { getSecretLabel } from '../../guards/secrets.ts';
import { getErrorMessage, hasCode, quote, ReynardError } from '../../protocol/errors.ts';
import { splitKeyChord } from '../../runtime/text.ts';
import type { TabOperation } from '../../sessions/operations/tab-operation.ts';
import { Traces } from '../../sessions/resources/traces.ts';
import { retryUntilActionable } from './actionability.ts';
import { sampleHoldMs, typeWithTiming } from './humanize.ts';
import { performClick } from './pointer.ts';
import type { ActionHandler } from './step.ts';

/** Longer text is inserted at once, even if the field seems to require key events. */
const MAX_KEY_EVENT_CHARS = 100;
/** With `humanize`, longer text is inserted at once, like a paste. */
const MAX_TIMED_KEYS = 200;
const KEY_NAMES =
  'Control Shift Alt Meta Enter Tab Escape Backspace Delete Insert Space Home End PageUp PageDown ArrowUp ArrowDown ArrowLeft ArrowRight ContextMenu ControlOrMeta'.split(
    ' ',
  );
const KEY_ALIASES = new Map([
  ...KEY_NAMES.map((name) => [name.toLowerCase(), name] as const),
  ...Object.entries({
    ctrl: 'Control',
    cmd: 'Meta',
    command: 'Meta',
    option: 'Alt',
    esc: 'Escape',
    return: 'Enter',
    del: 'Delete',
    up: 'ArrowUp',
    down: 'ArrowDown',
    left: 'ArrowLeft',
    right: 'ArrowRight',
  }),
]);

/** Converts `chord` to Playwright's syntax. Validates first, or an unknown last key would leave the others down. */
export function parseChord(chord: string): string {
  const keys = splitKeyChord(chord).map((key) => {
    const name =
      KEY_ALIASES.get(key.toLowerCase()) ??
      (/^f([1-9]|1[0-2])$/i.test(key) ? key.toUpperCase() : /^([ -~]|Key[A-Z]|Digit\d)$/.test(key) ? key : undefined);
    if (!name)
      throw new ReynardError(
        'bad-arguments',
        `${quote(key, 40)} is not a key. Use a character, F1 to F12, or one of ${KEY_NAMES.join(', ')}, joined by +. For text, use "type".`,
      );
    return name;
  });
  // "Control+A" means the A key, not the uppercase letter.
  return keys
    .map((key) => (keys.length > 1 && key.length === 1 && !keys.includes('Shift') ? key.toLowerCase() : key))
    .join('+');
}

async function pressChord(operation: TabOperation, chord: string): Promise<void> {
  const { driver } = operation.tab;
  const keys = parseChord(chord);
  if (splitKeyChord(keys).includes('ContextMenu')) requireFeature(driver, 'contextMenuKey');
  await operation.act(() =>
    driver.keyboard.press(keys, { delay: operation.session.settings.humanize ? sampleHoldMs() : undefined }),
  );
}

export const performPress: ActionHandler = async (operation, step, settling) => {
  if (step.ref ?? step.selector) {
    await retryUntilActionable(operation, step, ({ doc, id }) => {
      settling.targetDocument = doc;
      return operation.callPageAction(() => false, doc, 'focus', { id });
    });
  } else await operation.callPage(await operation.getTopDocument(), 'watch');
  await pressChord(operation, step.key ?? '');
  return undefined;
};

export const performType: ActionHandler = async (operation, step, settling) => {
  const { secrets } = operation.session;
  const secret = step.secret === undefined ? undefined : secrets.get(step.secret);
  const text = secret?.value ?? step.text ?? '';
  if (secret) await operation.session.getResource(Traces)?.endForSecret();
  if (step.x !== undefined) await performClick(operation, step, settling);
  const target =
    (step.ref ?? step.selector) ? step : { selector: ':is(input,textarea,[contenteditable]):focus', ms: 0 };
  const { doc, done, password, origin } = await retryUntilActionable(operation, target, async ({ doc, id }) => {
    // A secret is not sent to a page before its origin is known.
    const field = { id, text: secret ? undefined : text.slice(0, 100) };
    const beginResult = await operation.callPageAction(
      (answer) => 'done' in answer && answer.done,
      doc,
      'beginTyping',
      field,
    );
    return 'failureReason' in beginResult ? beginResult : { doc, ...beginResult };
  }).catch((error) => {
    throw target !== step && hasCode(error, 'no-match')
      ? new ReynardError('not-actionable', 'No text field has the focus. Give the ref of one.')
      : error;
  });
  settling.targetDocument = doc;
  if (secret) {
    operation.session.getResource(Traces)?.throwIfRecording();
    secrets.authorizeTyping(secret, origin);
  } else if (password) secrets.hidePassword(text);
  if (!done) await sendText(operation, doc, text, password || secret !== undefined, secret && getSecretLabel(secret));
  const endResult = await operation
    .callPage(doc, 'endTyping')
    .catch((error) => (hasCode(error, 'page-changed') ? undefined : Promise.reject(error)));
  if (endResult && (password || secret)) secrets.maskVariant(text, endResult.value);
  if (step.key) await pressTrailingKey(operation, step.key);
  if (!endResult || done || endResult.value.replace(/\s+/g, ' ').trim() === text.replace(/\s+/g, ' ').trim())
    return undefined;
  if (endResult.strayed) return 'The page moved the focus on while it was typed.';
  return password || secret
    ? 'The field did not keep the text as typed.'
    : `The field made it ${quote(endResult.value)}.`;
};

/** A dialog that `key` opens interrupts no input. The subsequent wait reports it. */
async function pressTrailingKey(operation: TabOperation, key: string): Promise<void> {
  operation.tab.interruption.throwIfAborted();
  await pressChord(operation, key).catch((error) =>
    hasCode(error, 'dialog-open', 'tab-not-found') ? undefined : Promise.reject(error),
  );
}

/**
 * Sends the first character as a key event, to detect a field that has an input mask or moves the focus. Such a field
 * gets the rest as key events too. Otherwise the rest is inserted at once, before the first key is released.
 */
async function sendText(
  operation: TabOperation,
  doc: RemoteDocument,
  text: string,
  isSecret: boolean,
  label?: string,
): Promise<void> {
  const { keyboard } = operation.tab.driver;
  const sendInput = <T>(work: () => Promise<T>): Promise<T> =>
    operation.act(work).catch((error) => {
      // Playwright's message may repeat what was typed.
      throw error instanceof ReynardError
        ? error
        : new ReynardError(
            'not-actionable',
            `The browser refused the text: ${quote(getErrorMessage(error).split(/["']/)[0] ?? '')}.`,
          );
    });
  const [firstCharacter] = text;
  if (firstCharacter === undefined) return sendInput(() => keyboard.press('Delete'));
  /** Resolves to false if the field requires key events. */
  const insertText = async (chunk: string, afterKey?: string): Promise<boolean> => {
    const outcome = await operation.callPageAction(() => true, doc, 'insertText', {
      text: chunk,
      secret: isSecret,
      label,
      afterKey,
    });
    if (outcome === 'driver') await sendInput(() => keyboard.insertText(chunk));
    return outcome !== 'keys';
  };
  // Inserted at once, a secret cannot be redirected by a focus change between keys, nor echoed in fragments.
  if (isSecret) return void (await insertText(text));
  if (operation.session.settings.humanize && text.length <= MAX_TIMED_KEYS && !/\p{Cc}/u.test(text))
    return typeWithTiming(operation, doc, text);
  if (!/[!-~]/.test(firstCharacter)) return void (await insertText(text));
  await sendInput(() => keyboard.down(firstCharacter));
  const remainingText = text.slice(1);
  const canTypeAsKeys = remainingText.length <= MAX_KEY_EVENT_CHARS && !/[\n\r\t]/.test(remainingText);
  const wasInserted =
    !remainingText ||
    (await insertText(remainingText, canTypeAsKeys ? firstCharacter : undefined).catch((error) => {
      keyboard.up(firstCharacter).catch(() => {});
      throw error;
    }));
  await sendInput(() => keyboard.up(firstCharacter));
  if (!wasInserted) for (const character of remainingText) await sendInput(() => keyboard.type(character));
}
