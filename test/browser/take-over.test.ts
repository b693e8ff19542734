// The live view and "Take over", tested through the real dashboard page.
import { expect } from 'vitest';
import { test as base, stateDir } from '../fixtures/browser.ts';
import { dashboardUserFixtures, openLiveView, startDashboard } from '../fixtures/dashboard.ts';
import { readHostLogs } from '../fixtures/scratch.ts';

const test = base.extend(dashboardUserFixtures).extend({
  /** Opens `url` with `agent`, then opens the tab's live view in the dashboard. */
  watch: ({ visit, workspace }, use) =>
    use(async (agent, url, args) => {
      await agent.open(url, args);
      const dashboard = await startDashboard(agent, workspace);
      const page = await visit(dashboard.url);
      return { page, dashboard, view: await openLiveView(page, url) };
    }),
});

/** Returns a style attribute that centres a control at (200, `y`). */
const getPositionStyle = (y) =>
  `style="position:fixed;left:100px;top:${y - 20}px;width:200px;height:40px;box-sizing:border-box"`;
const PASSWORD = 'Fox&Hound ü9!';

test('a person signs in through "Take over", and the agent then reads the page behind the login', async ({
  agent,
  site,
  watch,
}) => {
  const login = site.page(`<body style="background:#f00"><form method="post" action="/session">
    <input name="user" aria-label="User" ${getPositionStyle(100)}>
    <input name="password" type="password" aria-label="Password" oninput="console.error(this.value)" ${getPositionStyle(200)}>
    <button ${getPositionStyle(300)}>Sign in</button></form>`);
  site.route('/session', ({ body }, response) => {
    const { user, password } = Object.fromEntries(new URLSearchParams(body));
    if (user !== 'renée.vixen' || password !== PASSWORD) return response.writeHead(403).end(body);
    response.writeHead(303, { 'set-cookie': 'den=open', location: `/den?${body}` }).end();
  });
  site.route('/den', ({ headers }, response) =>
    response
      .writeHead(200, { 'content-type': 'text/html; charset=utf-8' })
      .end(headers.cookie === 'den=open' ? `<body style="background:#00f">Balance: 42. Key: ${PASSWORD}` : 'Sign in'),
  );
  const { page, view, dashboard } = await watch(agent, login, { trace: true });
  await expect.poll(() => view.colourAt(600, 400)).toEqual([1, 0, 0]);

  await view.takeOver();
  const pendingRead = agent.read();
  await view.says('The agent has 1 call waiting');
  await view.click(200, 100);
  await page.keyboard.type('renée.vixenn');
  await page.keyboard.press('Backspace');
  await page.keyboard.press('Tab');
  await page.keyboard.type(PASSWORD);
  await view.click(200, 300);
  await expect.poll(() => view.colourAt(600, 400)).toEqual([0, 0, 1]);
  await view.handBack();

  const read = await pendingRead;
  expect(read.text).toContain('Balance: 42. Key: [password]');
  expect(read.text).toContain('A person took over tab t1');
  expect(read.text).toContain('trace-1 ended');
  const errors = await agent.call('console');
  expect(errors.text).toContain('[password]');
  const replies = [read, errors, await agent.call('console', { show: 'network' }), await agent.call('tabs')];
  expect(JSON.stringify([replies, await dashboard.get('status')])).not.toContain('Hound');
  expect((await agent.tryCallTool('eval', { expression: '1' })).error.code).toBe('unsupported');
  expect((await agent.open(`${site.origin}/den`)).text).toContain('Balance: 42');

  expect(readHostLogs(stateDir)).not.toMatch(/Hound|vixen/);
});

test("the agent's calls wait past their deadline, can be cancelled, and go on when the person's page goes away", async ({
  newAgent,
  site,
  watch,
}) => {
  const timeoutMs = 6000;
  // Launches the browser first, so its startup does not count against `timeoutMs`.
  await newAgent().open(site.page(''));
  const agent = newAgent({ requestTimeoutMs: timeoutMs });
  const url = site.page(`<button id="a" onclick="recordEvent('a')" ${getPositionStyle(100)}>A</button>
    <button id="b" onclick="recordEvent('b')" ${getPositionStyle(200)}>B</button><button onclick="recordEvent('person')" ${getPositionStyle(300)}>C</button>`);
  const { page, view } = await watch(agent, url);
  await view.click(200, 300);
  await view.takeOver();

  const controller = new AbortController();
  const progressReports = [];
  const cancelled = agent.tryCallTool('act', { action: 'click', selector: '#a' }, { signal: controller.signal });
  const queuedClick = agent.tryCallTool(
    'act',
    { action: 'click', selector: '#b' },
    { onProgress: (p) => progressReports.push(p) },
  );
  await view.says('2 calls waiting');
  controller.abort();
  expect((await cancelled).error).toMatchObject({ code: 'cancelled', retrySafe: true });
  await view.says('1 call waiting');
  await view.click(200, 300);
  await new Promise((resolve) => setTimeout(resolve, timeoutMs));
  await expect.poll(() => site.seen).toEqual(['person']);
  expect(progressReports[0].message).toContain('taken over tab t1');

  await page.close();
  expect((await queuedClick).error).toBeUndefined();
  expect(site.seen).toEqual(['person', 'b']);
});

