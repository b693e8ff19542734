import { expect } from 'vitest';
import { test } from '../fixtures/browser.ts';

const RECORDER = `<script>
  const events = [];
  for (const type of ['mousemove', 'mousedown', 'mouseup', 'click', 'keydown', 'keyup', 'wheel'])
    addEventListener(type, ({ isTrusted, timeStamp, clientX: x, clientY: y, target }) =>
      events.push({ type, isTrusted, timeStamp, x, y, id: target.id }), true);
</script>`;

test('with humanize, the page sees a pointer path, timed keys and wheel notches, and each action once', async ({
  newAgent,
  site,
}) => {
  const agent = newAgent({ humanize: true });
  const page = await agent.open(
    site.page(`${RECORDER}<input aria-label=Name><div style="height:1400px"></div>
      <button id=send style="margin-left:700px" onclick="recordEvent(document.querySelector('input').value)">Send</button>
      <div style="height:1400px"></div>`),
  );
  const takeEvents = async () => Object.groupBy(await agent.evaluate('events.splice(0)'), ({ type }) => type);

  await agent.act('type', { ref: page.ref('Name'), text: 'Zoë, 12' });
  const { keydown, keyup } = await takeEvents();
  expect(keydown.length).toBeGreaterThanOrEqual(6);
  expect(keyup.at(-1).timeStamp - keydown.at(-1).timeStamp).toBeGreaterThan(20);

  await agent.act('click', { ref: page.ref('Send') });
  const { mousemove, wheel, mousedown, mouseup, click } = await takeEvents();
  expect(site.seen).toEqual(['Zoë, 12']);
  expect(click.map(({ id }) => id)).toEqual(['send']);
  expect(wheel.length).toBeGreaterThan(4);
  expect(new Set(mousemove.map(({ x, y }) => `${x},${y}`)).size).toBeGreaterThan(3);
  expect(mouseup[0].timeStamp - mousedown[0].timeStamp).toBeGreaterThan(20);
  expect([...mousemove, ...wheel, ...keydown].every(({ isTrusted }) => isTrusted)).toBe(true);

  const { text } = await agent.act('scroll', { direction: 'up', amount: 400 });
  expect((await takeEvents()).wheel.length).toBeGreaterThan(1);
  expect(text).toContain(`At ${await agent.evaluate('Math.round(scrollY)')} of`);
});

test('with humanize, a cover that appears during the approach is not clicked, and keys stop when the focus leaves', async ({
  newAgent,
  site,
}) => {
  const agent = newAgent({ humanize: true });
  const page = await agent.open(
    site.page(`<input aria-label=Name oninput="if (value.length === 2) remove_.focus()">
      <button id=remove_ onclick="recordEvent('removed')">Remove</button>
      <button style="margin:300px" onmouseover="cover.hidden = false" onclick="recordEvent('bought')">Buy</button>
      <div id=cover hidden style="position:fixed;inset:0" onmousedown="recordEvent('cover')"></div>`),
  );
  const typed = await agent.tryCallTool('act', { action: 'type', ref: page.ref('Name'), text: 'Al Bo' });
  expect(typed.text).toMatch(/^not-actionable: The focus left the field after 2 characters/);
  const clicked = await agent.tryCallTool('act', { action: 'click', ref: page.ref('Buy'), ms: 0 });
  expect(clicked.error).toMatchObject({ code: 'not-actionable', retrySafe: true });
  expect(site.seen).toEqual([]);
});
