import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect } from 'vitest';
import { startProxy } from '../../native-host/guards/proxy.ts';
import { test } from '../fixtures/browser.ts';

const FUTURE_EXPIRY = Math.floor(Date.now() / 1000) + 86_400;
const createCookies = (tokenOverrides, emptyOverrides) => [
  {
    name: 'token',
    value: 's3cr3t-value',
    domain: '127.0.0.1',
    path: '/',
    httpOnly: true,
    secure: false,
    ...tokenOverrides,
  },
  { name: 'empty', value: '', domain: '127.0.0.1', path: '/', httpOnly: false, secure: false, ...emptyOverrides },
];
const FILES = {
  'cookies.txt': `\ufeff# Netscape HTTP Cookie File\r\n\r\n#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\ttoken\ts3cr3t-value\r\n127.0.0.1\tFALSE\t/\tFALSE\t${FUTURE_EXPIRY}\tempty\t\r\n`,
  'extension.json': JSON.stringify(
    createCookies(
      { hostOnly: true, session: true, sameSite: 'unspecified', storeId: '0' },
      { expirationDate: FUTURE_EXPIRY + 0.5, sameSite: null },
    ),
  ),
  'state.json': JSON.stringify({
    cookies: createCookies({ expires: -1, sameSite: 'None' }, { expires: FUTURE_EXPIRY, sameSite: 'Lax' }),
    origins: [],
  }),
};

function serveAccountPage(site) {
  return site.route('/account', ({ headers }, response) => {
    const loginState = headers.cookie?.includes('token=s3cr3t-value') ? 'Signed in' : 'Stranger';
    response
      .writeHead(200, { 'content-type': 'text/html' })
      .end(`${loginState}<script>document.title = document.cookie</script>`);
  });
}

test.for(Object.keys(FILES))('%s signs this session in, and no other', async (name, { agent, site, workspace }) => {
  writeFileSync(join(workspace, name), FILES[name]);
  const imported = await agent.call('cookies', { path: name });
  expect(imported.value).toMatchObject({ imported: 2, domains: { '127.0.0.1': 2 }, skipped: [] });
  expect(JSON.stringify(imported)).not.toContain('s3cr3t');
  expect((await agent.open(serveAccountPage(site))).value).toMatchObject({ snapshot: 'Signed in', title: 'empty=' });
  expect((await agent.call('open', { url: serveAccountPage(site) }, { session: 'other' })).value.snapshot).toBe(
    'Stranger',
  );
});

test('domains keep their reach, and each skipped cookie has its reason', async ({
  newAgent,
  site,
  workspace,
  onTestFinished,
}) => {
  // The proxy connects every host name to the fixture site.
  const upstream = await startProxy({
    connect: async ({ port }) => (port === site.port ? connect(port, '127.0.0.1') : Promise.reject()),
  });
  onTestFinished(upstream.close);
  const agent = newAgent({ proxy: upstream.url });
  const lines = [
    'den.test\tTRUE\t/\tFALSE\t0\twide\tv-1',
    'den.test\tFALSE\t/\tFALSE\t0\tnarrow\tv-2',
    'notden.test\tFALSE\t/\tFALSE\t0\tother\tv-3',
    'den.test\tFALSE\t/\tFALSE\t1000\told\tv-4',
    'v-5 is no cookie',
    `den.test\tFALSE\t/\tFALSE\t0\thuge\tv-${'6'.repeat(5000)}`,
    'www.den.test\tFALSE\t/\tTRUE\t0\tsecure\tv-7',
  ];
  writeFileSync(join(workspace, 'c.txt'), lines.join('\n'));
  const { value, text } = await agent.call('cookies', { path: 'c.txt', domainSuffix: 'den.test' });
  expect(value).toMatchObject({
    domains: { 'den.test': 2, 'www.den.test': 1 },
    otherDomains: 1,
    skipped: [
      { where: 'line 4', name: 'old', reason: 'expired' },
      { where: 'line 5', reason: expect.stringContaining('seven') },
      { where: 'line 6', name: 'huge', reason: expect.stringContaining('refused it') },
    ],
  });
  expect(text).not.toMatch(/v-\d/);
  site.page('Here', { path: '/' });
  for (const host of ['den.test', 'www.den.test', 'notden.test']) await agent.open(`http://${host}:${site.port}/`);
  expect(site.requestsTo('/').map(({ headers }) => headers.cookie?.split('; ').sort())).toEqual([
    ['narrow=v-2', 'wide=v-1'],
    ['wide=v-1'],
    undefined,
  ]);
});

test('a file that is outside the workspace, or is not cookies, is refused without showing it', async ({
  agent,
  workspace,
  ownStateDir: outside,
}) => {
  const getImportError = async (path, content) => {
    writeFileSync(path, content);
    const { text } = await agent.tryCallTool('cookies', { path });
    expect(text).not.toContain('s3cr3t');
    return text;
  };
  expect(await getImportError(join(outside, 'c.txt'), FILES['cookies.txt'])).toMatch(/^path-not-allowed/);
  expect(await getImportError(join(workspace, '.env'), 'KEY=s3cr3t')).toMatch(/^bad-arguments: No cookie was found/);
  expect(await getImportError(join(workspace, 'c.json'), '[{"value": s3cr3t}]')).toMatch(/not valid JSON/);
  expect(await getImportError(join(workspace, 'c.txt'), Buffer.from(FILES['cookies.txt'], 'utf16le'))).toMatch(
    /not UTF-8/,
  );
  expect(await getImportError(join(workspace, 'c.txt'), '#'.repeat(6e6))).toMatch(/^too-large/);
});
