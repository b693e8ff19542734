/** Gets captions with yt-dlp, which reaches the network only through the session's guard. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempDisposable, readdir, readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { startProxy } from '../../guards/proxy.ts';
import { killProcessGroup } from '../../os/processes.ts';
import { raceWithSignal } from '../../runtime/waiting.ts';
import type { Call } from '../../sessions/call.ts';
import { parseCaptions } from './captions.ts';
import { type Captions, chooseTrack, listTrackLanguages, type Track } from './tracks.ts';

const YT_DLP_TIMEOUT_MS = 60_000;
/** Other environment variables could set a proxy, or list hosts that bypass the session's proxy. */
const INHERITED_ENV_VARIABLES =
  /^(PATH|PATHEXT|HOME|USERPROFILE|APPDATA|SYSTEMROOT|LANG|LC_ALL|TMPDIR|TE?MP|SSL_CERT_(FILE|DIR)|ELECTRON_RUN_AS_NODE)$/i;
/** Earlier yt-dlp releases, which distributions still ship, reject the `--js-runtimes` option. */
const MIN_JS_RUNTIMES_VERSION = '2025.11.12';

const formats = z.record(z.string(), z.array(z.object({ url: z.string().default('') }))).nullish();
const videoInfo = z.object({ title: z.string().default(''), subtitles: formats, automatic_captions: formats });

/** Throws a plain `Error` with yt-dlp's message if it returns no captions. */
export async function fetchCaptionsWithYtDlp(
  program: string,
  url: URL,
  languages: string[],
  call: Call,
): Promise<Captions> {
  const signal = AbortSignal.any([call.signal, AbortSignal.timeout(YT_DLP_TIMEOUT_MS)]);
  await using directory = await mkdtempDisposable(join(tmpdir(), 'captions-'));
  const temporaryDirectory = directory.path;
  const proxy = await startProxy(call.session.scope.network);
  try {
    const version = await runProgram(program, ['--ignore-config', '--version'], temporaryDirectory, signal);
    const commonArgs = [
      ...['--ignore-config', '--no-cache-dir', '--no-playlist', '--skip-download', '--ignore-no-formats-error'],
      ...['--proxy', proxy.url.replace('socks5:', 'socks5h:'), '--socket-timeout', '15', '--retries', '1'],
      ...(version >= MIN_JS_RUNTIMES_VERSION ? ['--js-runtimes', `node:${process.execPath}`] : []),
    ];
    const json = await runProgram(
      program,
      [...commonArgs, '--dump-single-json', '--', url.href],
      temporaryDirectory,
      signal,
    );
    const info = videoInfo.parse(JSON.parse(json));
    const tracks = [...listTracks(info.subtitles, false), ...listTracks(info.automatic_captions, true)];
    const track = chooseTrack(tracks, languages);
    if (!track) throw new Error('it listed no captions');
    await writeFile(join(temporaryDirectory, 'info.json'), json);
    const downloadArgs = [
      ...['--load-info-json', 'info.json', track.automatic ? '--write-auto-subs' : '--write-subs'],
      ...['--sub-langs', track.key, '--sub-format', 'json3/srv3/vtt/srv1', '--output', 'captions'],
    ];
    await runProgram(program, [...commonArgs, ...downloadArgs], temporaryDirectory, signal);
    const file = (await readdir(temporaryDirectory)).find((name) => name.startsWith('captions.'));
    const cues = file ? parseCaptions(await readFile(join(temporaryDirectory, file), 'utf8')) : [];
    if (!cues.length) throw new Error('it returned empty captions');
    return {
      title: info.title,
      language: track.language,
      automatic: track.automatic,
      available: listTrackLanguages(tracks),
      cues,
    };
  } finally {
    proxy.close();
  }
}

/** Excludes live chat, and the machine translations that YouTube offers for every language. */
function listTracks(formatsByLanguage: z.output<typeof formats>, automatic: boolean): (Track & { key: string })[] {
  return Object.entries(formatsByLanguage ?? {})
    .filter(([key, [first]]) => /^(?!live_chat$|all$)[a-z][\w-]*$/i.test(key) && !/[?&]tlang=/.test(first?.url ?? ''))
    .map(([key]) => ({ key, language: key.replace(/-orig$/, ''), automatic }));
}

async function runProgram(program: string, args: string[], cwd: string, signal: AbortSignal): Promise<string> {
  signal.throwIfAborted();
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED_ENV_VARIABLES.test(name)));
  // Uses a separate process group, since the packaged program and its script runtime are additional processes.
  const detached = process.platform !== 'win32';
  const child = spawn(program, args, { cwd, env, detached, windowsHide: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const killChild = (): void => void (child.pid && killProcessGroup(child.pid));
  signal.addEventListener('abort', killChild);
  try {
    const completion = Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
    const [stdoutText, stderrText, [exitCode]] = await raceWithSignal(completion, signal);
    if (exitCode !== 0) throw new Error(/^ERROR: (.*)/m.exec(stderrText)?.[1] ?? stderrText.trim().split('\n').at(-1));
    return stdoutText;
  } finally {
    signal.removeEventListener('abort', killChild);
  }
}
