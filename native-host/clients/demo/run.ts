/** `reynard demo`: serves a sample shop on loopback and runs tool calls on it, printing each call and its reply. */
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { styleText } from 'node:util';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { listenOnLoopback } from '../../os/loopback.ts';
import { getDistPath } from '../../os/paths.ts';
import { ReynardError } from '../../protocol/errors.ts';
import { createProgressBar } from '../cli/terminal.ts';
import { type Config, loadConfig } from '../config.ts';
import { HostClient } from '../host-client.ts';

export async function runDemo({ given }: Config): Promise<void> {
  const shop = new Hono()
    .get('/', (context) => context.html(readFileSync(getDistPath('shop.html'), 'utf8')))
    .get('/webmcp-register.js', (context) =>
      context.body(readFileSync(getDistPath('webmcp-register.js'), 'utf8'), 200, { 'content-type': 'text/javascript' }),
    )
    .notFound((context) => context.json({ error: 'No such route' }, 404));
  const shopServer = createServer(getRequestListener(shop.fetch, { overrideGlobalObjects: false }));
  const { authority: address } = await listenOnLoopback(shopServer);
  const client = new HostClient(loadConfig({ values: { ...given, allowHosts: [address] } }));

  async function runStep(purpose: string, tool: string, args: object): Promise<string> {
    console.log(`\n${styleText('bold', purpose)}\n${styleText('cyan', `> ${tool} ${JSON.stringify(args)}`)}`);
    const [startedAt, bar] = [performance.now(), createProgressBar()];
    const { text, error } = await client.call(tool, args, { session: 'reynard demo', onProgress: bar.show });
    bar.clear();
    if (error) throw new ReynardError(error.code, error.message);
    console.log(`${text}\n${styleText('dim', `(${Math.round(performance.now() - startedAt)} ms)`)}`);
    return text;
  }

  try {
    const snapshot = await runStep('Open the shop. Each control gets a ref.', 'camofox_open', {
      url: `http://${address}/`,
      webmcp: true,
    });
    const findRefAfter = (text: string): string | undefined =>
      /\[(e\d+)\]/.exec(snapshot.slice(snapshot.indexOf(text)))?.[1];
    await runStep('Buy two things in one call. The reply holds only what changed.', 'camofox_act', {
      action: 'click',
      ref: findRefAfter('Lantern'),
      then: [{ action: 'click', ref: findRefAfter('Berry jam') }],
    });
    await runStep('Try a coupon. The total stays the same, and the reply announces errors.', 'camofox_act', {
      action: 'type',
      ref: findRefAfter('Coupon'),
      text: 'DEN5',
      key: 'Enter',
    });
    await runStep(
      'Find out why: the page asks for a route that does not exist, then trips over the answer.',
      'camofox_console',
      {},
    );
    await runStep('The shop also declares a tool for agents (WebMCP).', 'webmcp_discover', {});
    await runStep('Call it. It runs in the same tab, so it sees the same cart.', 'webmcp_invoke', {
      tool: 'add_to_cart',
      args: { item: 'Wool blanket' },
    });
    console.log('\nThat is the loop. The README shows how to connect an agent.');
  } finally {
    await client.close();
    shopServer.close().closeAllConnections();
  }
}
