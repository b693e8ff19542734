import { expect } from 'vitest';
import { engine, test } from '../fixtures/browser.ts';
import { createLaggingHostSettings } from '../fixtures/lag.ts';
import { serveToolPage } from '../fixtures/webmcp.ts';

test('a page that is still arriving is read, though it was reported before its request', async ({
  newAgent,
  ownStateDir,
  site,
}) => {
  const agent = newAgent({ ...createLaggingHostSettings(ownStateDir, 'driver'), navigationTimeoutMs: 15_000 });
  const url = site.route('/half', (_request, response) =>
    response.writeHead(200, { 'content-type': 'text/html' }).write(`<!doctype html><p>First${' '.repeat(2000)}</p>`),
  );
  await agent.open(site.page('Before'));
  expect((await agent.open(url, { tabId: 't1' })).text).toMatch(/The page is still loading\..*First$/s);
});

test("a site tool's answer stands, though the next page's dialog was reported first", async ({
  newAgent,
  ownStateDir,
  site,
}) => {
  const agent = newAgent(createLaggingHostSettings(ownStateDir, 'extension'));
  const next = site.page('<script>alert("Thanks")</script>');
  const script = `register('order', undefined, { execute() { location = '${next}'; return { id: 7 }; } })`;
  await agent.open(serveToolPage(site, script), { webmcp: true });
  const { value, text } = await agent.call('webmcp_invoke', { tool: 'order', args: { a: 1, b: 2 } });
  expect(value.result).toEqual({ id: 7 });
  expect(text).toContain('alert "Thanks"');
});

test('what a page fetches is waited for, though the request is reported after the page was read', async ({
  newAgent,
  ownStateDir,
  site,
  skip,
}) => {
  skip(engine === 'chromium', 'Chromium reports a request from the page that makes it');
  const agent = newAgent(createLaggingHostSettings(ownStateDir, 'requests'));
  const createFetchScript = (text) =>
    `fetch('${site.file(`/${text}`, text, 'text/plain', { delay: 400 })}').then(async (r) => out.textContent = await r.text())`;
  await agent.open(site.page('Before'));
  const url = site.page(
    `<p id=out>Loading…</p><button onclick="${createFetchScript('Saved')}">Save</button><script>${createFetchScript('Draft')}</script>`,
  );
  const page = await agent.open(url, { tabId: 't1' });
  expect(page.text).toContain('Draft');
  expect((await agent.act('click', { ref: page.ref('Save') })).value.changes).toBe('- Draft\n+ Saved');
});
