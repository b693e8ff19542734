// Work that a page has not finished must be waited for, or named in the reply.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { WebSocketServer } from 'ws';
import { test } from '../fixtures/browser.ts';

const FILLER = '<p>Some text that is here to stay on the page.</p>';

/** Sends the headers at once, and leaves the body to the test. */
function serveOpenResponse(site, path, headers = {}) {
  const endpoint = {};
  endpoint.url = site.route(path, (_request, response) => {
    endpoint.response = response.writeHead(200, { 'content-type': 'text/plain', ...headers });
    response.flushHeaders();
    // Firefox reports a response only once a byte of its body has come.
    if (headers['content-type'] === 'text/event-stream') response.write(':\n\n');
    endpoint.onRequest?.();
  });
  return endpoint;
}

test('a chain of requests to one address is waited for by open, click and scrape', async ({ agent, site }) => {
  site.file('/rows', 'Row', 'text/plain', { delay: 30 });
  const url = site.page(`<button onclick="load('POST')">More</button><ul id=list></ul><script>
    async function load(method) {
      for (let page = 1; page <= 8; page++) {
        const text = await (await fetch(method === 'GET' ? '/rows?page=' + page : '/rows', { method })).text();
        list.insertAdjacentHTML('beforeend', '<li>' + text + ' ' + method + page);
      }
    }
    load('GET');
  </script>`);
  // A slow machine can reach the timeout, which the reply must then report.
  expect((await agent.open(url)).text).toMatch(/Row GET8|Still waiting for/);
  await agent.act('wait', { text: 'Row GET8' });
  expect((await agent.act('click', { ref: 'e1' })).text).toMatch(/Row POST8|Still waiting for/);
  const schema = { properties: { rows: { selector: 'li', all: true } } };
  expect((await agent.call('scrape', { urls: [url], schema })).value.records[0].data.rows).toHaveLength(8);
});

test.for([{}, { 'cache-control': 'no-store' }])(
  'a body that follows its headers %j after a second is waited for',
  async (headers, { agent, site }) => {
    const endpoint = serveOpenResponse(site, '/late', headers);
    endpoint.onRequest = () => setTimeout(() => endpoint.response.end('Saved'), 1000);
    const script = `fetch('/late').then((response) => response.text()).then((text) => this.after(text))`;
    await agent.open(site.page(`${FILLER}<button onclick="${script}">Save</button>`));
    expect((await agent.act('click', { ref: 'e1' })).text).toContain('Saved');
  },
);

test('an answer by WebSocket or event stream is waited for', async ({ agent, site, onTestFinished }) => {
  const sockets = new WebSocketServer({ server: site.server });
  onTestFinished(() => sockets.close());
  sockets.on('connection', (socket) => socket.on('message', () => setTimeout(() => socket.send('Pushed'), 300)));
  const stream = serveOpenResponse(site, '/events', { 'content-type': 'text/event-stream' });
  site.route('/order', (_request, response) => {
    response.end();
    setTimeout(() => stream.response.write('data: Pushed\n\n'), 300);
  });
  for (const [channel, send] of [
    [`new WebSocket('ws://' + location.host)`, `channel.send('order')`],
    [`new EventSource('/events')`, `fetch('/order')`],
  ]) {
    const script = `const channel = ${channel}; channel.onopen = () => (out.textContent = 'Open'); channel.onmessage = ({ data }) => (out.textContent = data)`;
    await agent.open(
      site.page(`${FILLER}<button onclick="${send}">Order</button><p id=out></p><script>${script}</script>`),
    );
    await agent.act('wait', { text: 'Open' });
    expect((await agent.act('click', { selector: 'button' })).value.changes).toBe('- Open\n+ Pushed');
  }
});

test('read and wait name a request for as long as it is open, but no worker script', async ({ agent, site }) => {
  const endpoint = serveOpenResponse(site, '/report');
  site.file('/worker.js', '', 'text/javascript');
  const script = `fetch('/report').then((response) => response.text()).then(() => this.after('Done'))`;
  const url = site.page(
    `<button onclick="${script}">Go</button><script>window.worker = new SharedWorker('/worker.js')</script>`,
  );
  expect((await agent.open(url)).text).not.toContain('Still waiting');
  for (const reply of [await agent.act('click', { ref: 'e1' }), await agent.read(), await agent.act('wait', { ms: 1 })])
    expect(reply.text).toContain(`Still waiting for "${endpoint.url}".`);
  endpoint.response.end('1');
  await agent.act('wait', { text: 'Done' });
  await expect.poll(async () => (await agent.read()).value.notices).toEqual([]);
});

