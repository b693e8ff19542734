// The dashboard's page and tester, in a real browser.
import { expect } from 'vitest';
import { test as base } from '../fixtures/browser.ts';
import { dashboardUserFixtures, openLiveView, startDashboard } from '../fixtures/dashboard.ts';

const test = base.extend(dashboardUserFixtures);
const HTML = '<img src=x onerror="document.title=1"><b>bold</b>';

const createToolScript = (tools) => `<script>for (const tool of ${JSON.stringify(tools)})
  (window.webmcp ??= { tools: [] }).tools.push({ ...tool, execute(args) {
    recordEvent([tool.name, args]);
    if (tool.throws) throw new Error(tool.throws);
    return { ordered: args };
  } });</script>`;

const ORDER_TOOL = {
  name: 'order',
  description: 'Orders berries.',
  annotations: { destructiveHint: true },
  inputSchema: {
    type: 'object',
    required: ['berry'],
    properties: {
      berry: { type: 'string' },
      count: { type: 'integer' },
      size: { enum: ['small', 2] },
      gift: { type: 'boolean' },
      tags: { type: 'array' },
      note: { type: 'string' },
    },
  },
};

async function findTools(page, url) {
  await page.getByLabel('Page address').fill(url);
  await page.getByRole('button', { name: 'Find tools' }).click();
}

const getCard = (page, name) => page.getByRole('region', { name });

test('the tester makes a form of a schema, and runs a destructive tool once per confirmation, on the listed page', async ({
  agent,
  site,
  visit,
  workspace,
}) => {
  const url = site.page(createToolScript([{ name: 'look', description: 'Looks.' }, ORDER_TOOL]));
  const dashboard = await startDashboard(agent, workspace);
  const page = await visit(dashboard.url);
  await findTools(page, url);
  await page.getByRole('combobox', { name: 'Tool' }).selectOption('order');
  await page.getByLabel('berry').fill('007');
  await page.getByLabel('count').fill('0');
  await page.getByLabel('size').selectOption({ label: '2' });
  await page.getByLabel('gift').selectOption({ label: 'false' });
  const runAndWaitForText = async (expectedText) => {
    await page.getByRole('button', { name: 'Run', exact: true }).click();
    await getCard(page, 'Tool tester').getByText(expectedText).waitFor();
  };
  await page.getByLabel('tags').fill('[ripe');
  await runAndWaitForText('tags is not JSON');
  await page.getByLabel('tags').fill('["ripe"]');
  await runAndWaitForText('confirm-required');
  expect(await getCard(page, 'Tool tester').textContent()).toMatch(/^(?!.*confirm: true).*Tick "Confirm"/);
  expect((await dashboard.post('tester', { url, tool: 'order', confirm: 'yes' })).error.code).toBe('bad-arguments');
  expect(site.seen).toEqual([]);

  await page.getByLabel('Confirm').check();
  const runButton = page.getByRole('button', { name: 'Run', exact: true });
  // The tool returns between the two clicks.
  await runButton.click();
  await getCard(page, 'Tool tester').getByText('{"ordered":').waitFor();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  expect(await page.getByLabel('Confirm').isChecked()).toBe(false);
  await getCard(page, 'Tool tester').getByText('{"ordered":').waitFor();

  await page.getByLabel('Confirm').check();
  await page.getByLabel('Page address').fill(site.page(createToolScript([ORDER_TOOL])));
  await getCard(page, 'Tool tester').getByText('The address has changed').waitFor();
  expect(await page.getByRole('button', { name: 'Run', exact: true }).isDisabled()).toBe(true);
  expect(site.seen).toEqual([['order', { berry: '007', count: 0, size: 2, gift: false, tags: ['ripe'] }]]);
});

