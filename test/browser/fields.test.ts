import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { engine, stateDir, test } from '../fixtures/browser.ts';
import { readHostLogs } from '../fixtures/scratch.ts';

const serveLibrary = (site, name) =>
  site.file(`/${name}.js`, readFileSync(`node_modules/${name}/umd/${name}.production.min.js`), 'text/javascript');

test.for([
  ['text', 'Plain words'],
  ['text', '狐狸 きつね 🦊👩‍👩‍👧'],
  ['text', ''],
  ['email', 'a@example.com'],
  ['number', '12.5'],
  ['date', '2031-04-09'],
  ['range', '70'],
  ['textarea', 'two\nlines'],
])("React's state holds what is typed into a controlled %s field: %j", async ([type, text], { agent, site }) => {
  const initial = { date: '2020-01-01', email: 'old@example.com' }[type] ?? '7';
  await agent.open(
    site.page(`<div id=root></div><script src="${serveLibrary(site, 'react')}"></script><script src="${serveLibrary(site, 'react-dom')}"></script><script>
      function Form() {
        const [value, setValue] = React.useState('${initial}');
        window.state = value;
        return React.createElement('${type === 'textarea' ? type : 'input'}', {type: '${type}', 'aria-label': 'Field', value, onChange: (event) => setValue(event.target.value)});
      }
      ReactDOM.createRoot(root).render(React.createElement(Form));
    </script>`),
  );
  const { value } = await agent.act('type', { ref: 'e1', text });
  expect(await agent.evaluate('state')).toBe(text);
  expect(value.steps).toEqual([{ action: 'type' }]);
});

test('a mask that listens for keys gets every one, and the reply gives the value that it made', async ({
  agent,
  site,
}) => {
  await agent.open(
    site.page(`<input id=phone aria-label=Phone><script>
      let digits = '';
      phone.onkeydown = (event) => {
        event.preventDefault();
        if (/\\d/.test(event.key)) digits += event.key;
        phone.value = digits.replace(/^(...)(...)/, '($1) $2-');
      };
    </script>`),
  );
  expect((await agent.act('type', { ref: 'e1', text: '5551234567' })).text).toContain(
    'The field made it "(555) 123-4567".',
  );
  expect(await agent.evaluate('digits')).toBe('5551234567');
});

test('a code is spread over boxes that pass the focus on', async ({ agent, site }) => {
  await agent.open(site.page('<input maxlength=1 oninput="this.nextElementSibling?.focus()">'.repeat(4)));
  await agent.act('type', { ref: 'e1', text: 'a1b2' });
  expect(await agent.evaluate(`[...document.querySelectorAll('input')].map((input) => input.value)`)).toEqual([
    'a',
    '1',
    'b',
    '2',
  ]);
});

test('typing replaces what an editor holds', async ({ agent, site }) => {
  const page = await agent.open(
    site.page('<div id=editor contenteditable aria-label=Body><p>Old <b>text</b></p></div>'),
  );
  expect(page.value.snapshot).toBe('textbox "Body" [e1] = "Old text"');
  await agent.act('type', { ref: 'e1', text: 'New 文字' });
  expect(await agent.evaluate('editor.textContent')).toBe('New 文字');
});

test('text with a line break does not submit a one-line field', async ({ agent, site }) => {
  await agent.open(
    site.page(`<form onsubmit="recordEvent('submitted'); return false"><input id=q aria-label=Q></form>`),
  );
  await agent.act('type', { ref: 'e1', text: 'one\ntwo' });
  expect(await agent.evaluate('q.value')).toBe('one two');
  expect(site.seen).toEqual([]);
});

test('a field that cannot take the text says why and keeps its value', async ({ agent, site }) => {
  await agent.open(site.page('<input type=date value=2020-01-01><input readonly value=fixed><button>Go</button>'));
  const getTypeError = async (ref) =>
    (await agent.tryCallTool('act', { action: 'type', ref, text: '9 April', ms: 0 })).text;
  expect(await getTypeError('e1')).toMatch(/^bad-arguments: .*2030-12-31/);
  expect(await getTypeError('e2')).toMatch(/^not-actionable: .*read-only/);
  expect(await getTypeError('e3')).toMatch(/^not-actionable: button "Go" is not editable/);
  expect((await agent.read()).text).toMatch(/= "2020-01-01".*= "fixed"/s);
});

test('keys and chords reach the focused element, and an unknown one is refused', async ({ agent, site }) => {
  await agent.open(site.page(`<input onkeydown="event.key === 'Control' || recordEvent([event.key, event.ctrlKey])">`));
  await agent.act('press', { ref: 'e1', key: 'ctrl+K', then: [{ action: 'press', key: 'esc' }] });
  expect((await agent.tryCallTool('act', { action: 'press', key: 'Control+Nope' })).error.code).toBe('bad-arguments');
  expect(site.seen).toEqual([
    ['k', true],
    ['Escape', false],
  ]);
});

