// Records each installed engine's tab events for a few pages, as input for test/unit/idle.test.ts.
// Usage: node test/bench/record-idle-streams.ts [ENGINE...]
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ENGINES } from '../../native-host/browser/supervision/engines.ts';
import { launchBrowser } from '../../native-host/browser/supervision/launch.ts';
import { NetworkGuard } from '../../native-host/guards/network.ts';
import { parseSettings } from '../../native-host/protocol/settings.ts';
import { IdleTracker } from '../../native-host/tab/idle/tracker.ts';
import { findEngineExecutable } from '../fixtures/executable.ts';
import { startSite } from '../fixtures/site.ts';
import { createTempDirectory, sleep } from './measure.ts';

const OUTPUT_DIRECTORY = join(import.meta.dirname, '../fixtures/idle-streams');
const site = await startSite();
const settings = parseSettings({ allowHosts: [`127.0.0.1:${site.port}`], disableDefaultAddons: true });

site.file('/rows', 'Row', 'text/plain', { delay: 40 });
site.page(
  '<script>(async () => { for (let n = 1; n <= 5; n++) await (await fetch("/rows?page=" + n)).text() })()</script>',
  { path: '/list' },
);
site.page('Frame', { path: '/frame', delay: 60 });
site.page('<iframe src=/frame></iframe>', { path: '/framed' });
site.file('/moved', '', 'text/plain', { status: 302, headers: { location: '/list' } });
site.file('/empty', '', 'text/plain', { status: 204 });
site.file('/file.zip', 'Data', 'application/zip');
site.route('/reset', (_request, response) => response.socket.resetAndDestroy());
const startUrl = site.page('Start', { path: '/start' });
const PATHS = ['/start', '/moved', '/framed', '/empty', '/file.zip', '/reset'];

mkdirSync(OUTPUT_DIRECTORY, { recursive: true });
const names = process.argv.slice(2);
for (const engine of ENGINES.filter(({ name }) => (names.length ? names.includes(name) : findEngineExecutable(name)))) {
  const resources = { log() {}, scratch: createTempDirectory() };
  const browser = await launchBrowser(
    engine,
    findEngineExecutable(engine.name),
    settings,
    resources,
    new AbortController().signal,
  );
  const driver = await (await browser.openContext(new NetworkGuard(settings))).openTab();
  const tracker = new IdleTracker();
  let events = [];
  tracker.dispatch = ({ type, url, request }) => events.push([Date.now(), { type, url, request }]);
  driver.subscribe((event) => tracker.handleTabEvent(event));
  const lines = [];
  for (const path of PATHS) {
    await driver.navigate(new URL(startUrl));
    await sleep(1000);
    events = [];
    await driver.evaluate(`void setTimeout(() => location = '${path}')`);
    await sleep(2000);
    for (const [time, event] of events) lines.push(JSON.stringify({ path, at: time - events[0][0], ...event }));
  }
  writeFileSync(join(OUTPUT_DIRECTORY, `${engine.name}.ndjson`), `${lines.join('\n').replaceAll(site.origin, '')}\n`);
  await browser.close();
}
await site.close();
