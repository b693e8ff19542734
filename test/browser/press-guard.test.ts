// Browsers dispatch press and release to different frames too rarely to reproduce, so this calls the guard directly.
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'tsdown';
import { expect } from 'vitest';
import { engine, test } from '../fixtures/browser.ts';
import { startPlainBrowser } from '../fixtures/plain-browser.ts';

test.runIf(engine === 'chromium')(
  'a release without its press does not pass for a click',
  async ({ site, workspace }) => {
    const options = { config: false, write: false, dts: false, clean: false, logLevel: 'silent', platform: 'browser' };
    const source = join(workspace, 'guard.js');
    const exported = ['actions/press-guard', 'extraction/refs'].map((name) =>
      JSON.stringify(resolve(`extension/page/${name}.ts`)),
    );
    writeFileSync(source, exported.map((path) => `export * from ${path};`).join(''));
    const built = await build({ ...options, entry: source, format: 'iife', globalName: 'guard' });
    const { page, close } = await startPlainBrowser(engine, site.port);
    try {
      await page.goto(
        site.page('<button id=go style="position:fixed;inset:0" onpointerup="recordEvent(1)">Go</button>'),
      );
      await page.addScriptTag({ content: built.bundles[0].chunks[0].code });
      await page.mouse.move(10, 10);
      await page.mouse.down();
      await page.evaluate('guard.guardPresses(); guard.idOf(go); guard.arm(go, () => true)');
      await page.mouse.up();
      expect([await page.evaluate('guard.disarm()'), site.seen]).toEqual(['missed', []]);
      await page.evaluate('guard.arm(go, () => true)');
      await page.mouse.click(10, 10);
      expect([await page.evaluate('guard.disarm()'), site.seen]).toEqual(['hit', [1]]);
    } finally {
      await close();
    }
  },
);
