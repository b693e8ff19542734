/** A video's address, and which of its caption tracks to take. */
import { parseWebUrl } from '../../guards/addresses.ts';
import { quote, ReynardError } from '../../protocol/errors.ts';
import type { Cue } from './captions.ts';

export interface Track {
  language: string;
  /** Made by speech recognition. */
  automatic: boolean;
}

export interface Captions extends Track {
  title: string;
  /** The languages that the video has captions in. */
  available: string[];
  cues: Cue[];
}

const VIDEO_ID = /^[\w-]{11}$/;
const YOUTUBE = /(^|\.)(youtube\.com|youtube-nocookie\.com|youtu\.be)$/;

/** The watch page at `origin` for any of YouTube's addresses of a video, or for its id. */
export function watchUrl(input: string, origin: string): URL {
  const id = VIDEO_ID.test(input.trim()) ? input.trim() : idIn(parseWebUrl(input), origin);
  if (id && VIDEO_ID.test(id)) return new URL(`/watch?v=${id}`, origin);
  throw new ReynardError(
    'bad-url',
    `${quote(input)} is not a YouTube video. Give an address such as https://www.youtube.com/watch?v=ID.`,
  );
}

function idIn(url: URL, origin: string): string | undefined {
  if (!YOUTUBE.test(url.hostname) && url.origin !== origin) return undefined;
  const inPath = url.hostname === 'youtu.be' ? /^\/([^/]+)/ : /^\/(?:embed|shorts|live|v)\/(?!videoseries)([^/]+)/;
  return inPath.exec(url.pathname)?.[1] ?? url.searchParams.get('v') ?? undefined;
}

/** Whether two tags name one language, whatever the region. */
export function isLanguage(one: string, other: string): boolean {
  const base = (tag: string): string => tag.toLowerCase().replace(/[-_].*/, '');
  return base(one) === base(other);
}

/** The first wanted language that there is, and else the spoken one. A person's captions come before a machine's. */
export function chooseTrack<T extends Track>(tracks: T[], wanted: string[]): T | undefined {
  const best = tracks.toSorted((a, b) => Number(a.automatic) - Number(b.automatic));
  const spoken = tracks.find(({ automatic }) => automatic)?.language ?? 'en';
  for (const tag of [...wanted, spoken]) {
    const alike = best.filter(({ language }) => isLanguage(language, tag));
    const exact = alike.find(({ language, automatic }) => !automatic && language.toLowerCase() === tag.toLowerCase());
    if (alike.length) return exact ?? alike[0];
  }
  return best[0];
}

export function languagesOf(tracks: Track[]): string[] {
  return [...new Set(tracks.map(({ language }) => language))];
}
