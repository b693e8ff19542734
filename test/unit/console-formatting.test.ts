import { expect, test, vi } from 'vitest';

class FakeElement {
  localName = 'button';
}

// The module captures these globals as it loads.
vi.stubGlobal('Element', FakeElement);
vi.stubGlobal('window', globalThis);
const { describeCall, describeValue, formatPageFrames, getFirstErrorStack } = await import(
  '../../extension/console/describe.ts'
);

test.each(
  [
    ['text', 'text'],
    [[undefined, null, 1n, Symbol('s'), 'a', () => {}], '[undefined, null, 1, Symbol(s), "a", [function]]'],
    [new TypeError('bad'), 'TypeError: bad'],
    [new DOMException('stopped', 'AbortError'), 'AbortError: stopped'],
    [new FakeElement(), '<button>'],
    [{ a: { b: { c: 1 }, d: [1] } }, '{a: {b: {…}, d: […]}}'],
    [Object.assign([], { 1: 'b' }), '[undefined, "b"]'],
    [new Uint8Array(1_000_000), `[${'0, '.repeat(12)}…]`],
  ].map(([value, expected]) => ({ value, expected })),
)('a value is described as $expected', ({ value, expected }) => {
  expect(describeValue(value)).toBe(expected);
});

test('describing a value calls neither its getters nor toString, and does not throw', () => {
  const pageCode = vi.fn();
  const value = Object.defineProperty({ toString: pageCode }, 'lazy', { get: pageCode, enumerable: true });
  expect(describeValue(value)).toBe('{toString: [function], lazy: [getter]}');
  expect(pageCode).not.toHaveBeenCalled();
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  expect(describeValue([proxy, 1])).toBe('[[unreadable], 1]');
});

test.each([
  [['%s has %d %o', 'cart', 2, { a: 1 }, 'extra'], 'cart has 2 {a: 1} extra'],
  [['%cstyled', 'color: red'], 'styled'],
  [['%s and %s', 'one'], 'one and %s'],
  [['100% %x', 1], '100% %x 1'],
  [[1, '%s', 2], '1 %s 2'],
])('the console arguments %j give %j', (args, expected) => {
  expect(describeCall(args)).toBe(expected);
});

test('a line is truncated to 2000 characters, and a nested string to 200', () => {
  expect(describeCall(['x'.repeat(5000), 'more'])).toBe(`${'x'.repeat(2000)}…`);
  expect(describeValue(['x'.repeat(201)])).toBe(`["${'x'.repeat(200)}…"]`);
});

test('the stack is that of the first error among the arguments', () => {
  const createError = (stack) => Object.assign(new Error(), { stack });
  expect(getFirstErrorStack([{ stack: 'object' }, createError('first'), createError('second')])).toBe('first');
  expect(getFirstErrorStack(['text'])).toBe('');
});

test.each([
  [
    'V8',
    'Error: bad\n    at hook (chrome-extension://id/page.js:1:1)\n    at save (https://a.test/a.js:2:3)\n    at https://a.test/b.js:4:5',
  ],
  ['Gecko', 'hook@moz-extension://id/page.js:1:1\nsave@https://a.test/a.js:2:3\n@https://a.test/b.js:4:5\n'],
])("a %s stack gives the page's frames without the extension's", (_engine, stack) => {
  expect(formatPageFrames(stack, 5)).toBe('save https://a.test/a.js:2:3\nhttps://a.test/b.js:4:5');
  expect(formatPageFrames(stack, 1)).toBe('save https://a.test/a.js:2:3');
  expect(formatPageFrames(stack.split('\n')[0], 5)).toBeUndefined();
});
