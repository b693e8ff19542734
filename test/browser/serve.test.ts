import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../fixtures/browser.ts';

test('under default settings a served directory opens in its own session only, until it is stopped', async ({
  newAgent,
  workspace,
}) => {
  const agent = newAgent({ allowHosts: [] });
  mkdirSync(join(workspace, 'site'));
  writeFileSync(
    join(workspace, 'site/index.html'),
    '<link rel=stylesheet href=/s.css><p>Hidden</p><h1>Füchse</h1><script type=module src=app.mjs></script>',
  );
  writeFileSync(join(workspace, 'site/s.css'), 'p{display:none}');
  writeFileSync(join(workspace, 'site/app.mjs'), 'document.title = "Ran"');
  const { url } = (await agent.call('serve', { action: 'start', root: 'site' })).value;
  expect((await agent.open(url)).value).toMatchObject({ title: 'Ran', snapshot: '# Füchse' });
  expect((await agent.tryCallTool('open', { url }, { session: 'other' })).error.code).toBe('private-host-blocked');
  expect((await agent.call('serve', { action: 'list' }, { session: 'other' })).value.servers).toEqual([]);
  expect((await agent.call('serve', { action: 'stop' })).value).toMatchObject({ stopped: [url], servers: [] });
  await expect(fetch(url)).rejects.toThrow();
  expect((await agent.tryCallTool('open', { url })).error.code).toBe('private-host-blocked');
});

test('only a plain directory of the workspace is served, and it ends with the host', async ({
  newAgent,
  workspace,
  ownStateDir,
}) => {
  const agent = newAgent({ stateDir: ownStateDir });
  mkdirSync(join(workspace, '.private'));
  for (const root of ['..', '.private', ownStateDir])
    expect((await agent.tryCallTool('serve', { action: 'start', root })).error.code).toBe('path-not-allowed');
  const { url } = (await agent.call('serve', { action: 'start' })).value;
  expect((await fetch(url)).status).toBe(200);
  await agent.close();
  await expect.poll(() => fetch(url).catch(() => 'gone')).toBe('gone');
});
