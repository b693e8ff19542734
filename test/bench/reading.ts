// Reads saved pages in every mode, checks against the rendered DOM that nothing visible is omitted, and times a
// snapshot against Playwright's. Usage: npm run bench:reading -- DIR [OUT_DIR]
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { countTokens } from 'gpt-tokenizer';
import { chromium } from 'playwright-core';
import { chromium as engine } from '../../native-host/browser/chromium/index.ts';
import { createAgent } from '../fixtures/agent.ts';
import { startSite } from '../fixtures/site.ts';
import {
  createTempDirectory,
  formatMarkdownTable,
  getMedian,
  measureDuration,
  readAllParts,
  serveSavedPages,
} from './measure.ts';

const [pagesDirectory, outputDirectory] = process.argv.slice(2);
assert(pagesDirectory, 'Name a directory of saved .html pages');
const site = await startSite();
const agent = createAgent({ stateDir: createTempDirectory(), engine: 'chromium', allowHosts: ['127.0.0.1'] });
const browser = await chromium.launch({
  executablePath: engine.find({}),
  proxy: { server: 'socks5://127.0.0.1:1', bypass: '127.0.0.1' },
});
const page = await browser.newPage();

const normalizeText = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
const removeLinkUrls = (markdown) => markdown.replace(/\]\(\S*?\)/g, ']');

/** Runs in Playwright's page. Returns the visible text nodes and the counts of visible links, controls and images. */
function collectGroundTruth() {
  const isVisible = (element) => element.checkVisibility({ visibilityProperty: true });
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) {
    const range = new Range();
    range.selectNode(walker.currentNode);
    if (range.getClientRects().length && isVisible(walker.currentNode.parentElement))
      texts.push(walker.currentNode.data);
  }
  const countVisible = (selector) => [...document.querySelectorAll(selector)].filter(isVisible).length;
  return {
    texts,
    links: countVisible('a[href]'),
    controls: countVisible('a[href],button,input,select,textarea,summary'),
    images: countVisible('img[src]:not([src=""])'),
  };
}

const rows = [];
for (const [name, url] of Object.entries(serveSavedPages(site, pagesDirectory))) {
  await Promise.all([agent.open(url), page.goto(url)]);
  const expected = await page.evaluate(collectGroundTruth);
  const contentByMode = {};
  for (const mode of ['snapshot', 'text', 'markdown', 'links', 'images', 'html', 'stats']) {
    const { text, value } = await agent.read({ mode });
    const parts = await readAllParts(text, async (cursor) => (await agent.read({ cursor })).text);
    const joined = parts.length > 1 ? parts.map((part) => part.slice(part.indexOf('\n') + 1)).join('') : text;
    assert(joined.endsWith(value.content) && joined.startsWith('t'), `${name}: the parts of ${mode} do not join`);
    contentByMode[mode] = value.content;
    if (outputDirectory) writeFileSync(join(outputDirectory, `${name}.${mode}.txt`), value.content);
  }
  for (const mode of ['snapshot', 'text', 'markdown']) {
    const normalizedContent = normalizeText(
      mode === 'markdown' ? removeLinkUrls(contentByMode[mode]) : contentByMode[mode],
    );
    assert.deepEqual(
      expected.texts.filter((text) => !normalizedContent.includes(normalizeText(text))),
      [],
      `${name}: ${mode} lost text`,
    );
  }
  const countRefs = (text) => text.match(/\[e\d+\]/g)?.length ?? 0;
  assert(
    countRefs(contentByMode.snapshot) >= expected.controls,
    `${name}: ${countRefs(contentByMode.snapshot)} refs for ${expected.controls} controls`,
  );
  assert(
    countRefs((await agent.read({ interactive: true })).value.content) >= expected.controls,
    `${name}: interactive lost controls`,
  );
  assert.equal(countRefs(contentByMode.links), expected.links, `${name}: links`);
  assert((contentByMode.images.match(/^img /gm)?.length ?? 0) >= expected.images, `${name}: images`);

  const [reynardDurations, playwrightDurations] = [[], []];
  for (let round = 0; round < 15; round++) {
    reynardDurations.push((await measureDuration(() => agent.read())).ms);
    playwrightDurations.push((await measureDuration(() => page.ariaSnapshot({ mode: 'ai' }))).ms);
  }
  const aria = await page.ariaSnapshot({ mode: 'ai' });
  rows.push([
    name,
    getMedian(reynardDurations).toFixed(1),
    getMedian(playwrightDurations).toFixed(1),
    `${(getMedian(playwrightDurations) / getMedian(reynardDurations)).toFixed(1)}x`,
    countTokens(contentByMode.snapshot),
    countTokens(aria),
  ]);
  await agent.call('tabs', { action: 'close' });
}
console.log(
  formatMarkdownTable(
    ['Page', 'Reynard ms', 'ariaSnapshot ms', 'Faster', 'Reynard tokens', 'ariaSnapshot tokens'],
    rows,
  ),
);
await Promise.all([agent.close(), browser.close(), site.close()]);
