import { expect } from 'vitest';
import { test } from '../fixtures/browser.ts';
import { discoverTools, invokeTool, serveToolPage } from '../fixtures/webmcp.ts';

test('a page that waits for its successor still answers, and runs each call once', async ({ agent, site }) => {
  let pendingResponse;
  const next = site.route('/next', (_request, response) => (pendingResponse = response));
  const { ref } = await agent.open(
    site.page(`<select aria-label=Size onchange="recordEvent(this.value)"><option>S<option>M</select>`),
  );
  await agent.evaluate(`void setTimeout(() => (location = '${next}'))`);
  await expect.poll(() => pendingResponse).toBeDefined();
  expect((await agent.read()).text).toContain('combobox "Size"');
  const pendingSelect = agent.act('select', { ref: ref('Size'), values: ['M'] });
  await expect.poll(() => site.seen).toEqual(['M']);
  pendingResponse.writeHead(204).end();
  await pendingSelect;
  await agent.act('select', { ref: ref('Size'), values: ['S'] });
  expect(site.seen).toEqual(['M', 'S']);
});

test("what a site's tool logged is listed as soon as it has answered, with only the page's frames", async ({
  agent,
  site,
}) => {
  const script = "register('add', undefined, { execute({ a }) { console.error('round ' + a); return a; } })";
  await agent.open(serveToolPage(site, script), { webmcp: true });
  await discoverTools(agent, {});
  for (let a = 0; a < 5; a++) {
    await invokeTool(agent, 'add', { a, b: 0 });
    const { text } = await agent.call('console');
    expect(text).toContain(`round ${a}`);
    expect(text).not.toContain('anonymous');
  }
});
