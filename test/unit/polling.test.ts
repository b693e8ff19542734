import { expect, test } from 'vitest';
import { ReynardError } from '../../native-host/protocol/errors.ts';
import { pollUntil } from '../../native-host/sessions/operations/polling.ts';

const operation = { sleep: async () => {} };
const rejectAsBusy = () => Promise.reject(new ReynardError('page-unresponsive', 'Busy'));

test('a wait outlasts a busy page until its own timeout', async () => {
  const checks = [rejectAsBusy, rejectAsBusy, async () => true];
  await pollUntil(operation, 'the text', () => checks.shift()(), 60_000);
  expect(checks).toEqual([]);
  await expect(pollUntil(operation, 'the text', rejectAsBusy, 0)).rejects.toMatchObject({ code: 'page-unresponsive' });
});
