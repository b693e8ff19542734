import { expect } from 'vitest';
import { engine, test } from '../fixtures/browser.ts';
import {
  ADD_SCHEMA,
  discoverTools,
  getToolNames,
  invokeTool,
  serveScriptTag,
  serveToolPage,
} from '../fixtures/webmcp.ts';

const POLYFILL = 'node_modules/@mcp-b/webmcp-polyfill/dist/index.iife.js';
const GLOBAL = 'node_modules/@mcp-b/global/dist/index.iife.js';
/** Removes `modelContext`, so that a library cannot defer to the existing WebMCP implementation. */
const REMOVE_MODEL_CONTEXT = `<script>for (const holder of [Document.prototype, Navigator.prototype]) delete holder.modelContext;</script>`;
const LISTED = 'const { execute, ...listed } = tool();';

const SURFACES = {
  'document.modelContext': ['document', 'register()'],
  'navigator.modelContext.provideContext': [
    'navigator',
    `navigator.modelContext.provideContext({ tools: [tool('old')] });
     navigator.modelContext.provideContext({ tools: [tool(), tool('gone')] });
     navigator.modelContext.unregisterTool('gone');`,
  ],
  'both mounts and the registry at once': [
    'document',
    'register(); navigator.modelContext.registerTool(tool()); window.webmcp = { tools: [tool()] };',
  ],
  'a polyfill with an array': ['navigator', 'mount(navigator, { tools: [tool()] })'],
  'a polyfill with a Map': ['document', "mount(document, { _tools: new Map([['add', tool()]]) })"],
  'a promised getTools and executeTool with an object': [
    'document',
    `${LISTED} mount(document, {
       getTools: () => new Promise((resolve) => setTimeout(resolve, 20, [listed])),
       async executeTool(t, a) { if (t.name !== 'add' || typeof a !== 'object') throw new TypeError(); return JSON.stringify(execute(a)); },
     })`,
  ],
  'executeTool with JSON text, and schemas listed as JSON text': [
    'navigator',
    `${LISTED} mount(navigator, {
       getTools: async () => [{ ...listed, inputSchema: JSON.stringify(listed.inputSchema) }],
       async executeTool(t, a) { if (t.name !== 'add' || typeof a !== 'string') throw new TypeError(); return execute(JSON.parse(a)); },
     })`,
  ],
  executeToolByName: [
    'navigator',
    `${LISTED} mount(navigator, { listTools: () => [listed], executeToolByName: (n, a) => n === 'add' && execute(a) })`,
  ],
  'window.webmcp': ['registry', 'window.webmcp = { tools: { add: tool() } }'],
  'a tool registered late': ['document', 'setTimeout(register, 700)'],
  '@mcp-b/webmcp-polyfill': ['document', 'register()', (site) => serveScriptTag(site, POLYFILL)],
  '@mcp-b/webmcp-polyfill on its own': [
    'document',
    'register()',
    (site) => REMOVE_MODEL_CONTEXT + serveScriptTag(site, POLYFILL),
  ],
  '@mcp-b/global': ['document', 'register()', (site) => serveScriptTag(site, GLOBAL)],
  '@mcp-b/global on its own': ['document', 'register()', (site) => REMOVE_MODEL_CONTEXT + serveScriptTag(site, GLOBAL)],
};

for (const [name, [surface, script, html]] of Object.entries(SURFACES)) {
  test(`${name}: the tool is listed once and runs once`, async ({ agent, site }) => {
    await agent.open(serveToolPage(site, script, { html: html?.(site) }), { webmcp: true });
    expect((await discoverTools(agent)).tools).toMatchObject([
      { name: 'add', surface, frame: 'top', inputSchema: ADD_SCHEMA, annotations: { readOnlyHint: true } },
    ]);
    const { value, text } = await invokeTool(agent, 'add', { a: 2, b: 3 });
    expect(value?.result, text).toEqual({ sum: 5 });
    expect(site.seen).toEqual([{ ran: 'add', args: { a: 2, b: 3 } }]);
  });
}

test('a schema under `parameters` is reported as a mistake, and is not used as inputSchema', async ({
  agent,
  site,
}) => {
  const script =
    'const { inputSchema, ...rest } = tool(); window.webmcp = { tools: [{ ...rest, parameters: inputSchema }] }';
  await agent.open(serveToolPage(site, script), { webmcp: true });
  const [tool] = (await discoverTools(agent)).tools;
  expect([tool.inputSchema, tool.issues]).toEqual([undefined, { schemaKey: 'parameters' }]);
});

