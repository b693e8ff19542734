// Tests the supervisor's timers with a mocked launcher. test/system/lifetime.test.ts uses real processes.
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { launchBrowser } from '../../native-host/browser/supervision/launch.ts';
import { Supervisor } from '../../native-host/browser/supervision/supervisor.ts';
import { parseSettings } from '../../native-host/protocol/settings.ts';
import { ChangeNotifier } from '../../native-host/runtime/waiting.ts';

vi.mock('../../native-host/browser/supervision/launch.ts');

let supervisor;
beforeEach(() => {
  vi.useFakeTimers();
  vi.mocked(launchBrowser).mockImplementation(async () => {
    const abortController = new AbortController();
    const link = { connected: true, changes: new ChangeNotifier(), call: async () => {} };
    const browser = { version: () => '1' };
    return {
      browser,
      link,
      contexts: new Set(),
      lastWords: {},
      ended: abortController.signal,
      close: async () => abortController.abort(),
      at: Date.now(),
    };
  });
  supervisor = new Supervisor({ name: 'firefox' }, 'firefox', parseSettings({ healthIntervalMs: 1000 }), { log() {} });
});
afterEach(() => vi.useRealTimers());

/** Starts the browser, lets it pass some probes, and crashes it. Resolves to the start's backoff delay in ms. */
async function startAndCrashBrowser() {
  const requestedAt = Date.now();
  const startPromise = supervisor.get();
  await vi.advanceTimersByTimeAsync(5000);
  const running = await startPromise;
  await running.close();
  return running.at - requestedAt;
}

test('restarts back off, healthy probes do not reset their count, and the breaker closes as the minute rolls on', async () => {
  expect(await startAndCrashBrowser()).toBe(0);
  for (const expectedDelayMs of [200, 400, 800])
    expect(Math.abs((await startAndCrashBrowser()) - expectedDelayMs)).toBeLessThanOrEqual(expectedDelayMs / 2);
  await expect(supervisor.get()).rejects.toThrow(/crashed 4 times.*stays down for 45 s/);
  await vi.advanceTimersByTimeAsync(45_000);
  expect(await startAndCrashBrowser()).toBe(0);
});

test('a browser stays while a session uses it, and stops ten minutes after the last has gone', async () => {
  const running = await supervisor.get();
  running.contexts.add({});
  await vi.advanceTimersByTimeAsync(3_600_000);
  running.contexts.clear();
  await vi.advanceTimersByTimeAsync(590_000);
  expect(running.ended.aborted).toBe(false);
  await vi.advanceTimersByTimeAsync(20_000);
  expect(running.ended.aborted).toBe(true);
  expect(supervisor.health()).toMatchObject({ state: 'stopped', recentCrashes: 0 });
});
