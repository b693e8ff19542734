// Benchmarks Reynard against its peers, interleaved in one run. Every task's result is checked.
// Usage: npm run bench -- [--pages DIR] [--rounds N] [--only REGEX] [--alone] [--chart FILE]
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { countTokens } from 'gpt-tokenizer';
import { BOOKING, getBookings, serveBooking } from '../fixtures/booking.ts';
import { startSite } from '../fixtures/site.ts';
import { renderChart } from './chart.ts';
import { CONTENDERS, Floor, installPeers, Reynard } from './contenders.ts';
import {
  findMarkedProcesses,
  formatMarkdownTable,
  getMedian,
  getMemoryMegabytes,
  measureDuration,
  serveSavedPages,
  sleep,
} from './measure.ts';
import {
  ADD_TOOL_HTML,
  ANIMATION_HTML,
  COUNTER_HTML,
  createArticleHtml,
  createProductHtml,
  createTableHtml,
} from './pages.ts';

const stringOption = { type: 'string' };
const { values: options } = parseArgs({
  options: {
    pages: stringOption,
    rounds: { ...stringOption, default: '9' },
    only: { ...stringOption, default: '' },
    alone: { type: 'boolean' },
    chart: stringOption,
  },
});
const rounds = Number(options.rounds);
const contenderClasses = options.alone ? [Reynard, Floor] : CONTENDERS;
if (!options.alone) installPeers();

const site = await startSite();
const savedPageUrls = serveSavedPages(site, options.pages);
const smallPageUrl = site.page(`<title>Small</title><h1>A small page</h1>${COUNTER_HTML}${ADD_TOOL_HTML}`);
const largeHtml = savedPageUrls.wikipedia
  ? readFileSync(join(options.pages, 'wikipedia.html'), 'utf8')
  : `<body>${createArticleHtml(60)}`;
const largePageUrl = site.file(
  '/large',
  largeHtml.replace(/<body[^>]*>/, `$&${COUNTER_HTML}`),
  'text/html; charset=utf-8',
  {
    headers: { 'content-security-policy': "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'" },
  },
);
const animatedPageUrl = site.page(COUNTER_HTML + ANIMATION_HTML);
const framedPageUrl = site.page(COUNTER_HTML + `<iframe src="${site.page('<p>A frame')}"></iframe>`.repeat(15));
const productUrls = Array.from({ length: 100 }, (_, n) => site.page(createProductHtml(n + 1)));
const bookingUrl = serveBooking(site);

/** Each row has a value for each contender that supports its task. Lower is better. */
const rows = [];
const isSelected = (name) => new RegExp(options.only, 'i').test(name);
const countReplyTokens = (replies) => replies.reduce((sum, reply) => sum + countTokens(reply), 0);
const isMcp = (name) => !name.endsWith('CLI');

/** `before` and `after` are not timed. Round 0 is a warm-up, and the order of `contenders` rotates each round. */
async function runBenchmark(
  name,
  contenders,
  { needs, setUp, before, run, check, after, times = rounds, target, tokens, calls, among },
) {
  if (!isSelected(name)) return;
  const supportedContenders = contenders.filter((contender) => !needs || contender[needs]);
  const samples = new Map(supportedContenders.map((contender) => [contender, []]));
  for (const contender of supportedContenders) await setUp?.(contender);
  for (let round = 0; round <= times; round++) {
    for (const index of supportedContenders.keys()) {
      const contender = supportedContenders[(index + round) % supportedContenders.length];
      await before?.(contender);
      // Lets the previous contender's background work finish.
      await sleep(150);
      contender.replies = [];
      const { ms, result } = await measureDuration(() => run(contender, round));
      assert(check(result, round, contender), `${contender.name} failed "${name}":\n${String(result).slice(0, 1500)}`);
      if (round) samples.get(contender).push({ ms, replies: contender.replies });
      await after?.(contender);
    }
  }
  const addRow = (unit, aggregate, targetRatio) =>
    rows.push({
      name,
      unit,
      target: targetRatio,
      among,
      values: Object.fromEntries(
        supportedContenders.map((contender) => [contender.name, aggregate(samples.get(contender))]),
      ),
    });
  addRow('ms', (roundSamples) => getMedian(roundSamples.map(({ ms }) => ms)), target);
  if (tokens) addRow('tokens', (roundSamples) => countReplyTokens(roundSamples[0].replies), tokens);
  if (calls) addRow('calls', (roundSamples) => roundSamples[0].replies.length);
  console.error(
    `${name}: ${JSON.stringify(rows.findLast((resultRow) => resultRow.unit === 'ms').values, (_key, value) => value.toFixed?.(1) ?? value)}`,
  );
}

