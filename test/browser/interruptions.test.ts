// Replies to calls that are interrupted by a dialog, a failure or a cancellation.
import { expect } from 'vitest';
import { test } from '../fixtures/browser.ts';

test('a choice that opens a dialog is not offered for repeating', async ({ agent, site }) => {
  await agent.open(
    site.page('<select id=f onchange="recordEvent(value); confirm(`Sure?`)"><option>A<option>B</select>'),
  );
  expect((await agent.act('select', { selector: '#f', values: ['B'] })).text).toContain('confirm "Sure?"');
  expect(site.seen).toEqual(['B']);
});

test.for([
  ['<input id=f onfocus="onfocus = null; alert(1)">', 'foxglove'],
  ['<input id=f onkeydown="onkeydown = null; alert(1)">', 'foxglove'],
  ['<input id=f type=date onchange="alert(1)">', '2030-01-02'],
])('typing that a dialog interrupts fails, and stops its batch: %s', async ([field, text], { agent, site }) => {
  await agent.open(site.page(`${field}<button onclick="recordEvent(f.value)">Send</button>`));
  const then = [
    { action: 'dialog', accept: true },
    { action: 'click', selector: 'button' },
  ];
  const { error } = await agent.tryCallTool('act', { action: 'type', selector: '#f', text, then });
  expect(error).toMatchObject({ code: 'dialog-open', retrySafe: false });
  expect(site.seen).toEqual([]);
});

test('typing is done if it is its last key that opens a dialog', async ({ agent, site }) => {
  await agent.open(site.page('<form onsubmit="alert(f.value); return false"><input id=f></form>'));
  const { text } = await agent.act('type', { selector: '#f', text: 'foxglove', key: 'Enter' });
  expect(text).toMatch(/^t1: type done.\nTab t1 shows a dialog: alert "foxglove"/);
});

test('a batch that went back before it failed is not safe to repeat', async ({ agent, site }) => {
  await agent.open(site.page('First'));
  await agent.open(site.page('Second'), { tabId: 't1' });
  const { error } = await agent.tryCallTool('act', {
    action: 'back',
    then: [{ action: 'click', selector: '#none', ms: 0 }],
  });
  expect(error).toMatchObject({ code: 'no-match', retrySafe: false });
});

test('back right after a failed navigation returns to the page before it', async ({ newAgent, site, deadOrigin }) => {
  const agent = newAgent({ allowHosts: ['127.0.0.1'] });
  const url = site.page(`<a href="${deadOrigin}/">Away</a>`);
  for (let iteration = 0; iteration < 6; iteration++) {
    const page = await agent.open(url);
    expect((await agent.tryCallTool('act', { action: 'click', ref: page.ref('Away') })).error.code).toBe('network');
    expect((await agent.act('back')).text).toContain('link "Away"');
  }
});

test('notices are kept for the next reply when a call is cancelled', async ({ newAgent, site }) => {
  const agent = newAgent({ maxTabs: 1 });
  await agent.open(site.page('First'));
  const controller = new AbortController();
  const hangingUrl = site.route('/never', () => controller.abort());
  expect((await agent.tryCallTool('open', { url: hangingUrl }, { signal: controller.signal })).error.code).toBe(
    'cancelled',
  );
  expect((await agent.call('tabs')).text).toContain('Tab t1 was closed to make room');
});

test('an empty ref is refused, and the focused field keeps its value', async ({ agent, site }) => {
  await agent.open(site.page('<input id=f value=kept><script>f.focus()</script>'));
  expect((await agent.tryCallTool('act', { action: 'type', ref: '', text: 'new' })).error.code).toBe('bad-arguments');
  expect(await agent.evaluate('f.value')).toBe('kept');
});
