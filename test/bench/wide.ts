// Times every tool through the SDK, MCP and the CLI, on a small input, a typical one and one ten times that size.
// Usage: npm run bench:wide -- [--engine chromium] [--only REGEX]
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs, promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { Reynard } from '../../dist/sdk.js';
import { getCommandName } from '../../native-host/protocol/catalog.ts';
import { startSite } from '../fixtures/site.ts';
import { createTempDirectory, formatMarkdownTable, getMedian, getMemoryMegabytes, measureDuration } from './measure.ts';
import { createProductHtml } from './pages.ts';

const { engine, only } = parseArgs({
  options: { engine: { type: 'string', default: 'chromium' }, only: { type: 'string', default: '' } },
}).values;
const [site, workspace] = [await startSite(), createTempDirectory()];
const settings = {
  stateDir: createTempDirectory(),
  engine,
  allowHosts: ['127.0.0.1'],
  consoleMaxEntries: 2000,
  mirrorAssetLimit: 1000,
  siteOrigins: [`youtube=${site.origin}`, `reddit=${site.origin}`],
  ytDlpPath: join(workspace, 'none'),
};
const config = join(workspace, 'settings.json');
writeFileSync(config, JSON.stringify(settings));
const BIN = resolve('dist/reynard.js');
const runNode = async (...args) => (await promisify(execFile)(process.execPath, args, { cwd: workspace })).stdout;

const sdk = new Reynard({ settings, workspace });
const mcp = new Client({ name: 'bench', version: '1' });
await mcp.connect(
  new StdioClientTransport({ command: process.execPath, args: [BIN, 'mcp', '--config', config], cwd: workspace }),
);
const toCliFlags = (args) =>
  Object.entries(args).flatMap(([name, value]) => [
    `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`,
    ...(value === true ? [] : [typeof value === 'object' ? JSON.stringify(value) : `${value}`]),
  ]);
const CALLERS = {
  sdk: async (tool, args) => (await sdk.call(tool, args)).text,
  mcp: async (name, args) => (await mcp.callTool({ name, arguments: args })).content[0].text,
  cli: (tool, args) => runNode(BIN, getCommandName(tool), ...toCliFlags(args), '--config', config),
};

const generateItems = (count, createItem) => Array.from({ length: count }, (_, n) => createItem(n));
/** Serves a discussion with nested replies whose controls have identical names. No other benchmark uses such a page. */
const serveThreadPage = (postCount) =>
  site.page(`<title>Thread</title><h1>Thread</h1><input aria-label=Reply><button id=vote onclick="this.textContent = 'Votes ' + Math.random()">Votes</button>
  ${generateItems(postCount, (n) => `<div class=post><div><img alt="Avatar ${n}"><a href="/u/${n}">user${n}</a> <time>${n} min</time></div><blockquote><p>Post ${n} says <em>something</em> about <code>item_${n}</code>.</p></blockquote><span style="cursor:pointer">Like</span> <label><input type=checkbox> Mark</label> <button>Reply</button></div>`).join('')}`);
const createThreadCase = (tool, args, expected) => (size) => ({
  page: serveThreadPage(size * 30),
  tool,
  args,
  expected,
});
const serveToolsPage = (count) =>
  site.page(
    `<script>for (let n = 0; n < ${count}; n++) document.modelContext.registerTool({name: 'echo' + n, description: 'Echoes', annotations: {readOnlyHint: true}, execute: async (input) => ({echoed: input.text.length})})</script>`,
  );
const formatCookieLine = (n) => `.site${n >> 4}.example\tTRUE\t/\tFALSE\t0\tname${n}\tvalue${n}`;

