import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { loadConfig } from '../../native-host/clients/config.ts';
import { test } from '../fixtures/scratch.ts';

test('flags outweigh the environment, which outweighs the file, whose paths start from its directory', ({
  workspace,
}) => {
  const file = join(workspace, 'reynard.json');
  writeFileSync(file, '\ufeff{"maxTabs": 1, "restartLimit": 1, "fileRoots": ["data"], "headless": false}\r\n');
  const env = {
    REYNARD_MAX_TABS: '2',
    REYNARD_RESTART_LIMIT: '2',
    REYNARD_ALLOW_HOSTS: 'localhost:3000, [::1]',
    REYNARD_ALLOW_PRIVATE_HOSTS: 'true',
  };
  expect(loadConfig({ file, env, values: { maxTabs: '3' } }).given).toEqual({
    maxTabs: 3,
    restartLimit: 2,
    headless: false,
    fileRoots: [join(workspace, 'data')],
    allowHosts: ['localhost:3000', '[::1]'],
    allowPrivateHosts: true,
  });
});

test('an unknown key or a bad value is named, with the nearest valid one', () => {
  expect(() => loadConfig({ env: { REYNARD_MAX_TAB: '2' } })).toThrow(/"maxTab".*maxTabs/);
  expect(() => loadConfig({ env: {}, values: { engine: 'chrome' } })).toThrow(
    /engine must be one of.*Did you mean chromium/,
  );
  expect(() => loadConfig({ env: {}, values: { maxSessions: 9 } })).toThrow(/maxSessions.*8/);
  expect(() => loadConfig({ env: {}, values: { allowHosts: ['http://localhost'] } })).toThrow(/host:port/);
});

test('HTTPS_PROXY and NO_PROXY count only where proxy is not set', () => {
  const env = { HTTPS_PROXY: 'proxy.test:3128', NO_PROXY: '.a.test, b.test' };
  expect(loadConfig({ env }).given).toEqual({ proxy: 'http://proxy.test:3128', noProxy: ['.a.test', 'b.test'] });
  expect(loadConfig({ env, values: { proxy: 'socks5://other.test' } }).given).toEqual({ proxy: 'socks5://other.test' });
});

test('the nearest valid choice is found whatever the case', () => {
  expect(() => loadConfig({ env: {}, values: { engine: 'FIREFOX' } })).toThrow('Did you mean firefox?');
  expect(() => loadConfig({ env: {}, values: { MAXTABS: 2 } })).toThrow('Did you mean maxTabs?');
});

test.for(['HTTP_PROXY', 'http_proxy', 'ALL_PROXY', 'all_proxy'])(
  '%s is the proxy if HTTPS_PROXY is not set',
  (name) => {
    const env = { [name]: 'socks5://proxy.test:1080', no_proxy: 'a.test' };
    expect(loadConfig({ env }).given).toEqual({ proxy: 'socks5://proxy.test:1080', noProxy: ['a.test'] });
    expect(loadConfig({ env: { ...env, https_proxy: 'secure.test' } }).given.proxy).toBe('http://secure.test');
    expect(() => loadConfig({ env: { [name]: 'ftp://proxy.test' } })).toThrow(`In ${name}: proxy`);
  },
);
