import { expect } from 'vitest';
import { test } from '../fixtures/browser.ts';

test('a scrape revalidates a page, its redirect, its scripts and its cross-origin data', async ({ agent, site }) => {
  const headers = { 'cache-control': 'max-age=3600', 'access-control-allow-origin': '*' };
  const servePrice = (price) => {
    site.file('/price.js', `document.querySelector('b').textContent = ${price}`, 'text/javascript', { headers });
    const dataUrl = site.cross(site.file('/price.txt', String(price), 'text/plain', { headers }));
    const html = `<h1>${price}</h1><b></b><i></i><script src=/price.js></script>
      <script>fetch('${dataUrl}').then(async (r) => document.querySelector('i').textContent = await r.text())</script>`;
    const location = `${site.page(html, { path: '/item', headers })}?v=${price}`;
    return [
      `${site.origin}/item?v=10`,
      site.file('/latest', '', 'text/plain', { status: 301, headers: { ...headers, location } }),
    ];
  };
  const urls = servePrice(10);
  await agent.open(urls[1]);
  servePrice(99);
  const schema = { properties: { page: { selector: 'h1' }, script: { selector: 'b' }, fetched: { selector: 'i' } } };
  const data = { page: '99', script: '99', fetched: '99' };
  expect((await agent.call('scrape', { urls, schema })).value.records).toMatchObject([
    { httpStatus: 200, data },
    { finalUrl: `${site.origin}/item?v=99`, data },
  ]);
  expect(site.requests.filter(({ method }) => method === 'OPTIONS')).toEqual([]);
});

test("a scrape revalidates past a service worker's copy", async ({ agent, site }) => {
  const worker = `onfetch = (event) => event.respondWith(new Response('<h1>10</h1>', { headers: { 'content-type': 'text/html' } }))`;
  site.file('/shop/worker.js', worker, 'text/javascript');
  const url = site.page('<h1>99</h1>', { path: '/shop/item' });
  await agent.open(
    site.page(`<script>navigator.serviceWorker.register('/shop/worker.js').then(({ installing }) =>
      installing.onstatechange = ({ target }) => recordEvent(target.state))</script>`),
  );
  await expect.poll(() => site.seen).toContain('activated');
  expect((await agent.open(url)).value.snapshot).toBe('# 10');
  const { value } = await agent.call('scrape', { urls: [url], schema: { properties: { title: { selector: 'h1' } } } });
  expect(value.records.map(({ data }) => data)).toEqual([{ title: '99' }]);
});
