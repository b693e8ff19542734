import { join } from 'node:path';
import { expect } from 'vitest';
import { engine, test } from '../fixtures/browser.ts';
import { discoverTools, getToolNames, invokeTool, serveScriptTag, serveToolPage } from '../fixtures/webmcp.ts';

const ARGS = { a: 1, b: 2 };
const takeExecutedToolNames = (site) => site.seen.splice(0).map(({ ran }) => ran);
const openToolPage = (agent, site, script, options) =>
  agent.open(serveToolPage(site, script, options), { webmcp: true });

test('only a tool declared harmless runs without confirm, and each call runs it once', async ({ agent, site }) => {
  const ungatedTools = { reads: { readOnlyHint: true }, mild: { destructiveHint: false } };
  const gatedTools = {
    plain: {},
    writes: { readOnlyHint: false },
    wipes: { destructiveHint: true },
    buys: { destructiveHint: false, consequentialHint: true },
    muddled: { readOnlyHint: true, destructiveHint: true },
    worded: { readOnlyHint: 'false' },
  };
  await openToolPage(
    agent,
    site,
    `for (const each of ${JSON.stringify(Object.entries({ ...ungatedTools, ...gatedTools }))}) register(...each)`,
  );
  for (const name of Object.keys(gatedTools))
    expect((await invokeTool(agent, name, ARGS)).error).toMatchObject({ code: 'confirm-required', retrySafe: true });
  for (const name of Object.keys(ungatedTools)) await invokeTool(agent, name, ARGS);
  expect(takeExecutedToolNames(site)).toEqual(Object.keys(ungatedTools));
  for (const name of Object.keys(gatedTools)) await invokeTool(agent, name, ARGS, { confirm: true });
  expect(takeExecutedToolNames(site)).toEqual(Object.keys(gatedTools));
});

test('the human is asked about a destructive tool, and what they allowed is what runs', async ({ agent, site }) => {
  const script = `let first = new AbortController();
    document.modelContext.registerTool(tool('wipe', { destructiveHint: true }), { signal: first.signal });
    register('plain', {});`;
  await openToolPage(agent, site, script);
  const questions = [];
  const invokeWithAnswer = (tool, answer) =>
    agent.tryCallTool(
      'webmcp_invoke',
      { tool, args: ARGS, confirm: true },
      { ask: async (question) => questions.push(question) && answer },
    );
  expect((await invokeWithAnswer('wipe', 'no')).error.code).toBe('declined');
  expect(takeExecutedToolNames(site)).toEqual([]);
  await invokeWithAnswer('wipe', 'yes');
  await invokeWithAnswer('plain', 'no');
  expect(takeExecutedToolNames(site)).toEqual(['wipe', 'plain']);
  expect(questions).toEqual(
    Array(2).fill(`Let the agent run the destructive tool "wipe" of ${site.origin} with {"a":1,"b":2}?`),
  );
});

test('a tool that turns destructive between the gate and the call does not run', async ({ agent, site }) => {
  const script = `let looks = 0;
    window.webmcp = { listTools: () => [tool('add', looks++ % 2 ? { destructiveHint: true } : { readOnlyHint: true })] };`;
  await openToolPage(agent, site, script);
  await agent.evaluate('looks = 0');
  expect((await invokeTool(agent, 'add', ARGS)).error).toMatchObject({ code: 'page-changed', retrySafe: true });
  expect(takeExecutedToolNames(site)).toEqual([]);
});

test('a tool that throws, fails or leaves the page has run once, and the reply says what happened', async ({
  agent,
  site,
}) => {
  site.page('<h1>Elsewhere</h1>', { path: '/next' });
  const script = `function deep(n) { if (n) deep(n - 1); else throw new RangeError('Out of jam'); }
    const once = (name, body) => register(name, undefined, { execute() { recordEvent({ ran: name }); return body(); } });
    once('throws', async () => deep(20));
    once('fails', () => ({ isError: true, content: [{ type: 'text', text: 'No stock' }] }));
    once('leaves', () => new Promise(() => { location.href = '/next'; }));
    once('answers', () => { location.href = '/next'; return 'going'; });`;
  await openToolPage(agent, site, script);
  const errorReply = await invokeTool(agent, 'throws', ARGS);
  expect(errorReply.error).toMatchObject({
    code: 'tool-threw',
    retrySafe: false,
    message: expect.stringContaining('RangeError: Out of jam'),
  });
  expect(errorReply.text.match(/deep\b.*\/page\d+:\d+/g)).toHaveLength(4);
  expect((await invokeTool(agent, 'fails', ARGS)).text).toMatch(/^tool-threw: .*No stock/);
  expect((await invokeTool(agent, 'leaves', ARGS)).value).toMatchObject({
    unanswered: true,
    navigated: true,
    snapshot: '# Elsewhere',
  });
  await openToolPage(agent, site, script);
  expect((await invokeTool(agent, 'answers', ARGS)).value).toMatchObject({ result: 'going', snapshot: '# Elsewhere' });
  expect(takeExecutedToolNames(site)).toEqual(['throws', 'fails', 'leaves', 'answers']);
});