test('the menu key reaches the page, or is refused with no key left held', async ({ agent, site }) => {
  await agent.open(site.page(`<input onkeydown="recordEvent(event.key)">`));
  const { error } = await agent.tryCallTool('act', { action: 'press', ref: 'e1', key: 'Shift+ContextMenu' });
  expect([error?.code, site.seen]).toEqual(
    engine === 'firefox' ? ['unsupported', []] : [undefined, ['Shift', 'ContextMenu']],
  );
});

test('options of a select are chosen by label or value', async ({ agent, site }) => {
  const options = '<option value=s>Small<option value=m>Medium<option value=l>Large';
  const page = await agent.open(
    site.page(
      `<label>Size <select onchange="recordEvent(this.value)">${options}</select></label><select multiple onchange="recordEvent(this.selectedOptions.length)">${options}</select>`,
    ),
  );
  expect(page.text).toContain('combobox "Size" [e1] = "Small" options: Small; Medium; Large');
  await agent.act('select', {
    ref: 'e1',
    values: ['Large'],
    then: [{ action: 'select', ref: 'e2', values: ['s', 'm'] }],
  });
  expect((await agent.tryCallTool('act', { action: 'select', ref: 'e1', values: ['Huge'], ms: 0 })).text).toMatch(
    /no option "Huge".*Small; Medium; Large/,
  );
  expect(site.seen).toEqual(['l', 2]);
});

test('every option of a custom listbox can be picked, by ref or with select', async ({ agent, site }) => {
  const options = Array.from(
    { length: 60 },
    (_, n) => `<li role=option onclick="recordEvent(${n}); list.hidden = true">Item ${n}</li>`,
  ).join('');
  await agent.open(
    site.page(
      `<div role=combobox aria-label=Pick onclick="list.hidden = false">None</div><ul id=list role=listbox hidden style="height:80px;overflow:auto">${options}</ul>`,
    ),
  );
  await agent.act('click', { ref: (await agent.act('click', { ref: 'e1' })).ref('Item 57') });
  await agent.act('select', { ref: 'e1', values: ['Item 4'] });
  expect(site.seen).toEqual([57, 4]);
});

test('suggestions that come a while after typing are in the same reply, and can be picked', async ({ agent, site }) => {
  const api = site.file('/suggest', '["Oslo","Osaka"]', 'application/json', { delay: 100 });
  await agent.open(
    site.page(`<input id=city aria-label=City><ul id=list role=listbox></ul><script>
      let timer;
      city.onkeyup = () => {
        clearTimeout(timer);
        timer = setTimeout(async () => {
          list.innerHTML = (await (await fetch('${api}')).json()).map((name) => '<li role=option onclick="recordEvent(this.textContent)">' + name).join('');
        }, 300);
      };
    </script>`),
  );
  await agent.act('click', { ref: (await agent.act('type', { ref: 'e1', text: 'Os' })).ref('Osaka') });
  expect(site.seen).toEqual(['Osaka']);
});

const REPORT_FILES =
  'async function report(input) { recordEvent(await Promise.all([...input.files].map(async (file) => [file.name, file.type, file.size, (await file.text()).slice(-3)]))) }';

test.for(
  Object.entries({
    'a visible input': '<input type=file multiple onchange="report(this)">',
    'a hidden input behind its label': '<label>Attach<input type=file multiple hidden onchange="report(this)"></label>',
    'a hidden input behind a button':
      '<input id=f type=file multiple hidden onchange="report(this)"><button onclick="f.click()">Attach</button>',
    'an input that a button makes': `<button onclick="window.f = Object.assign(document.createElement('input'), {type: 'file', multiple: true, onchange: () => report(f)}); f.click()">Attach</button>`,
  }),
)('%s takes an upload', async ([, html], { agent, site, workspace }) => {
  writeFileSync(join(workspace, 'small.txt'), 'abc');
  writeFileSync(join(workspace, 'large é.txt'), `${'x'.repeat(1_500_000)}end`);
  await agent.open(site.page(`<script>${REPORT_FILES}</script>${html}`));
  await agent.act('upload', { ref: 'e1', paths: ['small.txt', 'large é.txt'] });
  await expect
    .poll(() => site.seen)
    .toEqual([
      [
        ['small.txt', 'text/plain', 3, 'abc'],
        ['large é.txt', 'text/plain', 1_500_003, 'end'],
      ],
    ]);
});

test.for(['page', 'frame'])(
  'every click that opens a file chooser in a %s says so',
  async (container, { agent, site }) => {
    const form = site.page('<input id=f type=file hidden><button onclick="f.click()">Attach</button>');
    const url = container === 'page' ? form : site.page(`<iframe src="${site.cross(form)}"></iframe>`);
    await agent.open(url);
    for (let visitIndex = 0; visitIndex < (engine === 'chromium' ? 12 : 2); visitIndex++) {
      const { ref } = await agent.open(url, { tabId: 't1' });
      expect((await agent.act('click', { ref: ref('Attach') })).text).toContain('A file chooser is open');
    }
  },
);

