import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { engine, test } from '../fixtures/browser.ts';

test('a page that shows Loading and then fetches gives its content', async ({ agent, site }) => {
  const second = site.file('/second', 'The content', 'text/plain', { delay: 150 });
  const first = site.file('/first', second, 'text/plain', { delay: 150 });
  const url = site.page(
    `<p id=out>Loading</p><script>const get = async (url) => (await fetch(url)).text(); get('${first}').then(get).then((text) => out.textContent = text)</script>`,
  );
  expect((await agent.open(url)).value.snapshot).toBe('The content');
});

test('a page that shows Loading until a timer fires gives its content', async ({ agent, site }) => {
  expect(
    (
      await agent.open(
        site.page(`<p id=out>Loading…</p><script>setTimeout(() => out.textContent = 'Ready', 500)</script>`),
      )
    ).value.snapshot,
  ).toBe('Ready');
});

test('a click that starts a 300 ms fetch shows just what changed', async ({ agent, site }) => {
  const api = site.file('/api', 'Saved', 'text/plain', { delay: 300 });
  await agent.open(
    site.page(
      `<h1>A heading that stays as it is</h1><button onclick="fetch('${api}').then((r) => r.text()).then((text) => out.textContent = text)">Save</button><p id=out>Draft</p>`,
    ),
  );
  for (const changes of ['- Draft\n+ Saved', ''])
    expect((await agent.act('click', { ref: 'e1' })).value.changes).toBe(changes);
});

test('a form that posts to a slow server gives the page that answers', async ({ agent, site }) => {
  const action = site.page('<h1>Thanks</h1>', { delay: 2500 });
  await agent.open(site.page(`<form method=post action="${action}"><button>Send</button></form>`));
  expect((await agent.act('click', { ref: 'e1' })).value).toMatchObject({
    url: action,
    snapshot: '# Thanks',
    navigated: true,
    httpStatus: 200,
  });
});

test('a request that outlasts the wait is named, and wait sees its result', async ({ agent, site }) => {
  let pendingResponse;
  const api = site.route('/slow', (_request, response) => (pendingResponse = response));
  await agent.open(site.page(`<button onclick="fetch('${api}').then(() => this.after('Finished'))">Go</button>`));
  expect((await agent.act('click', { ref: 'e1' })).text).toContain(`Still waiting for "${api}"`);
  expect((await agent.tryCallTool('act', { action: 'wait', text: 'Finished', ms: 100 })).error.code).toBe('timeout');
  pendingResponse.end();
  expect((await agent.act('wait', { text: 'finished' })).text).toContain('Finished');
});

test('a page that polls, streams and animates forever still gets its replies', async ({ newAgent, site }) => {
  const agent = newAgent();
  const poll = site.file('/poll', '1', 'text/plain', { delay: 30 });
  const stream = site.route('/stream', (_request, response) =>
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: 1\n\n'),
  );
  const page = await agent.open(
    site.page(`<style>@keyframes spin{to{rotate:1turn}}</style><p id=clock style="animation:spin .3s infinite"></p><button style="margin:300px" onclick="recordEvent(1)">Go</button><script>
      setInterval(() => fetch('${poll}?t=' + Date.now()), 50);
      new EventSource('${stream}');
      fetch('${stream}?again').then((response) => response.text());
      (function tick() { clock.textContent = performance.now(); requestAnimationFrame(tick); })();
    </script>`),
  );
  const { text, value } = await agent.act('click', { ref: page.ref('Go') });
  expect(site.seen).toEqual([1]);
  expect(value.changes ?? value.snapshot).toMatch(/\d+/);
  expect(text).not.toContain('/stream');
});

test.for([
  ['elsewhere', `out.textContent = 'Saved'`],
  ['in what moves', `mover.style.display = 'block'`],
])('an endless animation does not hide a late reaction %s', async ([, reaction], { agent, site }) => {
  await agent.open(
    site.page(`<button onclick="setTimeout(() => ${reaction}, 480)">Save</button><p id=out></p>
      <p id=mover style="display:none">Saved</p>
      <script>(function move(time) { mover.style.marginLeft = (time % 999) / 9 + 'px'; requestAnimationFrame(move); })(0)</script>`),
  );
  expect((await agent.act('click', { ref: 'e1' })).value.changes).toContain('+ Saved');
});

test('a change that shows nothing does not hide a late reaction', async ({ agent, site }) => {
  const script = `setTimeout(() => this.className = 'rippled', 100); setTimeout(() => this.after(' Saved'), 480)`;
  await agent.open(
    site.page(`<p>Some text that is here to stay on the page.</p><button onclick="${script}">Save</button>`),
  );
  expect((await agent.act('click', { ref: 'e1' })).text).toContain('Saved');
});