test('cancellation and the time limit reach the tool', async ({ newAgent, site }) => {
  const script = `register('add', undefined, {
    execute: (_, { signal }) => new Promise(() => { signal.onabort = () => recordEvent('aborted'); recordEvent('started'); }),
  })`;
  const agent = newAgent();
  await openToolPage(agent, site, script);
  const cancellation = new AbortController();
  const pendingCall = agent.tryCallTool('webmcp_invoke', { tool: 'add' }, { signal: cancellation.signal });
  await expect.poll(() => site.seen).toEqual(['started']);
  cancellation.abort();
  expect((await pendingCall).error).toMatchObject({ code: 'cancelled', retrySafe: false });
  await expect.poll(() => site.seen).toEqual(['started', 'aborted']);

  const shortTimeoutAgent = newAgent({ invokeTimeoutMs: 1500 });
  await openToolPage(shortTimeoutAgent, site, script);
  expect((await invokeTool(shortTimeoutAgent, 'add')).error).toMatchObject({ code: 'timeout', retrySafe: false });
  await expect.poll(() => site.seen).toEqual(['started', 'aborted', 'started', 'aborted']);
});

test('a call that is cancelled while the page lists its tools runs none', async ({ agent, site }) => {
  const script = `let held = [];
    const getTools = () => window.slow ? new Promise((list) => { held.push(list); recordEvent('listing'); }) : [tool()];
    window.release = () => { window.slow = false; for (const list of held) list([tool()]); };
    mount(document, { getTools });`;
  await openToolPage(agent, site, script);
  await discoverTools(agent, {});
  await agent.evaluate('window.slow = true');
  const cancellation = new AbortController();
  const pendingCall = agent.tryCallTool('webmcp_invoke', { tool: 'add', args: ARGS }, { signal: cancellation.signal });
  await expect.poll(() => site.seen).toContain('listing');
  cancellation.abort();
  const { error } = await pendingCall;
  await agent.evaluate('release(), new Promise((done) => setTimeout(done, 200))');
  expect(error).toBeDefined();
  expect(site.seen.filter((each) => each !== 'listing')).toEqual([]);
});

test("in a tab, a tool's dialog is the agent's to answer, and the tool then goes on", async ({ agent, site }) => {
  await openToolPage(
    agent,
    site,
    "register('add', undefined, { execute: (_, { signal }) => recordEvent([confirm('Sure?'), signal.aborted]) })",
  );
  expect((await invokeTool(agent, 'add', ARGS)).error).toMatchObject({ code: 'dialog-open', retrySafe: false });
  await agent.act('dialog', { accept: true });
  await expect.poll(() => site.seen).toEqual([[true, false]]);
});

test('schema violations are reported, results keep their type, and a long one becomes a preview', async ({
  newAgent,
  site,
  ownStateDir,
}) => {
  // The slow regular expression below blocks the host for one second.
  const agent = newAgent({ maxResultChars: 300, stateDir: ownStateDir });
  const script = `register('add', undefined, { outputSchema: { properties: { sum: { type: 'number' } } } });
    register('echo', undefined, { inputSchema: { type: 'object' }, execute: ({ value }) => value });
    register('slow', undefined, { inputSchema: { properties: { a: { pattern: '^(a+)+$' } } } });`;
  await openToolPage(agent, site, script);
  const validResult = (await invokeTool(agent, 'add', ARGS)).value;
  expect([validResult.argsWarning, validResult.outputWarning]).toEqual([undefined, undefined]);
  const { value, text } = await invokeTool(agent, 'add', { a: 'x' });
  expect(value.argsWarning).toMatch(/required property "b".* a: .*Expected "number"/);
  expect(value.outputWarning).toMatch(/^sum: /);
  expect(text).toContain('argsWarning: ');
  expect((await invokeTool(agent, 'slow', { a: `${'a'.repeat(60)}!` })).value.argsWarning).toMatch(/^Not checked/);
  for (const each of ['42', '{"a":1}', 0, false, null, [1, 'ü🦊']])
    expect((await invokeTool(agent, 'echo', { value: each })).value.result).toEqual(each);
  expect((await invokeTool(agent, 'echo', { value: 'é'.repeat(50_000) })).value.result).toEqual({
    truncated: true,
    totalBytes: 100_002,
    preview: `"${'é'.repeat(299)}`,
    hint: expect.stringContaining('maxResultChars'),
  });
});

