import * as fc from 'fast-check';
import { createElement } from 'react';
import { renderToString } from 'react-dom/server';
import { expect, test } from 'vitest';
import { Card } from '../../native-host/clients/dsh/card/card.tsx';
import { getTranslations } from '../../native-host/clients/dsh/card/translations.ts';
import { getCardView } from '../../native-host/clients/dsh/card/view.ts';

const screenshot = { attachmentId: 'sha256:0', mediaType: 'image/png', bytes: 9, width: 1280, height: 720 };
const createResult = (fields) => ({ kind: 'tool-result', callId: 'c1', content: [], isError: false, ...fields });
const renderCard = (block) => renderToString(createElement(Card, { block, words: getTranslations('en', 'en') }));

test('the card renders whatever it is given', () => {
  const cycle = { n: 1n };
  Object.assign(cycle, { text: cycle, pictures: [cycle], attachment: cycle });
  const { proxy: revoked, revoke } = Proxy.revocable([], {});
  revoke();
  const arbitraryValue = fc.oneof(
    fc.constantFrom(cycle, Symbol('odd'), () => {}),
    fc.constant(0).map(() => [revoked]),
    fc.anything({ withBigInt: true, withNullPrototype: true, withSparseArray: true, withMap: true, maxDepth: 2 }),
  );
  const corruptedScreenshot = fc
    .tuple(fc.constantFrom(...Object.keys(screenshot)), arbitraryValue)
    .map(([key, value]) => ({ ...screenshot, [key]: value }));
  const content = fc.oneof(
    arbitraryValue,
    fc.array(fc.record({ text: arbitraryValue, attachment: corruptedScreenshot })),
  );
  const meta = fc.oneof(
    arbitraryValue,
    fc.record({ pictures: fc.oneof(arbitraryValue, fc.array(corruptedScreenshot)) }),
  );
  const block = fc.oneof(arbitraryValue, fc.record({ content, meta }).map(createResult));
  fc.assert(
    fc.property(block, (generatedBlock) => renderCard(generatedBlock).includes('Screenshot')),
    { seed: 1, numRuns: 500 },
  );
  expect(renderCard(revoked)).toContain('No picture');
});

test('the card leaves the result as it was, and shows its text as text', () => {
  const block = createResult({ content: [{ type: 'text', text: '<img src=x>' }], meta: { pictures: [screenshot] } });
  const originalBlock = structuredClone(block);
  expect(renderCard(block)).toContain('&lt;img src=x&gt;');
  expect(block).toEqual(originalBlock);
});

test("a call from code mode shows its image blocks, since it has no card's data", () => {
  const content = [
    { type: 'text', text: 'Tab t1' },
    { type: 'image', attachment: screenshot },
  ];
  expect(getCardView(createResult({ content }))).toEqual({ state: 'done', text: 'Tab t1', pictures: [screenshot] });
});
