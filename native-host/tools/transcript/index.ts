import { z } from 'zod';
import { findExecutable } from '../../browser/supervision/find-executable.ts';
import { getErrorMessage, quote } from '../../protocol/errors.ts';
import { formatCount } from '../../runtime/text.ts';
import { ensureHostAllowed } from '../../sessions/operations/navigate.ts';
import { getSiteOrigin } from '../search/sites.ts';
import { defineTool, type ToolCall } from '../tool.ts';
import { buildWatchUrl, type Captions, isSameLanguage } from './tracks.ts';

interface SourcedCaptions extends Captions {
  source: 'yt-dlp' | 'browser';
}

export interface TranscriptResult extends SourcedCaptions {
  url: string;
  /** No track matched `languages`, so the captions are in the video's own language. */
  otherLanguage: boolean;
}

export const transcript = defineTool({
  name: 'camofox_transcript',
  description: "A YouTube video's captions. Not for other sites.",
  annotations: { readOnlyHint: true },
  positionals: ['url', 'languages'],
  input: z.strictObject({ url: z.string(), languages: z.array(z.string().max(100)).max(20).optional() }),
  budget: ({ maxExtractChars }) => maxExtractChars,

  async run({ url, languages = [] }, call): Promise<TranscriptResult> {
    const videoUrl = buildWatchUrl(url, getSiteOrigin('youtube', call.session.settings));
    const requestedLanguages = languages.flatMap((tags) => tags.match(/[^\s,]+/g) ?? []);
    await ensureHostAllowed(call, videoUrl);
    const captions = await fetchCaptions(videoUrl, requestedLanguages, call);
    const otherLanguage =
      requestedLanguages.length > 0 && !requestedLanguages.some((tag) => isSameLanguage(tag, captions.language));
    return { url: videoUrl.href, ...captions, otherLanguage };
  },

  render({ title, language, automatic, available, cues, source, otherLanguage }) {
    const kind = `${quote(language, 40)}${automatic ? ' (automatic)' : ''}`;
    const availableText = otherLanguage
      ? ` None of languages is there. It has ${quote(available.join(', '), 400)}.`
      : '';
    return {
      head: `${quote(title)}: ${formatCount(cues.length, 'caption')} in ${kind}, from ${source === 'browser' ? 'the browser' : source}.${availableText}`,
      content: cues.map(({ startMs, text }) => `[${formatTimestamp(startMs)}] ${text}`).join('\n'),
    };
  },
});

/** yt-dlp lacks the session's logins and omits inaccessible tracks, so only the page can rule out captions. */
async function fetchCaptions(url: URL, languages: string[], call: ToolCall): Promise<SourcedCaptions> {
  const { settings } = call.session;
  const program = settings.ytDlpPath ?? findExecutable({ commands: ['yt-dlp'], mac: [], windows: [] });
  if (program) {
    call.progress({ progress: 0, total: 2, message: 'Asking yt-dlp' });
    const { fetchCaptionsWithYtDlp } = await import('./yt-dlp.ts');
    try {
      return { ...(await fetchCaptionsWithYtDlp(program, url, languages, call)), source: 'yt-dlp' };
    } catch (error) {
      call.signal.throwIfAborted();
      call.notices.add(`yt-dlp brought no captions (${quote(getErrorMessage(error))}), so the browser was asked.`);
    }
  }
  call.progress({ progress: 1, total: 2, message: 'Opening the video' });
  const { fetchCaptionsFromPlayer } = await import('./player.ts');
  return { ...(await fetchCaptionsFromPlayer(url, languages, call)), source: 'browser' };
}

function formatTimestamp(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  const minutesAndSeconds = [Math.floor(seconds / 60) % 60, seconds % 60]
    .map((part) => String(part).padStart(2, '0'))
    .join(':');
  return seconds < 3600 ? minutesAndSeconds : `${Math.floor(seconds / 3600)}:${minutesAndSeconds}`;
}
