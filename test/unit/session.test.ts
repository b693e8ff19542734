import { expect } from 'vitest';
import { Secrets } from '../../native-host/guards/secrets.ts';
import { parseSettings } from '../../native-host/protocol/settings.ts';
import { ConsoleLog } from '../../native-host/runtime/console-log.ts';
import { getCookieHeader } from '../../native-host/sessions/resources/site-fetch.ts';
import { Scope } from '../../native-host/sessions/scope.ts';
import { Session } from '../../native-host/sessions/session.ts';
import { consoleTool } from '../../native-host/tools/console.ts';
import { PagePool } from '../../native-host/tools/webmcp/pool.ts';
import { test } from '../fixtures/scratch.ts';

test('a notice queued across a reset does not show a password', async ({ workspace, ownStateDir }) => {
  const settings = parseSettings({});
  const session = new Session({ name: 'a', workspace, settings, scope: new Scope(settings), stateDir: ownStateDir });
  session.secrets.hidePassword('den-key-42');
  session.notices.add('Tab t1 opened tab t2 at "https://shop.example/?p=den-key-42".');
  await session.reset();
  expect(session.secrets.mask(session.notices.take())).toEqual([
    { summary: 'Tab t1 opened tab t2 at "https://shop.example/?p=[password]".' },
  ]);
});

test("the host's downloads leave out a parent domain's host-only cookies, and send the others as UTF-8", async () => {
  const getCookies = async () => [
    { name: 'parent', value: '1', domain: 'shop.example' },
    { name: 'wide', value: '2', domain: '.shop.example' },
    { name: 'own', value: '狐', domain: 'app.shop.example' },
  ];
  const { cookie } = await getCookieHeader({ getCookies }, new URL('https://app.shop.example/main.js'));
  expect(Buffer.from(cookie, 'latin1').toString()).toBe('wide=2; own=狐');
});

test('a filter that matches nothing does not make a broken page look clean', async () => {
  const tab = { id: 't1', url: 'https://shop.example/', title: '', console: new ConsoleLog(10) };
  tab.console.add({ kind: 'error', text: 'The till is jammed', count: 1 });
  const session = { settings: parseSettings({}), secrets: new Secrets(), tabs: { use: () => tab } };
  for (const filter of [{ find: 'coupon' }, { kind: 'warning' }])
    expect(consoleTool.render(await consoleTool.run(filter, { session })).head).toContain('The filter left out 1.');
});

test('a reset while the browser starts leaves no throwaway page behind', async () => {
  const browserStartup = Promise.withResolvers();
  const session = { settings: parseSettings({}) };
  const host = { engines: { isInstalled: () => true, choose: () => browserStartup.promise } };
  const pool = new PagePool(session);
  const usePromise = pool.use({ host, session, signal: new AbortController().signal }, 'https://shop.example');
  await pool.close();
  browserStartup.resolve({ running: {} });
  await expect(usePromise).rejects.toMatchObject({ code: 'cancelled' });
});
