import { expect, test } from 'vitest';
import { END_MARK, FRAME_MARK, REF_MARK } from '../../native-host/protocol/page.ts';
import { mergeFrames } from '../../native-host/runtime/frame-merging.ts';

const markRef = (index) => REF_MARK + index + END_MARK;
const markFrame = (index) => FRAME_MARK + index + END_MARK;

/** Merges `documents`, whose index is their frame id. A document's `keys` identify its child frames. */
async function mergeDocuments(documents, overrides = {}) {
  const docs = documents.map((document, frame) => ({ id: `d${frame}`, frame, ids: [], keys: [], ...document }));
  const { text } = await mergeFrames(docs[0], {
    format: 'snapshot',
    getDocuments: () => docs,
    serialize: async ({ text, ids, keys }) => ({ text, ids, frames: keys.map((key) => ({ key })) }),
    formatRefs: (doc, ids) => ids.map((id) => `[${doc.id}:${id}]`),
    readFrame: (_doc, read) => read(),
    ...overrides,
  });
  return text;
}

test('frames are matched by document id or frame id, and each document has its own refs', async () => {
  expect(
    await mergeDocuments([
      { text: `${markRef(0)} ${markFrame(0)} ${markRef(1)}`, ids: [7, 8], keys: ['d1'] },
      { text: `${markRef(0)} ${markFrame(0)}`, ids: [7], keys: [2] },
      { text: 'costs $& more' },
    ]),
  ).toBe('[d0:7] [d1:7] costs $& more [d0:8]');
});

test('an unknown key, the top document and a cycle each give a placeholder', async () => {
  expect(
    await mergeDocuments([
      { text: `${markFrame(0)} ${markFrame(1)} ${markFrame(2)}`, keys: [undefined, 0, 1] },
      { text: `child ${markFrame(0)}`, keys: [1] },
    ]),
  ).toBe('(not loaded) (not loaded) child (not loaded)');
});

test('frames are read to a depth of 12', async () => {
  const documents = Array.from({ length: 20 }, (_, depth) => ({ text: `${depth} ${markFrame(0)}`, keys: [depth + 1] }));
  expect(await mergeDocuments(documents)).toBe('0 1 2 3 4 5 6 7 8 9 10 11 12 (not loaded)');
});

test('an empty frame is removed, and an unreadable one keeps its placeholder', async () => {
  const documents = [{ text: `Before\n<frame>\n${markFrame(0)}\n</frame>\nAfter`, keys: [1] }, { text: '' }];
  expect(await mergeDocuments(documents)).toBe('Before\nAfter');
  expect(await mergeDocuments(documents, { readFrame: async () => '(hung)' })).toBe(
    'Before\n<frame>\n(hung)\n</frame>\nAfter',
  );
});

test('page text with the syntax of a ref is escaped only in formats that have refs', async () => {
  expect(await mergeDocuments([{ text: 'Pay [e1]' }])).toBe('Pay [e1\\]');
  expect(await mergeDocuments([{ text: 'Pay [e1]' }], { format: 'text' })).toBe('Pay [e1]');
});
