/** Gets captions from the watch page, with the session's logins. */

import { parseExpressionAt } from 'acorn';
import { z } from 'zod';
import type { NetworkRequest } from '../../protocol/console.ts';
import { quote, ReynardError } from '../../protocol/errors.ts';
import { showCaptions } from '../../runtime/page-scripts/player.ts';
import type { Call } from '../../sessions/call.ts';
import type { TabOperation } from '../../sessions/operations/tab-operation.ts';
import { StatusError, type Visit, WorkTab } from '../../sessions/operations/work-tab.ts';
import { describeWall, detectWallInTab } from '../../sessions/reading/walls.ts';
import { createSiteFetch } from '../../sessions/resources/site-fetch.ts';
import { type Cue, parseCaptions } from './captions.ts';
import { type Captions, chooseTrack, listTrackLanguages } from './tracks.ts';

const MAX_CAPTION_BYTES = 20 * 2 ** 20;
const PLAYER_TIMEOUT_MS = 20_000;
const PLAYER_RETRY_INTERVAL_MS = 1000;

const captionTrack = z.object({ baseUrl: z.string(), languageCode: z.string(), kind: z.string().optional() });
const trackList = z.object({ captionTracks: z.array(captionTrack).optional() });
const playerResponse = z.object({
  playabilityStatus: z.object({ status: z.string(), reason: z.string().optional() }),
  videoDetails: z.object({ title: z.string() }).optional(),
  captions: z.object({ playerCaptionsTracklistRenderer: trackList.optional() }).optional(),
});

type CaptionTrack = z.output<typeof captionTrack>;
type PlayerResponse = z.output<typeof playerResponse>;

export async function fetchCaptionsFromPlayer(url: URL, languages: string[], call: Call): Promise<Captions> {
  const tab = new WorkTab(call);
  try {
    const { operation, video } = await tab.visit(url, async (visit) => ({
      ...visit,
      video: await readPlayerResponse(visit),
    }));
    const captionTracks = video.captions?.playerCaptionsTracklistRenderer?.captionTracks ?? [];
    const tracks = captionTracks.map((raw) => ({ raw, language: raw.languageCode, automatic: raw.kind === 'asr' }));
    const track = chooseTrack(tracks, languages);
    if (!track) throw createNoCaptionsError(video);
    const { raw, ...chosen } = track;
    const cues = (await downloadTrack(operation, raw)) ?? (await captureTrackResponse(operation, raw, url));
    if (cues) return { title: video.videoDetails?.title ?? '', ...chosen, available: listTrackLanguages(tracks), cues };
    throw new ReynardError(
      'blocked',
      'Captions withheld: the video has captions, and YouTube sent none. Install or update yt-dlp, import a login with camofox_cookies, or try later.',
    );
  } catch (error) {
    if (!(error instanceof StatusError) || error.status !== 429) throw error;
    throw new ReynardError('blocked', 'Captions withheld: YouTube is limiting requests (HTTP 429). Try later.');
  } finally {
    void tab.close();
  }
}

/** Parses the page's source, since its globals are inaccessible on some engines. */
async function readPlayerResponse({ operation, settling, response }: Visit): Promise<PlayerResponse> {
  const html = String((await operation.run(async () => response.body?.().catch(() => undefined))) ?? '');
  for (const { index, 0: assignment } of html.matchAll(/ytInitialPlayerResponse"?\]?\s*=\s*(?=\{)/g)) {
    try {
      const node = parseExpressionAt(html, index + assignment.length, { ecmaVersion: 'latest' });
      const { start, end } = (node.type === 'SequenceExpression' && node.expressions[0]) || node;
      return playerResponse.parse(JSON.parse(html.slice(start, end)));
    } catch {}
  }
  await settling.wait();
  const wall = await detectWallInTab(operation);
  if (wall)
    throw new ReynardError(
      'blocked',
      `Open the video with camofox_open first. ${describeWall(wall, operation.tab.driver.capabilities)}`,
    );
  throw new ReynardError('unsupported', 'The page has no recognized video metadata. Install or update yt-dlp.');
}

function createNoCaptionsError({ playabilityStatus: { status, reason = status } }: PlayerResponse): ReynardError {
  if (status === 'OK') return new ReynardError('no-match', 'This video has no captions, in any language.');
  if (!/LOGIN|AGE|CONTENT_CHECK/.test(status))
    return new ReynardError('navigate-failed', `The video cannot be played: ${quote(reason)}. Check the URL.`);
  return new ReynardError(
    'blocked',
    `Captions withheld: YouTube says ${quote(reason)}. Import a login with camofox_cookies.`,
  );
}

function parseCueBody(body: Buffer | undefined): Cue[] | undefined {
  const cues = parseCaptions(body?.toString() ?? '');
  return cues.length ? cues : undefined;
}

/** Without the token that only the player has, YouTube often returns HTTP 200 with an empty body. */
async function downloadTrack(operation: TabOperation, { baseUrl }: CaptionTrack): Promise<Cue[] | undefined> {
  const url = new URL(baseUrl, operation.tab.url);
  url.searchParams.set('fmt', 'json3');
  const fetched = await (await createSiteFetch(operation))(url, MAX_CAPTION_BYTES).catch(() => undefined);
  return fetched?.status === 200 ? parseCueBody(fetched.body) : undefined;
}

/** Enables the track in the player, and reads the response to the player's own request. */
async function captureTrackResponse(
  operation: TabOperation,
  { languageCode, kind }: CaptionTrack,
  video: URL,
): Promise<Cue[] | undefined> {
  const { tab, session } = operation;
  const triedRequests = new Set<NetworkRequest>();
  const isUntriedTrack = (request: NetworkRequest): boolean => {
    const { pathname, searchParams: query } = new URL(request.url);
    // An advertisement has captions too.
    const isSameVideoAndLanguage = query.get('v') === video.searchParams.get('v') && query.get('lang') === languageCode;
    const isSameTrack = (query.get('kind') === 'asr') === (kind === 'asr') && !query.has('tlang');
    return (
      pathname.endsWith('/timedtext') &&
      isSameVideoAndLanguage &&
      isSameTrack &&
      Boolean(request.endedAt) &&
      !triedRequests.has(request)
    );
  };
  // The network log is empty with `captureConsole` off.
  const requests = tab.network.requests;
  using _subscription = tab.listen((event) => event.type === 'requestFinished' && requests.push(event.request));
  const script = `(${showCaptions})(${JSON.stringify({ languageCode, kind })})`;
  const deadline = Date.now() + Math.min(PLAYER_TIMEOUT_MS, session.settings.navigationTimeoutMs);
  // A player that is still starting may have sent its request without the token, so an empty response is retried once.
  while (triedRequests.size < 2 && Date.now() < deadline) {
    await operation.run(async () => tab.driver.evaluate?.(script).catch(() => {}));
    const request = await operation.waitUntil(() => requests.findLast(isUntriedTrack), PLAYER_RETRY_INTERVAL_MS);
    if (!request) continue;
    const cues = parseCueBody(await operation.run(async () => request.body?.().catch(() => undefined)));
    if (cues) return cues;
    triedRequests.add(request);
  }
  return undefined;
}
