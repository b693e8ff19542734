import { expect } from 'vitest';
import { test } from '../fixtures/browser.ts';
import { discoverTools, invokeTool, serveScriptTag, serveToolPage } from '../fixtures/webmcp.ts';

const CONFIRM = { confirm: true };
const FIELDS = `<input name="name"><input name="seats" type="number" value="2"><textarea name="note"></textarea>
  <select name="room"><option value="" disabled selected>Choose<option value="r1">Den<option value="r2">Yard</select>
  <label><input type="radio" name="time" value="1"> Noon</label><label><input type="radio" name="time" value="2"> Night</label>
  <input type="checkbox" name="cake"><input name="day"><button>Book</button>`;
const ADA = { name: 'Ada', seats: 6, note: 'Window', room: 'r2', time: '2', cake: true };

test('a form has its option labels, and sends no value of an earlier call', async ({ agent, site }) => {
  const html = `<form toolname="book" tooldescription="Books" toolautosubmit>${FIELDS}</form>`;
  const script = `const form = document.forms[0];
    form.day.value = 'today';
    form.onsubmit = (event) => { event.preventDefault(); recordEvent(String(new URLSearchParams(new FormData(form)))); };`;
  await agent.open(serveToolPage(site, script, { html }), { webmcp: true });
  const { room, time } = (await discoverTools(agent)).tools[0].inputSchema.properties;
  expect([...room.oneOf, ...time.oneOf].map((each) => `${each.const} ${each.title}`)).toEqual([
    'r1 Den',
    'r2 Yard',
    '1 Noon',
    '2 Night',
  ]);
  for (const args of [{ ...ADA, day: 'Friday' }, { name: 'Eve', seats: 3 }, { name: 'Bob' }])
    await invokeTool(agent, 'book', args, CONFIRM);
  expect(site.seen).toEqual([
    'name=Ada&seats=6&note=Window&room=r2&time=2&cake=on&day=Friday',
    'name=Eve&seats=3&note=&day=today',
    'name=Bob&seats=2&note=&day=today',
  ]);
});

test('values that the browser restores after going back are not sent again', async ({ agent, site }) => {
  site.page('Booked', { path: '/booked' });
  const html = `<form toolname="book" tooldescription="Books" toolautosubmit action="/booked">${FIELDS}</form>`;
  await agent.open(serveToolPage(site, '', { html }), { webmcp: true });
  await invokeTool(agent, 'book', ADA, CONFIRM);
  await agent.act('back');
  await invokeTool(agent, 'book', { name: 'Bob' }, CONFIRM);
  expect(site.requestsTo('/booked')[1].url).toBe('/booked?name=Bob&seats=2&note=&day=');
});

test('a form without toolautosubmit responds when it is submitted later, unless it was reset', async ({
  agent,
  site,
}) => {
  const html = '<form toolname="book" tooldescription="Books"><input name="guest"><button>Book</button></form>';
  const script = `document.forms[0].onsubmit = (event) => {
    event.preventDefault();
    recordEvent(event.agentInvoked === true);
    if (event.agentInvoked) event.respondWith(Promise.resolve('Table 7 for ' + event.target.guest.value));
  }`;
  await agent.open(serveToolPage(site, script, { html }), { webmcp: true });
  expect((await invokeTool(agent, 'book', { guest: 'Ada' }, CONFIRM)).value.form).toBe('filled');
  expect(await agent.evaluate('document.activeElement.localName')).toBe('button');
  const submitForm = async () => (await agent.act('click', { selector: 'button' })).text;
  expect(await submitForm()).toMatch(/The form "book" was submitted, and returned: .*Table 7 for Ada/);
  await invokeTool(agent, 'book', { guest: 'Bob' }, CONFIRM);
  await agent.evaluate('document.forms[0].reset()');
  expect(await submitForm()).not.toContain('Table 7');
  expect(site.seen).toEqual([true, false]);
});

