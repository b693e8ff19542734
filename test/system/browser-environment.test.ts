import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { getEngineStatus, getProcessTree, test } from '../fixtures/own-host.ts';

test('Chromium starts with a long TMPDIR, and keeps a non-ASCII download name without LANG', async ({
  machine,
  site,
}) => {
  const longDirectory = join(machine.tmp, 'x'.repeat(90));
  mkdirSync(longDirectory);
  for (const [name, value] of Object.entries({
    TMPDIR: longDirectory,
    LANG: undefined,
    LC_ALL: undefined,
    LC_CTYPE: undefined,
  }))
    vi.stubEnv(name, value);
  const headers = { 'content-disposition': `attachment; filename*=UTF-8''${encodeURIComponent('潮汐.csv')}` };
  const { text } = await machine.agent({ engine: 'chromium' }).open(site.file('/tides', '1', 'text/csv', { headers }));
  expect(text).toContain('/潮汐.csv"');
});

test("the end of Chromium's network process is reported as a restart, and the session goes on", async ({
  machine,
  site,
}) => {
  const agent = machine.agent({ engine: 'chromium' });
  const url = site.page('Here');
  await agent.open(url);
  const { pid } = await getEngineStatus(agent);
  process.kill(getProcessTree(pid).find(({ command }) => command.includes('NetworkService')).pid, 'SIGKILL');
  await expect.poll(() => machine.log()).toContain('its network process ended');
  expect((await agent.tryCallTool('read')).error.code).toBe('browser-restarted');
  expect((await agent.open(url)).text).toContain('Here');
});
