import { expect } from 'vitest';
import { test } from '../fixtures/browser.ts';

const ARTICLE = `<title>Foxes</title><html lang=en>
<nav aria-label=Site><ul><li><a href="/">Home</a><li><a href="/a (1)" aria-current=page>Animals</a></ul></nav>
<main><h1>Red fox</h1>
<p>The <b>red fox</b> is a <a href="/canid">canid</a>, with 2*3 <code>sub_species</code>.<br>It costs <s>$9</s> $5.</p>
<img src="/fox.png" alt="A fox"><img src="/line.png" alt="">
<ol start=3><li>Hunt<ul><li>Mice</ul><li>Sleep</ol>
<table><tr><th>Where<th>Kind<th>Count<tr><td rowspan=2>Wood<td>a|b<td>4<tr><td><td>7</table>
<pre>if (hungry)
  eat()</pre>
<p hidden>Hidden</p><p style="visibility:hidden">Invisible <i style="visibility:visible">Shown</i></p>
<details><summary>More</summary>Folded</details>
<form id=f><label>Name <input value=Vix required></label><label><input type=checkbox checked> Wild</label><button aria-label=Close disabled>×</button></form>
</main>`;

const readArticle = async ({ agent, site }, args) => {
  await agent.open(site.page(ARTICLE));
  return (await agent.read(args)).value.content.replaceAll(site.origin, '');
};

test('a snapshot keeps visible text, structure, values and states', async ({ agent, site }) => {
  expect(await readArticle({ agent, site })).toMatchInlineSnapshot(`
    "<nav "Site">
    - link "Home" [e1]
    - link "Animals" [e2] current
    </nav>
    <main>
    # Red fox
    The red fox is a link "canid" [e3], with 2*3 sub_species.
    It costs ~~$9~~ $5.
    img "A fox"
    3. Hunt
     - Mice
    4. Sleep
    <table>
    Where | Kind | Count
    Wood | a\\|b | 4
    |  | 7
    </table>
    if (hungry)
      eat()
    Shown
    button "More" [e4] collapsed
    <form>
    textbox "Name" [e5] = "Vix" checkbox "Wild" [e6] checked button "Close" [e7] disabled ×
    </form>
    </main>"
  `);
});

test('an interactive snapshot keeps controls and headings', async ({ agent, site }) => {
  expect(await readArticle({ agent, site }, { interactive: true })).toMatchInlineSnapshot(`
    "<nav "Site">
    link "Home" [e1]
    link "Animals" [e2] current
    </nav>
    <main>
    # Red fox
    link "canid" [e3]
    button "More" [e4] collapsed
    <form>
    textbox "Name" [e5] = "Vix"
    checkbox "Wild" [e6] checked
    button "Close" [e7] disabled ×
    </form>
    </main>"
  `);
});

test('text has no marks', async ({ agent, site }) => {
  expect(await readArticle({ agent, site }, { mode: 'text' })).toMatchInlineSnapshot(`
    "- Home
    - Animals
    Red fox
    The red fox is a canid, with 2*3 sub_species.
    It costs ~~$9~~ $5.
    3. Hunt
     - Mice
    4. Sleep
    Where | Kind | Count
    Wood | a\\|b | 4
    |  | 7
    if (hungry)
      eat()
    Shown
    More
    Name Vix [x] Wild ×"
  `);
});

test('markdown has links, lists, tables and code', async ({ agent, site }) => {
  expect(await readArticle({ agent, site }, { mode: 'markdown' })).toMatchInlineSnapshot(`
    "- [Home](/)
    - [Animals](/a%20%281%29)

    # Red fox

    The **red fox** is a [canid](/canid), with 2\\*3 \`sub_species\`.
    It costs ~~$9~~ $5.

    ![A fox](/fox.png)

    3. Hunt
       - Mice
    4. Sleep

    | Where | Kind | Count |
    |---|---|---|
    | Wood | a\\|b | 4 |
    |  |  | 7 |

    \`\`\`
    if (hungry)
      eat()
    \`\`\`

    *Shown*
    More
    Name Vix [x] Wild ×"
  `);
});

