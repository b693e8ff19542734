import { expect } from 'vitest';
import { test } from '../fixtures/browser.ts';

const CONTROLS = `<p style="height:60px">Inside</p><input aria-label=Name id=n><button onclick="recordEvent(n.value)">Send</button>`;
const createIframe = (url, style = '') => `<iframe src="${url}" style="width:400px;height:200px;${style}"></iframe>`;

const FRAME_LAYOUTS = {
  'a same-origin frame': (site) => createIframe(site.page(CONTROLS)),
  'a srcdoc frame': () => `<iframe srcdoc='${CONTROLS.replace('recordEvent', 'parent.recordEvent')}'></iframe>`,
  'a frame that its parent writes': () =>
    `<iframe id=f></iframe><script>f.contentDocument.open(); f.contentDocument.write(${JSON.stringify(CONTROLS.replace('recordEvent', 'parent.recordEvent'))}); f.contentDocument.close()</script>`,
  'a cross-origin frame': (site) => createIframe(site.cross(site.page(CONTROLS))),
  'a cross-origin frame far down': (site) =>
    `<div style="height:4000px"></div>${createIframe(site.cross(site.page(`<div style="height:900px"></div>${CONTROLS}`)))}`,
  'nested frames': (site) =>
    `<div style="height:1500px"></div>${createIframe(site.cross(site.page(createIframe(site.page(CONTROLS), 'margin:20px'))))}`,
  'a frame with borders and padding': (site) =>
    createIframe(site.cross(site.page(CONTROLS)), 'border:40px solid;padding:35px'),
  'a scaled and rotated frame': (site) =>
    `<div style="transform:scale(.6);margin:99px">${createIframe(site.cross(site.page(CONTROLS)), 'rotate:30deg')}</div>`,
  'a zoomed frame': (site) => createIframe(site.cross(site.page(CONTROLS)), 'zoom:1.5'),
  'a frame in a closed shadow root': (site) =>
    `<div id=h></div><script>h.attachShadow({mode: 'closed'}).innerHTML = '${createIframe(site.cross(site.page(CONTROLS)))}'</script>`,
};

test.for(Object.entries(FRAME_LAYOUTS))(
  'controls in %s are read in place and operated',
  async ([, createLayout], { agent, site }) => {
    const page = await agent.open(site.page(`<p>Before</p>${createLayout(site)}<p>After</p>`));
    expect(page.value.snapshot).toMatch(/^Before\n<frame>\n.*Inside\ntextbox "Name".*<\/frame>\nAfter$/s);
    await agent.act('type', { ref: page.ref('Name'), text: 'fox', then: [{ action: 'click', ref: page.ref('Send') }] });
    expect(site.seen).toEqual(['fox']);
  },
);

test.for(['open', 'closed'])(
  'controls in an %s shadow root are read in slot order and operated',
  async (mode, { agent, site }) => {
    const page = await agent.open(
      site.page(`<x-card id=card><a slot=last href="#x" onclick="recordEvent('link')">Slotted</a>Save<i slot=none>Unslotted</i></x-card><script>
      const root = card.attachShadow({mode: '${mode}'});
      root.innerHTML = '<label>Note <input></label><p><button><slot></slot></button></p><slot name=last></slot><slot name=empty>Fallback</slot>';
      root.querySelector('button').onclick = () => recordEvent(root.querySelector('input').value);
    </script>`),
    );
    expect(page.value.snapshot).toBe('textbox "Note" [e1]\nbutton "Save" [e2]\nlink "Slotted" [e3] Fallback');
    await agent.act('type', {
      selector: 'input',
      text: 'hi',
      then: [
        { action: 'click', ref: 'e2' },
        { action: 'click', ref: 'e3' },
      ],
    });
    expect(site.seen).toEqual(['hi', 'link']);
  },
);

test('a frame under an overlay of its parent is not clicked through', async ({ agent, site }) => {
  const page = await agent.open(
    site.page(`${createIframe(site.cross(site.page(CONTROLS)))}<div style="position:fixed;inset:0">Paywall</div>`),
  );
  expect((await agent.tryCallTool('act', { action: 'click', ref: page.ref('Send'), ms: 100 })).text).toContain(
    'covered by div "Paywall"',
  );
  expect(site.seen).toEqual([]);
});

test('a frame that appears over the target as the pointer arrives gets no click', async ({ agent, site }) => {
  const ad = site.cross(site.page(`<body style="height:100vh;margin:0" onmousedown="recordEvent('ad')">`));
  const page = await agent.open(
    site.page(
      `<button onmouseover="ad.style.top=0" onclick="recordEvent('button')">Next</button><iframe id=ad src="${ad}" style="position:fixed;top:400px;left:0"></iframe>`,
    ),
  );
  const { error, text } = await agent.tryCallTool('act', { action: 'click', ref: page.ref('Next'), ms: 300 });
  expect(site.seen).toEqual(error || text.includes('not clicked') ? [] : ['button']);
});

test('a link that navigates its frame shows the new content of the frame', async ({ agent, site }) => {
  const next = site.page('<p>Second step</p>', { delay: 200 });
  const page = await agent.open(
    site.page(createIframe(site.cross(site.page(`<a href="${site.cross(next)}">Next</a>`)))),
  );
  expect((await agent.act('click', { ref: page.ref('Next') })).text).toContain('Second step');
});

test('a selector finds an element in a frame, and the page gets no message from us', async ({ agent, site }) => {
  await agent.open(
    site.page(
      `<script>addEventListener('message', (event) => recordEvent(event.data), true)</script>${createIframe(site.cross(site.page(CONTROLS)))}`,
    ),
  );
  await agent.act('click', { selector: 'button' });
  expect(site.seen).toEqual(['']);
});