test('an agent that waits for the login lets the person in, and cannot close the tab under them', async ({
  agent,
  site,
  watch,
  visit,
}) => {
  const url = site.page(
    `<button onclick="this.textContent = 'Welcome'; recordEvent('in')" ${getPositionStyle(100)}>Enter</button>`,
  );
  const { view, dashboard } = await watch(agent, url);
  const pendingWait = agent.act('wait', { text: 'Welcome', ms: 60_000 });
  await view.takeOver();
  const secondView = await openLiveView(await visit(dashboard.url), url);
  await secondView.says('Someone has taken this tab over');
  await view.click(200, 100);
  await view.handBack();
  expect((await pendingWait).text).toContain('Welcome');

  await view.takeOver();
  const pendingClose = agent.call('tabs', { action: 'close' });
  await view.says('1 call waiting');
  await view.click(200, 100);
  await expect.poll(() => site.seen).toEqual(['in', 'in']);
  await view.press('Close');
  await pendingClose;
  await secondView.says('Tab t1 is closed');
});

test('the person answers dialogs, scrolls, drags, pastes, and gets the keyboard back with F2', async ({
  agent,
  site,
  watch,
}) => {
  const url = site.page(`<body style="height:4000px" onscroll="onscroll = null; recordEvent('scrolled')">
    <button onclick="recordEvent(prompt('<b>Code</b>?')); recordEvent(confirm('Sure?'))" ${getPositionStyle(100)}>Ask</button>
    <input type="range" value="0" onchange="recordEvent(this.value)" ${getPositionStyle(200)}>
    <input value="old" onkeydown="event.key == 'Escape' && recordEvent(this.value)" ${getPositionStyle(300)}>`);
  const { page, view } = await watch(agent, url);
  await view.takeOver();
  await view.click(200, 100);
  await view.says('<b>Code</b>?');
  await page.getByLabel('Your answer').fill('4711');
  await page.keyboard.press('Enter');
  await view.says('Sure?');
  await view.press('Cancel');
  await expect.poll(() => site.seen).toEqual(['4711', false]);
  await page.getByRole('alertdialog').waitFor({ state: 'detached' });

  await page.mouse.move(...(await view.pointAt(110, 200)));
  await page.mouse.down();
  await page.mouse.move(...(await view.pointAt(500, 200)), { steps: 3 });
  await page.mouse.up();
  await view.click(200, 300);
  await page.keyboard.press('ControlOrMeta+a');
  await page.keyboard.insertText('狐狸 and a long paste 🦊');
  await page.keyboard.press('Escape');
  await page.mouse.wheel(0, 500);
  await expect.poll(() => site.seen.slice(2)).toEqual(['100', '狐狸 and a long paste 🦊', 'scrolled']);

  await page.keyboard.press('F2');
  await page.keyboard.press('Enter');
  await view.says('The agent has this tab');
});

test('the view follows a sign-in popup, and a password typed in its frame is masked even if it was shown', async ({
  agent,
  site,
  watch,
}) => {
  const form = site.page(`<body style="background:#0f0"><input id="p" type="password" ${getPositionStyle(100)}
    onkeydown="event.key == 'Enter' && top.opener.postMessage(this.value, '*')">
    <button onclick="p.type = 'text'" ${getPositionStyle(200)}>Show</button>`);
  const popup = site.page(
    `<iframe src="${site.cross(form)}" style="position:fixed;inset:0;border:0" width="500" height="400">`,
  );
  const url = site.page(`<body style="background:#f00"><p>Compass and passage</p>
    <button onclick="popup = window.open('${popup}')" ${getPositionStyle(100)}>Sign in</button>
    <script>onmessage = ({ data }) => { popup.close(); recordEvent(data); document.body.append('Got ' + data) }</script>`);
  const { page, view } = await watch(agent, url);
  await view.takeOver();
  await view.click(200, 100);
  await expect.poll(() => view.colourAt(400, 300)).toEqual([0, 1, 0]);
  await view.click(200, 200);
  await view.click(200, 100);
  await page.keyboard.type('passphrase');
  await page.keyboard.press('Enter');
  await expect.poll(() => site.seen).toEqual(['passphrase']);
  await expect.poll(() => view.colourAt(400, 300)).toEqual([1, 0, 0]);
  await view.handBack();
  const { text } = await agent.read();
  expect(text).toContain('Got [password]');
  expect(text).toContain('Compass and passage');
});

