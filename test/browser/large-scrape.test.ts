import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../fixtures/browser.ts';
import { readNdjson } from '../fixtures/ndjson.ts';

test('500 pages, some slow, missing or redirecting, give 500 correct lines while memory stays flat', {
  timeout: 600_000,
}, async ({ newAgent, ownStateDir, site, workspace }) => {
  const agent = newAgent({ stateDir: ownStateDir });
  const padding = '<p>Words that fill the page.</p>'.repeat(300);
  const expected = Array.from({ length: 500 }, (_, n) => {
    const url = `${site.origin}/item/${n}`;
    if (n % 50 === 7) return { url, httpStatus: 404, error: { code: 'navigate-failed', message: expect.any(String) } };
    const isRedirected = n % 25 === 3;
    const html = `<html lang=en><h1>Item ${n}</h1><b>$1,${String(n).padStart(3, '0')}.50</b>${padding}`;
    const finalUrl = site.page(html, {
      path: isRedirected ? `/moved/${n}` : `/item/${n}`,
      delay: n % 50 === 11 ? 400 : 0,
    });
    if (isRedirected) site.file(`/item/${n}`, '', 'text/plain', { status: 302, headers: { location: finalUrl } });
    return { url, ...(isRedirected && { finalUrl }), httpStatus: 200, data: { title: `Item ${n}`, price: 1000.5 + n } };
  });
  const readRecords = () => readNdjson(join(workspace, 'out.ndjson'));
  const samples = [];
  const sampleMemory = async () => {
    const { host, engines } = (await agent.call('status')).value;
    return {
      host: host.memoryMb,
      browser: engines[0].memoryMb ?? 0,
      lines: readRecords().length,
    };
  };
  const { value } = await agent.call(
    'scrape',
    {
      urls: expected.map(({ url }) => url),
      schema: { properties: { title: { selector: 'h1' }, price: { selector: 'b', type: 'number' } } },
      outputPath: 'out.ndjson',
    },
    { onProgress: ({ progress, total }) => total === 500 && progress % 40 === 0 && samples.push(sampleMemory()) },
  );
  const compareByUrl = (a, b) => a.url.localeCompare(b.url);
  expect(readRecords().sort(compareByUrl)).toEqual(expected.sort(compareByUrl));
  expect(value).toMatchObject({ scraped: 490, failed: 10, notTried: 0 });
  expect(value.records).toHaveLength(6);
  const resolvedSamples = await Promise.all(samples);
  expect(resolvedSamples[0].lines).toBeGreaterThanOrEqual(40);
  // Garbage collection makes memory usage oscillate, so the minimums after the warm-up samples are compared.
  const getMinimumMemory = (sampleRange, kind) => Math.min(...sampleRange.map((sample) => sample[kind]));
  expect(getMinimumMemory(resolvedSamples.slice(8), 'host')).toBeLessThan(
    getMinimumMemory(resolvedSamples.slice(4, 8), 'host') * 1.3,
  );
  // Firefox defers garbage collection while the machine is under load.
  expect(getMinimumMemory(resolvedSamples.slice(8), 'browser')).toBeLessThanOrEqual(
    getMinimumMemory(resolvedSamples.slice(4, 8), 'browser') * 1.5,
  );
});
