import { expect, test } from 'vitest';
import { ReynardError } from '../../native-host/protocol/errors.ts';
import { createResponse, RpcClient, unwrapResponse } from '../../native-host/runtime/rpc.ts';

const wrapError = (error) => new ReynardError('internal', `wrapped ${error}`);

test('responses in any order settle their own requests, and only the first response counts', async () => {
  const client = new RpcClient();
  const ids = [];
  const requests = [1, 2].map(() => client.request((id) => void ids.push(id)));
  client.receive(ids[1], { result: 'second' });
  client.receive(ids[1], { result: 'duplicate' });
  client.receive(99, { result: 'unknown' });
  expect(ids.map((id) => client.getPendingRequests().some(([pendingId]) => pendingId === id))).toEqual([true, false]);
  client.receive(ids[0], { result: 'first' });
  expect(await Promise.all(requests)).toEqual(['first', 'second']);
});

test('an aborted request rejects with page-changed, and the others stay pending', async () => {
  const client = new RpcClient<string>();
  const request = client.request(() => 'top');
  void client.request(() => 'frame');
  client.abort(1);
  await expect(request).rejects.toMatchObject({ name: 'ReynardError', code: 'page-changed' });
  expect(client.getPendingRequests()).toEqual([[2, 'frame']]);
});

test('a request that fails to send rejects and is not left pending', async () => {
  const client = new RpcClient();
  await expect(client.request(() => JSON.parse('{'))).rejects.toThrow(SyntaxError);
  expect(client.getPendingRequests()).toEqual([]);
});

test('a response may arrive while its request is being sent', async () => {
  const client: RpcClient = new RpcClient();
  expect(await client.request((id) => client.receive(id, { result: 7 }))).toBe(7);
});

test('results and error codes survive JSON, and other errors are wrapped', async () => {
  const callHandler = async (handler) =>
    unwrapResponse(JSON.parse(JSON.stringify(await createResponse(handler, wrapError))));
  expect(await callHandler(async () => ({ sum: 5 }))).toEqual({ sum: 5 });
  await expect(callHandler(() => Promise.reject(new ReynardError('stale-ref', 'detached')))).rejects.toMatchObject({
    code: 'stale-ref',
    message: 'detached',
  });
  await expect(callHandler(() => Promise.reject('text'))).rejects.toMatchObject({
    code: 'internal',
    message: 'wrapped text',
  });
});