test('links and images give absolute addresses', async ({ agent, site }) => {
  await agent.open(site.page(ARTICLE));
  expect((await agent.read({ mode: 'links' })).value.content).toBe(
    `link "Home" [e1] ${site.origin}/\nlink "Animals" [e2] ${site.origin}/a%20(1)\nlink "canid" [e3] ${site.origin}/canid`,
  );
  expect((await agent.read({ mode: 'images' })).value.content).toBe(
    `img "A fox" not loaded ${site.origin}/fox.png\nimg "" not loaded ${site.origin}/line.png`,
  );
});

test('scope, find, html and stats read what they say', async ({ agent, site }) => {
  await agent.open(site.page(ARTICLE));
  expect((await agent.read({ scope: 'ol' })).value.content).toBe('3. Hunt\n - Mice\n4. Sleep');
  expect((await agent.read({ scope: 'e3', mode: 'html' })).value.content).toBe('<a href="/canid">canid</a>');
  expect((await agent.read({ find: 'is a canid' })).value).toMatchObject({
    matches: 1,
    content: expect.stringMatching(/^# Red fox\nThe red fox is a link "canid" \[e3\]/),
  });
  expect((await agent.read({ find: 'wood' })).value.content).toContain('Where | Kind | Count\nWood |');
  expect((await agent.read({ find: 'badger' })).text).toContain('0 matching lines');
  expect((await agent.read({ mode: 'stats' })).value.stats).toMatchObject({
    links: 3,
    images: 2,
    forms: 1,
    fields: 2,
    language: 'en',
  });
});

test('the parts of a long reply join to the whole, even if the page changes meanwhile', async ({ agent, site }) => {
  await agent.open(
    site.page(Array.from({ length: 300 }, (_, n) => `<p>Line ${n} 🦊 <a href="/${n}">link</a>`).join('')),
  );
  const fullText = (await agent.read()).text;
  let { text } = await agent.read({ maxChars: 700 });
  await agent.evaluate(`document.body.textContent = 'gone'`);
  let joined = '';
  for (;;) {
    expect(text.length).toBeLessThanOrEqual(700);
    const [firstLine] = text.split('\n', 1);
    joined += text.slice(firstLine.length + 1);
    const cursor = /cursor=(\S+)/.exec(firstLine)?.[1];
    if (!cursor) break;
    ({ text } = await agent.read({ cursor, maxChars: 700 }));
  }
  expect(joined).toBe(fullText);
  expect((await agent.tryCallTool('read', { cursor: 'abcdef-1' })).error.code).toBe('cursor-expired');
});

test('lists keep their own numbers, and fields and rows their marks', async ({ agent, site }) => {
  const { text } = await agent.open(
    site.page(`<ol reversed><li>Bronze<li>Silver<li>Gold</ol><ol><li value=7>Seven<li>Eight</ol>
      <input type=checkbox required aria-label=Terms><svg><a href=/map><text y=20>Map</text></a></svg>
      <table><tr onclick=";"><td>Ada<td>1<tr onclick=";"><td>Bo<td>2</table><h2>After</h2>`),
  );
  expect(text).toContain('3. Bronze\n2. Silver\n1. Gold\n7. Seven\n8. Eight');
  expect(text).toContain('checkbox "Terms" [e1] required');
  expect((await agent.read({ interactive: true })).text).toMatch(
    /clickable "Ada 1" \[e3\]\nclickable "Bo 2" \[e4\]\n## After/,
  );
  expect((await agent.read({ mode: 'links' })).text).toContain(`link "Map" [e2] ${site.origin}/map`);
});

test('find sees through the backslashes of Markdown and of quoted names', async ({ agent, site }) => {
  await agent.open(site.page('<p>Call __init__ on arr[0]</p><button>Say "hi"</button>'));
  for (const [mode, find] of [
    ['markdown', '__init__ on arr[0]'],
    ['snapshot', 'Say "hi"'],
  ])
    expect((await agent.read({ mode, find })).value.matches).toBe(1);
});
