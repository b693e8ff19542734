// An adapter for each benchmarked tool, which runs each task with that tool's most efficient calls.
import { execFile, execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { chromium } from '../../native-host/browser/chromium/index.ts';
import { getChromiumSwitches } from '../../native-host/browser/chromium/switches.ts';
import { MAX_REPLY_BYTES } from '../../native-host/sessions/cursors.ts';
import { findRef } from '../fixtures/agent.ts';
import { BOOKING, createBookingActions } from '../fixtures/booking.ts';
import { createTempDirectory, findMarkedProcesses, readAllParts, sleep } from './measure.ts';

const PEERS = { '@playwright/mcp': '0.0.88', 'chrome-devtools-mcp': '1.17.0', 'agent-browser': '0.41.2' };
const PEERS_DIRECTORY = resolve('node_modules/.cache/peers');
const CHROMIUM_PATH = chromium.find({});
const IS_ROOT = process.getuid() === 0;
// Non-loopback requests are proxied to a closed port.
const OFFLINE_SWITCHES = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--proxy-server=socks5://127.0.0.1:1',
  ...(IS_ROOT ? ['--no-sandbox'] : []),
];
const PRICE_EXPRESSION = `document.querySelector('.price').textContent`;

export function installPeers() {
  mkdirSync(PEERS_DIRECTORY, { recursive: true });
  writeFileSync(join(PEERS_DIRECTORY, 'package.json'), JSON.stringify({ private: true, dependencies: PEERS }));
  execFileSync(
    'npm',
    ['install', '--prefix', PEERS_DIRECTORY, '--ignore-scripts', '--no-audit', '--no-fund', '--silent'],
    {
      stdio: 'inherit',
    },
  );
}

const getPeerPath = (...parts) => join(PEERS_DIRECTORY, 'node_modules', ...parts);
const getPeerBinPath = (name) =>
  getPeerPath(name, Object.values(JSON.parse(readFileSync(getPeerPath(name, 'package.json'), 'utf8')).bin)[0]);

class Contender {
  /** Every reply's text. A task's calls and tokens are counted from these. */
  replies = [];
  directory = createTempDirectory();
  mark = randomUUID();
  clients = [];
  env = { PATH: process.env.PATH, HOME: this.directory, BENCH_MARK: this.mark };

  async connect(command, args, env = {}) {
    const client = new Client({ name: 'bench', version: '1' });
    await client.connect(
      new StdioClientTransport({ command, args, env: { ...this.env, ...env }, cwd: this.directory, stderr: 'ignore' }),
    );
    this.clients.push(client);
    return client;
  }

  async call(name, args, client = this.clients[0]) {
    const { content, isError } = await client.callTool({ name, arguments: args }, undefined, { timeout: 180_000 });
    const text = content.map((block) => block.text ?? '').join('\n');
    if (isError) throw new Error(`${this.name} ${name}: ${text.slice(0, 500)}`);
    this.image = content.find(({ type }) => type === 'image');
    this.replies.push(text);
    return text;
  }

  async tools() {
    return (await this.clients[0].listTools()).tools;
  }

  async stop() {
    await Promise.all(this.clients.splice(0).map((client) => client.close()));
    for (let elapsedMs = 0; elapsedMs < 3000 && findMarkedProcesses(this.mark).length; elapsedMs += 50) await sleep(50);
    for (const { pid } of findMarkedProcesses(this.mark)) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch {}
    }
  }
}

/** To read a whole page, a client requests parts of the maximum reply size. */
const maxChars = MAX_REPLY_BYTES;

export class Reynard extends Contender {
  name = 'Reynard';
  ref = findRef;

  start(...flags) {
    return this.connect(process.execPath, [
      resolve('dist/reynard.js'),
      'mcp',
      '--allow-hosts',
      '127.0.0.1',
      '--engine',
      'chromium',
      '--state-dir',
      join(this.directory, 'state'),
      ...flags,
    ]);
  }