test('history, addresses and the viewport can be driven', async ({ agent, site }) => {
  const second = site.page(
    `<p>Second</p><button onclick="setTimeout(() => history.pushState(0, '', '/orders/17/done'), 900)">Pay</button>`,
  );
  await agent.open(site.page(`<a href="${second}">First</a>`));
  await agent.act('click', { ref: 'e1' });
  expect((await agent.tryCallTool('act', { action: 'forward' })).text).toMatch(
    /^navigate-failed: .*no page to go forward to/,
  );
  expect((await agent.act('back')).text).toContain('link "First"');
  const { ref } = await agent.act('forward');
  const { value } = await agent.act('click', {
    ref: ref('Pay'),
    then: [
      { action: 'waitForUrl', url: '/orders/*/done' },
      { action: 'waitForSelector', selector: 'p' },
    ],
  });
  expect(value).toMatchObject({ url: `${site.origin}/orders/17/done`, navigated: true });
  expect((await agent.act('back')).value.url).toBe(second);
  const resized = await agent.tryCallTool('act', { action: 'viewport', width: 400, height: 600 });
  // Camoufox's window size is part of its fingerprint.
  if (engine === 'camoufox') expect(resized.error.code).toBe('unsupported');
  else expect(await agent.evaluate('[innerWidth, innerHeight]')).toEqual([400, 600]);
});

test('when the second of three actions has no target, the reply says which ran', async ({ agent, site }) => {
  await agent.open(
    site.page(
      `<p>Some text that is here to stay on the page.</p><button onclick="recordEvent(1); this.after(' Clicked')">Go</button>`,
    ),
  );
  const { text, error } = await agent.tryCallTool('act', {
    action: 'click',
    ref: 'e1',
    then: [
      { action: 'click', selector: '#none', ms: 50 },
      { action: 'click', ref: 'e1' },
    ],
  });
  expect(text).toMatch(/^no-match: Step 1 ran\. Step 2 \(click\) failed: .* Step 3 was not tried\..*Clicked/s);
  expect(error.retrySafe).toBe(false);
  expect(text).toContain('(Do not repeat the steps that ran.)');
  expect(site.seen).toEqual([1]);
});

test('a batch with a malformed step does nothing at all', async ({ agent, site }) => {
  await agent.open(site.page(`<button onclick="recordEvent(1)">Go</button>`));
  expect(
    (await agent.tryCallTool('act', { action: 'click', ref: 'e1', then: [{ action: 'type', ref: 'e1' }] })).text,
  ).toMatch(/^bad-arguments: Step 2: type needs text/);
  const then = [{ action: 'wait', text: 'Done', ms: 600_000 }];
  expect((await agent.tryCallTool('act', { action: 'click', ref: 'e1', then })).text).toMatch(
    /^bad-arguments: ms exceeds/,
  );
  expect(site.seen).toEqual([]);
});

test.for([
  ['confirm("Delete it?")', { accept: true }, true],
  ['confirm("Delete it?")', { accept: false }, false],
  ['prompt("Delete it?")', { accept: true, text: 'yes' }, 'yes'],
])('%s from a click is reported, and %j answers it', async ([script, answer, expected], { agent, site }) => {
  await agent.open(site.page(`<button onclick='recordEvent(${script})'>Go</button>`));
  expect((await agent.act('click', { ref: 'e1' })).text).toMatch(/shows a dialog: (confirm|prompt) "Delete it\?"/);
  expect((await agent.tryCallTool('read')).text).toMatch(/^dialog-open: .*Delete it\?/);
  expect(site.seen).toEqual([]);
  await agent.act('dialog', answer);
  expect(site.seen).toEqual([expected]);
});

test('a click and the answer to its dialog go in one batch', async ({ agent, site }) => {
  await agent.open(site.page(`<button onclick="recordEvent(confirm('Sure?'))">Go</button>`));
  const { text } = await agent.act('click', {
    ref: 'e1',
    then: [
      { action: 'dialog', accept: true },
      { action: 'click', ref: 'e1' },
      { action: 'dialog', accept: false },
    ],
  });
  expect(text).toContain('Sure?');
  expect(site.seen).toEqual([true, false]);
});

test('a dialog from a timer or from loading is reported, and never answered for the agent', async ({ agent, site }) => {
  expect(
    (
      await agent.open(
        site.page(`<script>alert('Hello'); setTimeout(() => recordEvent(confirm('Later')), 700)</script><p>Body`),
      )
    ).text,
  ).toContain('alert "Hello"');
  await agent.act('dialog', { accept: true });
  await expect.poll(async () => (await agent.tryCallTool('read')).text).toMatch(/^dialog-open: .*confirm "Later"/);
  await agent.act('dialog', { accept: true });
  expect(site.seen).toEqual([true]);
});

