/** Parses the caption formats that YouTube serves: json3, WebVTT, and two XML formats. */
import { decodeHTML } from 'entities/decode';
import { type DefaultTreeAdapterTypes as Dom, parseFragment, defaultTreeAdapter as tree } from 'parse5';
import { z } from 'zod';

export interface Cue {
  startMs: number;
  text: string;
}

/** A cue as displayed, including the lines that a rolling caption repeats from the previous cue. */
interface DisplayedCue {
  startMs: number;
  lines: string[];
}

const json3Schema = z.object({
  events: z.array(
    z.object({
      tStartMs: z.number().default(0),
      segs: z.array(z.object({ utf8: z.string().default('') })).default([]),
    }),
  ),
});

/** Returns an empty array if `body` contains no captions. */
export function parseCaptions(body: string): Cue[] {
  const text = body.trim();
  const parseFormat = text.startsWith('{') ? parseJson3 : text.startsWith('WEBVTT') ? parseVtt : parseXml;
  const displayedCues = parseFormat(text)
    .map(({ startMs, lines }) => ({
      startMs,
      lines: lines.map((line) => line.replace(/\s+/g, ' ').trim()).filter(Boolean),
    }))
    .filter(({ startMs, lines }) => lines.length > 0 && Number.isFinite(startMs));
  return removeRollingRepeats(displayedCues).flatMap(({ startMs, lines }) =>
    lines.length ? { startMs, text: lines.join(' ') } : [],
  );
}

function parseJson3(text: string): DisplayedCue[] {
  try {
    const { events } = json3Schema.parse(JSON.parse(text));
    return events.map(({ tStartMs, segs }) => ({
      startMs: tStartMs,
      lines: segs
        .map(({ utf8 }) => utf8)
        .join('')
        .split('\n'),
    }));
  } catch {
    return [];
  }
}

function parseVtt(text: string): DisplayedCue[] {
  // Only an empty line ends a cue. Automatic captions contain lines of one space.
  const blocks = text.replace(/\r\n?/g, '\n').split(/\n{2,}/);
  return blocks.flatMap((block) => {
    const timing = /^(?:(\d+):)?(\d\d):(\d\d)\.(\d{3})[ \t]+-->.*$/m.exec(block);
    if (!timing) return [];
    const [hours = 0, minutes = 0, seconds = 0, ms = 0] = timing.slice(1).map((part) => Number(part ?? 0));
    const lines = block.slice(timing.index + timing[0].length).split('\n');
    return {
      startMs: ((hours * 60 + minutes) * 60 + seconds) * 1000 + ms,
      lines: lines.map((line) => decodeHTML(line.replace(/<[^<>]*>/g, ''))),
    };
  });
}

function parseXml(text: string): DisplayedCue[] {
  const displayedCues: DisplayedCue[] = [];
  const visitNode = (node: Dom.ChildNode): string => {
    if (!tree.isElementNode(node)) return tree.isTextNode(node) ? node.value : '';
    const time = node.attrs.find(({ name }) => ['text start', 'p t'].includes(`${node.tagName} ${name}`));
    if (!time) return node.tagName === 'br' ? '\n' : node.childNodes.map(visitNode).join('');
    const isLegacyFormat = time.name === 'start';
    const cue: DisplayedCue = { startMs: Math.round(Number(time.value) * (isLegacyFormat ? 1000 : 1)), lines: [] };
    displayedCues.push(cue);
    const cueText = node.childNodes.map(visitNode).join('');
    // The older format contains HTML that is escaped twice.
    cue.lines = (isLegacyFormat ? decodeHTML(cueText.replace(/<\/?(font|[biu])\b[^<>]*>/g, '')) : cueText).split('\n');
    return '';
  };
  parseFragment(text).childNodes.forEach(visitNode);
  return displayedCues;
}

/** Rolling captions begin each cue with the last lines of the previous one. In other captions, repeats are kept. */
function removeRollingRepeats(displayedCues: DisplayedCue[]): DisplayedCue[] {
  const repeatedLineCounts = displayedCues.map(({ lines }, index) => {
    const previousLines = displayedCues[index - 1]?.lines ?? [];
    let count = Math.min(previousLines.length, lines.length, 4);
    while (count && previousLines.slice(-count).join('\n') !== lines.slice(0, count).join('\n')) count--;
    return count;
  });
  const rollingCueCount = displayedCues.filter(
    ({ lines }, index) => repeatedLineCounts[index] && lines.length > 1,
  ).length;
  if (rollingCueCount * 5 < displayedCues.length) return displayedCues;
  return displayedCues.map(({ startMs, lines }, index) => ({ startMs, lines: lines.slice(repeatedLineCounts[index]) }));
}