test("toolactivated and toolcancel fire for an agent's call, and for a call from a same-origin frame", async ({
  agent,
  site,
}) => {
  const frame = serveToolPage(
    site,
    `register('wait', undefined, {
      execute: (_, { signal }) => new Promise(() => { signal.onabort = () => recordEvent('aborted'); recordEvent('started'); }),
    });
    document.modelContext.ontoolactivated = document.modelContext.ontoolcancel = (event) => recordEvent(event.type + ' ' + event.toolName);`,
  );
  const script = `async function callFrame() {
    const [tool] = await document.modelContext.getTools();
    window.controller = new AbortController();
    window.calling = document.modelContext.executeTool(tool, {}, { signal: controller.signal }).catch(({ name }) => name);
  }`;
  await agent.open(serveToolPage(site, script, { html: `<iframe src="${frame}"></iframe>` }), { webmcp: true });
  const expectEvents = async (cancel) => {
    await expect.poll(() => site.seen.toSorted()).toEqual(['started', 'toolactivated wait']);
    await cancel();
    await expect.poll(() => site.seen.slice(2)).toEqual(['aborted', 'toolcancel wait']);
    site.seen.length = 0;
  };
  const cancellation = new AbortController();
  const pendingCall = agent.tryCallTool('webmcp_invoke', { tool: 'wait' }, { signal: cancellation.signal });
  await expectEvents(() => cancellation.abort());
  await pendingCall;
  await agent.evaluate('callFrame()');
  await expectEvents(async () => expect(await agent.evaluate('(controller.abort(), calling)')).toBe('AbortError'));
});

test('tools of window.toolManager are listed when ready, gated by effectHint, and callable through ToolSource', async ({
  agent,
  site,
}) => {
  const define = `const define = (name, effectHint, more) => toolManager.registerTool({
    name, execute: ({ fail }) => { if (fail) throw new RangeError('No stock'); recordEvent(name); return { name }; }, ...more,
    naturalLanguageProperties: effectHint && { description: name, inputSchema: { type: 'object' }, outputSchema: {}, annotations: { effectHint } },
  });`;
  const frame = serveToolPage(site, `${define} define('framed', 'none')`);
  const crossOrigin = site.cross(
    serveToolPage(
      site,
      `${define} define('private', 'none'); define('composed', 'none', { composedUnderAncestorOrigins: ['${site.origin}'] })`,
    ),
  );
  const script = `${define}
    const removal = new AbortController();
    define('read', 'none'); define('internal'); define('removed', 'none', { signal: removal.signal }); removal.abort();
    const source = new ToolSource(frames[0]);
    toolManager.waitForToolsUntil(new Promise((resolve) => (window.finish = resolve)).then(() => define('buy', 'consequential')));`;
  const html = `<iframe src="${frame}"></iframe><iframe src="${crossOrigin}"></iframe>`;
  await agent.open(serveToolPage(site, script, { html }), { webmcp: true });
  await agent.evaluate('void setTimeout(finish, 600)');
  const { tools } = await discoverTools(agent);
  expect(tools.map(({ name, surface }) => `${surface} ${name}`).sort()).toEqual(
    ['buy', 'composed', 'framed', 'read'].map((name) => `window ${name}`),
  );
  expect((await invokeTool(agent, 'read', {})).value.result).toEqual({ name: 'read' });
  expect((await invokeTool(agent, 'buy', {})).error.message).toContain('declared consequential');
  expect(await agent.evaluate('source.tools[0].execute()')).toEqual({ name: 'framed' });
  expect(
    await agent.evaluate(
      'source.tools[0].execute({ fail: true }).catch((e) => e instanceof ToolExecutionError && e.message)',
    ),
  ).toBe('No stock');
  expect(site.seen).toEqual(['read', 'framed']);
});

test('the sitekit registers with window.toolManager where there is no modelContext', async ({ agent, site }) => {
  const script = `for (const holder of [Document.prototype, Navigator.prototype]) delete holder.modelContext;
    WebMCP.register(tool('add', { effectHint: 'none' })).then(recordEvent)`;
  await agent.open(serveToolPage(site, script, { html: serveScriptTag(site, 'dist/webmcp-register.js') }), {
    webmcp: true,
  });
  expect((await invokeTool(agent, 'add', { a: 1, b: 2 })).value).toMatchObject({
    surface: 'window',
    result: { sum: 3 },
  });
  expect(site.seen[0]).toBe(true);
});
