import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeFrame, FrameDecoder } from '../../native-host/browser/extension-link/framing.ts';

test('messages come out as they went in, however the stream is cut', () => {
  const property = fc.property(
    fc.array(fc.jsonValue({ stringUnit: 'binary' })),
    fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 }),
    (messages, chunkSizes) => {
      const stream = Buffer.concat(messages.map(encodeFrame));
      const decoder = new FrameDecoder();
      const decoded = [];
      for (let offset = 0, index = 0; offset < stream.length; index++)
        decoded.push(...decoder.push(stream.subarray(offset, (offset += chunkSizes[index % chunkSizes.length]))));
      expect(JSON.stringify(decoded)).toBe(JSON.stringify(messages));
    },
  );
  fc.assert(property, { seed: 7 });
});

test('a message that would make the browser drop the port is refused, by its bytes', () => {
  expect(encodeFrame('a'.repeat(999_000))).toHaveLength(999_006);
  expect(() => encodeFrame('狐'.repeat(340_000))).toThrow(expect.objectContaining({ code: 'too-large' }));
});

test('an absurd length is refused at once', () => {
  expect(() => new FrameDecoder().push(Buffer.from('GET / HTTP/1.1'))).toThrow(/past the limit/);
});
