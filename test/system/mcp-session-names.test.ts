import { expect, onTestFinished } from 'vitest';
import { createAgent } from '../fixtures/agent.ts';
import { startDashboard } from '../fixtures/dashboard.ts';
import { test } from '../fixtures/mcp-clients.ts';

test("the dashboard lists an MCP agent by its client's name until its session ends", async ({
  mcp,
  ownStateDir,
  workspace,
}) => {
  const operator = createAgent({ stateDir: ownStateDir });
  onTestFinished(operator.close);
  const dashboard = await startDashboard(operator, workspace);
  const getSessionNames = async () => (await dashboard.get('status')).sessions.map(({ name }) => name);
  const httpClient = await (await mcp.http(['mcp'])).connect('1.x');
  for (const client of [await mcp.stdio('1.x', ['mcp']), await mcp.stdio('2.x', ['mcp']), httpClient])
    await client.callTool({ name: 'camofox_status', arguments: {} });
  const stdioNames = Array(2).fill(`test (pid ${process.pid})`);
  expect(await getSessionNames()).toEqual([...stdioNames, `test (${httpClient.transport.sessionId})`]);
  await httpClient.transport.terminateSession();
  await expect.poll(getSessionNames).toEqual(stdioNames);
});
