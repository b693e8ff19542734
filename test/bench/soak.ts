// Many sessions make mixed calls while browsers, renderers, relays and clients are killed and calls are cancelled.
// Usage: npm run soak -- [--sessions 20] [--calls 10000] [--kill-every 150] [--seed 1] [--engine chromium]
import { fork, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { ERROR_CODES } from '../../native-host/protocol/errors.ts';
import { camoufoxPath } from '../fixtures/executable.ts';
import { startSite } from '../fixtures/site.ts';
import { createTempDirectory, findMarkedProcesses, getMedian, getMemoryMegabytes, sleep } from './measure.ts';
import { createSeededRandom } from './seeded.ts';

const createStringOption = (defaultValue) => ({ type: 'string', default: defaultValue });
const { values: options } = parseArgs({
  options: {
    sessions: createStringOption('20'),
    calls: createStringOption('10000'),
    'kill-every': createStringOption('150'),
    seed: createStringOption('1'),
    engine: createStringOption('chromium'),
  },
});
const REQUEST_TIMEOUT_MS = 60_000;
/** Time that a call may take to clean up after its timeout. */
const GRACE_PERIOD_MS = 4500;
const RUN_TIMEOUT_MS = 60 * 60_000;

const site = await startSite();
const PAGE = `<!doctype html><title>Shop</title><input id=id><button id=order onclick="order(document.getElementById('id').value)">Order</button><p id=out>Total 0</p>
<div style="height:2000px"></div><script>
  let total = 0;
  function order(id) {
    const request = new XMLHttpRequest();
    request.open('POST', '/order' + location.search + '&at=' + Date.now(), false);
    request.send(id);
    out.textContent = 'Total ' + ++total;
    return total;
  }
  document.modelContext?.registerTool({name: 'order', description: 'Orders', annotations: {readOnlyHint: true}, execute: async ({id}) => order(id)});
  console.error('a planted error');
</script>`;
const faults = [];
const orders = new Map();
const getCheckedSession = ({ url, headers }) => {
  const session = new URL(url, site.origin).searchParams.get('session');
  if (headers.cookie && headers.cookie !== `session=${session}`)
    faults.push(`${session} sent the cookie ${headers.cookie}`);
  return session;
};
site.route('/home', (request, response) =>
  response
    .writeHead(200, { 'content-type': 'text/html', 'set-cookie': `session=${getCheckedSession(request)}` })
    .end(PAGE),
);
site.route('/order', (request, response) => {
  if (!request.body.startsWith(`${getCheckedSession(request)}.`))
    faults.push(`The order "${request.body}" came from ${request.url}`);
  if (orders.has(request.body)) faults.push(`${request.body} was ordered twice`);
  orders.set(request.body, Number(new URL(request.url, site.origin).searchParams.get('at')));
  response.end();
});

const [marker, tempDirectory, stateDir, workspace] = [
  randomUUID(),
  createTempDirectory(),
  createTempDirectory(),
  createTempDirectory(),
];
const env = { ...process.env, SOAK_MARK: marker, TMPDIR: tempDirectory, NODE_COMPILE_CACHE: createTempDirectory() };
const settings = {
  stateDir,
  engine: options.engine,
  camoufoxPath,
  disableDefaultAddons: true,
  allowHosts: ['127.0.0.1'],
  requestTimeoutMs: REQUEST_TIMEOUT_MS,
  restartLimit: 1000,
  maxTabs: 2,
};
const hostCommand = spawn(
  process.execPath,
  [join(import.meta.dirname, '../../dist/reynard.js'), 'host', '--state-dir', stateDir],
  { env },
);
const hostPid = Number(/pid (\d+)/.exec(String((await once(hostCommand.stdout, 'data'))[0]))[1]);

const random = createSeededRandom(options.seed);
const clients = new Set();
const reports = [];
const kills = {};
const memorySamples = [];
const totalCallCount = Number(options.calls);
const finished = Promise.withResolvers();
let startedClientCount = 0;

const PROCESS_MATCHERS = {
  browser: ({ command }) => /--remote-debugging-p|-juggler-pipe/.test(command) && !/--type=/.test(command),
  renderer: ({ command }) => /--type=renderer|-contentproc.* tab/.test(command),
  relay: ({ command }) => command.includes('relay.js'),
  client: ({ command }) => command.includes('soak-client'),
};
const KILL_ORDER = ['renderer', 'client', 'relay', 'browser', 'renderer', 'client', 'relay', 'renderer'];

function killRandomProcess(killIndex) {
  const kind = KILL_ORDER[killIndex % KILL_ORDER.length];
  const targetProcess = random.pick(findMarkedProcesses(marker).filter(PROCESS_MATCHERS[kind]));
  try {
    process.kill(targetProcess.pid, 'SIGKILL');
    kills[kind] = (kills[kind] ?? 0) + 1;
  } catch {}
}

function startClient() {
  const name = `s${++startedClientCount}`;
  const client = fork(
    join(import.meta.dirname, 'soak-client.ts'),
    [JSON.stringify({ settings, origin: site.origin, name, seed: `${options.seed}/${name}`, workspace })],
    { env },
  );
  let timeoutTimer;
  clients.add(client);
  client.on('error', () => {});
  client.on('message', (report) => {
    clearTimeout(timeoutTimer);
    if (report.id) recordReport(report);
    if (reports.length >= totalCallCount) return client.disconnect();
    timeoutTimer = setTimeout(
      () => faults.push(`A call of ${name} outlived its deadline`) && client.kill('SIGKILL'),
      REQUEST_TIMEOUT_MS + GRACE_PERIOD_MS,
    );
    client.send({});
  });
  client.on('exit', (code) => {
    clearTimeout(timeoutTimer);
    clients.delete(client);
    if (code) faults.push(`${name} ended with ${code}`);
    if (reports.length < totalCallCount && !code) startClient();
    else if (!clients.size) finished.resolve();
  });
}

function recordReport(report) {
  const completedCount = reports.push(report);
  site.requests.length = 0;
  if (completedCount % Number(options['kill-every']) === 0)
    killRandomProcess(completedCount / Number(options['kill-every']) - 1);
  if (completedCount % Math.ceil(totalCallCount / 40) === 0) {
    const hostProcesses = findMarkedProcesses(marker).filter(
      (markedProcess) => !PROCESS_MATCHERS.client(markedProcess),
    );
    memorySamples.push({ host: getMemoryMegabytes([{ pid: hostPid }]), all: getMemoryMegabytes(hostProcesses) });
  }
}

const runStartTime = Date.now();
for (let n = 0; n < Number(options.sessions); n++) startClient();
setTimeout(() => faults.push('The run outlasted its hour') && finished.resolve(), RUN_TIMEOUT_MS).unref();
await finished.promise;
const seconds = Math.round((Date.now() - runStartTime) / 1000);
if (hostCommand.exitCode !== null) faults.push('The host ended during the run');
for (const child of [...clients, hostCommand]) child.kill('SIGKILL');
for (let elapsedMs = 0; elapsedMs < 10_000 && findMarkedProcesses(marker).length; elapsedMs += 100) await sleep(100);
for (const { pid, command } of findMarkedProcesses(marker)) {
  faults.push(`Left running: ${command.slice(0, 100)}`);
  process.kill(pid, 'SIGKILL');
}
faults.push(...readdirSync(tempDirectory).map((name) => `Left behind: ${name}`));
await site.close();

const outcomes = {};
for (const { id, tool, orders: isOrderCall, ended, error, text, hedged } of reports) {
  const outcome = error?.code ?? (hedged ? 'ok, with a warning' : 'ok');
  outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
  if (error && (!(error.code in ERROR_CODES) || /internal|host-unavailable/.test(error.code)))
    faults.push(`${tool}: ${text}`);
  if (isOrderCall && !error && !hedged && !orders.has(id))
    faults.push(`The server never got ${id}, though ${tool} said: ${text}`);
  if (error?.retrySafe && orders.has(id)) faults.push(`${id} was ordered, though ${tool} said: ${text}`);
  if (error?.code === 'cancelled' && orders.get(id) > ended)
    faults.push(`${tool} ordered ${id} ${orders.get(id) - ended} ms after its cancellation was acknowledged`);
}
const getQuarterMedians = (key) =>
  [0, 1, 2, 3].map((n) =>
    Math.round(
      getMedian(
        memorySamples
          .slice((n * memorySamples.length) / 4, ((n + 1) * memorySamples.length) / 4)
          .map((sample) => sample[key]),
      ),
    ),
  );
const durations = reports.map((report) => report.ended - report.began);
const megabytesByQuarter = { host: getQuarterMedians('host'), hostAndBrowser: getQuarterMedians('all') };
if (totalCallCount >= 5000 && megabytesByQuarter.host[3] > 1.05 * megabytesByQuarter.host[2])
  faults.push("The host's memory does not level off");
const summary = {
  calls: reports.length,
  seconds,
  sessions: startedClientCount,
  kills,
  outcomes,
  orders: orders.size,
  medianMs: getMedian(durations),
  longestMs: Math.max(...durations),
  slowest: reports
    .toSorted((a, b) => b.ended - b.began - (a.ended - a.began))
    .slice(0, 3)
    .map(({ tool, began, ended, text }) => `${tool}, ${ended - began} ms: ${text.slice(0, 120)}`),
  megabytesByQuarter,
  faults,
};
console.log(JSON.stringify(summary, null, 2));
process.exitCode = faults.length ? 1 : 0;
