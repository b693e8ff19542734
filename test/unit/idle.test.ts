import { globSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { CAPABILITIES } from '../../native-host/browser/capabilities.ts';
import { hasLoadingLine, isLoadingText } from '../../native-host/runtime/loading-text.ts';
import { simulateWait } from '../fixtures/idle-simulator.ts';
import { readNdjson } from '../fixtures/ndjson.ts';

let lastId = 0;

/** The events of one request. It has no response or no end if that time is omitted. */
function createRequest(url, [startedAt, respondedAt, endedAt], fields = {}) {
  const request = { id: ++lastId, url, type: 'fetch', navigation: false };
  return [
    { at: startedAt, type: 'requestStarted', request: { ...request, navigation: fields.navigation ?? false } },
    { at: respondedAt, type: 'responseStarted', request: { ...request, status: 200, ...fields } },
    { at: endedAt, type: 'requestFinished', request: { ...request, status: 200, ...fields } },
  ].filter(({ at }) => at !== undefined);
}

const createChain = (count, latency) =>
  Array.from({ length: count }, (_, n) =>
    createRequest(`/rows?page=${n + 1}`, [2 + n * latency, (n + 1) * latency, (n + 1) * latency]),
  ).flat();
const assessUnchanged = () => 'unchanged';

test('an idle page takes one probe and one read', () => {
  expect(simulateWait([])).toMatchObject({ type: 'settled', at: 20 });
});

test('a chain of requests is read after its last response, or else is named', () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 30 }),
      fc.integer({ min: 5, max: 900 }),
      fc.constantFrom('view', 'content'),
      (count, latency, kind) => {
        const { type, readAt, pendingUrls, at } = simulateWait(createChain(count, latency), { goal: { kind } });
        if (count * latency < (kind === 'view' ? 1900 : 7900)) expect(type).toBe('settled');
        if (type === 'settled') expect(readAt).toBeGreaterThanOrEqual(count * latency);
        else expect(pendingUrls).toEqual([expect.stringContaining('/rows')]);
        expect(at).toBeLessThan(kind === 'view' ? 2100 : 8100);
      },
    ),
    { seed: 1, numRuns: 400 },
  );
});

test('a body is awaited after its headers, and an event stream is not', () => {
  expect(simulateWait(createRequest('/late', [1, 5, 1000]))).toMatchObject({ type: 'settled', readAt: 1016 });
  expect(simulateWait(createRequest('/late', [1, 5]))).toMatchObject({ type: 'timedOut', pendingUrls: ['/late'] });
  expect(simulateWait(createRequest('/events', [1, 5], { type: 'eventsource' }))).toMatchObject({
    type: 'settled',
    at: 20,
  });
});

test('a body that may never be reported as finished is awaited in full only if nothing has changed', () => {
  const fields = { mayNeverFinish: true };
  expect(simulateWait(createRequest('/save', [1, 5], fields))).toMatchObject({ type: 'settled', readAt: 605 });
  const assess = (time) => (time > 1000 ? 'complete' : 'unchanged');
  expect(simulateWait(createRequest('/save', [1, 5, 1000], fields), { assess })).toMatchObject({ readAt: 1016 });
});

test.for([
  ['nothing scheduled', [], {}, 20],
  ['late request events', [], { goal: { hasLateRequestEvents: true } }, 316],
  ['a timer', [], { page: { hasTimers: true } }, 616],
  ['an open channel', [{ at: -5000, type: 'channelOpened' }], {}, 616],
])('an action without effect on a page with %s', ([, events, options, expectedTime]) => {
  expect(simulateWait(events, { assess: assessUnchanged, ...options })).toMatchObject({
    type: 'settled',
    at: expectedTime,
  });
});

test('a message on a channel ends the wait for a reaction', () => {
  const assess = (time) => (time > 300 ? 'complete' : 'unchanged');
  expect(simulateWait([{ at: -1, type: 'channelOpened' }], { assess, changeTimes: [300] })).toMatchObject({ at: 320 });
});

