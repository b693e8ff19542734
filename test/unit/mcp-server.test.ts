import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { limitLineSize } from '../../native-host/clients/mcp/line-limit.ts';
import { createMcpService } from '../../native-host/clients/mcp/server.ts';
import { loadCatalog } from '../../native-host/os/catalog-file.ts';
import { parseOrThrow } from '../../native-host/protocol/validation.ts';
import { pause } from '../../native-host/runtime/waiting.ts';
import { act } from '../../native-host/tools/act/index.ts';
import { TOOLS } from '../../native-host/tools/index.ts';

/** Connects `client` to a server whose host is the function `call`. Returns a function that calls a tool. */
async function connectClient(client, call) {
  const [clientTransport, serverTransport] = InMemoryTransport.createLinkedPair();
  const service = createMcpService({ client: { tools: loadCatalog(), call }, tools: 'all' });
  await service.create({ kind: 'owner' }).connect(serverTransport);
  await client.connect(clientTransport);
  onTestFinished(() => client.close());
  return async (name, args, options) =>
    (await client.callTool({ name, arguments: args }, undefined, options)).content[0].text;
}

test('if roots/list fails, it is not requested again and the workspace is the working directory', async () => {
  const client = new Client({ name: 'test', version: '1' }, { capabilities: { roots: {} } });
  const listRoots = vi.fn(() => Promise.reject(new Error('Not implemented')));
  client.setRequestHandler(ListRootsRequestSchema, listRoots);
  const callTool = await connectClient(client, async (_name, _args, { workspace }) => ({ text: workspace }));
  expect([await callTool('camofox_tabs'), await callTool('camofox_tabs')]).toEqual([process.cwd(), process.cwd()]);
  expect(listRoots).toHaveBeenCalledOnce();
});

test.for([
  ['codex-mcp-client', 120_000, 2],
  ['another-client', 600_000, 0],
])('%s gets the result of a 300 s call with a request timeout of %i ms', async ([name, timeout, expectedPollCount]) => {
  const call = vi.fn(async (_name, _args, { signal, onProgress }) => {
    onProgress({ progress: 1, message: '1 of 9 pages' });
    await pause(300_000, signal);
    return { text: '9 scraped' };
  });
  const callTool = await connectClient(new Client({ name, version: '1' }), call);
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const collectResult = async () => {
    const replies = [await callTool('camofox_scrape', {}, { timeout })];
    for (;;) {
      const cursor = /"1 of 9 pages".*cursor=(\S+)/.exec(replies.at(-1))?.[1];
      if (!cursor) return replies;
      replies.push(await callTool('camofox_read', { cursor }, { timeout }));
    }
  };
  const [replies] = await Promise.all([collectResult(), vi.advanceTimersByTimeAsync(301_000)]);
  expect(replies.slice(expectedPollCount)).toEqual(['9 scraped']);
  expect(call).toHaveBeenCalledOnce();
});

test.for([1, 7, 100_000])('oversized lines in chunks of %i bytes are reported by their top-level id', async (size) => {
  const params = { id: 0, text: `"id":9,${'é'.repeat(2000)}`, nested: { a: 1, id: 8 } };
  const messages = [
    { id: 1 },
    { jsonrpc: '2.0', id: 'a"b', params },
    { method: 'tools/call', params, id: 3, jsonrpc: '2.0' },
    { method: 'notifications/progress', params },
    { id: 5 },
  ];
  const ids = [];
  const stream = limitLineSize(2000, (_byteCount, id) => ids.push(id));
  const input = Buffer.from(messages.map((message) => `${JSON.stringify(message)}\n`).join(''));
  for (let offset = 0; offset < input.length; offset += size) stream.write(input.subarray(offset, offset + size));
  expect(Buffer.concat(await stream.end().toArray()).toString()).toBe('{"id":1}\n{"id":5}\n');
  expect(ids).toEqual(['a"b', 3, undefined]);
});

test("null fields are omitted inside then, and kept in a site tool's arguments", () => {
  const steps = { action: 'back', then: [{ action: 'click', ref: 'e1', selector: null, x: null }] };
  expect(parseOrThrow(act.input, steps, 'argument').then).toEqual([{ action: 'click', ref: 'e1' }]);
  const { input } = TOOLS.find(({ name }) => name === 'webmcp_invoke');
  expect(parseOrThrow(input, { tool: 'book', args: { note: null } }, 'argument').args).toEqual({ note: null });
});
