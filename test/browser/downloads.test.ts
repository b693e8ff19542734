import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect } from 'vitest';
import { engine, test } from '../fixtures/browser.ts';

const ATTACHMENT = { 'content-type': 'application/octet-stream', 'content-disposition': 'attachment' };

/** Waits for `count` downloads to end, and returns their notices. */
async function collectNotices(agent, firstReply, count) {
  const notices = firstReply.value.notices.filter((line) => /^(Downloaded|The download)/.test(line));
  await expect
    .poll(async () => notices.push(...(await agent.read()).value.notices.filter((line) => /ownload/.test(line))))
    .toBe(count);
  return notices;
}

test('a download that is reset, missing or declared too large says so, and leaves no file', async ({
  newAgent,
  site,
  workspace,
}) => {
  site.route('/cut.bin', (_request, response) => {
    response.socket.write('HTTP/1.1 200 OK\r\ncontent-type: application/octet-stream\r\nconnection: close\r\n\r\n');
    response.socket.write(Buffer.alloc(5000));
    setTimeout(() => response.socket.resetAndDestroy(), 400);
  });
  site.route('/huge.bin', (_request, response) =>
    response.writeHead(200, { ...ATTACHMENT, 'content-length': 5 * 2 ** 30 }).write(Buffer.alloc(5000)),
  );
  const agent = newAgent({ downloadDir: join(workspace, 'downloads') });
  let page = await agent.open(
    site.page('<a href=/cut.bin>Cut</a> <a href=/huge.bin>Huge</a> <a href=/missing.bin download>Missing</a>'),
  );
  const downloadByLinkName = async (name) =>
    collectNotices(agent, await agent.act('click', { ref: page.ref(name) }), 1);
  const [notice] = await downloadByLinkName('Cut');
  expect(notice).toMatch(/"cut.bin" failed: the transfer ended before/);
  expect(notice.includes('use "refresh"')).toBe(engine === 'camoufox');
  if (engine === 'camoufox') page = await agent.act('refresh');
  expect(await downloadByLinkName('Huge')).toEqual([expect.stringMatching(/"huge.bin" was stopped: .* 4 GiB/)]);
  const missing = await agent.tryCallTool('act', { action: 'click', ref: page.ref('Missing') });
  await expect.poll(async () => missing.text + (await agent.read()).text).toMatch(/404/);
  expect(readdirSync(workspace)).toEqual([]);
});

test('each of many downloads is listed under its whole name, and can be uploaded with its type', async ({
  agent,
  newAgent,
  site,
}) => {
  const stem = `Prévisions 潮汐 ${'of the northern harbour '.repeat(3)}${Date.now()}`;
  const script = `for (let index = 0; index < 14; index++) {
    Object.assign(document.createElement('a'), { href: window.URL.createObjectURL(new Blob(['sheet'])), download: '${stem}-' + index + '.xlsx' }).click();
    await new Promise((done) => setTimeout(done, 150));
  }`;
  const html = `<button onclick="(async () => { ${script} })()">Export</button>
    <input type=file onchange="recordEvent([files[0].name, files[0].type])">`;
  await agent.open(site.page(html));
  const firstReply = await agent.act('click', { ref: 'e1', then: [{ action: 'wait', ms: 3000 }] });
  const paths = (await collectNotices(agent, firstReply, 14)).map((line) => JSON.parse(/".*"/.exec(line)[0]));
  expect(paths.map((path) => basename(path)).sort()).toEqual(
    Array.from({ length: 14 }, (_, index) => `${stem}-${index}.xlsx`).sort(),
  );

  const upload = { action: 'upload', selector: 'input', paths: [paths[0]] };
  await agent.call('act', upload);
  expect(site.seen).toEqual([
    [basename(paths[0]), 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet'],
  ]);
  const otherAgent = newAgent();
  await otherAgent.open(site.page(html));
  expect((await otherAgent.tryCallTool('act', upload)).error.code).toBe('path-not-allowed');
});
