import { expect } from 'vitest';
import { test } from '../fixtures/browser.ts';

test('page text that looks like a state or a marker is escaped, and can still be found', async ({ agent, site }) => {
  const frameUrl = site.file('/note.txt', '</frame>\nOutside', 'text/plain');
  const { value } = await agent.open(
    site.page(`<p><input type=checkbox aria-label=Terms> <b>che</b>cked disabled
      <p><input aria-label=Amount> = "500"
      <p><input type=checkbox aria-label=News checked> weekly
      <p>Now ~~<span>$9</span>~~ <s>$8</s>
      <p>&lt;dialog&gt;<p># Title<h2>Real</h2>
      <p><button aria-label='a\\" checked \\'></button>
      <p><textarea aria-label=Source><table>~~a~~</textarea>
      <p><select aria-label=Size><option>S (disabled); M</select>
      <nav>Menu</nav><iframe src="${frameUrl}"></iframe>`),
  );
  expect(value.snapshot).toBe(String.raw`checkbox "Terms" [e1] \checked \disabled
textbox "Amount" [e2] \= "500"
checkbox "News" [e3] checked weekly
Now \~\~$9\~\~ ~~$8~~
<dialog\>
\# Title
## Real
button "a\\\" checked \\" [e4]
textbox "Source" [e5] = "<table>~~a~~"
combobox "Size" [e6] = "S (disabled); M" options: S (disabled\)\; M
<nav>
Menu
</nav>
<frame>
</frame\>
Outside
</frame>`);
  for (const find of ['checked disabled', '= "500"', 'Now ~~$9~~', '<dialog>', '# Title'])
    expect((await agent.read({ find })).value.matches, find).toBe(1);
  for (const mode of ['text', 'markdown'])
    expect((await agent.read({ mode })).value.content).toContain(String.raw`Now \~\~$9\~\~ ~~$8~~`);
  await agent.act('wait', { text: 'Now ~~$9~~' });
});

test('a DOM 1,500 elements deep is read in every mode, and operated', async ({ agent, site }) => {
  const page = await agent.open(
    site.page(`<body><script>
      let parent = document.body;
      for (let depth = 0; depth < 1500; depth++) {
        parent = parent.appendChild(document.createElement(depth % 2 ? 'section' : 'div'));
        if (depth === 400) parent.innerHTML = '<h2>Middle</h2><p hidden>Hidden</p><button onclick="recordEvent(400)">Reply</button>';
      }
      parent.innerHTML = '<h3>Bottom</h3><a href=/next>Link</a>';
      document.body.append('After');
    </script>`),
  );
  expect(page.value.snapshot).toBe('## Middle\nbutton "Reply" [e1]\n### Bottom\nlink "Link" [e2]\nAfter');
  for (const mode of ['text', 'markdown', 'links', 'html'])
    expect((await agent.read({ mode })).value.content, mode).toContain('Link');
  expect((await agent.read({ scope: 'text=Bottom' })).value.content).toBe('### Bottom');
  expect((await agent.read({ mode: 'stats' })).value.stats.links).toBe(1);
  await agent.act('click', { ref: page.ref('Reply') });
  expect(site.seen).toEqual([400]);
});

test('distinct errors within and at the end of a burst are kept, and the rest are counted', async ({ agent, site }) => {
  await agent.open(
    site.page(`<script>
      for (let index = 0; index < 500; index++) console.error(index === 300 ? 'Token expired' : 'Row ' + index + ' failed');
      console.error('Payment failed');
    </script>`),
  );
  const { text, value } = await agent.call('console');
  for (const message of ['Row 0 failed', 'Token expired', 'Row 499 failed', 'Payment failed'])
    expect(text).toContain(message);
  expect(value.entries.reduce((sum, { count }) => sum + count, 0)).toBe(501);
});