test('the tester has the policy of the client that asked for the dashboard, and no other', async ({
  agent,
  newAgent,
  forbidden,
  workspace,
}) => {
  const body = {
    url: forbidden.page(createToolScript([ORDER_TOOL])),
    tool: 'order',
    args: { berry: 'sloe' },
    confirm: true,
  };
  const strictDashboard = await startDashboard(agent, workspace);
  const permissiveDashboard = await startDashboard(
    newAgent({ allowHosts: [`127.0.0.1:${forbidden.port}`] }),
    workspace,
  );
  expect((await strictDashboard.post('tester', body)).error.code).toBe('private-host-blocked');
  expect(forbidden.connections).toBe(0);
  expect((await permissiveDashboard.post('tester', body)).value.result).toEqual({ ordered: { berry: 'sloe' } });
  expect((await fetch(`${permissiveDashboard.origin}/webmcp/status?token=${strictDashboard.token}`)).status).toBe(401);
});

test("the page keeps itself current, and shows a site's HTML as text everywhere", async ({
  newAgent,
  ownStateDir,
  site,
  visit,
  workspace,
}) => {
  const agent = newAgent({ stateDir: ownStateDir }, { session: HTML });
  const dashboard = await startDashboard(agent, workspace);
  const page = await visit(dashboard.url);
  await getCard(page, 'Sessions').getByText('No sessions').waitFor();

  const schema = { type: 'object', properties: { [HTML]: { enum: [HTML], description: HTML }, odd: null } };
  const serveToolPage = (name) =>
    site.page(
      `<title>${HTML}</title><button onclick="alert(document.title)">Say</button>
      ${createToolScript([{ name, description: HTML, inputSchema: schema, throws: HTML }])}`,
      { path: '/shop' },
    );
  const url = serveToolPage(`old ${HTML}`);
  await agent.open(url);
  await agent.call('webmcp_discover');
  await agent.tryCallTool('read', { tabId: 't9' });
  serveToolPage(`new ${HTML}`);
  await agent.call('webmcp_discover', { refresh: true });

  const waitForCardText = (name, text) =>
    expect.poll(() => getCard(page, name).textContent(), { message: name }).toContain(text);
  await waitForCardText('Drift', `added new ${HTML}removed old ${HTML}`);
  await waitForCardText('Sessions', `t1${HTML}${url}`);
  await waitForCardText('Last calls', `camofox_read${HTML}`);
  await waitForCardText('Last calls', 'tab-not-found');
  await waitForCardText('Readiness', `${site.origin} · ${HTML}`);
  await waitForCardText('Readiness', `new ${HTML} Add annotations`);
  await waitForCardText('Engines', 'extension connected');
  await expect.poll(() => page.locator('.figures dd').allTextContents()).toEqual(expect.arrayContaining(['4', '75%']));
  await getCard(page, 'Latency').locator('canvas').waitFor();
  expect((await dashboard.get('readiness')).origins).toMatchObject([
    { origin: site.origin, title: HTML, toolCount: 1 },
  ]);

  await findTools(page, url);
  await page.getByLabel(HTML, { exact: true }).selectOption({ label: HTML });
  await page.getByLabel('Confirm').check();
  await page.getByRole('button', { name: 'Run', exact: true }).click();
  await waitForCardText('Tool tester', `failed: ${JSON.stringify(`Error: ${HTML}`)}`);
  expect(site.seen).toEqual([[`new ${HTML}`, { [HTML]: HTML }]]);
  await waitForCardText('WebMCP pool', url);

  await agent.act('click', { selector: 'button' });
  const view = await openLiveView(page, `t1${HTML}`);
  await view.says(HTML);
  expect(await page.locator('b, img[src=x]').count()).toBe(0);
  expect(await page.title()).toBe('Reynard dashboard');
  await view.press('Close');

  await page.setViewportSize({ width: 340, height: 700 });
  await expect.poll(() => page.evaluate(() => document.documentElement.scrollWidth)).toBe(340);
  await agent.client.closeSession(HTML);
  expect((await dashboard.get('status')).drift).toHaveLength(1);

  const { pid } = (await dashboard.get('status')).host;
  process.kill(pid, 'SIGSTOP');
  try {
    await expect.poll(() => page.locator('.masthead .badge').textContent()).toBe('not responding');
  } finally {
    process.kill(pid, 'SIGCONT');
  }
  await expect.poll(() => page.locator('.masthead .badge').textContent()).toBe('live');
  await agent.close();
  await page.getByRole('alert').getByText('The host does not answer').waitFor();
});