test('scrape and mirror take no placeholder for content', async ({ agent, site, workspace }) => {
  site.file('/count', '17', 'text/plain', { delay: 300 });
  const fill = (path) =>
    `<script>fetch('${path}').then(async (response) => (out.textContent = await response.text()))</script>`;
  const stuckUrl = site.page(`<p id=out>Loading…</p>${fill(serveOpenResponse(site, '/never').url)}`);
  const urls = [site.page(`<p id=out>0</p>${fill('/count')}`), site.page('<p>0</p>'), stuckUrl];
  const [scraped, mirrored] = await Promise.all([
    agent.call('scrape', { urls, schema: { properties: { count: { selector: 'p' } } } }),
    agent.tryCallTool('mirror', { url: stuckUrl, outDir: 'copy' }, { session: 'mirror' }),
  ]);
  expect(scraped.value.records.map(({ data, error }) => data?.count ?? error.code)).toEqual(['17', '0', 'timeout']);
  expect(mirrored.text).toContain('timeout');
  expect(existsSync(join(workspace, 'copy/index.html'))).toBe(false);
});

test('a page whose connection broke does not pass for a whole one', async ({ agent, site, workspace }) => {
  let requestCount = 0;
  const url = site.route('/cut', (_request, response) => {
    response.writeHead(200, { 'content-type': 'text/html', 'content-length': 9000 });
    // The connection breaks once the browser has parsed this part.
    const parsedUrl = site.route(`/parsed/${requestCount++}`, (_parsedRequest, parsedResponse) => {
      parsedResponse.end();
      setTimeout(() => response.destroy(), 300);
    });
    response.write(`<!doctype html><p>First</p><script>fetch('${parsedUrl}')</script>${' '.repeat(2000)}`);
  });
  const [opened, mirrored] = await Promise.all([
    agent.tryCallTool('open', { url }),
    agent.tryCallTool('mirror', { url, outDir: 'copy' }, { session: 'mirror' }),
  ]);
  // `open` fails if the browser reports the failure before the commit, and otherwise adds a notice.
  for (const { text } of [opened, await agent.read()]) expect(text).toContain('broke before the page was complete');
  expect(mirrored.text).toContain('network');
  expect(existsSync(join(workspace, 'copy/index.html'))).toBe(false);
});

test('a toast that came and went is reported, during an action or since the last call', async ({ agent, site }) => {
  const endpoint = serveOpenResponse(site, '/later', { 'content-type': 'text/event-stream' });
  await agent.open(
    site.page(`${FILLER}<button onclick="show('Card was declined')">Pay</button><button onclick="wait()">Wait</button><script>
    async function show(text) {
      const toast = document.body.appendChild(document.createElement('div'));
      toast.innerHTML = '<p role=alert>' + text + '</p>';
      await null;
      toast.remove();
    }
    function wait() {
      new EventSource('/later').onmessage = ({ data }) => show(data).then(() => recordEvent('shown'));
    }
  </script>`),
  );
  const { text } = await agent.act('click', { ref: 'e1' });
  expect(text).toBe('t1: click done.\nThe page showed a message that is gone: "Card was declined"');
  await agent.act('click', { ref: 'e2' });
  await expect.poll(() => endpoint.response).toBeDefined();
  endpoint.response.write('data: Session ends soon\n\n');
  await expect.poll(() => site.seen).toEqual(['shown']);
  expect((await agent.read()).value.notices).toEqual(['The page showed a message that is gone: "Session ends soon"']);
  expect((await agent.read()).value.notices).toEqual([]);
});

test("the browser sets no timer in the page during a click, which would count as the page's work", async ({
  agent,
  site,
}) => {
  const handlers = `onmouseup="window.firstId = setTimeout(Object)"
    onclick="this.textContent = 'Other timers: ' + (setTimeout(Object) - firstId - 1)"`;
  await agent.open(site.page(`<button ${handlers}>Count</button>`));
  expect((await agent.act('click', { ref: 'e1' })).text).toContain('Other timers: 0');
});