async function runWarmBenchmarks(contenders) {
  const snapshots = {
    ...(options.pages ? savedPageUrls : { article: site.page(createArticleHtml(60)) }),
    '2,000 rows': site.page(createTableHtml(2000)),
  };
  for (const [name, url] of Object.entries(snapshots)) {
    const hasTarget = /wikipedia|article|rows/.test(name);
    await runBenchmark(`Snapshot: ${name}`, contenders, {
      setUp: (contender) => contender.open(url),
      run: (contender) => contender.snapshot(),
      check: (snapshot, _round, contender) =>
        name.includes('rows')
          ? snapshot.includes('Customer 2000')
          : snapshot.length > (contender instanceof Floor ? 1000 : 3000),
      times: Math.min(rounds, 7),
      target: hasTarget ? 5 : undefined,
      tokens: 2,
    });
  }
  for (const [size, url, target, among] of [
    ['large', largePageUrl, 3],
    ['small', smallPageUrl, 1, isMcp],
  ]) {
    await runBenchmark(`Click and see: ${size} page`, contenders, {
      needs: 'clickAndSee',
      setUp: async (contender) => (contender.counter = contender.ref(await contender.open(url), 'Count')),
      run: (contender) => contender.clickAndSee(contender.counter),
      check: (reply, round) => reply.includes(`Clicks so far: ${round + 1}`),
      target,
      among,
    });
  }
  // Only one contender at a time has the CPU-bound page open.
  const openSmallPage = (contender) => contender.open(smallPageUrl);
  await runBenchmark('Click and see: animated page', contenders, {
    needs: 'clickAndSee',
    before: async (contender) => (contender.counter = contender.ref(await contender.open(animatedPageUrl), 'Count')),
    run: (contender) => contender.clickAndSee(contender.counter),
    check: (reply) => reply.includes('Clicks so far: 1'),
    after: openSmallPage,
  });
  for (const [kind, url] of Object.entries({
    large: largePageUrl,
    small: smallPageUrl,
    animated: animatedPageUrl,
    '15-frame': framedPageUrl,
  })) {
    await runBenchmark(`Open and read: ${kind} page`, contenders, {
      run: (contender) => contender.open(url),
      check: (reply) => reply.includes('None yet'),
      after: openSmallPage,
    });
  }
  await runBenchmark('Six-field form', contenders, {
    needs: 'book',
    before: () => site.requests.splice(0),
    run: (contender) => contender.book(bookingUrl),
    check: (reply) =>
      reply.includes('Booking confirmed') && JSON.stringify(getBookings(site)) === JSON.stringify([BOOKING]),
    target: 2,
    tokens: 2,
    calls: true,
  });
  await runBenchmark('Screenshot', contenders, {
    needs: 'screenshot',
    setUp: openSmallPage,
    run: (contender) => contender.screenshot(),
    check: Boolean,
    target: 1,
    among: isMcp,
  });
  await runBenchmark('Warm WebMCP call', contenders, {
    needs: 'invoke',
    setUp: openSmallPage,
    run: (contender, round) => contender.invoke({ a: 7000, b: round }),
    check: (reply, round) => new RegExp(`sum\\W+${7000 + round}`).test(reply),
    times: rounds * 3,
    target: 2,
  });
  await runBenchmark('List the tabs', contenders, {
    needs: 'listTabs',
    setUp: openSmallPage,
    run: (contender) => contender.listTabs(),
    check: (reply) => reply.includes(smallPageUrl),
    times: rounds * 3,
  });
  const sessionOptions = {
    needs: 'newSession',
    check: (reply) => reply.includes('A small page'),
    after: (contender) => contender.endSession().then(() => sleep(400)),
  };
  await runBenchmark('New session', contenders, {
    ...sessionOptions,
    before: (contender) => contender.prepareSession?.(),
    run: (contender) => contender.newSession(smallPageUrl),
    target: 2,
  });
  await runBenchmark('New session, with a new MCP process', contenders, {
    ...sessionOptions,
    run: async (contender) => {
      await contender.prepareSession?.();
      return contender.newSession(smallPageUrl);
    },
  });
  await runBenchmark('One field from 100 pages', contenders, {
    needs: 'prices',
    run: (contender) => contender.prices(productUrls),
    check: (reply) => productUrls.every((_url, n) => reply.includes(`$${n + 1}.99`)),
    times: Math.min(rounds, 3),
    target: 3,
  });
}

