import { Server } from '@modelcontextprotocol/server';
import { expect, onTestFinished, test } from 'vitest';
import { serveOnHttp } from '../../native-host/clients/mcp/http.ts';

const clientInfo = { name: 'test', version: '1' };
const INITIALIZE = {
  jsonrpc: '2.0',
  id: 1,
  method: 'initialize',
  params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo },
};
const HEADERS = {
  authorization: 'Bearer token',
  accept: 'application/json, text/event-stream',
  'content-type': 'application/json',
};

async function startServer() {
  const service = { create: () => new Server(clientInfo) };
  const { origin, close } = await serveOnHttp(service, { host: '127.0.0.1', port: 0, token: 'token', idleMs: 60_000 });
  onTestFinished(close);
  return (path, { headers, ...init } = {}) => fetch(origin + path, { ...init, headers: { ...HEADERS, ...headers } });
}

test("a session's event stream opens before its first event, and DELETE ends the session", async () => {
  const sendRequest = await startServer();
  const response = await sendRequest('/mcp', { method: 'POST', body: JSON.stringify(INITIALIZE) });
  expect(await response.text()).toContain('serverInfo');
  const headers = { 'mcp-session-id': response.headers.get('mcp-session-id') };
  const stream = await sendRequest('/mcp', { headers });
  expect([stream.status, stream.headers.get('content-type')]).toEqual([200, 'text/event-stream']);
  expect((await sendRequest('/mcp', { method: 'DELETE', headers })).status).toBe(200);
  expect((await sendRequest('/mcp', { headers })).status).toBe(404);
});

test('an unknown path, a missing token and a malformed body each get a JSON-RPC error', async () => {
  const sendRequest = await startServer();
  const responses = [
    await sendRequest('/sse'),
    await sendRequest('/mcp', { headers: { authorization: '' } }),
    await sendRequest('/mcp', { method: 'POST', body: '{' }),
  ];
  expect(responses.map(({ status }) => status)).toEqual([404, 401, 400]);
  expect(responses[1].headers.get('www-authenticate')).toBe('Bearer');
  for (const response of responses) expect(await response.json()).toHaveProperty('error.message');
});
