import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseCaptions } from '../../native-host/tools/transcript/captions.ts';
import { buildWatchUrl, chooseTrack } from '../../native-host/tools/transcript/tracks.ts';

const word = fc.oneof(
  fc.stringMatching(/^[a-z]{1,5}$/),
  fc.constantFrom('no', 'R&D', '<3', '"hi"', "it's", '狐', '🦊', '-->'),
);
const cuesArbitrary = fc
  .array(fc.array(word, { minLength: 1, maxLength: 4 }), { minLength: 2, maxLength: 12 })
  .map((lines) => lines.map((words, index) => ({ startMs: index * 1_234_560, text: words.join(' ') })));
const escapeEntities = (text) => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
const formatTimestamp = (ms) => new Date(ms).toISOString().slice(11, 23);
const formatVttCue = (startMs, ...lines) =>
  `${formatTimestamp(startMs)} --> ${formatTimestamp(startMs + 10)} align:start\n${lines.join('\n')}\n\n`;

const SERIALIZERS = {
  json3: (cues) =>
    JSON.stringify({
      events: cues.flatMap(({ startMs, text }) => [
        { tStartMs: startMs, segs: text.split(/(?= )/).map((utf8) => ({ utf8 })) },
        { tStartMs: startMs + 5, aAppend: 1, segs: [{ utf8: '\n' }] },
      ]),
    }),
  WebVTT: (cues) =>
    `\ufeffWEBVTT\n\nNOTE made up\n\n${cues.map(({ startMs, text }, n) => `${n}\n${formatVttCue(startMs, `<v Ann>${escapeEntities(text)}`)}`).join('')}`.replaceAll(
      '\n',
      '\r\n',
    ),
  'rolling WebVTT': (cues) =>
    `WEBVTT\nKind: captions\n\n${cues
      .map(({ startMs, text }, index) => {
        const timedText = escapeEntities(text).replace(
          / \S+/g,
          (next) => `<${formatTimestamp(startMs)}><c>${next}</c>`,
        );
        return (
          formatVttCue(startMs, escapeEntities(cues[index - 1]?.text ?? ' '), timedText) +
          formatVttCue(startMs + 900, escapeEntities(text), ' ')
        );
      })
      .join('')}`,
  'XML with text': (cues) =>
    `<?xml version="1.0"?><transcript><text start="0"/>${cues.map(({ startMs, text }) => `<text start="${startMs / 1000}" dur="1">${escapeEntities(escapeEntities(text))}</text>`).join('')}</transcript>`,
  'XML with p': (cues) =>
    `<timedtext format="3"><head><ws id="0"/></head><body>${cues.map(({ startMs, text }) => `<p t="${startMs}" d="1"><s>${escapeEntities(text)}</s></p><p t="1" a="1"/>`).join('')}</body></timedtext>`,
};

test.for(Object.keys(SERIALIZERS))('%s gives back what was said, once, with real repeats kept', (format) => {
  const repeatedCuesArbitrary = cuesArbitrary.map((cues) => [...cues, { startMs: 80_000_000, text: cues.at(-1).text }]);
  fc.assert(
    fc.property(
      fc.oneof(cuesArbitrary, repeatedCuesArbitrary),
      (cues) => void expect(parseCaptions(SERIALIZERS[format](cues))).toEqual(cues),
    ),
    { seed: 6 },
  );
});

test('text that is cut off or is no captions gives only well-formed cues', () => {
  const truncatedArbitrary = fc
    .tuple(cuesArbitrary, fc.constantFrom(...Object.values(SERIALIZERS)), fc.nat(400))
    .map(([cues, serialize, endIndex]) => serialize(cues).slice(0, endIndex));
  fc.assert(
    fc.property(fc.oneof(truncatedArbitrary, fc.string(), fc.json()), (body) =>
      parseCaptions(body).every(({ startMs, text }) => Number.isFinite(startMs) && /^\S(.*\S)?$/.test(text)),
    ),
    { seed: 6, numRuns: 500 },
  );
  expect(parseCaptions('<html><p>Sorry, too many requests</p></html>')).toEqual([]);
});

test('every form of address leads to the watch page, and other addresses are refused', () => {
  const origin = 'https://www.youtube.com';
  const id = '-bcdefghij_';
  const paths = [
    `m.youtube.com/watch?list=PL1&v=${id}`,
    `youtu.be/${id}?t=4`,
    `www.youtube-nocookie.com/embed/${id}`,
    `youtube.com/shorts/${id}/`,
  ];
  for (const input of [id, ...paths]) expect(buildWatchUrl(input, origin).href).toBe(`${origin}/watch?v=${id}`);
  for (const input of [
    `https://notyoutube.com/watch?v=${id}`,
    'youtube.com/playlist?list=PL1',
    'youtube.com/embed/videoseries',
  ])
    expect(() => buildWatchUrl(input, origin)).toThrow('is not a YouTube video');
});

test("a person's captions come first, in the requested language or else the spoken one", () => {
  const tracks = [
    { language: 'ar', automatic: false },
    { language: 'pt', automatic: true },
    { language: 'pt-PT', automatic: false },
    { language: 'pt-BR', automatic: false },
  ];
  expect(
    [['fr', 'ar'], ['pt-br'], ['fr'], []].map((requestedLanguages) => chooseTrack(tracks, requestedLanguages).language),
  ).toEqual(['ar', 'pt-BR', 'pt-PT', 'pt-PT']);
});