async function measureSchemaTokens(contenders) {
  const coreContender = new Reynard();
  await coreContender.start('--tools', 'core');
  for (const [name, reynardContender, limit] of [
    ['Tool schemas: core', coreContender, 2350],
    ['Tool schemas: all', contenders[0], 3800],
  ]) {
    const mcpContenders = [reynardContender, ...contenders.slice(1)].filter((contender) => contender.tools);
    const values = Object.fromEntries(
      await Promise.all(
        mcpContenders.map(async (contender) => [contender.name, countTokens(JSON.stringify(await contender.tools()))]),
      ),
    );
    rows.push({ name, unit: 'tokens', limit, values });
  }
  await coreContender.stop();
}

/** Measures one contender at a time; concurrent ones would share the memory pages of the browser's code. */
async function measureMemory() {
  const values = {};
  for (const ContenderClass of contenderClasses) {
    const contender = new ContenderClass();
    if (!contender.newSession) continue;
    await contender.start();
    await contender.open(smallPageUrl);
    for (let sessionIndex = 0; sessionIndex < 4; sessionIndex++) {
      await contender.prepareSession?.();
      await contender.newSession(smallPageUrl);
    }
    await sleep(3000);
    const processes = findMarkedProcesses(contender.mark);
    values[contender.name] = getMemoryMegabytes(processes);
    const processGroups = Object.groupBy(
      processes,
      ({ command }) => /reynard\.js|host\.js|relay\.js|chrom(?=ium\/)/.exec(command)?.[0] ?? 'other',
    );
    console.error(
      `Memory of ${contender.name}:`,
      ...Object.entries(processGroups).map(
        ([groupName, groupProcesses]) => `${groupName} ${getMemoryMegabytes(groupProcesses).toFixed(0)}`,
      ),
    );
    await contender.stop();
  }
  rows.push({ name: 'Memory with five sessions', unit: 'MB', target: 1, values });
}

const contenders = contenderClasses.map((ContenderClass) => new ContenderClass());
try {
  for (const contender of contenders) {
    await contender.start();
    await contender.open(smallPageUrl);
  }
  await runWarmBenchmarks(contenders);
  if (isSelected('Tool schemas')) await measureSchemaTokens(contenders);
} finally {
  for (const contender of contenders) await contender.stop();
}
await runBenchmark('Cold start to first snapshot', contenders, {
  before: (contender) => Object.assign(contender, { tabId: undefined, sessions: ['default'] }),
  run: async (contender) => {
    await contender.start();
    return contender.open(smallPageUrl);
  },
  check: (reply) => reply.includes('A small page'),
  after: (contender) => contender.stop(),
  target: 1,
  among: isMcp,
});
if (isSelected('Memory')) await measureMemory();
await site.close();

const names = contenders.map(({ name }) => name);
const formatNumber = (value) =>
  value === undefined ? '–' : value.toLocaleString('en', { maximumFractionDigits: value < 20 ? 1 : 0 });
for (const row of rows) {
  const { Reynard: reynardValue, Floor: _floorValue, ...peers } = row.values;
  row.ratio =
    Math.min(...Object.entries(peers).flatMap(([name, value]) => ((row.among?.(name) ?? true) ? [value] : []))) /
    reynardValue;
  if (options.alone) continue;
  const formatVerdict = (isMet) => (isMet ? 'met' : '**missed**');
  row.verdict = row.limit
    ? `≤ ${formatNumber(row.limit)}: ${formatVerdict(reynardValue <= row.limit)}`
    : row.target
      ? `${row.target}x: ${formatVerdict(row.ratio >= row.target)}`
      : '';
}
console.log(
  `${cpus().length} cores (${cpus()[0].model}), ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}\n`,
);
console.log(
  formatMarkdownTable(
    ['Work', 'Unit', ...names, 'Best peer ÷ Reynard', 'Target'],
    rows.map(({ name, unit, values, ratio, verdict, among }) => [
      name + (among ? '¹' : ''),
      unit,
      ...names.map((contenderName) => formatNumber(values[contenderName])),
      options.alone ? '–' : `${ratio.toFixed(2)}x`,
      verdict ?? '',
    ]),
  ),
);
console.log('\n¹ Judged against the MCP servers.');
if (options.chart)
  writeFileSync(
    options.chart,
    renderChart(
      rows.filter(
        ({ target, name }) => target && (!name.startsWith('Snapshot') || /wikipedia|article|rows/.test(name)),
      ),
    ),
  );
