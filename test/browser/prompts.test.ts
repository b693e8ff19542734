// Page requests that open a native browser prompt or launch an external program.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, vi } from 'vitest';
import { engine, test } from '../fixtures/browser.ts';

const createPromptPage = (script) =>
  `<button onclick="${script}">Ask</button><button onclick="recordEvent('pressed')">Next</button>`;

test.for([
  ['an app', `location = 'meeting://join'`],
  [
    'an app, in a frame',
    `document.body.insertAdjacentHTML('beforeend', '<iframe hidden src=meeting://join></iframe>')`,
  ],
  ['a passkey', 'navigator.credentials.get({ publicKey: { challenge: new Uint8Array(16) } }).catch(() => {})'],
  ['the screen', 'navigator.mediaDevices.getDisplayMedia().catch(() => {})'],
  ['printing', 'print()'],
])('a tab still takes input after its page has asked for %s', async ([, script], { agent, site }) => {
  // A passkey needs a host name.
  await agent.open(site.cross(site.page(createPromptPage(script))));
  await agent.act('click', { ref: 'e1', then: [{ action: 'wait', ms: 500 }] });
  await agent.act('click', { ref: 'e2' });
  expect(site.seen).toEqual(['pressed']);
});

test.for(['_self', '_blank', '_top'])(
  "a frame's link to an app with target %s leaves the page as it is",
  async (target, { agent, site }) => {
    const widget = site.cross(site.page(`<a href="tel:5550100" target=${target}>Call</a>`));
    const { ref } = await agent.open(site.page(`<p>Stays</p><iframe src="${widget}"></iframe>`));
    const { value } = await agent.act('click', { ref: ref('Call') });
    expect(value).toMatchObject({
      changes: '',
      notices: ['"tel:5550100" is for another program, and was not opened.'],
    });
  },
);

test('a mailto address starts no program', async ({ newAgent, ownStateDir, site, skip, onTestFinished }) => {
  skip(engine !== 'chromium' || process.platform !== 'linux', 'The program is watched through xdg-email');
  const [binDirectory, markerPath] = [join(ownStateDir, 'programs'), join(ownStateDir, 'started')];
  mkdirSync(binDirectory);
  writeFileSync(join(binDirectory, 'xdg-email'), `#!/bin/sh\ntouch '${markerPath}'\n`, { mode: 0o700 });
  vi.stubEnv('PATH', binDirectory + delimiter + process.env.PATH);
  onTestFinished(() => vi.unstubAllEnvs());
  const agent = newAgent({ stateDir: ownStateDir });
  const mail = 'mailto:desk@example.com';
  const redirect = site.route('/mail', (_request, response) => response.writeHead(302, { location: mail }).end());
  await agent.open(site.page(`<a href="${mail}">Write</a> <a href="${redirect}">Contact</a>`));
  expect((await agent.act('click', { ref: 'e1' })).text).toContain(`"${mail}" is for another program`);
  expect((await agent.tryCallTool('act', { action: 'click', ref: 'e2' })).error.code).toBe('navigate-failed');
  await agent.act('back', { then: [{ action: 'wait', ms: 500 }] });
  expect(existsSync(markerPath)).toBe(false);
});
