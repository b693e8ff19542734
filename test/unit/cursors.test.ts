import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Cursors, MAX_REPLY_BYTES } from '../../native-host/sessions/cursors.ts';

const fragment = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.constantFrom('\n', '🦊', '狐', 'cursor=abcdef-1 \n', 'last part\n'),
);
const texts = fc
  .array(fc.tuple(fragment, fc.nat(400)), { maxLength: 30 })
  .map((runs) => runs.map(([text, repeatCount]) => text.repeat(repeatCount)).join(''));
const budgets = fc.array(fc.oneof(fc.integer({ min: 200, max: 3000 }), fc.constant(60_000)), { minLength: 1 });

test('parts stay within their budget, hold whole characters, and join to exactly the whole', () => {
  const property = fc.property(texts, budgets, (text, sizes) => {
    const cursors = new Cursors();
    let reply = cursors.fit(text, sizes[0], 't100', 'browser-launch-timeout: ');
    if (reply === text) return text.length <= sizes[0];
    let joined = '';
    for (let index = 0; ; index++) {
      if (
        reply.length > sizes[index % sizes.length] ||
        Buffer.byteLength(reply) > MAX_REPLY_BYTES ||
        !reply.isWellFormed()
      )
        return false;
      const [header] = reply.split('\n', 1);
      joined += reply.slice(header.length + 1);
      const cursor = /cursor=(\S+)/.exec(header)?.[1];
      if (!cursor) return joined === text;
      reply = cursors.resume(cursor, sizes[(index + 1) % sizes.length]);
    }
  });
  fc.assert(property, { seed: 7, numRuns: 150 });
});

test('a cursor gives the same part again, and any other text is refused', () => {
  const cursors = new Cursors();
  const cursor = /cursor=(\S+)/.exec(cursors.fit('line\n'.repeat(500), 300))[1];
  expect(cursors.resume(cursor, 300)).toBe(cursors.resume(cursor, 300));
  fc.assert(
    fc.property(
      fc.string(),
      (invalidCursor) => void expect(() => cursors.resume(invalidCursor, 300)).toThrow(/holds no text/),
    ),
    { seed: 7 },
  );
});

test('old texts make way for new ones', () => {
  const cursors = new Cursors();
  const issuedCursors = Array.from({ length: 40 }, () => /cursor=(\S+)/.exec(cursors.fit('x'.repeat(900), 300))[1]);
  expect(() => cursors.resume(issuedCursors[0], 300)).toThrow(/holds no text/);
  expect(cursors.resume(issuedCursors[39], 300)).toContain('xxx');
});