test('beforeunload is reported, and the answer decides whether the page is left', async ({ agent, site }) => {
  const destinationUrl = site.page('Elsewhere');
  await agent.open(
    site.page(
      `<a href="${destinationUrl}">Leave</a><script>addEventListener('beforeunload', (event) => event.preventDefault())</script>`,
    ),
  );
  expect((await agent.act('click', { ref: 'e1' })).text).toContain('beforeunload');
  expect((await agent.act('dialog', { accept: false })).value.navigated).toBe(false);
  await agent.act('click', { ref: 'e1' });
  expect((await agent.act('dialog', { accept: true })).value).toMatchObject({
    url: destinationUrl,
    snapshot: 'Elsewhere',
  });
});

test.for([`<a href="URL" target=_blank>Go</a>`, `<button onclick="window.open('URL')">Go</button>`])(
  'the reply names the tab that %s opens',
  async (html, { agent, site }) => {
    const url = site.page(`<p>Popup</p><button onclick="window.close()">Done</button>`);
    await agent.open(site.page(html.replace('URL', url)));
    // The reply omits the new tab's URL if its request has not been reported yet.
    expect((await agent.act('click', { ref: 'e1' })).text).toMatch(new RegExp(`t1 opened tab t2( at "${url}")?\\. `));
    const popup = await agent.read({ tabId: 't2' });
    expect(popup.value).toMatchObject({ url, content: expect.stringContaining('Popup') });
    await agent.act('click', { ref: popup.ref('Done') });
    await expect.poll(async () => (await agent.call('tabs')).value.tabs.map(({ tabId }) => tabId)).toEqual(['t1']);
  },
);

