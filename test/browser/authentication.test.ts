import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../fixtures/browser.ts';

const PASSWORD = 'tide:p@ss 71';
const AUTHORIZATION_HEADER = `Basic ${btoa(`ada:${PASSWORD}`)}`;

function serveWithBasicAuth(site, path, body) {
  return site.route(path, ({ headers }, response) =>
    headers.authorization === AUTHORIZATION_HEADER
      ? response.writeHead(200, { 'content-type': 'text/html' }).end(body)
      : response
          .writeHead(401, { 'www-authenticate': 'Basic realm="Dock"', 'content-type': 'text/html' })
          .end('Denied'),
  );
}

const addCredentials = (url, password = PASSWORD) => url.replace('//', `//ada:${encodeURIComponent(password)}@`);

test("credentials in an address sign in, show in no reply, go to no other origin, and leave the page's fetch working", async ({
  agent,
  site,
}) => {
  serveWithBasicAuth(site, '/data', 'Cargo');
  const otherOriginUrl = site.cross(serveWithBasicAuth(site, '/other', 'Elsewhere'));
  const script = `fetch('data').then((response) => response.text()).then((text) => document.body.append(text)); console.error('Late')`;
  const url = serveWithBasicAuth(site, '/dock', `<a href="next">Next</a><script>${script}</script>`);
  const replies = [await agent.open(addCredentials(url)), await agent.act('wait', { text: 'Cargo' })];
  expect(replies[0].value).toMatchObject({ url, httpStatus: 200 });
  for (const [tool, args] of [
    ['tabs', { action: 'list' }],
    ['read', { mode: 'links' }],
    ['console', { show: 'network' }],
    ['status', {}],
  ])
    replies.push(await agent.call(tool, args));
  expect(JSON.stringify(replies)).not.toMatch(/ada:|tide/);

  const refused = await agent.open(otherOriginUrl);
  expect(refused.text).toContain(`"${site.otherOrigin}" requires HTTP authentication`);
  expect(site.requestsTo('/other').map(({ headers }) => headers.authorization)).toEqual([undefined]);
  expect((await agent.open(addCredentials(otherOriginUrl, 'wrong-one'))).text).toContain(
    'requires HTTP authentication',
  );
  expect((await agent.open(addCredentials(otherOriginUrl))).text).toContain('Elsewhere');
});

test('a secret with a username answers the challenge that a link leads to, and stays masked', async ({
  newAgent,
  site,
  workspace,
}) => {
  const secrets = join(workspace, 'secrets.json');
  writeFileSync(secrets, JSON.stringify({ DOCK: { username: 'ada', value: PASSWORD, origins: [site.origin] } }));
  const agent = newAgent({ secrets });
  const page = await agent.open(
    site.page(`<a href="${serveWithBasicAuth(site, '/dock', `Sent ${AUTHORIZATION_HEADER}`)}">Dock</a>`),
  );
  expect((await agent.act('click', { ref: page.ref('Dock') })).value.snapshot).toBe('Sent Basic [secret DOCK]');
});

test('a Digest challenge is answered', async ({ agent, site }) => {
  const computeMd5 = (text) => createHash('md5').update(text).digest('hex');
  const expected = computeMd5(`${computeMd5(`ada:Dock:${PASSWORD}`)}:n1:${computeMd5('GET:/digest')}`);
  const url = site.route('/digest', ({ headers }, response) =>
    headers.authorization?.includes(expected)
      ? response.writeHead(200, { 'content-type': 'text/html' }).end('Inside')
      : response.writeHead(401, { 'www-authenticate': 'Digest realm="Dock", nonce="n1"' }).end(),
  );
  expect((await agent.tryCallTool('open', { url })).text).toContain('requires HTTP authentication');
  expect((await agent.open(addCredentials(url))).text).toContain('Inside');
});

test("a subresource's challenge does not hold the tab, after another session has ended", async ({
  agent,
  newAgent,
  site,
}) => {
  serveWithBasicAuth(site, '/data', 'Cargo');
  const otherAgent = newAgent();
  for (const each of [otherAgent, agent]) await each.open(site.page('Start'));
  await otherAgent.close();
  const page = await agent.open(
    site.page(
      `<img src=/data><button onclick="fetch('/data').then(({ status }) => recordEvent(status))">Load</button>`,
    ),
  );
  await agent.act('click', { ref: page.ref('Load'), then: [{ action: 'click', ref: page.ref('Load') }] });
  await expect.poll(() => site.seen).toEqual([401, 401]);
});
