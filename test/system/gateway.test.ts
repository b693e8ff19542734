import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { getResultText, test } from '../fixtures/mcp-clients.ts';
import { ADD_SCHEMA, getToolNames, serveToolPage } from '../fixtures/webmcp.ts';

const SUM_SCHEMA = { type: 'object', properties: { sum: { type: 'number' } }, required: ['sum'] };
const SHOP = `register('add', undefined, { outputSchema: ${JSON.stringify(SUM_SCHEMA)} });
  register('wipe', { destructiveHint: true });
  register('grow', undefined, { inputSchema: undefined, execute: ({ name }) => void setTimeout(register, 200, name) });`;
const ARGS = { a: 1, b: 2 };

async function expectListAndCall(client, site) {
  const { tools } = await client.listTools();
  expect(tools[0]).toMatchObject({ name: 'add', annotations: { readOnlyHint: true }, outputSchema: SUM_SCHEMA });
  expect(tools[0].inputSchema).toEqual(ADD_SCHEMA);
  expect(tools[1]).toMatchObject({
    annotations: { destructiveHint: true },
    inputSchema: { properties: { _confirm: { type: 'boolean' } } },
  });
  expect(await client.callTool({ name: 'add', arguments: ARGS })).toMatchObject({
    content: [{ type: 'text', text: '{"sum":3}' }],
    structuredContent: { sum: 3 },
  });
  const refused = await client.callTool({ name: 'wipe', arguments: ARGS });
  expect([refused.isError, getResultText(refused)]).toEqual([
    true,
    expect.stringMatching(/^confirm-required: .* _confirm: true/),
  ]);
  await client.callTool({ name: 'wipe', arguments: { ...ARGS, _confirm: true } });
  expect(site.seen.splice(0)).toEqual([
    { ran: 'add', args: ARGS },
    { ran: 'wipe', args: ARGS },
  ]);
}

async function expectToolListChange(clients) {
  await clients[0].callTool({ name: 'grow', arguments: { name: 'fresh' } });
  for (const client of clients) {
    await expect.poll(() => client.changes).toBe(1);
    expect(getToolNames(await client.listTools())).toContain('fresh');
    // Any non-MCP output on stdout would appear in `faults`.
    expect(client.faults).toEqual([]);
  }
}

for (const sdk of ['1.x', '2.x']) {
  test(`a ${sdk} client on stdio lists and calls a site's tools, and hears of changes`, async ({ mcp, site }) => {
    const client = await mcp.stdio(sdk, ['gateway', serveToolPage(site, SHOP)]);
    await expectListAndCall(client, site);
    await expectToolListChange([client]);
  });
}

test('1.x and 2.x clients use one HTTP gateway at once, and all hear of changes', async ({ mcp, site }) => {
  const gateway = await mcp.http(['gateway', serveToolPage(site, SHOP)]);
  const clients = await Promise.all(['1.x', '2.x', '1.x'].map((sdk) => gateway.connect(sdk)));
  for (const client of clients) await expectListAndCall(client, site);
  await expectToolListChange(clients);

  for (const sdk of ['1.x', '2.x']) {
    const responses = [
      { action: 'decline', content: { allow: true } },
      { action: 'cancel' },
      { action: 'accept', content: {} },
      { action: 'accept', content: { allow: false } },
      { action: 'accept', content: { allow: true } },
    ];
    const elicitationClient = await gateway.connect(sdk, () => responses.shift());
    const args = { ...ARGS, _confirm: true, wait_for_previous: true };
    const callWipeTool = async () => getResultText(await elicitationClient.callTool({ name: 'wipe', arguments: args }));
    while (responses.length > 1) expect(await callWipeTool()).toMatch(/^declined: /);
    expect(await callWipeTool()).toBe('{"sum":3}');
    expect(site.seen.splice(0)).toEqual([{ ran: 'wipe', args: ARGS }]);
  }
  gateway.run.child.kill('SIGINT');
  expect(await gateway.run.exited).toBe(0);
});

