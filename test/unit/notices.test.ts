import { expect, test } from 'vitest';
import { scaleReplyText } from '../../native-host/clients/dsh/image-scale.ts';
import { formatGatewayFailure, toMcpResult } from '../../native-host/clients/gateway/translate.ts';
import { describeFailure } from '../../native-host/dashboard/operator-text.ts';
import { parseWebUrl } from '../../native-host/guards/addresses.ts';
import { toFailure } from '../../native-host/protocol/errors.ts';
import { toFailedCallResult } from '../../native-host/protocol/socket.ts';
import { Logins } from '../../native-host/sessions/logins.ts';
import { Notices } from '../../native-host/sessions/notices.ts';
import { createBrowserRestartedError, createExpiryError } from '../../native-host/tab/losses.ts';
import { capture } from '../../native-host/tools/capture.ts';
import { authorizeInvocation } from '../../native-host/tools/webmcp/gate.ts';

const DIALOG_NOTICE = { kind: 'page', summary: 'A dialog was dismissed.', hint: 'answer-in-tab' };

test('notices keep their order, omit repeats and count the overflow', () => {
  const notices = new Notices();
  for (const source of ['First.', DIALOG_NOTICE, 'First.', { ...DIALOG_NOTICE }, () => 'Late.']) notices.add(source);
  expect(notices.take()).toEqual([{ summary: 'First.' }, DIALOG_NOTICE, { summary: 'Late.' }]);
  for (let index = 0; index < 14; index++) notices.add(`Event ${index}.`);
  notices.addUncounted('Saved.');
  expect(notices.take().slice(11)).toEqual(
    ['Event 11.', 'Saved.', '2 more events are not listed.'].map((summary) => ({ summary })),
  );
});

test("the gateway renders a hint in its own terms, and leaves the site's text unchanged", async () => {
  const tool = { name: 'with confirm: true', annotations: { destructiveHint: true } };
  const error = await authorizeInvocation({}, { tool, args: {}, confirm: false, url: '' }).catch(toFailure);
  expect(error.message).toMatch(/call again with confirm: true\.$/);
  const details = { error, notices: [{ summary: 'Engine: chromium.' }, DIALOG_NOTICE] };
  expect(formatGatewayFailure({ ...toFailedCallResult(error), details })).toBe(
    'confirm-required: "with confirm: true" is declared destructive, and did not run. If the user wants what it does, call again with _confirm: true. (Safe to repeat.)\nA dialog was dismissed.',
  );
});

test('the gateway selects notices by kind, not by text', () => {
  const notices = [{ summary: 'The page count is 3.' }, DIALOG_NOTICE];
  const { content } = toMcpResult({ result: 'ok', url: '' }, { notices }, false);
  expect(content.map(({ text }) => text)).toEqual(['ok', 'A dialog was dismissed.']);
});

test("the dashboard omits an agent's hint, and keeps quoted text", async () => {
  const error = await Promise.try(parseWebUrl, 'file:///camofox_serve').catch(toFailure);
  expect(error.message).toMatch(/For local files, use camofox_serve\.$/);
  expect(describeFailure(error)).toBe(
    '"file:///camofox_serve" is not an http or https URL, such as https://example.com/.',
  );
});

test.for([createExpiryError(), createBrowserRestartedError('firefox')])(
  'a call stopped after $code omits the hint of that error',
  (cause) => {
    const logins = new Logins();
    logins.recordLoss(cause, 'input');
    expect(cause.message).toContain('camofox_open');
    expect(() => logins.throwIfLost()).toThrow(/are gone\. This call was stopped/);
  },
);

test("dsh scales a capture's geometry, and not a title that equals it", () => {
  const size = { width: 1000, height: 3000 };
  const tiles = [
    { x: 0, y: 0, width: 1000, height: 2000 },
    { x: 0, y: 2000, width: 1000, height: 1000 },
  ];
  const title = '1000x3000 in 2 tiles, whose corners are at 0,0; 0,2000.';
  const { head } = capture.render({ tabId: 't1', url: 'https://a.test/', title, size, tiles });
  expect(scaleReplyText(head, { size, tiles }, 0.5).split('\n')).toEqual([
    `t1 https://a.test/ "${title}"`,
    "500x1500 in 2 tiles, whose corners are at 0,0; 0,1000. Shown at 50% of the page's size; give x,y in these images' pixels.",
  ]);
});
