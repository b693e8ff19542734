import { expect, test } from 'vitest';
import { CAPABILITIES } from '../../native-host/browser/capabilities.ts';
import { describeWall, matchWall } from '../../native-host/sessions/reading/walls.ts';

const detectKind = (text, title = '', url = 'https://example.org/') => matchWall({ url, title, text })?.kind;

test.for([
  ['Our systems have detected unusual traffic from your computer network.', 'bot'],
  ['Sorry, we just need to make sure you’re not a robot.', 'bot'],
  ['Press & Hold to confirm you are a human (and not a bot).', 'bot'],
  ["# Access Denied\nYou don't have permission.\nReference #18.4f2d", 'bot'],
  ['You’ve been blocked by network security.', 'bot'],
  ["We're verifying your browser", 'bot'],
  ['请按住滑块，拖动到最右边', 'bot'],
  ['Enter the 6-digit code we sent to your phone\ntextbox "Code" [e1]', 'code'],
  ['# Before you continue to YouTube', 'consent'],
  ['# Login required\nAsk for an account.', 'login'],
  ['You must be logged in to view this page.', 'login'],
  ['Kettle, $49. Please log in to comment.', undefined],
  ['# Access Denied\nAsk your administrator.', undefined],
  ['textbox "Discount code" [e1]', undefined],
  ['Your order ships in just a moment...', undefined],
])('%j is a wall of kind %s', ([text, kind]) => expect(detectKind(text, 'Title')).toBe(kind));

test('some walls are known by their address, however long they are', () => {
  expect(detectKind('x'.repeat(9000), '', 'https://www.google.com/sorry/index?continue=x')).toBe('bot');
  expect(detectKind('', '', 'https://www.linkedin.com/authwall?trk=1')).toBe('login');
  expect(detectKind('', '', 'https://example.org/?next=/sorry/index')).toBeUndefined();
});

test('Camoufox is the first thing to try, except on Camoufox', () => {
  const wall = { kind: 'bot', name: 'a CAPTCHA' };
  expect(describeWall(wall, CAPABILITIES.firefox)).toMatch(/a CAPTCHA\. Open it with engine: "camoufox"/);
  expect(describeWall(wall, CAPABILITIES.camoufox)).not.toContain('engine:');
});