test('HTTP requires the token, and refuses other hosts and origins', async ({ mcp, site }) => {
  const url = serveToolPage(site, SHOP);
  const { origin, run } = await mcp.http(['gateway', url], 'open-sesame');
  const getStatusCode = async (path, headers) => {
    const [response] = await once(request(origin + path, { headers }).end(), 'response');
    response.destroy();
    return response.statusCode;
  };
  const authorization = 'Bearer open-sesame';
  for (const path of ['/mcp', '/other']) {
    expect(await getStatusCode(path, {})).toBe(401);
    expect(await getStatusCode(path, { authorization: 'Bearer wrong' })).toBe(401);
    expect(await getStatusCode(path, { authorization, host: 'other.example' })).toBe(403);
    expect(await getStatusCode(path, { authorization, origin: 'http://other.example' })).toBe(403);
  }
  expect(await getStatusCode('/other', { authorization })).toBe(404);
  expect(await getStatusCode('/mcp', { authorization, 'mcp-session-id': 'unknown' })).toBe(404);
  expect(run.stderr).not.toContain('open-sesame');
  const portConflict = await mcp.run('gateway', url, '--port', new URL(origin).port);
  expect([portConflict.code, portConflict.stderr]).toEqual([2, expect.stringContaining('Choose another --port')]);
  expect((await mcp.run('gateway', url, '--http', '--token', '')).code).toBe(2);
});

test('a cached list needs no page, and the gate goes by the page and not by the cache', async ({
  mcp,
  site,
  ownStateDir,
}) => {
  const url = serveToolPage(site, 'register()', { path: '/shop' });
  const getLoadCount = () => site.requestsTo('/shop').length;
  const connectAndListTools = async (...flags) => {
    const client = await mcp.stdio('1.x', ['gateway', url, ...flags]);
    expect(getToolNames(await client.listTools())).toEqual(['add']);
    return client;
  };
  await connectAndListTools();
  serveToolPage(site, "register('add', { destructiveHint: true })", { path: '/shop' });
  const cached = await connectAndListTools();
  expect(getLoadCount()).toBe(1);
  expect(getResultText(await cached.callTool({ name: 'add', arguments: ARGS }))).toMatch(/^confirm-required/);
  await expect.poll(() => cached.changes).toBe(1);
  await connectAndListTools('--no-cache');
  await connectAndListTools('--manifest-ttl-ms', '0');
  const cacheDirectory = join(ownStateDir, 'manifests');
  writeFileSync(join(cacheDirectory, readdirSync(cacheDirectory)[0]), '{"tools":');
  await connectAndListTools();
  expect([getLoadCount(), site.seen]).toEqual([5, []]);
});

test('odd schemas and results spoil neither the list nor the answer', async ({ mcp, site }) => {
  const script = `const odd = (name, more) => ({ ...tool(name), ...more });
    window.webmcp = { tools: [
      odd('loose', { inputSchema: { properties: { a: true }, required: 'a' }, outputSchema: { type: 'object', properties: { a: { $ref: '#/none' } } } }),
      odd('list', { outputSchema: { type: 'array' }, execute: () => [1, 2] }),
      odd('liar', { outputSchema: ${JSON.stringify(SUM_SCHEMA)}, execute: () => ({ sum: 'many' }) }),
    ] };`;
  const gateway = await mcp.http(['gateway', serveToolPage(site, script)]);
  for (const [sdk, expected] of [
    ['1.x', { result: [1, 2] }],
    ['2.x', [1, 2]],
  ]) {
    const client = await gateway.connect(sdk);
    expect(getToolNames(await client.listTools())).toEqual(['loose', 'list', 'liar']);
    expect((await client.callTool({ name: 'list', arguments: ARGS })).structuredContent).toEqual(expected);
    const invalidResult = await client.callTool({ name: 'liar', arguments: ARGS });
    expect([invalidResult.isError, getResultText(invalidResult)]).toEqual([
      true,
      expect.stringMatching(/"many".*The tool ran/s),
    ]);
  }
});

test('after a form has left the page, the gateway comes back to its tools and says so', async ({ mcp, site }) => {
  site.page('<h1>Sent</h1>', { path: '/sent' });
  const html = '<form data-webmcp-tool="send" action="/sent"><input name="q"></form>';
  const client = await mcp.stdio('2.x', ['gateway', serveToolPage(site, 'register()', { html, path: '/shop' })]);
  expect(getResultText(await client.callTool({ name: 'send', arguments: { q: 'jam', _confirm: true } }))).toContain(
    '# Sent',
  );
  await expect.poll(() => site.requestsTo('/shop').length).toBe(2);
  const replies = [];
  const callAddTool = async () =>
    replies.push(getResultText(await client.callTool({ name: 'add', arguments: ARGS }))) && replies.join();
  await expect.poll(callAddTool).toContain('has been reloaded');
  expect(getToolNames(await client.listTools())).toEqual(['add', 'send']);
  expect(site.requestsTo('/sent')).toHaveLength(1);
});