  async whole(firstReply) {
    return (await readAllParts(await firstReply, (cursor) => this.call('camofox_read', { cursor, maxChars }))).join(
      '\n',
    );
  }

  async open(url) {
    const text = await this.whole(this.call('camofox_open', { url, tabId: this.tabId }));
    this.tabId = 't1';
    return text;
  }

  snapshot = () => this.whole(this.call('camofox_read', { maxChars }));
  clickAndSee = (ref) => this.call('camofox_act', { action: 'click', ref });
  screenshot = () => this.call('camofox_capture', {}).then(() => this.image);
  listTabs = () => this.call('camofox_tabs', {});
  invoke = (args) => this.call('webmcp_invoke', { tabId: 't1', tool: 'add', args });

  async book(url) {
    const page = await this.open(url);
    return this.call(
      'camofox_act',
      createBookingActions((name) => findRef(page, name)),
    );
  }

  /** Over stdio a session is a connection. A harness opens it at startup, before the agent's first call. */
  prepareSession = () => this.start();
  newSession = (url) => this.call('camofox_open', { url }, this.clients.at(-1));
  endSession = () => this.clients.pop().close();

  async prices(urls) {
    const outputPath = 'prices.ndjson';
    await this.call('camofox_scrape', {
      urls,
      schema: { type: 'object', properties: { price: { type: 'string', selector: '.price' } } },
      outputPath,
      overwrite: true,
    });
    return readFileSync(join(/Workspace: (.*)/.exec(await this.call('camofox_status', {}))[1], outputPath), 'utf8');
  }
}

class Playwright extends Contender {
  name = 'Playwright MCP';
  ref = (text, name) => new RegExp(`"${name}".*?\\[ref=(\\w+)\\]`).exec(text)[1];

  start() {
    const config = join(this.directory, 'config.json');
    writeFileSync(
      config,
      JSON.stringify({ browser: { launchOptions: { args: [...OFFLINE_SWITCHES, '--enable-features=WebMCP'] } } }),
    );
    const flags = [
      '--headless',
      '--isolated',
      '--executable-path',
      CHROMIUM_PATH,
      '--viewport-size',
      '1280x720',
      '--config',
      config,
      '--timeout-settle',
      '0',
    ];
    return this.connect(process.execPath, [
      getPeerBinPath('@playwright/mcp'),
      ...flags,
      ...(IS_ROOT ? ['--no-sandbox'] : []),
    ]);
  }

  /** After a navigation its reply only links a snapshot. Reading that file is one more call for an agent. */
  async withSnapshot(reply) {
    const text = await reply;
    const file = /\[Snapshot\]\((.*?)\)/.exec(text)?.[1];
    if (!file) return text;
    this.replies.push(readFileSync(resolve(this.directory, file), 'utf8'));
    return text + this.replies.at(-1);
  }

  open = (url) => this.withSnapshot(this.call('browser_navigate', { url }));
  snapshot = () => this.call('browser_snapshot', {});
  clickAndSee = (target) => this.withSnapshot(this.call('browser_click', { target }));
  screenshot = () => this.call('browser_take_screenshot', { scale: 'css' }).then(() => this.image);
  listTabs = () => this.call('browser_tabs', { action: 'list' });
  invoke = (args) => this.call('webmcp_add', args);
  newSession = (url) =>
    this.withSnapshot(this.call('browser_tabs', { action: 'new', url, isolatedContext: randomUUID() }));

  async endSession() {
    await this.call('browser_tabs', { action: 'close' });
    await this.call('browser_tabs', { action: 'select', index: 0 });
  }

  async book(url) {
    const page = await this.open(url);
    const createField = (name, type, value = BOOKING[name.toLowerCase()]) => ({
      name,
      type,
      value,
      target: this.ref(page, name),
    });
    const fields = [
      createField('Name', 'textbox'),
      createField('Email', 'textbox'),
      createField('City', 'textbox'),
      createField('Room', 'combobox', 'Suite'),
      createField('Notes', 'textbox'),
      createField('Terms', 'checkbox', 'true'),
    ];
    await this.call('browser_fill_form', { fields });
    return this.clickAndSee(this.ref(page, 'Book'));
  }