test('what the browser drops of a definition still reaches the agent, under a strict policy too', async ({
  agent,
  site,
}) => {
  const annotations = { destructiveHint: true, openWorldHint: false, consequentialHint: true };
  const outputSchema = { type: 'object', properties: { sum: { type: 'number' } } };
  const script = `register('add', ${JSON.stringify(annotations)}, ${JSON.stringify({ outputSchema })})`;
  const headers = { 'content-security-policy': "default-src 'self'; script-src 'unsafe-inline'" };
  await agent.open(serveToolPage(site, script, { headers }), { webmcp: true });
  const [tool] = (await discoverTools(agent)).tools;
  expect([tool.annotations, tool.outputSchema]).toEqual([annotations, outputSchema]);
});

test('tools in frames are listed with their frame, and one name in two frames reaches each', async ({
  agent,
  site,
}) => {
  const serveFramePage = (label) =>
    serveToolPage(site, `register('add', undefined, { execute: () => recordEvent('${label}') })`);
  const [sameOriginUrl, far] = [serveFramePage('near'), site.cross(serveToolPage(site, "register('far')"))];
  const html = `<iframe src="${sameOriginUrl}"></iframe><iframe allow="tools" src="${far}"></iframe>`;
  await agent.open(serveToolPage(site, 'register()', { html }), { webmcp: true });
  await expect
    .poll(async () => Object.fromEntries((await discoverTools(agent)).tools.map(({ name, frame }) => [name, frame])))
    .toEqual({ add: 'top', 'add.2': sameOriginUrl, far });
  await invokeTool(agent, 'add.2', { a: 1, b: 1 });
  await invokeTool(agent, 'far', { a: 1, b: 2 });
  expect(site.seen).toEqual(['near', { ran: 'far', args: { a: 1, b: 2 } }]);
});

test('well-known files are listed, and their tools cannot be called unless the page has them', async ({
  agent,
  site,
}) => {
  site.file(
    '/.well-known/webmcp',
    `\ufeff${JSON.stringify({ tools: [{ name: 'add' }, { name: 'book' }] })}`,
    'text/plain',
  );
  site.file(
    '/.well-known/mcp.json',
    JSON.stringify({ tools: [{ name: 'book' }, { name: 'pay' }, 7] }),
    'application/json',
  );
  await agent.open(serveToolPage(site, 'register()'), { webmcp: true });
  expect((await discoverTools(agent)).tools.map(({ name, surface, callable }) => [name, surface, callable])).toEqual([
    ['add', 'document', true],
    ['book', 'well-known', false],
    ['pay', 'well-known', false],
  ]);
  expect((await invokeTool(agent, 'book', {}, { confirm: true })).error.code).toBe('not-callable');
  expect((await invokeTool(agent, 'ad')).text).toMatch(/^unknown-tool: .*Did you mean "add"/);
});

const FIELDS = `<label>Guest <input name="name" required></label>
  <input name="elements" type="number" min="1" max="9" toolparamdescription="Seats">
  <select name="room" aria-label="Room"><option>den</option><option>yard</option></select>
  <fieldset><legend>Extras</legend><input type="checkbox" name="extra" value="jam"><input type="checkbox" name="extra" value="tea"></fieldset>
  <input type="hidden" name="token" value="t"><button>Book</button>`;

test('a standard form has a schema, is filled, and answers through respondWith', async ({ agent, site }) => {
  const html = `<form toolname="book" tooldescription="Books a table" toolautosubmit>${FIELDS}</form>`;
  const script = `document.forms[0].addEventListener('submit', (event) => {
    event.preventDefault();
    recordEvent([event.agentInvoked, String(new URLSearchParams(new FormData(event.target)))]);
    event.respondWith(Promise.resolve({ booked: true }));
  })`;
  await agent.open(serveToolPage(site, script, { html }), { webmcp: true });
  const { tools } = await discoverTools(agent);
  expect(tools).toMatchObject([{ name: 'book', surface: 'form', description: 'Books a table' }]);
  expect(tools[0].inputSchema).toEqual({
    type: 'object',
    required: ['name'],
    properties: {
      name: { type: 'string', description: 'Guest' },
      elements: { type: 'number', minimum: 1, maximum: 9, description: 'Seats' },
      room: { type: 'string', enum: ['den', 'yard'], description: 'Room' },
      extra: { type: 'array', items: { type: 'string', enum: ['jam', 'tea'] }, description: 'Extras' },
    },
  });
  for (const invalidArgs of [
    {},
    { name: 'A', room: 'roof' },
    { name: 'A', token: 'x' },
    { name: 'A', elements: 'many' },
  ])
    expect((await invokeTool(agent, 'book', invalidArgs, { confirm: true })).error).toMatchObject({
      code: 'bad-arguments',
      retrySafe: true,
    });
  const booked = await invokeTool(
    agent,
    'book',
    { name: 'Ana', elements: 2, room: 'yard', extra: ['tea'] },
    { confirm: true },
  );
  expect(booked.value.result).toEqual({ booked: true });
  expect(site.seen).toEqual([[true, 'name=Ana&elements=2&room=yard&extra=tea&token=t']]);
});

