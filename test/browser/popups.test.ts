import { expect } from 'vitest';
import { test } from '../fixtures/browser.ts';

test('a tab that a middle click opens is credited to the tab that was clicked', async ({ agent, site }) => {
  const page = await agent.open(site.page(`<a href="${site.page('Chart')}">Chart</a>`));
  await agent.open(site.page('Newer'));
  const { text } = await agent.act('click', { ref: page.ref('Chart'), button: 'middle' });
  expect(text).toContain('Tab t1 opened tab t3');
});

test('at maxTabs, an older tab closes before the popup that was just announced', async ({ newAgent, site }) => {
  const agent = newAgent({ maxTabs: 3 });
  await agent.open(site.page('Old'));
  const createPopupLink = (name) => `<a href="${site.page(name)}" target=_blank>${name}</a>`;
  const page = await agent.open(site.page(createPopupLink('One') + createPopupLink('Two')));
  for (const name of ['One', 'Two']) await agent.act('click', { ref: page.ref(name) });
  expect((await agent.call('tabs', { action: 'list' })).value.tabs.map(({ tabId }) => tabId)).toEqual([
    't2',
    't3',
    't4',
  ]);
});