test('a password is masked when its last key submits the form, and a pasted line break submits nothing', async ({
  agent,
  site,
  watch,
}) => {
  site.page('<body style="background:#00f">The administration says hello', { path: '/done' });
  const url = site.page(`<form action="/done" onsubmit="recordEvent('submitted')">
    <input name="pasted" type="password" ${getPositionStyle(100)}>
    <textarea name="note" onkeydown="event.key == 'Enter' && recordEvent('Enter')" ${getPositionStyle(200)}></textarea>
    <input name="typed" type="password" oninput="value.length == 15 && form.submit()" ${getPositionStyle(300)}><button>Go</button></form>`);
  const { page, view } = await watch(agent, url);
  await view.takeOver();
  await view.click(200, 100);
  await page.keyboard.insertText('pasted-Secret-42\n');
  await view.click(200, 200);
  await page.keyboard.insertText('one\ntwo\n');
  await view.click(200, 300);
  await page.keyboard.type('administrator77');
  await expect.poll(() => view.colourAt(600, 400)).toEqual([0, 0, 1]);
  await view.handBack();

  expect(site.seen).toEqual([]);
  expect(site.requestsTo('/done').map((request) => request.url)).toEqual([
    '/done?pasted=pasted-Secret-42&note=one%0D%0Atwo%0D%0A&typed=administrator77',
  ]);
  const { text } = await agent.read();
  expect(text).toContain('/done?pasted=[password]&note=one%0D%0Atwo%0D%0A&typed=[password]\n');
  expect(text).toContain('The administration says hello');
});

test('a password is masked in a field that "Show" swaps in or unhides, in a styled text field and in a row of boxes', async ({
  agent,
  site,
  watch,
}) => {
  const url = site.page(`<div id="wrapper"><input type="password" ${getPositionStyle(40)}></div>
    <button onclick="const { value } = wrapper.firstChild; wrapper.innerHTML = swapped.innerHTML; wrapper.firstChild.value = value"
      ${getPositionStyle(90)}>Show</button><template id="swapped"><input ${getPositionStyle(40)}></template>
    <input id="dots" type="password" ${getPositionStyle(140)}><input id="twin" hidden ${getPositionStyle(140)}>
    <button onclick="dots.hidden = true; twin.hidden = false" ${getPositionStyle(190)}>Show</button>
    <style>#styled { -webkit-text-security: disc }</style><input id="styled" ${getPositionStyle(240)}>
    <input id="user" ${getPositionStyle(290)}>
    <div id="boxes" oninput="event.target.nextSibling?.focus()" ${getPositionStyle(340)}>${'<input type="password" maxlength="1">'.repeat(5)}</div>
    <button onclick="const values = [wrapper.firstChild, twin, styled, user].map((field) => field.value);
      values.push([...boxes.children].map((box) => box.value).join(''));
      document.body.append('Echo: ' + values.join(' ')); recordEvent(values)" ${getPositionStyle(500)}>Echo</button>`);
  const { page, view } = await watch(agent, url);
  await view.takeOver();
  for (const [y, text] of [
    [40, 'Sw4p'],
    [90],
    [40, '-Tail'],
    [190],
    [140, 'Tw1n-x'],
    [240, 'Sty1ed'],
    [290, 'ada'],
    [330, '90417'],
    [500],
  ]) {
    await view.click(250, y);
    if (text) await page.keyboard.type(text);
  }
  await expect.poll(() => site.seen).toEqual([['Sw4p-Tail', 'Tw1n-x', 'Sty1ed', 'ada', '90417']]);
  await view.handBack();
  const { text } = await agent.read();
  expect(text).toContain('Echo: [password] [password] [password] ada [password]');
  expect(text).not.toMatch(/Sw4p|Tail|Tw1n|Sty1ed/);
});

