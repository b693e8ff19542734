import { PNG } from 'pngjs';
import { expect } from 'vitest';
import { test } from '../fixtures/browser.ts';

const GO_BUTTON = `<button id=go onclick="recordEvent(event.isTrusted)">Go</button>`;
const createSpacer = (px) => `<div style="height:${px}px"></div>`;

test.for(
  Object.entries({
    'far down': createSpacer(5000) + GO_BUTTON,
    'inside a scrolling box': `<div style="height:100px;overflow:auto">${createSpacer(2000)}${GO_BUTTON}</div>`,
    'far to the side': `<div style="width:6000px;text-align:right">${GO_BUTTON}</div>`,
    'under a sticky header': `<div style="position:fixed;top:0;left:0;right:0;height:450px;background:#eee"></div>${createSpacer(1000)}${GO_BUTTON}${createSpacer(2000)}<script>scrollTo(0, 990)</script>`,
    'on a page that scrolls smoothly': `<style>html{scroll-behavior:smooth}</style>${createSpacer(5000)}${GO_BUTTON}`,
    'half covered': `${GO_BUTTON}<div style="position:absolute;top:0;left:20px;width:200px;height:99px"></div>`,
  }),
)('a button %s gets one trusted click', async ([, html], { agent, site }) => {
  await agent.act('click', { ref: (await agent.open(site.page(html))).ref('Go') });
  expect(site.seen).toEqual([true]);
});

test.for([
  [
    'covered by div "We use cookies"',
    `${GO_BUTTON}<div style="position:fixed;inset:0" onclick="recordEvent('cover')"><p>We use cookies</p></div>`,
  ],
  ['behind the modal dialog "Subscribe"', `${GO_BUTTON}<dialog id=d>Subscribe</dialog><script>d.showModal()</script>`],
  ['it is disabled', GO_BUTTON.replace('id=go', 'id=go disabled')],
  ['it is disabled', `<fieldset disabled>${GO_BUTTON}</fieldset>`],
  ['it is hidden', GO_BUTTON.replace('id=go', 'id=go hidden')],
])('a button that cannot be clicked is refused with the reason: %s', async ([reason, html], { agent, site }) => {
  await agent.open(site.page(html));
  const { text, error } = await agent.tryCallTool('act', { action: 'click', selector: '#go', ms: 100 });
  expect(error).toMatchObject({ code: 'not-actionable', retrySafe: true });
  expect(text).toContain(reason);
  expect(site.seen).toEqual([]);
});

test('when the layout shifts as the pointer arrives, the click still goes to its target', async ({ agent, site }) => {
  const page = await agent.open(
    site.page(`<button id=wrong hidden style="display:none;width:200px;height:60px" onpointerdown="recordEvent('wrong')" onclick="recordEvent('wrong')">Buy</button>
      <button style="display:block;width:200px;height:60px" onmouseover="wrong.style.display='block'" onclick="recordEvent('right')">Cancel</button>`),
  );
  await agent.act('click', { ref: page.ref('Cancel') });
  expect(site.seen).toEqual(['right']);
});

test('when a cover appears as the pointer arrives, nothing is clicked and the reply says so', async ({
  agent,
  site,
}) => {
  const page = await agent.open(
    site.page(`<button onmouseover="ad.hidden=false" onclick="recordEvent('right')">Next</button>
      <div id=ad hidden style="position:fixed;inset:0" onmousedown="recordEvent('ad')" onclick="recordEvent('ad')">Win a prize</div>`),
  );
  const { text, error } = await agent.tryCallTool('act', { action: 'click', ref: page.ref('Next'), ms: 1500 });
  expect(error).toMatchObject({ code: 'not-actionable', retrySafe: true });
  expect(text).toMatch(/Win a prize|puts something over it/);
  expect(site.seen).toEqual([]);
});

test('when the layout shifts between press and release, nothing else is clicked and the reply says so', async ({
  agent,
  site,
}) => {
  const page = await agent.open(
    site.page(
      `<div onclick="recordEvent('around')"><p id=pushed style="height:0;margin:0"></p><button onmousedown="pushed.style.height='200px'">Hold</button></div>`,
    ),
  );
  expect((await agent.act('click', { ref: page.ref('Hold') })).text).toContain('pressed but not clicked');
  expect(site.seen).toEqual([]);
});

test.for([
  'display:none',
  'position:absolute;opacity:0;width:0;height:0',
  'position:absolute;clip:rect(0 0 0 0);width:1px;height:1px',
  'position:absolute;left:-9999px',
])('a checkbox hidden by %s behind its label is clicked', async (style, { agent, site }) => {
  const page = await agent.open(
    site.page(
      `<input id=c type=checkbox style="${style}" onchange="recordEvent(this.checked)"><label for=c style="cursor:pointer">Agree</label>`,
    ),
  );
  expect(page.value.snapshot).toBe('checkbox "Agree" [e1]');
  expect((await agent.act('click', { ref: 'e1' })).text).toContain('checkbox "Agree" [e1] checked');
  expect(site.seen).toEqual([true]);
});

test('a link that wraps over two lines is clicked', async ({ agent, site }) => {
  const page = await agent.open(
    site.page(
      `<p style="font:16px/60px monospace;width:30ch">aaaaaaaaaaaaaaaaaaaaaaaaa <a href="#x" onclick="recordEvent(1)">two ends</a> bbbbbbbbbbbbbbbbbbbbbbbb`,
    ),
  );
  await agent.act('click', { ref: page.ref('two ends') });
  expect(site.seen).toEqual([1]);
});