test('a data-webmcp-tool form that navigates is sent once, and returns the new page', async ({ agent, site }) => {
  site.page('<title>Done</title><h1>Table booked</h1>', { path: '/done', delay: 100 });
  await agent.open(site.page(`<form data-webmcp-tool="book" method="post" action="/done">${FIELDS}</form>`));
  const { value } = await invokeTool(agent, 'book', { name: 'Ana' }, { confirm: true });
  expect(value).toMatchObject({
    navigated: true,
    title: 'Done',
    url: `${site.origin}/done`,
    snapshot: '# Table booked',
  });
  expect(site.requestsTo('/done').map(({ body }) => body)).toEqual(['name=Ana&elements=&room=den&token=t']);
});

test('a form without toolautosubmit, here in a shadow root, is filled and left for a person', async ({
  agent,
  site,
}) => {
  const form = `<form toolname="book" tooldescription="Books" action="/done">${FIELDS}</form>`;
  await agent.open(site.page(`<div><template shadowrootmode="open">${form}</template></div>`), { webmcp: true });
  expect((await invokeTool(agent, 'book', { name: 'Ana' }, { confirm: true })).value.form).toBe('filled');
  expect(await agent.evaluate("document.querySelector('div').shadowRoot.querySelector('input').value")).toBe('Ana');
  expect(site.requestsTo('/done')).toEqual([]);
});

test('open and act announce the tools on offer, once for each change', async ({ agent, site }) => {
  const html = `<button onclick="register('more')">More</button><button>Nothing</button>`;
  const opened = await agent.open(serveToolPage(site, 'register()', { html }), { webmcp: true });
  expect(opened.text).toContain('The site offers tools (webmcp_discover): "add".');
  expect((await agent.act('click', { ref: opened.ref('Nothing') })).text).not.toContain('offers tools');
  expect((await agent.act('click', { ref: opened.ref('More') })).text).toContain('"add", "more"');
  expect((await agent.open(site.page('<p>Plain'))).text).not.toContain('offers tools');
});

test.skipIf(engine === 'chromium')(
  'on Gecko a page sees nothing unless WebMCP was asked for, and discovery then says that refresh is needed',
  async ({ agent, site }) => {
    await agent.open(serveToolPage(site, 'register()'), { webmcp: true });
    const script = `recordEvent(['modelContext' in document, 'modelContext' in navigator]);
      if (document.modelContext) register();
      else Object.defineProperty(window, 'webmcp', { get: () => recordEvent('probed') });`;
    await agent.open(serveToolPage(site, script));
    expect(site.seen.splice(0)).toEqual([[false, false]]);
    const { text, value } = await agent.call('webmcp_discover');
    expect(value.needsRefresh).toBe(true);
    expect(text).toContain('refresh is needed');
    expect(text).not.toMatch(/no tools|0 tools/);
    expect(getToolNames(await discoverTools(agent, { refresh: true }))).toEqual(['add']);
  },
);

test.for([
  ['replaces it', '<input name=q oninput="form.replaceWith(form.cloneNode())"><button>Go</button>', 'has replaced it'],
  ['keeps its button disabled', '<input name=q><button disabled>Go</button>', 'keeps its button disabled'],
])('a form is not called sent if the page %s', async ([, fields, reason], { agent, site }) => {
  await agent.open(site.page(`<form data-webmcp-tool=find action=/found>${fields}</form>`), { webmcp: true });
  expect((await invokeTool(agent, 'find', { q: 'fox' }, { confirm: true })).text).toContain(
    `not sent: the page ${reason}`,
  );
  expect(site.requestsTo('/found')).toEqual([]);
});

test('a form whose button is enabled a moment after it is filled is sent', async ({ agent, site }) => {
  const fields = '<input name=q oninput="setTimeout(() => (go.disabled = false))"><button id=go disabled>Go</button>';
  site.page('Found', { path: '/found' });
  await agent.open(site.page(`<form data-webmcp-tool=find action=/found>${fields}</form>`), { webmcp: true });
  expect((await invokeTool(agent, 'find', { q: 'fox' }, { confirm: true })).value.form).toBe('submitted');
  expect(site.requestsTo('/found').map(({ url }) => url)).toEqual(['/found?q=fox']);
});
