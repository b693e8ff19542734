import { expect } from 'vitest';
import { test } from '../fixtures/browser.ts';

test("a dialog that one session's click opened does not hold up another session's clicks", async ({
  agent,
  newAgent,
  site,
}) => {
  const otherAgent = newAgent();
  await agent.open(site.page(`<button onclick="recordEvent(confirm('Sure?'))">Ask</button>`));
  await otherAgent.open(site.page(`<button onclick="recordEvent('clicked')">Go</button>`));
  expect((await agent.act('click', { ref: 'e1' })).text).toContain('Sure?');
  await otherAgent.act('click', { ref: 'e1', then: [{ action: 'click', ref: 'e1' }] });
  await agent.act('dialog', { accept: true });
  await expect.poll(() => site.seen).toEqual(['clicked', 'clicked', true]);
});

test('a session that ends during its open leaves the browser able to open pages', async ({ agent, newAgent, site }) => {
  const url = site.page('Here');
  await agent.open(url);
  for (const delayMs of [10, 60, 250]) {
    const closingAgent = newAgent();
    await closingAgent.call('status');
    const pendingOpen = closingAgent.tryCallTool('open', { url }).catch(() => {});
    await new Promise((resolve) => setTimeout(resolve, delayMs));
    await Promise.all([closingAgent.close(), pendingOpen]);
  }
  expect((await newAgent().open(url)).value.snapshot).toBe('Here');
});
