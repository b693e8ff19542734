import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { expect } from 'vitest';
import { test } from '../fixtures/browser.ts';

test('by default a local server is refused, however it is spelled, and the refusal names the setting', async ({
  newAgent,
  forbidden,
}) => {
  const agent = newAgent({ allowHosts: [] });
  for (const host of [
    '127.0.0.1',
    'localhost',
    'LOCALHOST.',
    'a.localhost',
    '2130706433',
    '0x7f.1',
    '0177.0.0.1',
    '[::ffff:127.0.0.1]',
    '[::1]',
    '①②⑦.0.0.1',
    'user@127.0.0.1',
  ]) {
    expect((await agent.tryCallTool('open', { url: `http://${host}:${forbidden.port}/` })).text, host).toMatch(
      /^private-host-blocked: .*allowHosts/,
    );
  }
  expect(forbidden.connections).toBe(0);
});

test('an allowed page cannot lead the tab to another local server', async ({ agent, site, forbidden }) => {
  const redirect = site.file('/hop', '', 'text/plain', { status: 302, headers: { location: forbidden.origin } });
  for (const url of [redirect, site.page(`<script>location = '${forbidden.origin}'</script>`)]) {
    expect((await agent.tryCallTool('open', { url })).error?.code, url).toBe('private-host-blocked');
  }
  expect(forbidden.connections).toBe(0);
});

test('an allowed page cannot reach another local server by any kind of request', async ({ agent, site, forbidden }) => {
  const { origin, port } = forbidden;
  const datagrams = [];
  const udp = createSocket('udp4').on('message', (message) => datagrams.push(message));
  await once(udp.bind(0, '127.0.0.1'), 'listening');
  const serveWorkerScript = (name) =>
    site.file(`/${name}.js`, `fetch('${origin}/${name}').catch(() => fetch('/tried/${name}'))`, 'text/javascript');
  const page = await agent.open(
    site.page(`<link rel=preconnect href="${origin}"><link rel=prefetch href="${origin}/prefetch"><link rel=stylesheet href="${origin}/style">
      <iframe src="${origin}/frame"></iframe><img src="${origin}/image"><img src="http://2130706433:${port}/odd"><video src="${origin}/video"></video>
      <button onclick="window.open('${origin}/popup')">Popup</button><script>
      const tried = (name) => () => fetch('/tried/' + name);
      fetch('${origin}/fetch', {mode: 'no-cors'}).catch(tried('fetch'));
      fetch('https://localhost:${port}/').catch(tried('tls'));
      navigator.sendBeacon('${origin}/beacon', 'x');
      new WebSocket('ws://127.0.0.1:${port}/').onerror = tried('socket');
      new EventSource('${origin}/events');
      new Worker('${serveWorkerScript('worker')}');
      new SharedWorker('${serveWorkerScript('shared')}');
      navigator.serviceWorker.register('${serveWorkerScript('service')}');
      if (window.WebTransport) new WebTransport('https://127.0.0.1:${udp.address().port}/').ready.catch(() => {});
      const peer = new RTCPeerConnection({iceServers: [{urls: 'stun:127.0.0.1:${udp.address().port}'},
        {urls: ['turn:127.0.0.1:${port}?transport=tcp', 'turn:127.0.0.1:${udp.address().port}'], username: 'a', credential: 'b'}]});
      peer.createDataChannel('x');
      peer.setLocalDescription().then(tried('rtc'));
    </script>`),
  );
  await agent.act('click', { ref: page.ref('Popup') });
  const getAttemptedRequestKinds = () =>
    [...new Set(site.requests.flatMap(({ url }) => url.split('/tried/').slice(1)))].sort();
  await expect.poll(getAttemptedRequestKinds).toEqual(['fetch', 'rtc', 'service', 'shared', 'socket', 'tls', 'worker']);
  await agent.act('wait', { ms: 1000, tabId: 't1' });
  udp.close();
  expect({ connections: forbidden.connections, datagrams }).toEqual({ connections: 0, datagrams: [] });
  expect((await agent.call('console', { find: '/image', tabId: 't1' })).text).toContain(
    `private-host-blocked: Reynard refused 127.0.0.1:${port}`,
  );
});

test("one client's permission does not widen another's", async ({ newAgent, agent, site, forbidden }) => {
  const url = forbidden.page('Internal');
  await newAgent({ allowPrivateHosts: true }).open(url);
  await agent.open(site.page(`<img src="${url}?sneak">`));
  expect(forbidden.requests).toHaveLength(1);
});

test('the human is asked once about a private host, for all its ports, and a no is kept too', async ({
  newAgent,
  site,
  forbidden,
}) => {
  for (const answer of ['no', 'yes']) {
    const questions = [];
    const agent = newAgent({ allowHosts: [] }, { ask: async (question) => questions.push(question) && answer });
    const codes = [];
    for (const server of [site, forbidden])
      codes.push((await agent.tryCallTool('open', { url: server.page('Dev server') })).error?.code);
    expect(codes).toEqual(answer === 'yes' ? [undefined, undefined] : ['declined', 'declined']);
    expect(questions).toEqual([expect.stringContaining('127.0.0.1')]);
    expect(forbidden.requests).toHaveLength(answer === 'yes' ? 1 : 0);
  }
});

test('a redirect to a private host asks the human too', async ({ newAgent, site, forbidden }) => {
  const agent = newAgent({}, { ask: async () => 'yes' });
  const url = site.file('/hop', '', 'text/plain', { status: 302, headers: { location: forbidden.page('Dev server') } });
  expect((await agent.open(url)).value.snapshot).toBe('Dev server');
  expect(site.requestsTo('/hop')).toHaveLength(1);
});

test("WebRTC does not go round the guard from a scrape's pages", async ({ agent, site }) => {
  const datagrams = [];
  const udp = createSocket('udp4').on('message', (message) => datagrams.push(message));
  await new Promise((resolve) => udp.bind(0, '127.0.0.1', resolve));
  const webRtcPageUrl = site.page(`<h1>Calling</h1><script>
    const peer = new RTCPeerConnection({iceServers: [{urls: 'stun:127.0.0.1:${udp.address().port}'}]});
    peer.createDataChannel('x');
    peer.setLocalDescription();
  </script><script src="${site.file('/slow.js', '', 'text/javascript', { delay: 1000 })}"></script>`);
  const urls = [webRtcPageUrl, ...Array.from({ length: 11 }, () => site.page('<h1>Plain</h1>'))];
  const { value } = await agent.call('scrape', { urls, schema: { properties: { title: { selector: 'h1' } } } });
  udp.close();
  expect({ scraped: value.scraped, datagrams }).toEqual({ scraped: 12, datagrams: [] });
});