test("an earlier action's request is named by a wait, awaited by nothing, and forgotten by the next action", () => {
  const events = createRequest('/report', [-3000]);
  expect(simulateWait(events, { goal: { isPassive: true } })).toMatchObject({ at: 20, pendingUrls: ['/report'] });
  expect(simulateWait(events)).toMatchObject({ type: 'settled', at: 20 });
});

test('missing content gets a longer timeout than present content', () => {
  const events = createRequest('/data', [1]);
  expect(simulateWait(events, { goal: { kind: 'content' } }).at).toBeLessThan(2100);
  expect(simulateWait(events, { goal: { kind: 'content' }, assess: () => 'loading' }).at).toBeGreaterThan(8000);
});

test('a navigation without a response times out, and one that loops is read', () => {
  expect(simulateWait(createRequest('/slow', [1], { navigation: true }))).toMatchObject({
    type: 'navigationTimedOut',
    at: 30_001,
  });
  const loop = Array.from({ length: 500 }, (_, n) => [
    ...createRequest('/again', [n * 12, n * 12 + 5, n * 12 + 6], { navigation: true }),
    { at: n * 12 + 8, type: 'topDocumentAttached', url: '/again' },
  ]);
  const { readAt, at } = simulateWait(loop.flat());
  expect([readAt, at].every((time) => time < 500)).toBe(true);
});

test.for([
  ['Loading', true],
  ['Saving changes…', true],
  ['Processing', false],
  ['Processing fee', false],
  ['Loading dock', false],
])('%j says that the page is busy: %s', ([text, expected]) => {
  const lines = [`Title\n${text}`, `+ checkbox "${text}" [e1]`];
  expect([isLoadingText(text), ...lines.map(hasLoadingLine)]).toEqual([expected, expected, expected]);
});

describe.for(
  globSync(join(import.meta.dirname, '../fixtures/idle-streams/*')).map((path) => [basename(path, '.ndjson'), path]),
)('the recorded events of %s', ([engine, file]) => {
  const streams = Map.groupBy(readNdjson(file), ({ path }) => path);
  const { hasLateRequestEvents } = CAPABILITIES[engine];

  /** Delays the browser's and the extension's events independently. Each source keeps its own order. */
  function reorderEvents(events, delays) {
    const lastTimes = new Map();
    return events.map((event, index) => {
      const isFromExtension = /Attached|Detached/.test(event.type);
      // A request follows the end of the one before it too closely for a delay to come between them.
      const delay = isFromExtension ? delays[index % delays.length] : delays[0];
      lastTimes.set(isFromExtension, Math.max(lastTimes.get(isFromExtension) ?? 0, event.at + delay));
      return { ...event, at: lastTimes.get(isFromExtension) };
    });
  }

  test.for([
    ['/start', 'settled'],
    ['/moved', 'settled'],
    ['/framed', 'settled'],
    ['/empty', 'settled'],
    ['/file.zip', 'settled'],
    ['/reset', 'navigationFailed'],
  ])('for %s end as %s in any order', ([path, expectedType]) => {
    const delayLists = fc.array(fc.integer({ min: 0, max: 250 }), { minLength: 8, maxLength: 8 });
    fc.assert(
      fc.property(delayLists, (delays) => {
        const events = reorderEvents(streams.get(path), delays);
        const download = events.find(({ type }) => type === 'downloadStarted');
        const allEvents = download ? [...events, { at: download.at + 50, type: 'downloadFinished' }] : events;
        const { type, readAt, at } = simulateWait(allEvents, {
          page: { isLeaving: true },
          goal: { hasLateRequestEvents },
        });
        expect(type).toBe(expectedType);
        const lastDocument = events.findLast((event) => event.type === 'topDocumentAttached');
        if (type === 'settled') expect(readAt).toBeGreaterThanOrEqual((download ?? lastDocument)?.at ?? 0);
        expect(at).toBeLessThan(events.at(-1).at + 1400);
      }),
      { seed: 1, numRuns: 150 },
    );
  });
});
