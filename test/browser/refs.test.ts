import { describe, expect } from 'vitest';
import { test } from '../fixtures/browser.ts';

/** A list that keeps its elements and rewrites their text, as frameworks do with index keys. */
const createRecyclingList = (names, row) => `<div id=list></div><script>
  let names = ${JSON.stringify(names)};
  const list = document.getElementById('list');
  list.innerHTML = ${JSON.stringify(row.wrap ?? '%')}.replace('%', names.map(() => ${JSON.stringify(row.html)}).join(''));
  function render() {
    list.querySelectorAll('.row').forEach((row, index) => {
      if (index >= names.length) return row.remove();
      const name = row.querySelector('.name');
      name[name.localName === 'input' ? 'value' : 'textContent'] = names[index];
      row.querySelector('button').onclick = () => { recordEvent(names[index]); names.splice(index, 1); render(); };
    });
  }
  render();
</script>`;

const ROWS = {
  'list items': { wrap: '<ul>%</ul>', html: '<li class=row><span class=name></span> <button>Delete</button></li>' },
  'table rows': {
    wrap: '<table>%</table>',
    html: '<tr class=row><td>Invoice</td><td class=name></td><td><button>Delete</button></td></tr>',
  },
  'plain divs': { html: '<div class=row><div><button>Delete</button></div><p class=name></p></div>' },
  'rows of inputs': { html: '<div class=row><input class=name><button>Delete</button></div>' },
};

describe.for(Object.entries(ROWS))('a recycled Delete button in %s', ([, row]) => {
  test('is stale, and nothing is clicked', async ({ agent, site }) => {
    const page = await agent.open(site.page(createRecyclingList(['alpha', 'beta', 'gamma'], row)));
    const ref = page.ref('Delete');
    await agent.evaluate('names.shift(); render()');
    for (const _attempt of [1, 2]) {
      const { text, error } = await agent.tryCallTool('act', { action: 'click', ref });
      expect(error).toMatchObject({ code: 'stale-ref', retrySafe: true });
      expect(text).toContain('beta');
    }
    expect(site.seen).toEqual([]);
  });
});

test('rows that differ only in a number are told apart', async ({ agent, site }) => {
  const page = await agent.open(site.page(createRecyclingList(['1001', '1002', '1003'], ROWS['table rows'])));
  const { text } = await agent.tryCallTool('act', {
    action: 'click',
    ref: page.ref('Delete', '1001'),
    then: [{ action: 'click', ref: page.ref('Delete', '1002') }],
  });
  expect(text).toMatch(/^stale-ref: Step 1 ran\. Step 2/);
  expect(site.seen).toEqual(['1001']);
});

test('an element that only moved keeps its ref, and one that was replaced does not', async ({ agent, site }) => {
  const page = await agent.open(
    site.page(
      `<ul>${['a', 'b', 'c'].map((name) => `<li id=${name}>row ${name} <button onclick="recordEvent('${name}')">Delete</button>`).join('')}</ul>`,
    ),
  );
  await agent.evaluate(`a.before(c); b.outerHTML = b.outerHTML`);
  expect((await agent.read()).ref('Delete', 'row c')).toBe(page.ref('Delete', 'row c'));
  await agent.act('click', { ref: page.ref('Delete', 'row a') });
  expect((await agent.tryCallTool('act', { action: 'click', ref: page.ref('Delete', 'row b') })).error.code).toBe(
    'stale-ref',
  );
  expect(site.seen).toEqual(['a']);
});

test('a quantity or a label that changes does not make a ref stale', async ({ agent, site }) => {
  const createRow = (name) =>
    `<li>${name} <b>1</b> <button onclick="recordEvent(++this.previousElementSibling.textContent)">+</button>`;
  const page = await agent.open(
    site.page(
      `<ul>${createRow('Jam')}${createRow('Tea')}</ul><button onclick="this.textContent = this.textContent === 'Play' ? 'Pause' : 'Play'">Play</button>`,
    ),
  );
  const incrementStep = { action: 'click', ref: page.ref('+', 'Tea') };
  await agent.call('act', { ...incrementStep, then: [incrementStep, incrementStep] });
  expect(site.seen).toEqual([2, 3, 4]);
  expect((await agent.act('click', { ref: page.ref('Play') })).ref('Pause')).toBe(page.ref('Play'));
  expect((await agent.act('click', { ref: page.ref('Play') })).ref('Play')).toBe(page.ref('Play'));
});

