import { execFile } from 'node:child_process';
import { expect, test } from 'vitest';
import { cleanEnv } from '../fixtures/scratch.ts';

// The soak finds its processes through /proc.
test.runIf(process.platform === 'linux')(
  'a short soak with kills and cancellations ends with no fault and nothing left',
  { timeout: 300_000 },
  async () => {
    const args = ['test/bench/soak.ts', '--sessions', '4', '--calls', '360', '--kill-every', '60', '--seed', '1'];
    const summary = JSON.parse(
      await new Promise((resolve) =>
        execFile(process.execPath, args, { env: cleanEnv }, (_error, stdout) => resolve(stdout)),
      ),
    );
    expect(summary.faults).toEqual([]);
    expect(Object.keys(summary.kills).sort()).toEqual(['browser', 'client', 'relay', 'renderer']);
    expect(summary.orders).toBeGreaterThan(30);
  },
);
