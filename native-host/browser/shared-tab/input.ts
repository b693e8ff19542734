/** A mouse and a US keyboard for a shared tab, with Playwright's interface. They send raw events to the extension. */

import { type Input, type KeyInput, MODIFIERS, type MouseInput } from '../../protocol/sharing.ts';
import { splitKeyChord } from '../../runtime/text.ts';
import type { TabDriver } from '../driver.ts';

type Send = (input: Input) => Promise<void>;

const NAMED_KEYS: Record<string, number> = {
  Backspace: 8,
  Tab: 9,
  Enter: 13,
  Shift: 16,
  Control: 17,
  Alt: 18,
  Escape: 27,
  PageUp: 33,
  PageDown: 34,
  End: 35,
  Home: 36,
  ArrowLeft: 37,
  ArrowUp: 38,
  ArrowRight: 39,
  ArrowDown: 40,
  Insert: 45,
  Delete: 46,
  Meta: 91,
  ContextMenu: 93,
  ...Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`F${index + 1}`, 112 + index])),
};
/** Each key's `code`, its `keyCode`, and its characters without and with Shift. */
const PRINTABLE_KEYS: [string, number, string][] = [
  ...[...'ABCDEFGHIJKLMNOPQRSTUVWXYZ'].map((letter): [string, number, string] => [
    `Key${letter}`,
    letter.charCodeAt(0),
    letter.toLowerCase() + letter,
  ]),
  ...[...')!@#$%^&*('].map((symbol, digit): [string, number, string] => [`Digit${digit}`, 48 + digit, digit + symbol]),
  ['Space', 32, '  '],
  ['Semicolon', 186, ';:'],
  ['Equal', 187, '=+'],
  ['Comma', 188, ',<'],
  ['Minus', 189, '-_'],
  ['Period', 190, '.>'],
  ['Slash', 191, '/?'],
  ['Backquote', 192, '`~'],
  ['BracketLeft', 219, '[{'],
  ['Backslash', 220, '\\|'],
  ['BracketRight', 221, ']}'],
  ['Quote', 222, `'"`],
];

export function createSharedMouse(send: Send): TabDriver['mouse'] {
  let position = { x: 0, y: 0 };
  let pressedButton: MouseInput['button'] = 'none';
  const emit = (action: MouseInput['action'], button: MouseInput['button'], clickCount = 0): Promise<void> =>
    send({ kind: 'mouse', action, ...position, button, clickCount });
  const mouse: TabDriver['mouse'] = {
    async move(x, y, { steps = 1 } = {}) {
      const from = position;
      for (let step = 1; step <= steps; step++) {
        position = { x: from.x + ((x - from.x) * step) / steps, y: from.y + ((y - from.y) * step) / steps };
        await emit('move', pressedButton);
      }
    },
    async down({ button = 'left', clickCount = 1 } = {}) {
      await emit('down', button, clickCount);
      pressedButton = button;
    },
    up({ button = 'left', clickCount = 1 } = {}) {
      pressedButton = 'none';
      return emit('up', button, clickCount);
    },
    async click(x, y, { button, clickCount: clicks = 1 } = {}) {
      await mouse.move(x, y);
      for (let clickCount = 1; clickCount <= clicks; clickCount++) {
        await mouse.down({ button, clickCount });
        await mouse.up({ button, clickCount });
      }
    },
  };
  return mouse;
}

export function createSharedKeyboard(send: Send): TabDriver['keyboard'] {
  let modifiers = 0;
  function emit(action: KeyInput['action'], keyName: string): Promise<void> {
    const name = keyName === 'ControlOrMeta' ? (process.platform === 'darwin' ? 'Meta' : 'Control') : keyName;
    const bit = MODIFIERS[name as keyof typeof MODIFIERS] ?? 0;
    modifiers = action === 'down' ? modifiers | bit : modifiers & ~bit;
    const { text, ...key } = describeKey(name, (modifiers & MODIFIERS.Shift) > 0);
    return send({ kind: 'key', action, ...key, text: modifiers & ~MODIFIERS.Shift ? '' : text, modifiers });
  }
  const keyboard: TabDriver['keyboard'] = {
    down: (key) => emit('down', key),
    up: (key) => emit('up', key),
    insertText: (text) => send({ kind: 'text', text }),
    async press(chord) {
      const pressedKeys: string[] = [];
      try {
        for (const key of splitKeyChord(chord)) {
          pressedKeys.unshift(key);
          await emit('down', key);
        }
      } finally {
        await Promise.allSettled(pressedKeys.map((key) => emit('up', key)));
      }
    },
    async type(text) {
      for (const character of text) await (/[ -~]/.test(character) ? keyboard.press : keyboard.insertText)(character);
    },
  };
  return keyboard;
}

function describeKey(name: string, shifted: boolean): Pick<KeyInput, 'key' | 'code' | 'keyCode' | 'text'> {
  const printableKey = PRINTABLE_KEYS.find(
    ([code, , characters]) => code === name || (name.length === 1 && characters.includes(name)),
  );
  if (!printableKey) {
    const code = name in MODIFIERS ? `${name}Left` : name;
    return { key: name, code, keyCode: NAMED_KEYS[name] ?? 0, text: name === 'Enter' ? '\r' : '' };
  }
  const [code, keyCode, characters] = printableKey;
  const key = name.length === 1 && !shifted ? name : characters.charAt(Number(shifted));
  return { key, code, keyCode, text: key };
}