/** Each takes a `size` of 1, 10 or 100, and returns the initial `page`, the call, and the `expected` reply text. */
const CASES = {
  'open (300 posts)': (size) => ({
    tool: 'camofox_open',
    args: { url: serveThreadPage(size * 30) },
    expected: 'user9',
  }),
  'read snapshot (300 posts)': createThreadCase('camofox_read', {}, 'user9'),
  'read markdown (300 posts)': createThreadCase('camofox_read', { mode: 'markdown' }, 'user9'),
  'read html (300 posts)': createThreadCase('camofox_read', { mode: 'html' }, 'user9'),
  'read find (300 posts)': createThreadCase('camofox_read', { find: 'item_29' }, 'Post 29'),
  'act click (300 posts)': createThreadCase('camofox_act', { action: 'click', selector: '#vote' }, 'Votes 0.'),
  'act type (1,000 characters)': (size) => ({
    page: site.page('<textarea></textarea>'),
    tool: 'camofox_act',
    args: { action: 'type', selector: 'textarea', text: 'some words'.repeat(size * 10) },
    expected: 'type done',
  }),
  'capture (300 posts)': createThreadCase('camofox_capture', {}, '1280x720'),
  'eval (10,000 items)': (size) => ({
    page: serveThreadPage(1),
    tool: 'camofox_eval',
    args: { expression: `Array.from({length: ${size * 1000}}, (_, n) => ({n}))` },
    expected: '{"n":9}',
  }),
  'console (100 errors)': (size) => ({
    page: site.page(
      `<script>for (let n = 0; n < ${size * 10}; n++) setTimeout(() => console.error('Fault ' + n))</script>`,
    ),
    tool: 'camofox_console',
    args: {},
    expected: 'Fault 9',
  }),
  'discover (20 tools)': (size) => ({
    page: serveToolsPage(size * 2),
    tool: 'webmcp_discover',
    args: {},
    expected: 'echo1',
  }),
  'invoke (10 KB of arguments)': (size) => ({
    page: serveToolsPage(1),
    tool: 'webmcp_invoke',
    args: { tool: 'echo0', args: { text: 'x'.repeat(size * 1000) } },
    expected: `${size * 1000}`,
  }),
  'search (20 results)': (size) => {
    const children = generateItems(size * 2, (n) => ({
      kind: 't3',
      data: { title: `Result ${n}`, permalink: `/r/fox/${n}`, selftext: 'Text' },
    }));
    site.file('/search.json', JSON.stringify({ kind: 'Listing', data: { children } }), 'application/json');
    return { tool: 'camofox_search', args: { site: 'reddit', query: 'fox' }, expected: 'Result 1' };
  },
  'scrape (20 pages)': (size) => ({
    tool: 'camofox_scrape',
    args: {
      urls: generateItems(size * 2, (n) => site.page(createProductHtml(n))),
      schema: { properties: { price: { selector: '.price', type: 'number' } } },
    },
    expected: `${size * 2} scraped`,
    rounds: 1,
  }),
  'mirror (50 images)': (size) => {
    const images = generateItems(
      size * 5,
      (n) => `<img src="${site.file(`/i${n}.svg`, '<svg xmlns="http://www.w3.org/2000/svg"/>', 'image/svg+xml')}">`,
    );
    return {
      tool: 'camofox_mirror',
      args: { url: site.page(images.join('')), outDir: 'copy', overwrite: true },
      expected: `${size * 5} asset`,
      rounds: 1,
    };
  },
  'transcript (1,000 lines)': (size) => {
    const baseUrl = site.file(
      '/api/timedtext',
      JSON.stringify({
        events: generateItems(size * 100, (n) => ({ tStartMs: n * 2000, segs: [{ utf8: `Line ${n}` }] })),
      }),
      'application/json',
    );
    const player = {
      playabilityStatus: { status: 'OK' },
      videoDetails: { title: 'Video' },
      captions: { playerCaptionsTracklistRenderer: { captionTracks: [{ languageCode: 'en', baseUrl }] } },
    };
    site.page(`<script>var ytInitialPlayerResponse = ${JSON.stringify(player)};</script>`, { path: '/watch' });
    return { tool: 'camofox_transcript', args: { url: 'https://youtu.be/abcdefghijk' }, expected: 'Line 9' };
  },
  'cookies (200)': (size) => {
    writeFileSync(join(workspace, 'cookies.txt'), generateItems(size * 20, formatCookieLine).join('\n'));
    return { tool: 'camofox_cookies', args: { path: 'cookies.txt' }, expected: `${size * 20}` };
  },
  serve: () => {
    mkdirSync(join(workspace, 'public'), { recursive: true });
    return { tool: 'camofox_serve', args: { action: 'start', root: 'public' }, expected: 'http://' };
  },
  trace: () => ({ tool: 'camofox_trace', args: { action: 'list' }, expected: 'race' }),
  fingerprint: () => ({ tool: 'camofox_fingerprint', args: {}, expected: 'Mozilla/5.0' }),
  tabs: () => ({ page: serveThreadPage(1), tool: 'camofox_tabs', args: {}, expected: 'Thread' }),
  status: () => ({ tool: 'camofox_status', args: {}, expected: 'Reynard' }),
};

async function measureCase(call, { page, tool, args, expected, rounds = 5 }) {
  const openReply =
    page && (await call('camofox_open', { url: page, ...(tool.startsWith('webmcp') && { webmcp: true }) }));
  const tabArgs = tool.startsWith('webmcp') ? { tabId: /^t\d+/.exec(openReply)[0] } : {};
  const samples = [];
  for (let round = 0; round <= rounds; round++) {
    const { ms, result } = await measureDuration(() => call(tool, { ...args, ...tabArgs }));
    assert(result.includes(expected), `${tool} gave:\n${result.slice(0, 500)}`);
    if (round) samples.push(ms);
  }
  const hostMegabytes = getMemoryMegabytes([host]);
  await call('camofox_tabs', { action: 'resetSession' });
  return { ms: getMedian(samples).toFixed(0), hostMegabytes };
}

const { host } = (await sdk.call('camofox_status', {})).value;
const rows = [];
try {
  for (const [name, createCase] of Object.entries(CASES).filter(([caseName]) => new RegExp(only).test(caseName))) {
    const measureAtSize = (size) => (createCase.length ? measureCase(CALLERS.sdk, createCase(size)) : { ms: '–' });
    const [small, typical, large] = [
      await measureAtSize(1),
      await measureCase(CALLERS.sdk, createCase(10)),
      await measureAtSize(100),
    ];
    const mcpAndCliResults = [
      await measureCase(CALLERS.mcp, createCase(10)),
      await measureCase(CALLERS.cli, createCase(10)),
    ];
    rows.push([
      name,
      ...[typical, ...mcpAndCliResults, small, large].map(({ ms }) => ms),
      (large.hostMegabytes ?? typical.hostMegabytes).toFixed(0),
    ]);
    console.error(rows.at(-1).join(' | '));
  }
} finally {
  await runNode(BIN, 'stop', '--config', config);
  await Promise.all([sdk.close(), mcp.close(), site.close()]);
}
const nodeStartupDurations = [];
for (let round = 0; round < 9; round++) nodeStartupDurations.push((await measureDuration(() => runNode('-e', ''))).ms);
console.log(
  formatMarkdownTable(
    ['Tool (usual input)', 'SDK ms', 'MCP ms', 'CLI ms', 'SDK, a tenth', 'SDK, ten times', 'Host MB'],
    rows,
  ),
);
console.log(`\nStarting Node alone takes ${getMedian(nodeStartupDurations).toFixed(0)} ms.`);
