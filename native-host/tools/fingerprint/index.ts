import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { z } from 'zod';
import { listenOnLoopback } from '../../os/loopback.ts';
import { quote, ReynardError } from '../../protocol/errors.ts';
import { type FingerprintProperties, reportFingerprint } from '../../runtime/page-scripts/fingerprint.ts';
import { raceWithTimeout } from '../../runtime/waiting.ts';
import { navigate } from '../../sessions/operations/navigate.ts';
import { type TabOperation, withTab } from '../../sessions/operations/tab-operation.ts';
import { waitForTabOpen } from '../../tab/losses.ts';
import { defineTool } from '../tool.ts';
import { type Fingerprint, listDisagreements, SYSTEM_FONTS } from './disagreements.ts';

export interface FingerprintResult extends Fingerprint {
  engine: string;
  disagreements: string[];
}

export const fingerprint = defineTool({
  name: 'camofox_fingerprint',
  description: 'How the browser describes itself to sites, and what gives it away. Not for page errors.',
  annotations: { readOnlyHint: true, openWorldHint: false },
  input: z.strictObject({}),

  async run(_args, call): Promise<FingerprintResult> {
    const { session } = call;
    const browserContext = await session.getCurrentContext(call);
    const tab = session.tabs.addUnlistedTab(
      await waitForTabOpen(browserContext.openTab(), browserContext, call.signal),
      'fingerprint',
    );
    try {
      const measured = await withTab(call, tab, measureFingerprint);
      return { engine: tab.driver.engine, ...measured, disagreements: listDisagreements(measured) };
    } finally {
      await tab.close();
    }
  },

  render({
    engine,
    userAgent,
    platform,
    languages,
    timeZone,
    cores,
    webgl,
    webdriver,
    headers,
    disagreements,
    ...sizes
  }) {
    const formatSize = ({ width, height }: Fingerprint['screen']): string => `${width}x${height}`;
    const lines = [
      `What sites see of ${engine}:`,
      `User agent: ${userAgent}`,
      `Platform: ${platform}. Languages: ${languages.join(', ')}. Time zone: ${timeZone}. Cores: ${cores}. webdriver: ${webdriver}`,
      `Screen: ${formatSize(sizes.screen)}. Viewport: ${formatSize(sizes.viewport)}`,
      `WebGL: ${webgl ? `${quote(webgl.vendor)} ${quote(webgl.renderer)}` : 'none'}`,
      'Request headers:',
      ...Object.entries(headers).map(([name, value]) => `  ${name}: ${value}`),
      disagreements.length ? 'Disagreements:' : 'No readings disagree.',
      ...disagreements.map((line) => `- ${line}`),
      ...(disagreements.length && engine !== 'camoufox' ? ['Sites flag engine "camoufox" less.'] : []),
    ];
    return { head: lines.join('\n') };
  },
});

/** Measures in a locally served page, so the values are those that any page script gets and no site alters them. */
async function measureFingerprint(operation: TabOperation): Promise<Fingerprint> {
  const { scope, settings } = operation.session;
  const path = `/${randomUUID()}`;
  const { promise, resolve, reject } = Promise.withResolvers<FingerprintProperties>();
  let headers: Fingerprint['headers'] = {};
  const server = createServer((request, response) => {
    if (request.url !== path) return void response.writeHead(204).end();
    if (request.method === 'POST')
      return void json(request).then((body) => resolve(body as FingerprintProperties), reject);
    // Cookies are not scoped by port, so the request includes those of the session's loopback sites.
    const { cookie: _cookie, host: _host, ...sentHeaders } = request.headers;
    headers = sentHeaders as Fingerprint['headers'];
    response.setHeader('content-type', 'text/html; charset=utf-8');
    response.end(
      `<!doctype html><script>(${reportFingerprint})(${JSON.stringify(Object.values(SYSTEM_FONTS).flat())})</script>`,
    );
  });
  const { authority } = await listenOnLoopback(server);
  const revokeAccess = scope.network.allow(authority);
  try {
    await navigate(operation, new URL(`http://${authority}${path}`));
    // Initializing software WebGL can block the page for seconds.
    const readings = await operation.run(() => raceWithTimeout(settings.navigationTimeoutMs, promise), {
      hangTimeoutMs: Infinity,
    });
    if (!readings) throw new ReynardError('timeout', 'The test page sent no data. An add-on may block its script.');
    return { ...readings, headers };
  } finally {
    revokeAccess();
    server.close().closeAllConnections();
  }
}