test('downloads are saved under safe names, replace nothing, and the reply gives the path', async ({
  newAgent,
  site,
  workspace,
}) => {
  const agent = newAgent({ downloadDir: workspace });
  writeFileSync(join(workspace, 'report.csv'), 'mine');
  const url = site.file('/export', 'a,b', 'text/csv', {
    headers: { 'content-disposition': 'attachment; filename="report.csv"' },
  });
  await agent.open(
    site.page(`<a href="${url}">Export</a> <a download="../.profile" href="data:text/plain,sly">Sly</a>`),
  );
  const getDownloadPath = ({ text }) => JSON.parse(/Downloaded (".*") \(/.exec(text)?.[1] ?? JSON.stringify(text));
  expect(getDownloadPath(await agent.act('click', { ref: 'e1' }))).toBe(join(workspace, 'report (1).csv'));
  expect(getDownloadPath(await agent.open(url))).toBe(join(workspace, 'report (2).csv'));
  expect(getDownloadPath(await agent.act('click', { ref: 'e2' }))).toMatch(new RegExp(`^${workspace}/[^./][^/]*$`));
  expect(
    ['report.csv', 'report (1).csv', 'report (2).csv'].map((name) => readFileSync(join(workspace, name), 'utf8')),
  ).toEqual(['mine', 'a,b', 'a,b']);
  expect((await agent.call('tabs')).value.tabs).toHaveLength(1);
});

test.for(['page', 'frame'])(
  "a file that a %s's script makes is kept",
  async (container, { newAgent, site, workspace }) => {
    const agent = newAgent({ downloadDir: workspace });
    const url = site.page(`<button onclick="save()">Export</button><script>
    const href = URL.createObjectURL(new Blob(['a,b']));
    const save = () => Object.assign(document.createElement('a'), { href, download: '${container}.csv' }).click();
  </script>`);
    const { ref } = await agent.open(
      container === 'page' ? url : site.page(`<iframe src="${site.cross(url)}"></iframe>`),
    );
    for (const name of [`${container}.csv`, `${container} (1).csv`]) {
      const path = join(workspace, name);
      expect((await agent.act('click', { ref: ref('Export') })).text).toContain(`Downloaded ${JSON.stringify(path)}`);
      expect(readFileSync(path, 'utf8')).toBe('a,b');
    }
  },
);

test.for(['download', ''])(
  'a download by <a %s> outlives its frame',
  async (attribute, { newAgent, site, workspace }) => {
    const agent = newAgent({ downloadDir: workspace });
    let pendingResponse;
    const url = site.route(`/slow${attribute}.zip`, (_request, response) => {
      pendingResponse = response.writeHead(200, { 'content-type': 'application/zip' });
      pendingResponse.write('x'.repeat(9000));
    });
    const frame = site.page(`<a ${attribute} href="${url}">Get</a>`);
    const { ref } = await agent.open(site.page(`<iframe id=f src="${frame}"></iframe>`));
    expect((await agent.act('click', { ref: ref('Get') })).text).toContain('Still downloading');
    await agent.evaluate('f.remove()');
    pendingResponse.end('end');
    await expect.poll(async () => (await agent.call('tabs')).text).toContain('Downloaded');
    expect(readFileSync(join(workspace, `slow${attribute}.zip`), 'utf8')).toBe(`${'x'.repeat(9000)}end`);
  },
);

test('a tab that has closed again is not offered', async ({ agent, site }) => {
  await agent.open(
    site.page(`<button onclick="window.popup = window.open('${site.page('Popup')}')">Go</button>
    <button onclick="popup.close()">Close</button>`),
  );
  const then = [
    { action: 'click', ref: 'e2' },
    { action: 'wait', ms: 1500 },
  ];
  const { text } = await agent.act('click', { ref: 'e1', then });
  expect(text).toContain('Tab t1 opened a tab, which has closed again.');
  expect((await agent.call('tabs')).value.tabs).toHaveLength(1);
});

/** Serves a page whose second half is sent only when the test calls `finish`. */
function servePartialPage(site) {
  const page = {};
  page.url = site.route('/half', (_request, response) => {
    response.writeHead(200, { 'content-type': 'text/html' }).write(`<!doctype html><p>First${' '.repeat(2000)}</p>`);
    page.finish = () => response.end('<button>Last</button>');
  });
  return page;
}

test.for([
  ['read', {}],
  ['eval', { expression: 'document.body.innerText' }],
])('%s waits for the rest of a popup that is still arriving', async ([tool, args], { agent, site }) => {
  const partialPage = servePartialPage(site);
  await agent.open(site.page(`<a href="${partialPage.url}" target=_blank>Go</a>`));
  await agent.act('click', { ref: 'e1' });
  await expect.poll(async () => partialPage.finish && (await agent.call('tabs')).text).toContain('t2');
  setTimeout(() => partialPage.finish(), 400);
  expect((await agent.call(tool, { tabId: 't2', ...args })).text).toContain('Last');
});

test('a page that never finishes arriving is read as far as it has come, and each reply says so', async ({
  agent,
  site,
}) => {
  const partialPage = servePartialPage(site);
  for (const reply of [await agent.open(partialPage.url), await agent.read()])
    expect(reply.text).toMatch(/The page is still loading\..*First$/s);
  const scraped = await agent.call('scrape', { schema: { properties: { text: { selector: 'p' } } } });
  expect(scraped.text).toMatch(/The page is still loading\..*"First"/s);
  partialPage.finish();
  await expect
    .poll(async () => (await agent.read()).value)
    .toMatchObject({ content: expect.stringContaining('Last'), notices: [] });
});

test('a page that was stopped halfway does not pass for a whole one', async ({ agent, site }) => {
  const url = site.page('<p>First</p><script>window.stop()</script><p>Last</p>');
  for (const reply of [await agent.open(url), await agent.read()])
    expect(reply.text).toMatch(/stopped before it had loaded.*First$/s);
});

test.for([
  ['a chain of frames', 'requestAnimationFrame(() => requestAnimationFrame(render))'],
  ['many frames', '(function count(left) { left ? requestAnimationFrame(() => count(left - 1)) : render() })(12)'],
  ['a timer', 'setTimeout(render)'],
  ['its load', 'onload = render'],
  ['coming into sight', 'new IntersectionObserver(render).observe(p)'],
  ['its first layout', 'new ResizeObserver(render).observe(p)'],
])('opening a page waits for what it renders after %s', async ([, script], { agent, site }) => {
  const url = site.page(`<p id=p>Loading…<script>const render = () => (p.textContent = 'After'); ${script}</script>`);
  await agent.open(site.page('Start'));
  for (let visitIndex = 0; visitIndex < 3; visitIndex++)
    expect((await agent.open(url, { tabId: 't1' })).text).toContain('After');
});

test.for([
  ['select', '<select onchange="form.submit()"><option>A<option>B</select>', { values: ['B'] }],
  ['click', '<input type=checkbox onchange="form.submit()">', {}],
])('the step after a %s that sends its form runs on the next page', async ([action, field, args], { agent, site }) => {
  const createButton = (pageName) => `<button id=go onclick="recordEvent('${pageName}')">Go</button>`;
  const next = site.page(createButton('next'), { delay: 200 });
  await agent.open(site.page(`<form method=post action="${next}">${field}</form>${createButton('first')}`));
  await agent.act(action, { ref: 'e1', ...args, then: [{ action: 'click', selector: '#go' }] });
  expect(site.seen).toEqual(['next']);
});