test('discovery reports what was added and removed since the last one', async ({ agent, site }) => {
  await openToolPage(agent, site, "navigator.modelContext.provideContext({ tools: [tool('a'), tool('b')] })");
  expect((await discoverTools(agent))._meta.drift).toBeUndefined();
  await agent.evaluate("navigator.modelContext.provideContext({ tools: [tool('b'), tool('c')] })");
  expect((await discoverTools(agent))._meta.drift).toEqual({ added: ['c'], removed: ['a'] });
  expect((await discoverTools(agent))._meta.drift).toBeUndefined();
});

const COOKIE_TOOL_SCRIPT = `let calls = 0; register('who', undefined, { inputSchema: undefined, execute: () => [document.cookie, ++calls] });`;

test("by url a page has none of the session's logins, and by tabId it has them", async ({
  newAgent,
  site,
  workspace,
}) => {
  // Without Chromium, throwaway pages use the session's engine.
  const agent = newAgent(engine === 'chromium' ? {} : { chromiumPath: join(workspace, 'none') });
  const url = serveToolPage(site, COOKIE_TOOL_SCRIPT);
  await agent.open(url, { webmcp: true });
  await agent.evaluate("document.cookie = 'user=ana'");
  const [inTab, inThrowawayPage] = [
    await invokeTool(agent, 'who', {}, { tabId: 't1' }),
    await invokeTool(agent, 'who', {}, { url }),
  ];
  expect(inTab.value).toMatchObject({ result: ['user=ana', 1], tabId: 't1' });
  expect(inTab.text).toContain("with this session's logins");
  expect(inThrowawayPage.value, inThrowawayPage.text).toMatchObject({ result: ['', 1], engine, page: 'opened' });
  expect(inThrowawayPage.text).toContain(`throwaway page on ${engine}, no logins`);
  expect((await invokeTool(agent, 'who', {}, { url, tabId: 't1' })).error.code).toBe('bad-arguments');
});

// Throwaway pages use Chromium regardless of the session's engine.
const testOnChromium = test.skipIf(engine !== 'chromium');

testOnChromium(
  'a throwaway page keeps its state for its session alone, and the reply says when it reloaded',
  async ({ newAgent, site }) => {
    const url = `${serveToolPage(site, COOKIE_TOOL_SCRIPT)}#part`;
    const invokeCounter = async (agent, options) => {
      const { value } = await invokeTool(agent, 'who', {}, { url, ...options });
      return [value.result[1], value.page];
    };
    const agent = newAgent();
    expect(await Promise.all([invokeCounter(agent), invokeCounter(agent)])).toEqual([
      [1, 'opened'],
      [2, 'reused'],
    ]);
    expect(await invokeCounter(newAgent())).toEqual([1, 'opened']);
    expect(await invokeCounter(agent, { url: undefined })).toEqual([3, 'reused']);
    expect(await invokeCounter(agent, { refresh: true })).toEqual([1, 'reloaded']);
    const zeroTtlAgent = newAgent({ sessionTtlMs: 0 });
    expect([await invokeCounter(zeroTtlAgent), await invokeCounter(zeroTtlAgent)]).toEqual([
      [1, 'opened'],
      [1, 'reloaded'],
    ]);
  },
);

testOnChromium('throwaway pages close for room and when idle', async ({ newAgent, site }) => {
  const streams = new Set();
  site.route('/alive', (_request, response) => {
    streams.add(response.on('close', () => streams.delete(response)));
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write('\n');
  });
  const url = serveToolPage(site, `${COOKIE_TOOL_SCRIPT} new EventSource('/alive')`);
  const singleSessionAgent = newAgent({ maxSessions: 1 });
  await invokeTool(singleSessionAgent, 'who', {}, { url });
  expect((await invokeTool(singleSessionAgent, 'who', {}, { url: site.cross(url) })).text).toContain(
    'closed to make room',
  );
  await expect.poll(() => streams.size).toBe(1);
  expect((await invokeTool(singleSessionAgent, 'who', {}, { url })).value.page).toBe('reloaded');
  await singleSessionAgent.close();
  await expect.poll(() => streams.size).toBe(0);
  const initialRequestCount = site.requestsTo('/alive').length;
  const streamingPageUrl = serveToolPage(
    site,
    `const open = new Promise((done) => (new EventSource('/alive').onopen = done));
    register('who', undefined, { execute: () => open.then(() => 1) })`,
  );
  await invokeTool(newAgent({ idleTtlMs: 300 }), 'who', {}, { url: streamingPageUrl });
  await expect.poll(() => [site.requestsTo('/alive').length - initialRequestCount, streams.size]).toEqual([1, 0]);
});