  /** Runs a custom script with three concurrent tabs, through `browser_run_code_unsafe`. */
  prices(urls) {
    const code = `async (page) => {
      const urls = ${JSON.stringify(urls)}, prices = [];
      await Promise.all([1, 2, 3].map(async () => {
        const tab = await page.context().newPage();
        for (let url; (url = urls.pop()); ) { await tab.goto(url, {waitUntil: 'domcontentloaded'}); prices.push(await tab.evaluate(() => ${PRICE_EXPRESSION})); }
        await tab.close();
      }));
      return prices;
    }`;
    return this.call('browser_run_code_unsafe', { code });
  }
}

class DevTools extends Contender {
  name = 'Chrome DevTools MCP';
  ref = (text, name) => new RegExp(`uid=(\\S+) (?!StaticText)\\w+ " ?${name} ?"`).exec(text)[1];

  start() {
    const flags = [
      '--headless',
      '--isolated',
      '--executablePath',
      CHROMIUM_PATH,
      '--viewport',
      '1280x720',
      '--no-usage-statistics',
      '--no-performance-crux',
    ];
    return this.connect(
      process.execPath,
      [getPeerBinPath('chrome-devtools-mcp'), ...flags, ...OFFLINE_SWITCHES.map((flag) => `--chrome-arg=${flag}`)],
      { CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1' },
    );
  }

  on = (tool, args, pageId = 1) => this.call(tool, { pageId, ...args });
  open = (url) => this.on('navigate_page', { url }).then(this.snapshot);
  snapshot = () => this.on('take_snapshot');
  clickAndSee = (uid) => this.on('click', { uid, includeSnapshot: true });
  listTabs = () => this.call('list_pages', {});
  screenshot = () => this.on('take_screenshot').then(() => this.image);
  endSession = () => this.on('close_page', {}, this.lastPage);

  async newSession(url) {
    this.lastPage = Number(
      /^(\d+): .*\[selected\]/m.exec(await this.call('new_page', { url, isolatedContext: randomUUID() }))[1],
    );
    return this.on('take_snapshot', {}, this.lastPage);
  }

  async book(url) {
    const page = await this.open(url);
    const values = {
      Name: BOOKING.name,
      Email: BOOKING.email,
      City: BOOKING.city,
      Room: 'Suite',
      Notes: BOOKING.notes,
      Terms: 'true',
    };
    await this.on('fill_form', {
      elements: Object.entries(values).map(([name, value]) => ({ uid: this.ref(page, name), value })),
    });
    return this.clickAndSee(this.ref(page, 'Book'));
  }
  // It has no batch call for multiple pages, and its WebMCP call fails on this Chromium.
}

class AgentBrowser extends Contender {
  name = 'agent-browser CLI';
  binary = getPeerPath('agent-browser/bin', `agent-browser-linux-${process.arch}`);
  sessions = ['default'];
  ref = (text, name) => `@${new RegExp(`" ?${name} ?".*?ref=(e\\d+)`).exec(text)[1]}`;

  start() {
    chmodSync(this.binary, 0o755);
    Object.assign(this.env, {
      AGENT_BROWSER_EXECUTABLE_PATH: CHROMIUM_PATH,
      AGENT_BROWSER_ARGS: OFFLINE_SWITCHES.join(','),
      AGENT_BROWSER_SOCKET_DIR: this.directory,
      AGENT_BROWSER_NO_VERSION_CHECK: '1',
    });
  }

  async run(...args) {
    const { stdout } = await promisify(execFile)(this.binary, args, {
      env: this.env,
      cwd: this.directory,
      maxBuffer: 2 ** 28,
    });
    this.replies.push(stdout);
    return stdout;
  }