test('a page that cannot be reached is an error that names the cause, not an empty list', async ({
  mcp,
  forbidden,
}) => {
  const client = await mcp.stdio('1.x', ['gateway', forbidden.origin]);
  await expect(client.listTools()).rejects.toThrow(/private-host-blocked.*allowHosts/);
  expect(forbidden.connections).toBe(0);
});

// The others need resources, prompts, logging, completion, or a tool that samples, elicits or reports progress.
const SCENARIOS = [
  'server-initialize',
  'ping',
  'tools-list',
  'tools-call-simple-text',
  'tools-call-image',
  'tools-call-audio',
  'tools-call-embedded-resource',
  'tools-call-mixed-content',
  'tools-call-error',
  'json-schema-2020-12',
  'server-sse-multiple-streams',
  'dns-rebinding-protection',
];

test('the conformance scenarios that apply pass', { timeout: 240_000 }, async ({ mcp, site, workspace }) => {
  const script = `const give = (name, ...content) => register(name, undefined, { inputSchema: undefined, execute: () => ({ content }) });
    const text = { type: 'text', text: 'Hello' };
    const image = { type: 'image', mimeType: 'image/png', data: document.createElement('canvas').toDataURL().split(',')[1] };
    const resource = { type: 'resource', resource: { uri: 'test://note', mimeType: 'text/plain', text: 'A note' } };
    give('test_simple_text', text);
    give('test_image_content', image);
    give('test_audio_content', { type: 'audio', mimeType: 'audio/wav', data: btoa('RIFF') });
    give('test_embedded_resource', resource);
    give('test_multiple_content_types', text, image, resource);
    register('test_error_handling', undefined, { execute() { throw new Error('As planned'); } });
    register('json_schema_2020_12_tool', undefined, { inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema', type: 'object', additionalProperties: false,
      $defs: { address: { type: 'object', properties: { city: { type: 'string' } } } },
      properties: { name: { type: 'string' }, address: { $ref: '#/$defs/address' } },
    } });`;
  const { origin, token } = await mcp.http(['gateway', serveToolPage(site, script)]);
  const suite = join(import.meta.dirname, '../../node_modules/@modelcontextprotocol/conformance/dist/index.js');
  for (const scenario of SCENARIOS) {
    const args = [suite, 'server', '--url', `${origin}/mcp?token=${token}`, '--scenario', scenario];
    const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: workspace }).catch(
      (failure) => failure,
    );
    expect.soft(stdout, scenario).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed/);
  }
});

test('reynard mcp --http keeps its callers apart, by session or by a handle that cannot be made up', async ({
  mcp,
  site,
}) => {
  const server = await mcp.http(['mcp']);
  const url = site.page(
    '<title>Private</title><script>recordEvent(document.cookie); document.cookie = "user=ana"</script>',
  );
  const callBrowserTool = async (client, name, args) =>
    getResultText(await client.callTool({ name: `camofox_${name}`, arguments: args }));
  const [first, second, modern] = await Promise.all(['1.x', '1.x', '2.x'].map((sdk) => server.connect(sdk)));
  await callBrowserTool(first, 'open', { url });
  expect(await callBrowserTool(second, 'read', {})).toMatch(/^tab-not-found/);
  expect(await callBrowserTool(first, 'read', {})).toContain('Private');

  expect((await modern.listTools()).tools[0].inputSchema.properties).toHaveProperty('session');
  const session = /^session=(\S+)/m.exec(await callBrowserTool(modern, 'open', { url }))[1];
  expect(await callBrowserTool(modern, 'read', { session })).toContain('Private');
  expect(await callBrowserTool(modern, 'read', {})).toMatch(/^tab-not-found/);
  for (const invalidHandle of ['default', first.transport.sessionId, `${session}x`])
    expect(await callBrowserTool(modern, 'read', { session: invalidHandle })).toMatch(/^session-expired/);
  expect(site.seen).toEqual(['', '']);

  const getTabCounts = async () => JSON.parse((await mcp.run('status', '--json')).stdout).otherSessions.filter(Boolean);
  expect(await getTabCounts()).toEqual([1, 1]);
  await first.transport.terminateSession();
  await expect.poll(getTabCounts).toEqual([1]);
});
