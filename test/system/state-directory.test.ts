import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../fixtures/own-host.ts';

test('clients that reach a long state directory by different paths share one host', async ({ machine }) => {
  const [parent, link] = [join(machine.home, 'd'.repeat(120)), join(machine.home, 'link')];
  mkdirSync(parent);
  symlinkSync(parent, link);
  const pids = [];
  for (const directory of [link, parent]) {
    const { client } = machine.agent({ stateDir: join(directory, 'state'), reuseTimeoutMs: 3000 });
    pids.push((await client.connect()).pid);
  }
  process.kill(pids[1], 'SIGTERM');
  await expect.poll(() => existsSync(join(parent, 'state/host.lock'))).toBe(false);
  expect(pids[1]).toBe(pids[0]);
});
