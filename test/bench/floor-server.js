// The minimum cost of an MCP server in Node: raw JSON lines on stdio, and raw DevTools commands to Chromium.
// It has no extension, proxy, hit test or validation, so it is a lower bound and not a tool. To settle, it only waits
// for one animation frame on each of the form's two pages.
// Its arguments are Chromium's command line, as JSON.
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';

const [executable, ...switches] = JSON.parse(process.argv[2]);
const events = new EventEmitter();
let browser;
let lastId = 0;

function readMessages(stream, separator, listener) {
  let partialMessage = '';
  stream.setEncoding('utf8').on('data', (chunk) => {
    const messages = (partialMessage + chunk).split(separator);
    partialMessage = messages.pop();
    for (const message of messages) listener(JSON.parse(message));
  });
}

async function send(method, params, sessionId) {
  if (!browser) {
    browser = spawn(executable, switches, { stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] });
    readMessages(browser.stdio[4], '\0', (message) =>
      events.emit(String(message.id ?? message.sessionId + message.method), message),
    );
  }
  browser.stdio[3].write(`${JSON.stringify({ id: ++lastId, method, params, sessionId })}\0`);
  const [{ result, error }] = await once(events, String(lastId));
  if (error) throw new Error(error.message);
  return result;
}

const createContext = async () => (await send('Target.createBrowserContext')).browserContextId;

async function createTab(browserContextId) {
  const { targetId } = await send('Target.createTarget', { url: 'about:blank', browserContextId });
  const { sessionId } = await send('Target.attachToTarget', { targetId, flatten: true });
  const command = (method, params) => send(method, params, sessionId);
  const evaluate = async (expression) =>
    (await command('Runtime.evaluate', { expression, awaitPromise: true, returnByValue: true })).result.value;
  await command('Page.enable');
  return {
    browserContextId,
    command,
    evaluate,
    text: () => evaluate('document.body.innerText'),
    frame: () => evaluate('new Promise(requestAnimationFrame)'),
    loading: (start) => Promise.all([once(events, `${sessionId}Page.domContentEventFired`), start()]),
    close: () => send('Target.closeTarget', { targetId }),
  };
}

async function click(tab, selector) {
  const { x, y } = await tab.evaluate(`document.querySelector('${selector}').getBoundingClientRect().toJSON()`);
  const dispatchMouseEvent = (type) =>
    tab.command('Input.dispatchMouseEvent', { type, x: x + 5, y: y + 5, button: 'left', clickCount: 1 });
  await Promise.all([dispatchMouseEvent('mousePressed'), dispatchMouseEvent('mouseReleased')]);
}

const navigateTab = (tab, url) => tab.loading(() => tab.command('Page.navigate', { url }));
const tabs = [];
const TOOLS = {
  async open({ url, fresh }) {
    if (fresh || !tabs.length) tabs.push(await createTab(await createContext()));
    const tab = tabs.at(fresh ? -1 : 0);
    await navigateTab(tab, url);
    tab.url = url;
    return tab.text();
  },
  end: () => send('Target.disposeBrowserContext', { browserContextId: tabs.pop().browserContextId }).then(() => ''),
  list: () => tabs.map(({ url }) => url).join(),
  text: () => tabs[0].text(),
  evaluate: ({ expression }) => tabs[0].evaluate(expression),
  async book({ room, terms: _terms, ...texts }) {
    const [tab] = tabs;
    await tab.frame();
    for (const [name, text] of Object.entries(texts)) {
      await tab.evaluate(`document.querySelector('[name=${name}]').focus()`);
      await tab.command('Input.insertText', { text });
    }
    await tab.evaluate(`document.querySelector('select').value = '${room}'`);
    await click(tab, '[name=terms]');
    await tab.loading(() => click(tab, 'button'));
    await tab.frame();
    return tab.text();
  },
  async each({ urls, expression }) {
    const values = [];
    const runWorker = async () => {
      const tab = await createTab(tabs[0].browserContextId);
      while (urls.length) values.push(await navigateTab(tab, urls.pop()).then(() => tab.evaluate(expression)));
      void tab.close();
    };
    await Promise.all([runWorker(), runWorker(), runWorker()]);
    return values.join();
  },
};

readMessages(process.stdin, '\n', async ({ id, method, params }) => {
  if (id === undefined) return;
  const result =
    method === 'initialize'
      ? { ...params, capabilities: { tools: {} }, serverInfo: { name: 'floor', version: '1' } }
      : { content: [{ type: 'text', text: await TOOLS[params.name](params.arguments) }] };
  console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
});
process.stdin.on('end', () => process.exit());
