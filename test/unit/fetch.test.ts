import { brotliCompressSync, gzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { fetchWithGuard } from '../../native-host/guards/fetch.ts';
import { NetworkGuard } from '../../native-host/guards/network.ts';
import { parseSettings } from '../../native-host/protocol/settings.ts';
import { test } from '../fixtures/scratch.ts';

function fetchUrl(site, url, options = {}) {
  const guard = new NetworkGuard(parseSettings({ allowHosts: [`127.0.0.1:${site.port}`, `localhost:${site.port}`] }));
  return fetchWithGuard(guard, new URL(url), { signal: new AbortController().signal, maxBytes: 1000, ...options });
}

const serveRedirect = (site, path, location) =>
  site.file(path, '', 'text/plain', { status: 302, headers: { location } });

test('redirects are followed, with headers chosen again for each step', async ({ site }) => {
  const finalUrl = site.cross(site.file('/end', 'here', 'text/plain'));
  const response = await fetchUrl(site, serveRedirect(site, '/start', finalUrl), {
    headers: (url) => ({ cookie: `for=${url.hostname}` }),
  });
  expect([response.url.href, response.status, String(response.body)]).toEqual([finalUrl, 200, 'here']);
  expect(site.requests.map(({ headers }) => headers.cookie)).toEqual(['for=127.0.0.1', 'for=localhost']);
});

test('a redirect reaches neither a refused host nor another scheme, and a loop ends', async ({ site, forbidden }) => {
  await expect(fetchUrl(site, serveRedirect(site, '/a', forbidden.origin))).rejects.toMatchObject({
    code: 'private-host-blocked',
  });
  expect(forbidden.connections).toBe(0);
  await expect(fetchUrl(site, serveRedirect(site, '/b', 'data:,x'))).rejects.toMatchObject({ code: 'bad-url' });
  await expect(fetchUrl(site, serveRedirect(site, '/c', '/c'))).rejects.toThrow('redirects more than');
});

test.for([
  ['gzip', gzipSync],
  ['br', brotliCompressSync],
])('a %s body is decompressed, and the limit holds for what comes out', async ([encoding, compress], { site }) => {
  const serveEncoded = (path, body) =>
    site.file(path, body, 'text/plain', { headers: { 'content-encoding': encoding } });
  expect(String((await fetchUrl(site, serveEncoded('/small', compress('fox')))).body)).toBe('fox');
  expect((await fetchUrl(site, serveEncoded('/empty', ''))).body).toHaveLength(0);
  await expect(fetchUrl(site, serveEncoded('/big', compress('x'.repeat(5000))))).rejects.toMatchObject({
    code: 'too-large',
  });
});

test('a body that is cut short or never ends is an error, and an abort gives its own reason', async ({ site }) => {
  const truncatedUrl = site.route('/cut', (_request, response) => response.write('half', () => response.destroy()));
  await expect(fetchUrl(site, truncatedUrl)).rejects.toMatchObject({ code: 'network' });
  const unterminatedUrl = site.route('/endless', (_request, response) => response.write('more'));
  await expect(fetchUrl(site, unterminatedUrl, { timeoutMs: 200 })).rejects.toMatchObject({ code: 'timeout' });
  const abortController = new AbortController();
  const unresponsiveUrl = site.route('/silent', () => abortController.abort(new Error('enough')));
  await expect(fetchUrl(site, unresponsiveUrl, { signal: abortController.signal })).rejects.toThrow('enough');
});

test('https to a server that does not speak it is a network error', async ({ site }) => {
  await expect(fetchUrl(site, site.origin.replace('http', 'https'))).rejects.toMatchObject({ code: 'network' });
});
