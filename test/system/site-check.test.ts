import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { createAgent } from '../fixtures/agent.ts';
import { test } from '../fixtures/mcp-clients.ts';
import { invokeTool, serveScriptTag, serveToolPage } from '../fixtures/webmcp.ts';

test("the guide's example scores 100, and its tools work from the command line", async ({ mcp, site }) => {
  serveScriptTag(site, 'dist/webmcp-register.js');
  const example = readFileSync(join(import.meta.dirname, '../../docs/examples/todo.html'));
  const url = site.file('/docs/examples/todo.html', example, 'text/html');
  expect((await mcp.run('invoke', url, 'add_task', '{"text":"Buy jam"}')).stdout).toContain('{"tasks":["Buy jam"]}');
  expect((await mcp.run('invoke', url, 'clear_tasks')).stderr).toMatch(/^confirm-required/);
  expect((await mcp.run('invoke', url, 'list_tasks')).stdout).toContain('{"tasks":["Buy jam"]}');
  const { code, stdout } = await mcp.run('check', url, '--json');
  expect([code, JSON.parse(stdout)]).toMatchObject([
    0,
    { title: 'To do', score: 100, toolCount: 3, readOnly: 1, destructive: 1, fixes: [] },
  ]);
});

test('check exits with 1 and names the fixes below 60, and with 2 when discovery fails', async ({ mcp, site }) => {
  const lowScoreRun = await mcp.run(
    'check',
    serveToolPage(site, "register('add', {}); register('bare', {}, { inputSchema: undefined })"),
  );
  expect(lowScoreRun.code).toBe(1);
  expect(lowScoreRun.stdout).toMatch(
    /Title +"Tools"\nTools +2 \(0 read-only, 0 destructive\)\nSchema completeness +62\.5%\nAnnotation coverage +0%\nScore +38 of/,
  );
  expect(lowScoreRun.stdout).toContain('+22.5  "bare": Add an inputSchema.');
  const missing = await mcp.run('check', `${site.origin}/none`);
  expect([missing.code, missing.stdout, missing.stderr]).toEqual([2, '', expect.stringContaining('HTTP 404')]);
  expect((await mcp.run('check')).code).toBe(2);
});

test('check scores what the author wrote, and reports rejected registrations and failed scripts', async ({
  mcp,
  site,
}) => {
  const html = `${serveScriptTag(site, 'dist/webmcp-register.js')}<script src="/missing-sitekit.js"></script>
    <form toolname="book" tooldescription="Books"><label>Name <input name="name"></label></form>`;
  const script = `WebMCP.register(tool('bare', {}));
    WebMCP.register(tool('misspelt', { readonlyHint: true }));
    WebMCP.register(tool('misnamed', undefined, { inputSchema: undefined, parameters: { type: 'object' } }));
    register('mistyped', undefined, { inputSchema: { type: 'object', properties: { a: { type: 'text', description: 'A' } } } });
    WebMCP.register(tool('bad kit')).catch(() => {});
    register('bad name').catch(() => {});`;
  const { fixes, score } = JSON.parse((await mcp.run('check', serveToolPage(site, script, { html }), '--json')).stdout);
  expect(Object.fromEntries(fixes.map(({ tool = 'page', fix }) => [tool, fix]))).toEqual({
    bare: expect.stringContaining('Add annotations'),
    misspelt: 'Rename "readonlyHint" to readOnlyHint in annotations.',
    misnamed: expect.stringContaining('Rename "parameters" to inputSchema'),
    mistyped: expect.stringContaining('Replace the type "text" in "a"'),
    'bad kit': expect.stringContaining('name must be'),
    'bad name': expect.stringContaining('rejected registration'),
    page: expect.stringContaining('/missing-sitekit.js 404'),
  });
  // The form, bare, misspelt, misnamed, mistyped, and the two rejected tools.
  expect(score).toBe(Math.round((100 + 60 + 60 + 55 + 85 + 0 + 0) / 7));
});

test("the demo calls the shop's own tool, on the cart that it filled by clicking", async ({ mcp }) => {
  const { code, stdout } = await mcp.run('demo');
  expect(stdout).toContain('{"cart":["Lantern","Berry jam","Wool blanket"],"total":70}');
  expect(code).toBe(0);
});

test('the call log has every call without its arguments, prunes old days, and never fails a call', async ({
  ownStateDir,
  workspace,
}) => {
  const logDirectory = join(ownStateDir, 'calls');
  const yesterday = `calls-${new Date(Date.now() - 86_400_000).toISOString().slice(0, 10)}.jsonl`;
  mkdirSync(logDirectory);
  for (const name of ['calls-2001-01-01.jsonl', yesterday, 'a-note.txt']) writeFileSync(join(logDirectory, name), '');
  const agents = [
    { callLogDir: join(logDirectory, 'a-note.txt') },
    { callLog: false, callLogDir: join(workspace, 'off') },
    {},
  ].map((settings) => createAgent({ stateDir: ownStateDir, ...settings }, { workspace }));
  try {
    for (const agent of agents) await agent.call('tabs', { action: 'list' });
    await invokeTool(agents[2], 'hush', { word: 'hush' }, { url: 'ftp://hush' });
    const listLogFiles = () =>
      readdirSync(logDirectory)
        .filter((name) => name.endsWith('.jsonl'))
        .map((name) => join(logDirectory, name));
    const readLogEntries = () =>
      listLogFiles().flatMap((path) =>
        readFileSync(path, 'utf8')
          .split('\n')
          .filter(Boolean)
          .map((line) => JSON.parse(line)),
      );
    const common = { time: expect.any(String), session: expect.any(String), ms: expect.any(Number) };
    await expect.poll(readLogEntries).toEqual([
      { ...common, tool: 'camofox_tabs', ok: true },
      { ...common, tool: 'webmcp_invoke', ok: false, code: 'bad-url' },
    ]);
    expect(readdirSync(logDirectory).slice(0, 2)).toEqual(['a-note.txt', yesterday]);
    if (process.platform !== 'win32') expect(statSync(listLogFiles().at(-1)).mode & 0o777).toBe(0o600);
    expect(existsSync(join(workspace, 'off'))).toBe(false);
  } finally {
    await Promise.all(agents.map((agent) => agent.close()));
  }
});
