import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, onTestFinished } from 'vitest';
import { NetworkGuard } from '../../native-host/guards/network.ts';
import { startProxy } from '../../native-host/guards/proxy.ts';
import { parseSettings } from '../../native-host/protocol/settings.ts';
import { test } from '../fixtures/scratch.ts';

const NOBODY = 65534;

test("a session's proxy refuses another user's process", async ({ site, skip }) => {
  skip(process.platform !== 'linux' || process.getuid() !== 0, 'Only root can start a process as another user');
  site.file('/', 'Private', 'text/plain');
  const proxy = await startProxy(new NetworkGuard(parseSettings({ allowPrivateHosts: true })));
  onTestFinished(proxy.close);
  const fetchAs = (uid) =>
    promisify(execFile)('curl', ['-qsS', '--noproxy', '', '--proxy', proxy.url, site.origin], { uid, cwd: '/' });
  await expect(fetchAs(NOBODY)).rejects.toThrow('SOCKS5');
  expect(site.requests).toEqual([]);
  expect((await fetchAs(0)).stdout).toBe('Private');
});
