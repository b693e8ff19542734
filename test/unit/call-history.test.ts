import { expect, test } from 'vitest';
import { CallHistory } from '../../native-host/dashboard/call-history.ts';

function summarizeCalls(durations, failedDurations = []) {
  const history = new CallHistory();
  for (const [startedAt, ms] of durations.entries())
    history.add({
      session: { name: 's' },
      tool: 't',
      startedAt,
      ms,
      code: failedDurations.includes(ms) ? 'timeout' : undefined,
    });
  return history.summary();
}

test('before the first call there are no figures, not zeros', () => {
  expect(summarizeCalls([])).toMatchObject({ total: 0, successRate: null, meanMs: null, p50Ms: null, p95Ms: null });
});

test('percentiles are by nearest rank, and the last 20 calls come newest first', () => {
  const durations = Array.from({ length: 40 }, (_, index) => 400 - 10 * index);
  const summary = summarizeCalls(durations, [10, 20]);
  expect(summary).toMatchObject({ total: 40, failed: 2, successRate: 0.95, meanMs: 205, p50Ms: 200, p95Ms: 380 });
  expect(summary.last.map(({ ms }) => ms)).toEqual(durations.slice(20).reverse());
});

test('counts cover every call, and times the last 500', () => {
  const summary = summarizeCalls([...Array(500).fill(9000), ...Array(500).fill(3)], [9000]);
  expect(summary).toMatchObject({ total: 1000, successRate: 0.5, meanMs: 3, p95Ms: 3 });
  expect(summary.latency).toHaveLength(500);
});
