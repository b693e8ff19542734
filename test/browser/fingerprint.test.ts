import { expect } from 'vitest';
import { engine, test } from '../fixtures/browser.ts';

test("the fingerprint is what a site and its script get, and leaves the session's tabs and cookies alone", async ({
  agent,
  site,
}) => {
  const script = `document.cookie = 'login=secret';
    recordEvent({ userAgent: navigator.userAgent, platform: navigator.platform, languages: navigator.languages,
      cores: navigator.hardwareConcurrency, webdriver: navigator.webdriver, screen: { width: screen.width, height: screen.height },
      timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone });
    Object.defineProperty(navigator, 'userAgent', { value: 'Forged by the page' });`;
  await agent.open(site.page(`<script>${script}</script>`, { path: '/look' }));
  const { value, text } = await agent.call('fingerprint');
  const { headers } = site.requestsTo('/look')[0];
  expect(value).toMatchObject({ engine, ...site.seen[0], worker: { userAgent: headers['user-agent'] } });
  expect(value.headers).toMatchObject({
    'user-agent': headers['user-agent'],
    'accept-language': headers['accept-language'],
  });
  expect(text).toContain(`User agent: ${headers['user-agent']}`);
  expect(text.includes('navigator.webdriver is true')).toBe(site.seen[0].webdriver);
  expect(JSON.stringify(value)).not.toContain('secret');
  expect((await agent.call('tabs', { action: 'list' })).value.tabs.map(({ tabId }) => tabId)).toEqual(['t1']);
});
