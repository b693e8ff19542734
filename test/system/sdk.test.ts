// The built `reynard/sdk`. Only the first test launches a browser.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { getStatePaths } from '../../native-host/os/paths.ts';
import { readProcessRecord, waitForProcessExit } from '../../native-host/os/processes.ts';
import { test } from '../fixtures/scratch.ts';

const { Reynard, ReynardError } = await import(join(import.meta.dirname, '../../dist/sdk.js'));

const createSdk = (stateDir, settings = {}, options = {}) =>
  new Reynard({ settings: { stateDir, engine: 'chromium', bootstrap: false, ...settings }, ...options });
const getRejection = (promise) => promise.then(expect.unreachable, (error) => error);

test('calls return values and images, use the default options, and keep sessions apart', async ({
  ownStateDir,
  site,
  workspace,
}) => {
  const questions = [];
  const ask = async (question) => (questions.push(question) ? 'yes' : 'no');
  await using sdk = createSdk(ownStateDir, {}, { workspace, ask });
  const url = site.page('<title>Shop</title><button onclick="recordEvent(\'bought\')">Buy</button>');
  const opened = await sdk.call('camofox_open', { url });
  expect(opened).toMatchObject({ value: { tabId: 't1', title: 'Shop', notices: expect.any(Array) }, images: [] });
  expect(questions).toEqual([expect.stringContaining('private host 127.0.0.1')]);

  await sdk.call('camofox_act', { action: 'click', ref: /"Buy" \[(e\d+)\]/.exec(opened.text)[1] });
  await expect.poll(() => site.seen).toEqual(['bought']);

  const { images } = await sdk.call('camofox_capture', { savePath: 'shop.png' });
  expect(images).toEqual([{ mimeType: 'image/png', data: readFileSync(join(workspace, 'shop.png'), 'base64') }]);

  expect(await getRejection(sdk.call('camofox_eval', { expression: 'missing()' }))).toMatchObject({
    code: 'script-threw',
    retrySafe: false,
  });

  const listTabs = async (session) => (await sdk.call('camofox_tabs', {}, { session })).value.tabs;
  expect([await listTabs('other'), await listTabs('default')]).toMatchObject([[], [{ tabId: 't1' }]]);
  await sdk.closeSession('default');
  expect(await listTabs('default')).toEqual([]);
});

test('a failure rejects with a ReynardError that has the reply text', async ({ ownStateDir }) => {
  await using sdk = createSdk(ownStateDir);
  const error = await getRejection(sdk.call('camofox_read', { tabId: 't9' }));
  expect(error).toBeInstanceOf(ReynardError);
  expect(error).toMatchObject({
    code: 'tab-not-found',
    message: expect.stringMatching(/t9.* Use camofox_tabs to list the tabs, or camofox_open\.$/),
    retrySafe: true,
    content: `tab-not-found: ${error.message} (Safe to repeat.)`,
  });
  expect((await getRejection(sdk.call('camofox_open', { uri: 'x' }))).code).toBe('bad-arguments');
  expect((await getRejection(sdk.call('camofox_tabs', {}, { signal: AbortSignal.abort() }))).code).toBe('cancelled');
});

test('settings are validated, and select the tools', async ({ ownStateDir }) => {
  expect(() => createSdk(ownStateDir, { maxTabs: 0 })).toThrow(/maxTabs/);
  await using sdk = createSdk(ownStateDir, { allowEvaluate: false });
  const names = sdk.tools.map(({ name }) => name);
  expect([names.includes('camofox_open'), names.includes('camofox_eval')]).toEqual([true, false]);
  expect((await getRejection(sdk.call('camofox_eval', { expression: '1' }))).code).toBe('unknown-tool');
});

test('disposal stops the host, and later calls reject', async ({ ownStateDir }) => {
  const sdk = createSdk(ownStateDir);
  await sdk.call('camofox_tabs', {});
  const hostProcess = readProcessRecord(getStatePaths(ownStateDir).lock);
  await sdk[Symbol.asyncDispose]();
  expect(await waitForProcessExit(hostProcess, 60_000)).toBe(true);
  expect((await getRejection(sdk.call('camofox_tabs', {}))).code).toBe('host-unavailable');
});
