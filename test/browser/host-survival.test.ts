import { expect } from 'vitest';
import { engine, test } from '../fixtures/browser.ts';

const DISRUPTIVE_SCRIPTS = [
  'console.log({ toString() {} })',
  'console.error(Object.create(null), Symbol(), 1n, new Proxy({}, { get() { throw 1 }, ownKeys() { throw 1 } }))',
  'console.log({ toString: null, valueOf: null }, [Object.create(null)], new Map([[{ toString: 1 }, window]]))',
  'const loop = {}; loop.loop = loop; console.warn(loop, "\\ud800", "x".repeat(2e6))',
  'console.debug("reynard-document:" + "0".repeat(32))',
  'Promise.reject({ get message() { throw 1 } }); throw { toString() { throw 1 } }',
  'for (let n = 0; n < 20; n++) { const frame = document.createElement("iframe"); frame.src = "/gone"; document.body.append(frame); frame.contentWindow.console.log(frame); frame.remove() }',
  'const worker = new Worker(URL.createObjectURL(new Blob(["console.log({ toString() {} }); throw 1"]))); setTimeout(() => worker.terminate(), 20)',
  'window.open("/gone")?.close()',
  'fetch("/garbage").catch(() => {}); new WebSocket(location.origin.replace("http", "ws") + "/garbage")',
];

test('nothing that a page does ends the host or the browser, or disturbs another session', async ({
  newAgent,
  site,
}) => {
  const [agent, otherAgent] = [newAgent(), newAgent()];
  site.route('/garbage', (_request, response) => response.socket.end('\0\xff not HTTP'));
  const otherPage = await otherAgent.open(site.page('<button onclick="recordEvent(`pressed`)">Press</button>'));
  const getPids = async () => {
    const { host, engines } = (await otherAgent.call('status')).value;
    return [host.pid, engines.find((each) => each.engine === engine).pid];
  };
  const initialPids = await getPids();
  const scripts = DISRUPTIVE_SCRIPTS.map((script) => `<script>{${script}}</script>`).join('');
  expect((await agent.open(site.page(`<body>${scripts}<script>recordEvent('done')</script>Survived`))).text).toContain(
    'Survived',
  );
  expect(await agent.evaluate('1 + 1')).toBe(2);
  await otherAgent.act('click', { ref: otherPage.ref('Press') });
  expect(site.seen).toEqual(['done', 'pressed']);
  expect(await getPids()).toEqual(initialPids);
});
