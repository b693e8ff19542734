// One client process of the soak test: a session that makes one seeded random call per message from its parent.
import { once } from 'node:events';
import { createAgent } from '../fixtures/agent.ts';
import { createSeededRandom } from './seeded.ts';

const { settings, origin, name, seed, workspace } = JSON.parse(process.argv[2]);
const random = createSeededRandom(seed);
const agent = createAgent(settings, { workspace });
const homeUrl = `${origin}/home?session=${name}`;
let tabId;

/** Each call that changes the page carries an id, which the page reports to the server. */
const CALLS = [
  () => ['open', { url: homeUrl, tabId }],
  () => ['read', {}],
  () => ['read', { mode: 'markdown', find: 'Total' }],
  () => ['console', {}],
  () => ['tabs', {}],
  () => ['status', {}],
  () => ['act', { action: 'scroll', direction: random.pick(['top', 'bottom']) }],
  (id) => ['eval', { expression: `order(${JSON.stringify(id)})` }],
  (id) => ['webmcp_invoke', { tabId, tool: 'order', args: { id }, confirm: true }],
  ...Array(3).fill((id) => [
    'act',
    { action: 'type', selector: '#id', text: id, then: [{ action: 'click', selector: '#order' }] },
  ]),
];
const RARE_CALLS = [
  () => ['capture', { format: 'jpeg' }],
  () => ['open', { url: homeUrl, webmcp: true }],
  () => ['tabs', { action: 'resetSession' }],
  () => ['act', { action: 'refresh' }],
];

process.on('disconnect', () => process.exit());
for (let n = 0, report = {}; ; n++) {
  process.send(report);
  await once(process, 'message');
  const id = `${name}.${n}`;
  const [tool, args] = tabId
    ? random.pick(random.next() < 0.05 ? RARE_CALLS : CALLS)(id)
    : ['open', { url: homeUrl, webmcp: true }];
  const signal = random.next() < 0.1 ? AbortSignal.timeout(Math.floor(random.next() * 150)) : undefined;
  const began = Date.now();
  const { error, value, text } = await agent.tryCallTool(tool, args, { signal });
  if (tool === 'open' && !error) ({ tabId } = value);
  if (args.action === 'resetSession' || /tab-not-found|browser-restarted|page-crashed|unsupported/.test(error?.code))
    tabId = undefined;
  report = {
    id,
    tool,
    orders: JSON.stringify(args).includes(id),
    began,
    ended: Date.now(),
    error,
    text: text.slice(0, 600),
    // A cancelled navigation can leave a page without its script, or unload the page during a call.
    hedged: value?.unanswered || text.includes('The page was stopped before it had loaded'),
  };
}