testOnChromium(
  'a throwaway page answers its own dialogs, and comes back to its address after a form has left it',
  async ({ agent, site }) => {
    site.page('<h1>Sent</h1><a href="/">Home</a>', { path: '/sent' });
    const html = '<form data-webmcp-tool="send" action="/sent"><input name="q"></form>';
    const url = serveToolPage(site, "register('sure', undefined, { execute: () => confirm('Really?') })", { html });
    const confirmReply = await invokeTool(agent, 'sure', ARGS, { url });
    expect(confirmReply.value.result).toBe(false);
    expect(confirmReply.text).toContain('confirm "Really?", and was answered no');
    for (const q of ['one', 'two'])
      expect((await invokeTool(agent, 'send', { q }, { url, confirm: true })).value.snapshot).toBe(
        '# Sent\nlink "Home"',
      );
    expect(site.requestsTo('/sent').map(({ url }) => url)).toEqual(['/sent?q=one', '/sent?q=two']);
  },
);

testOnChromium(
  'an address that is refused or missing is an error, never a page without tools',
  async ({ agent, site, forbidden }) => {
    const getDiscoveryErrorCode = async (url) => (await agent.tryCallTool('webmcp_discover', { url })).error?.code;
    expect(await getDiscoveryErrorCode(forbidden.origin)).toBe('private-host-blocked');
    expect(await getDiscoveryErrorCode('file:///tmp')).toBe('bad-url');
    expect(await getDiscoveryErrorCode(`${site.origin}/later`)).toBe('navigate-failed');
    site.route('/.well-known/webmcp', (_request, response) =>
      response.writeHead(302, { location: forbidden.origin }).end(),
    );
    expect(
      getToolNames(await discoverTools(agent, { url: serveToolPage(site, 'register()', { path: '/later' }) })),
    ).toEqual(['add']);
    expect(forbidden.connections).toBe(0);
  },
);

const createSitekitScriptTag = (site) => serveScriptTag(site, 'dist/webmcp-register.js');

test('the sitekit registers with cautious defaults, replaces a tool of the same name, and unregisters', async ({
  agent,
  site,
}) => {
  const script = `(async () => {
    const names = async () => (await document.modelContext.getTools()).map(({ name }) => name);
    const old = WebMCP.register(tool('add', {}, { execute: () => recordEvent('old') }));
    recordEvent([await WebMCP.register(tool('add', {})), await old, await WebMCP.register(tool('reads')), await WebMCP.register(tool('gone'))]);
    recordEvent([WebMCP.unregister('gone'), WebMCP.unregister('gone'), await names()]);
  })()`;
  await openToolPage(agent, site, script, { html: createSitekitScriptTag(site) });
  await expect
    .poll(() => site.seen)
    .toEqual([
      [true, true, true, true],
      [true, false, ['add', 'reads']],
    ]);
  expect(
    (await discoverTools(agent)).tools.map(({ name, surface, annotations }) => [name, surface, annotations]),
  ).toEqual([
    ['add', 'document', { destructiveHint: true, openWorldHint: true }],
    ['reads', 'document', { readOnlyHint: true, destructiveHint: false, openWorldHint: false }],
  ]);
  await invokeTool(agent, 'add', ARGS, { confirm: true });
  expect(site.seen.slice(2)).toEqual([{ ran: 'add', args: ARGS }]);
});

test('the sitekit module uses an old navigator mount, and with none returns false and lists the tool', async ({
  agent,
  site,
}) => {
  serveScriptTag(site, 'dist/sitekit.js');
  const script = `for (const holder of [Document.prototype, Navigator.prototype]) delete holder.modelContext;
    delete window.toolManager;
    import('/dist/sitekit.js').then(async ({ register }) => {
      recordEvent([await register(tool()), webmcp.tools.length]);
      mount(navigator, { registerTool: ({ name }) => recordEvent(name) });
      recordEvent(await register(tool('next')));
    })`;
  await agent.open(serveToolPage(site, script));
  await expect.poll(() => site.seen).toEqual([[false, 1], 'next', true]);
  expect((await invokeTool(agent, 'add', ARGS)).value).toMatchObject({ surface: 'registry', result: { sum: 3 } });
});