test('a ref from before a navigation is stale, with a fresh snapshot whose refs are new', async ({ agent, site }) => {
  await agent.open(site.page(`<button onclick="recordEvent(1)">Pay</button>`));
  await agent.act('refresh');
  const { text } = await agent.tryCallTool('act', { action: 'click', ref: 'e1' });
  expect(text).toMatch(/^stale-ref: e1 is stale in tab t1.*\n--- untrusted page content ---\nbutton "Pay" \[e2\]$/s);
  expect(site.seen).toEqual([]);
});

test('a ref finds its own tab, and never an element of another', async ({ agent, site }) => {
  const first = await agent.open(site.page(`<button onclick="recordEvent('first')">Go</button>`));
  await agent.open(site.page(`<button onclick="recordEvent('second')">Go</button>`));
  expect((await agent.tryCallTool('act', { action: 'click', ref: first.ref('Go'), tabId: 't2' })).text).toContain(
    'belongs to another tab',
  );
  expect((await agent.act('click', { ref: first.ref('Go') })).value.tabId).toBe('t1');
  expect(site.seen).toEqual(['first']);
});

test('a selector that matches several elements offers their refs', async ({ agent, site }) => {
  await agent.open(
    site.page(
      `<button onclick="recordEvent(1)">One</button><button onclick="recordEvent(2)">Two</button><button hidden>Three</button>`,
    ),
  );
  expect((await agent.tryCallTool('act', { action: 'click', selector: 'button' })).text).toMatch(
    /^ambiguous-selector: 2 elements.*button "One" \[e1\], button "Two" \[e2\]/,
  );
  await agent.act('click', { selector: 'text=two' });
  expect(site.seen).toEqual([2]);
});

const PANES = {
  'above it': '<div><h2>Ada</h2></div><div><p>Details</p><button>Delete</button></div>',
  'above a subheading': '<section><h2>Ada</h2><h3>Danger zone</h3><button>Delete</button></section>',
  'below it': '<section><div><button>Delete</button></div><header><h2>Ada</h2></header></section>',
  'above its row': '<h2>Ada</h2><ul><li>Home address <button>Delete</button></ul>',
  'that differs in a number': '<h2>Invoice 1001</h2><button>Delete</button>',
};

test("a button is stale once its pane's heading names another record", async ({ agent, site }) => {
  for (const [name, pane] of Object.entries(PANES)) {
    const page = await agent.open(
      site.page(`<nav><button>Bob</button></nav><main>${pane}</main><script>
        const getHeading = () => document.querySelector('h2');
        const showNext = () => { getHeading().outerHTML = getHeading().outerHTML.replace('Ada', 'Bob').replace('1001', '1002') };
        document.querySelector('nav button').onclick = showNext;
        document.querySelector('main button').onclick = () => recordEvent(getHeading().textContent);
      </script>`),
    );
    if (name === 'above it') await agent.act('click', { ref: page.ref('Bob') });
    else await agent.evaluate(name === 'below it' ? 'getHeading().textContent = "Bob"' : 'showNext()');
    const { error } = await agent.tryCallTool('act', { action: 'click', ref: page.ref('Delete') });
    expect(error?.code, name).toBe('stale-ref');
    expect((await agent.read()).ref('Bob'), name).toBe(page.ref('Bob'));
  }
  expect(site.seen).toEqual([]);
  await agent.act('click', { ref: (await agent.read()).ref('Delete') });
  expect(site.seen).toEqual(['Invoice 1002']);
});

test('a count, a renaming, a pager or a new heading does not make a ref stale', async ({ agent, site }) => {
  const page = await agent.open(
    site.page(`<h1>Contacts (<span id=total>2</span>)</h1>
      <section><h2 id=month>Month 1</h2><button onclick="month.textContent += 'I'">Next month</button></section>
      <section><h2 id=title>Ada</h2><input aria-label=Name value=Ada oninput="document.getElementById('title').textContent = value">
      <button onclick="recordEvent(++total.textContent); insertAdjacentHTML('beforebegin', '<h3>Saved</h3>')">Save</button></section>`),
  );
  const [next, save] = ['Next month', 'Save'].map((name) => ({ action: 'click', ref: page.ref(name) }));
  await agent.act('type', { ref: page.ref('Name'), text: 'Adele', then: [save, save, next, next] });
  expect(site.seen).toEqual([3, 4]);
});