test('the person chooses in a select and a date field without clicking what is beneath, and hands back with a double click', async ({
  agent,
  site,
  watch,
}) => {
  const frame = site.page(
    `<select onchange="recordEvent(value)" ${getPositionStyle(40)}><option>Small<option>Large</select>`,
  );
  const url =
    site.page(`<select aria-label="Berry" onchange="recordEvent(value)" ${getPositionStyle(100)}><option>Sloe<option disabled>Yew
      <optgroup label="Red"><option value="r">Rowan</optgroup></select>
    <button onmousedown="recordEvent('beneath')" ${getPositionStyle(140)}>Delete</button>
    <input type="date" aria-label="Day" onchange="recordEvent(value)" ${getPositionStyle(240)}>
    <iframe src="${site.cross(frame)}" style="position:fixed;left:0;top:300px;border:0" width="400"></iframe>`);
  const { page, view } = await watch(agent, url);
  const getOption = (name) => page.getByRole('dialog').getByRole('option', { name });
  const waitForPickerToClose = () => page.locator('.page-dialog').waitFor({ state: 'detached' });
  await view.takeOver();
  await view.click(200, 100);
  await getOption('Rowan').waitFor();
  expect(await getOption('Yew').isDisabled()).toBe(true);
  await view.click(200, 140);
  await waitForPickerToClose();
  await page.keyboard.press('Space');
  await getOption('Rowan').click();
  await waitForPickerToClose();
  await view.click(200, 340);
  await getOption('Large').waitFor();
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('Enter');
  await waitForPickerToClose();
  await view.click(285, 240);
  await page.getByLabel('Day', { exact: true }).fill('2030-12-31');
  await view.press('OK');
  await expect.poll(() => site.seen).toEqual(['r', 'Large', '2030-12-31']);

  await view.handBack();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await page.getByRole('button', { name: 'Take over' }).click({ trial: true, timeout: 5000 });
  expect((await agent.read()).text).toContain('"Rowan"');
});

test('at a width of 390 px the tab is shown at full size, and can be swiped, pinched and tapped', async ({
  agent,
  site,
  watch,
}) => {
  const url =
    site.page(`<body style="height:4000px" onscroll="onscroll = null; recordEvent('scrolled')" onclick="recordEvent(event.target.id)">
    <button id="far" style="position:fixed;left:600px;top:300px;width:40px;height:40px">Far</button>`);
  const { page, view } = await watch(agent, url);
  await page.setViewportSize({ width: 390, height: 700 });
  await view.takeOver();
  const getScale = () => page.getByAltText('What the tab shows').evaluate((image) => image.width / image.naturalWidth);
  const devtools = await page.context().newCDPSession(page);
  /** Each of `steps` lists the coordinates of every touch point. */
  const dispatchTouchGesture = async (...steps) => {
    for (const [index, points] of [...steps, []].entries()) {
      await devtools.send('Input.dispatchTouchEvent', {
        type: index === 0 ? 'touchStart' : points.length ? 'touchMove' : 'touchEnd',
        touchPoints: points.map(([x, y], id) => ({ x, y, id })),
      });
    }
  };
  expect(await getScale()).toBe(1);

  await dispatchTouchGesture([[370, 400]], [[200, 400]], [[20, 400]]);
  await page.touchscreen.tap(...(await view.pointAt(620, 320)));
  await expect.poll(() => site.seen).toEqual(['far']);
  await dispatchTouchGesture(
    [
      [150, 400],
      [250, 400],
    ],
    [
      [120, 400],
      [280, 400],
    ],
    [
      [100, 400],
      [300, 400],
    ],
  );
  await expect.poll(getScale).toBeCloseTo(2, 1);
  await view.press('Fit to window');
  expect(await getScale()).toBeLessThan(0.5);
  const [x, y] = await view.pointAt(300, 600);
  await dispatchTouchGesture([[x, y]], [[x, y - 50]], [[x, y - 100]]);
  await expect.poll(() => site.seen).toEqual(['far', 'scrolled']);
});

test('the person answers HTTP authentication, and the agent gets the page but not the password', async ({
  agent,
  site,
  watch,
}) => {
  const header = `Basic ${Buffer.from('ada:Tide-71').toString('base64')}`;
  const url = site.route('/dock', ({ headers }, response) =>
    headers.authorization === header
      ? response
          .writeHead(200, { 'content-type': 'text/html' })
          .end(`<body bgcolor="#0000ff">Sent Tide-71 as ${header}`)
      : response
          .writeHead(401, { 'www-authenticate': 'Basic realm="Dock"', 'content-type': 'text/html' })
          .end('Denied'),
  );
  const { page, view } = await watch({ ...agent, open: (address) => agent.tryCallTool('open', { url: address }) }, url);
  await view.says('take over to sign in');
  await view.takeOver();
  const signIn = async (password) => {
    await page.getByLabel('User name').fill('ada');
    await page.getByLabel('Password').fill(password);
    await view.press('Sign in');
  };
  await view.says(`Sign in to ${site.origin}`);
  await signIn('wrong-one');
  await view.says('did not accept');
  await signIn('Tide-71');
  await expect.poll(() => view.colourAt(600, 400)).toEqual([0, 0, 1]);
  await view.handBack();

  expect(site.requestsTo('/dock').at(-1).headers.authorization).toBe(header);
  expect((await agent.read()).text).toContain('Sent [password] as Basic [password]');
  expect((await agent.tryCallTool('eval', { expression: '1' })).error.code).toBe('unsupported');
});