test('a dotfile, or a file outside the workspace, is not uploaded', async ({ agent, site, workspace }) => {
  writeFileSync(join(workspace, '.env'), 'KEY=1');
  await agent.open(site.page('<input type=file onchange="recordEvent(1)">'));
  for (const path of ['.env', import.meta.filename])
    expect((await agent.tryCallTool('act', { action: 'upload', ref: 'e1', paths: [path] })).error.code).toBe(
      'path-not-allowed',
    );
  expect(site.seen).toEqual([]);
});

const LEAKY_LOGIN = `<form action=/in><input name=p type=password aria-label=Password oninput="this.setAttribute('value', this.value); echo.textContent = this.value; console.error('typed', this.value)">
  <button>Sign in</button></form><p id=echo></p>`;

test('a typed password reaches the site, and no reply or log', async ({ agent, site }) => {
  const password = 'hunter2 & "co"/é';
  site.page('Welcome', { path: '/in' });
  await agent.open(site.page(LEAKY_LOGIN));
  const replies = [await agent.act('type', { ref: 'e1', text: password })];
  for (const mode of ['snapshot', 'text', 'markdown', 'html']) replies.push(await agent.read({ mode }));
  replies.push(await agent.call('eval', { expression: 'document.forms[0].p.value' }), await agent.call('console'));
  replies.push(
    await agent.act('click', { ref: 'e2' }),
    await agent.call('console', { show: 'network' }),
    await agent.call('tabs'),
  );
  expect(new URL(site.requestsTo('/in')[0].url, site.origin).searchParams.get('p')).toBe(password);
  expect(JSON.stringify(replies) + readHostLogs(stateDir)).not.toContain('hunter2');
});

test('a secret is typed only on its origins, shows as its name, and ends eval', async ({
  newAgent,
  site,
  workspace,
}) => {
  const secrets = join(workspace, 'secrets.json');
  writeFileSync(secrets, JSON.stringify({ TOKEN: { value: 'tok-9f27ab', origins: [site.origin] } }));
  const agent = newAgent({ secrets });
  const field = `<input aria-label=Token oninput="document.title = this.value" onchange="recordEvent(this.value)">`;
  const page = await agent.open(
    site.page(`<p>Ours ${field}<p>Theirs <iframe src="${site.cross(site.page(field))}"></iframe><input type=file>`),
  );
  const crossOriginReply = await agent.tryCallTool('act', {
    action: 'type',
    ref: page.ref('Token', 'Theirs'),
    secret: 'TOKEN',
    key: 'Tab',
  });
  expect(crossOriginReply.text).toContain(`typed only on ${site.origin}`);
  expect(await agent.evaluate('1')).toBe(1);
  const typed = await agent.act('type', { ref: page.ref('Token'), secret: 'TOKEN', key: 'Tab' });
  expect(typed.text).toContain('= "[secret TOKEN]"');
  expect(site.seen).toEqual(['tok-9f27ab']);
  expect((await agent.tryCallTool('eval', { expression: '1' })).error.code).toBe('unsupported');
  expect(
    (await agent.tryCallTool('act', { action: 'upload', selector: '[type=file]', paths: [secrets] })).error.code,
  ).toBe('path-not-allowed');
  const replies = [
    typed,
    await agent.read({ mode: 'html' }),
    await agent.read({ find: 'tok-9' }),
    await agent.call('tabs'),
    await agent.call('status'),
  ];
  expect(replies[2].value.matches).toBe(0);
  expect(JSON.stringify(replies) + readHostLogs(stateDir)).not.toContain('9f27ab');
});

test('a field gets its focus and change events although another session has opened a window since', async ({
  agent,
  newAgent,
  site,
}) => {
  await agent.open(site.page(`<input onfocus="recordEvent('focus')" onchange="recordEvent(this.value)"><input>`));
  await newAgent().open(site.page('Other'));
  await agent.act('type', { ref: 'e1', text: 'fox', key: 'Tab' });
  expect(site.seen).toEqual(['focus', 'fox']);
});

test('a key does not repeat while the page is slow to handle it', async ({ agent, site }) => {
  const onKeyDown = 'recordEvent(event.key); for (const end = Date.now() + 900; Date.now() < end;);';
  await agent.open(site.page(`<input onkeydown="${onKeyDown}" onkeyup="recordEvent('up')">`));
  const { text } = await agent.act('type', { selector: 'input', text: 'tide', key: 'Enter' });
  expect(text).toContain('= "tide"');
  expect(site.seen).toEqual(['t', 'up', 'Enter', 'up']);
});
