/** WebMCP in the main world, on Chromium: the probe runs here, and serves requests from the isolated world. */
import { installPolyfill } from '../../sitekit/polyfill.ts';
import type { Channel } from '../page/transport/channel.ts';
import { recordRegistrations } from './native.ts';
import { createProbe, type Probe } from './probe.ts';
import { getModelContext } from './script-tools.ts';

export function serveProbe(channel: Channel): void {
  const { parse } = JSON;
  // In an operator's own browser this script is injected late, and then installs no hooks or polyfill.
  const isBeforePageScripts =
    document.readyState === 'loading' ? !document.scripts.length : location.href === 'about:blank';
  const native = getModelContext(document);
  const probe = createProbe(isBeforePageScripts && native ? recordRegistrations(native) : undefined);
  if (isBeforePageScripts) installPolyfill();
  channel.on('webmcp', async (request) => {
    const [id, method, params] = parse(request) as [number, keyof Probe, never];
    channel.send('webmcp-ack', '');
    channel.send('webmcp-response', `${id} ${await probe[method](params).catch(() => 'null')}`);
  });
}
