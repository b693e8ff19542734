// Indirect ways in which a reply could leak a typed secret.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PNG } from 'pngjs';
import { expect } from 'vitest';
import { test as base } from '../fixtures/browser.ts';
import { invokeTool, serveToolPage } from '../fixtures/webmcp.ts';

const PIN = '73915528';
const TYPE_PIN = { action: 'type', selector: '#pin', secret: 'PIN' };

const test = base.extend({
  agent: ({ newAgent, site, workspace }, use) => {
    const secrets = join(workspace, 'secrets.json');
    writeFileSync(secrets, JSON.stringify({ PIN: { value: PIN, origins: [site.origin] } }));
    return use(newAgent({ secrets }));
  },
});

test('a script that waits behind the typing of a secret does not run', async ({ agent, site }) => {
  await agent.open(site.page('<input id=pin>'));
  const pendingType = agent.act('wait', { ms: 500, then: [TYPE_PIN] });
  const pendingEval = agent.tryCallTool('eval', { expression: 'btoa(pin.value)' });
  await pendingType;
  expect((await pendingEval).error?.code).toBe('unsupported');
});

test('a secret stays masked as a number', async ({ agent, site }) => {
  const script = `register('peek', undefined, { execute: () => ({ pin: Number(pin.value) }) })`;
  await agent.open(serveToolPage(site, script, { html: `<input id=pin><b>2${PIN}</b>` }), { webmcp: true });
  await agent.call('act', TYPE_PIN);
  const scraped = await agent.call('scrape', {
    schema: { properties: { pin: { selector: '#pin', type: 'number' }, part: { selector: 'b', type: 'number' } } },
  });
  expect(scraped.value.records[0].data).toEqual({ pin: null, part: null });
  expect((await invokeTool(agent, 'peek', { a: 1, b: 1 })).value.result).toEqual({ pin: '[secret PIN]' });
});

test('the console neither confirms a guess nor shows the start of a secret at a cut', async ({ agent, site }) => {
  const padding = 'x'.repeat(500 - `${site.origin}/send?`.length - 7);
  await agent.open(site.page(`<input id=pin onchange="fetch('/send?' + value); fetch('/send?${padding}' + value)">`));
  await agent.call('act', { ...TYPE_PIN, key: 'Tab' });
  for (const show of ['network', 'errors']) {
    await expect
      .poll(async () => (await agent.call('console', { show })).text.match(/\[secret PIN\]/g))
      .toHaveLength(2);
    expect((await agent.call('console', { show, find: '?739' })).text).not.toContain('/send');
  }
});

test('a secret stays masked in fields that regroup, truncate or spread it, in HTML and in a capture', async ({
  agent,
  site,
}) => {
  const style = 'color:#f00;font:bold 30px sans-serif';
  await agent.open(
    site.page(`<input id=pin style="${style}" oninput="value = [...value].reverse().join('/'); setAttribute('value', value)">
      <input id=short maxlength=3 style="${style}">
      <input id=first size=1 style="${style}" oninput="second.value = value.slice(4); value = value.slice(0, 4)"><input id=second style="${style}">
      <div id=editor contenteditable style="${style}" oninput="innerHTML = '<b>' + [...textContent].join('</b><b>') + '</b>'"></div>
      <p id=echo style="${style}"></p><button onclick="echo.textContent = 'Card 7391 5528'">Review</button>`),
  );
  const steps = ['#short', '#first', '#editor'].map((selector) => ({ ...TYPE_PIN, selector }));
  const replies = [await agent.call('act', { ...TYPE_PIN, then: [...steps, { action: 'click', selector: 'button' }] })];
  for (const mode of ['snapshot', 'text', 'html']) replies.push(await agent.read({ mode }));
  for (const { text } of replies)
    expect(text.split('untrusted')[1].replace(/<\/?b>/g, '')).not.toMatch(/739|5528|8\/2\/5/);
  expect(replies[1].text.match(/\[secret PIN\]/g)).toHaveLength(6);

  const countRedPixels = ({ images }) => {
    const { data } = PNG.sync.read(Buffer.from(images[0].data, 'base64'));
    return data.filter((red, index) => index % 4 === 0 && red > 200 && data[index + 1] < 80).length;
  };
  expect(countRedPixels(await agent.call('capture'))).toBe(0);
  expect((await agent.tryCallTool('capture', { savePath: 'page.pdf' })).error.code).toBe('unsupported');
  expect((await agent.act('type', { selector: '#short', text: 'abc' })).text).toContain('"abc"');
  expect(countRedPixels(await agent.call('capture'))).toBeGreaterThan(50);
});
