import { expect } from 'vitest';
import { pause } from '../../native-host/runtime/waiting.ts';
import { getProcessTree, test } from '../fixtures/own-host.ts';
import { discoverTools, invokeTool, serveToolPage } from '../fixtures/webmcp.ts';

function killRelay(machine) {
  process.kill(
    getProcessTree(machine.host().pid).findLast(({ command }) => command.includes('relay.js')).pid,
    'SIGKILL',
  );
}

test('a call whose relay dies is neither a success nor sent again', async ({ machine, site }) => {
  const agent = machine.agent({ engine: 'chromium', bootstrap: false });
  await agent.open(
    serveToolPage(site, "register('add', undefined, { execute: () => new Promise(() => recordEvent('started')) })"),
  );
  const pendingCall = invokeTool(agent, 'add', { a: 1, b: 2 });
  await expect.poll(() => site.seen).toEqual(['started']);
  killRelay(machine);
  expect((await pendingCall).error).toMatchObject({ code: 'page-changed', retrySafe: false });
  expect(site.seen).toEqual(['started']);
});

test.for([
  ['a busy page', () => {}],
  ['a busy page whose relay dies', killRelay],
])('a cancellation is not acknowledged while the call waits in %s', async ([, injectFault], { machine, site }) => {
  const agent = machine.agent({ engine: 'chromium', bootstrap: false });
  let pendingResponse;
  const blockingUrl = site.route('/hold', (_request, response) => (pendingResponse = response));
  const block = `function block() { const request = new XMLHttpRequest(); request.open('GET', '${blockingUrl}', false); request.send(); }`;
  const triggerResponse = Promise.withResolvers();
  site.route('/go', (_request, response) => triggerResponse.resolve(response));
  await agent.open(serveToolPage(site, `register(); ${block}`));
  await discoverTools(agent, {});
  await agent.evaluate("void fetch('/go').then(block)");
  (await triggerResponse.promise).end();
  await expect.poll(() => pendingResponse).toBeDefined();
  const cancellation = new AbortController();
  const pendingCall = agent.tryCallTool(
    'webmcp_invoke',
    { tool: 'add', args: { a: 1, b: 2 } },
    { signal: cancellation.signal },
  );
  // Calls start in order, so webmcp_invoke has been dispatched by the time status returns.
  await agent.call('status');
  await pause(200);
  cancellation.abort();
  injectFault(machine);
  const { error, text } = await pendingCall;
  pendingResponse.end();
  expect(error).toMatchObject({ code: 'page-unresponsive', retrySafe: false });
  expect(text).toMatch(/was cancelled\. .* may still take effect/);
});