test('a card is clicked beside the button that lies in its middle', async ({ agent, site }) => {
  await agent.open(
    site.page(
      `<div id=card onclick="recordEvent(event.target.id)" style="width:300px;height:99px;display:grid;place-items:center"><button id=delete>Delete</button></div>`,
    ),
  );
  await agent.act('click', { selector: '#card' });
  expect(site.seen).toEqual(['card']);
});

test('a div or span that acts as a button has a ref', async ({ agent, site }) => {
  const page = await agent.open(
    site.page(
      `<div id=a style="cursor:pointer"><b>Styled</b></div><span onclick="recordEvent('handler')">Handled</span><script>a.addEventListener('click', () => recordEvent('cursor'))</script>`,
    ),
  );
  expect(page.value.snapshot).toBe('clickable "Styled" [e1]\nclickable "Handled" [e2]');
  await agent.act('click', { ref: 'e1', then: [{ action: 'click', ref: 'e2' }] });
  expect(site.seen).toEqual(['cursor', 'handler']);
});

test('double and right clicks arrive as such', async ({ agent, site }) => {
  await agent.open(
    site.page(
      `<button ondblclick="recordEvent('double')" oncontextmenu="recordEvent('menu'); return false">Go</button>`,
    ),
  );
  await agent.act('click', { ref: 'e1', double: true, then: [{ action: 'click', ref: 'e1', button: 'right' }] });
  expect(site.seen).toEqual(['double', 'menu']);
});

test('hovering shows a menu that only CSS opens', async ({ agent, site }) => {
  await agent.open(
    site.page(
      `<style>p a{display:none} p:hover a{display:inline}</style><p style="margin:99px"><button>More</button><a href="/x">Settings</a></p>`,
    ),
  );
  expect((await agent.act('hover', { ref: 'e1' })).text).toContain('link "Settings"');
});

test('dragging works with mouse events', async ({ agent, site }) => {
  await agent.open(
    site.page(
      `<p onmousedown="window.held = true">Knob</p>${createSpacer(200)}<p id=end onmouseup="recordEvent(window.held)">End</p>`,
    ),
  );
  await agent.act('drag', { ref: 'e1', to: '#end' });
  expect(site.seen).toEqual([true]);
});

test('dragging works with HTML drag and drop', async ({ agent, site }) => {
  await agent.open(
    site.page(`<div draggable=true ondragstart="event.dataTransfer.setData('text/plain', 'card')">Card</div>${createSpacer(200)}
      <div id=done style="height:80px" ondragover="event.preventDefault()" ondrop="event.preventDefault(); recordEvent(event.dataTransfer.getData('text/plain'))">Done</div>`),
  );
  await agent.act('drag', { ref: 'e1', to: '#done' });
  await expect.poll(() => site.seen).toEqual(['card']);
});

test.for([{}, { fullPage: true }, { ref: 'e1' }])(
  'a point in a capture of %j is where the click lands',
  async (captureOptions, { agent, site }) => {
    await agent.open(
      site.page(`${createSpacer(900)}<canvas id=c width=400 height=300 style="margin-left:77px" onclick="recordEvent([event.offsetX, event.offsetY].map((n) => Math.round(n / 10)))"></canvas>${createSpacer(500)}
      <script>const pen = c.getContext('2d'); pen.fillStyle = '#f00'; pen.fillRect(250, 120, 4, 4); scrollTo(0, 800)</script>`),
    );
    const { width, data } = PNG.sync.read(
      Buffer.from((await agent.call('capture', captureOptions)).images[0].data, 'base64'),
    );
    const pixel = data.indexOf(Buffer.from([255, 0, 0, 255])) / 4;
    await agent.act('click', { x: pixel % width, y: Math.floor(pixel / width) });
    expect(site.seen).toEqual([[25, 12]]);
  },
);

test('scrolling moves the page or the box around a ref, and shows what that loads', async ({ agent, site }) => {
  await agent.open(
    site.page(`<div style="height:100px;overflow:auto" onscroll="recordEvent(this.scrollTop)"><button>In box</button>${createSpacer(900)}</div>${createSpacer(3000)}<p id=end>End</p>
      <script>new IntersectionObserver(([{isIntersecting}]) => isIntersecting && end.after('More rows')).observe(end)</script>`),
  );
  expect((await agent.act('scroll', { ref: 'e1', direction: 'down', amount: 50 })).text).toContain('At 50 of');
  await expect.poll(() => site.seen).toEqual([50]);
  expect((await agent.act('scroll', { direction: 'bottom' })).text).toContain('More rows');
});

test('text= matches what is shown, across blocks, and not hidden text or scripts', async ({ agent, site }) => {
  await agent.open(
    site.page(`<div onclick="recordEvent('box')">Draft<p hidden>Saved</p><script>// Stored</script></div>
      <button onclick="recordEvent('add')"><div>Add</div><div>to cart</div></button>
      <button onclick="recordEvent('close')" style="text-transform: uppercase">Schließen</button>`),
  );
  for (const selector of ['text=Saved', 'text=Stored'])
    expect((await agent.tryCallTool('act', { action: 'click', selector, ms: 0 })).error?.code).toBe('no-match');
  await agent.act('click', { selector: 'text=Add to cart' });
  await agent.act('click', { selector: 'text=Schließen' });
  expect(site.seen).toEqual(['add', 'close']);
});