  open = (url) => this.run('batch', `open ${url}`, 'snapshot --delta --full');
  snapshot = () => this.run('snapshot');
  clickAndSee = (ref) => this.run('batch', `click ${ref}`, 'snapshot --delta');
  screenshot = () => this.run('screenshot', 'shot.png').then(() => existsSync(join(this.directory, 'shot.png')));
  invoke = (args) => this.run('webmcp', 'invoke', 'add', '--params', JSON.stringify(args));
  prices = (urls) => this.run('batch', ...urls.flatMap((url) => [`open ${url}`, 'get text .price']));
  endSession = () => this.run('--session', this.sessions.pop(), 'close');
  tools = undefined;

  newSession(url) {
    this.sessions.push(randomUUID().slice(0, 8));
    return this.run('--session', this.sessions.at(-1), 'batch', `open ${url}`, 'snapshot');
  }

  async book(url) {
    const page = await this.run('batch', `open ${url}`, 'snapshot -i');
    const getRef = (name) => this.ref(page, name);
    const fillCommands = ['Name', 'Email', 'City', 'Notes'].map(
      (name) => `fill ${getRef(name)} "${BOOKING[name.toLowerCase()]}"`,
    );
    return this.run(
      'batch',
      ...fillCommands,
      `select ${getRef('Room')} suite`,
      `check ${getRef('Terms')}`,
      `click ${getRef('Book')}`,
      'wait --text confirmed',
      'snapshot -i',
    );
  }

  async stop() {
    for (const session of this.sessions.splice(0)) await this.run('--session', session, 'close');
    await super.stop();
  }
}

/** Only for the rows that are compared against MCP servers. */
class AgentBrowserMcp extends AgentBrowser {
  name = 'agent-browser MCP';
  book = undefined;
  prices = undefined;
  invoke = undefined;
  newSession = undefined;
  tools = Contender.prototype.tools;

  start() {
    super.start();
    return this.connect(this.binary, ['mcp']);
  }

  snapshot = () => this.call('agent_browser_snapshot', { interactive: false });
  open = (url) => this.call('agent_browser_open', { url }).then(this.snapshot);
  clickAndSee = (selector) => this.call('agent_browser_click', { selector }).then(this.snapshot);
  screenshot = () => this.call('agent_browser_screenshot', {}).then((text) => this.image ?? text);
}

/** A lower bound, not a peer: see floor-server.js. Its snapshot is only the page's visible text. */
export class Floor extends Contender {
  name = 'Floor';
  tools = undefined;

  start() {
    const switches = getChromiumSwitches(createTempDirectory(), {
      headless: true,
      proxy: { server: 'socks5://127.0.0.1:1' },
    });
    // Loopback pages are reached directly.
    const command = [
      CHROMIUM_PATH,
      ...switches.filter((chromiumSwitch) => !chromiumSwitch.startsWith('--proxy-bypass-list')),
    ];
    return this.connect(process.execPath, [join(import.meta.dirname, 'floor-server.js'), JSON.stringify(command)]);
  }

  open = (url) => this.call('open', { url });
  snapshot = () => this.call('text', {});
  listTabs = () => this.call('list', {});
  book = (url) => this.open(url).then(() => this.call('book', BOOKING));
  prices = (urls) => this.call('each', { urls, expression: PRICE_EXPRESSION });
  /** As in Reynard, each session has its own process, which is idle here. */
  prepareSession = () => this.start();
  newSession = (url) => this.call('open', { url, fresh: true });
  endSession = () => this.call('end', {}).then(() => this.clients.pop().close());

  invoke(args) {
    const executeToolSource = `([tool]) => document.modelContext.executeTool(tool, ${JSON.stringify(args)})`;
    return this.call('evaluate', { expression: `document.modelContext.getTools().then(${executeToolSource})` });
  }
}

export const CONTENDERS = [Reynard, Playwright, DevTools, AgentBrowser, AgentBrowserMcp, Floor];