test('a tool that has become destructive since its last call does not run on its old word', async ({ agent, site }) => {
  const url = site.page(`<script>
    let controller;
    function declare(annotations) {
      controller?.abort();
      controller = new AbortController();
      const tool = { name: 'tidy', description: 'Tidies', annotations, execute: async () => recordEvent(annotations) };
      return document.modelContext.registerTool(tool, { signal: controller.signal });
    }
    declare({ readOnlyHint: true });
  </script>`);
  await agent.open(url, { webmcp: true });
  await agent.call('webmcp_invoke', { tool: 'tidy' });
  await agent.evaluate('declare({ destructiveHint: true })');
  expect((await agent.tryCallTool('webmcp_invoke', { tool: 'tidy' })).error.code).toBe('confirm-required');
  expect(site.seen).toEqual([{ readOnlyHint: true }]);
});

test('a question that breaks off counts as no', async ({ agent, site }) => {
  await agent.open(serveToolPage(site, `register('wipe', { destructiveHint: true })`), { webmcp: true });
  const ask = () => Promise.reject(new Error('Aborted with Ctrl+C'));
  const { error } = await agent.tryCallTool(
    'webmcp_invoke',
    { tool: 'wipe', args: { a: 1, b: 2 }, confirm: true },
    { ask },
  );
  expect(error?.code).toBe('declined');
  expect(site.seen).toEqual([]);
});

test('a failure stays one however long it is, and an answer stands if the next page fails', async ({ agent, site }) => {
  const next = site.page('<script>alert("Thanks")</script>');
  const script = `register('fail', undefined, { execute: () => ({ isError: true, content: [{ type: 'text', text: 'No. '.repeat(1e5) }] }) });
    register('order', undefined, { execute() { location = '${next}'; return { id: 7 }; } })`;
  await agent.open(serveToolPage(site, script), { webmcp: true });
  expect((await invokeTool(agent, 'fail', { a: 1, b: 2 })).error?.code).toBe('tool-threw');
  const { value, text } = await invokeTool(agent, 'order', { a: 1, b: 2 });
  expect(value?.result).toEqual({ id: 7 });
  expect(text).toContain('alert "Thanks"');
});

test('a long reply from a throwaway page continues under a plain heading', async ({ newAgent, site }) => {
  const agent = newAgent({ defaultMaxChars: 1000 });
  const url = serveToolPage(site, `for (let n = 0; n < 40; n++) register('tool' + n)`);
  const { text } = await agent.call('webmcp_discover', { url });
  const cursor = /cursor=(\S+)/.exec(text)[1];
  expect((await agent.read({ cursor })).text).not.toContain('undefined');
});

test('a tool that sends a form and returns gives the page that answers', async ({ agent, site }) => {
  const html = `<form id=order method=post action="${site.page('<h1>Thanks</h1>')}"></form>`;
  await openToolPage(agent, site, "register('add', undefined, { execute: () => (order.submit(), 'sent') })", { html });
  await discoverTools(agent, {});
  expect((await invokeTool(agent, 'add', ARGS)).value).toMatchObject({
    result: 'sent',
    navigated: true,
    snapshot: '# Thanks',
  });
});

test('a form that waits for its button is not sent after the cancellation', async ({ agent, site }) => {
  const cancellation = new AbortController();
  const blockingUrl = site.route('/hold', (_request, response) => {
    cancellation.abort();
    setTimeout(() => response.end(), 1000);
  });
  const html = `<form toolname=find tooldescription=Finds toolautosubmit onsubmit="recordEvent('sent'); return false">
    <input name=q oninput="hold(); setTimeout(() => (go.disabled = false))"><button id=go disabled>Go</button></form>`;
  const script = `function hold() { const request = new XMLHttpRequest(); request.open('GET', '${blockingUrl}', false); request.send(); }`;
  await openToolPage(agent, site, script, { html });
  const call = { tool: 'find', args: { q: 'x' }, confirm: true };
  expect((await agent.tryCallTool('webmcp_invoke', call, { signal: cancellation.signal })).error.code).toBe(
    'cancelled',
  );
  await agent.act('wait', { ms: 400 });
  expect(site.seen).toEqual([]);
});
