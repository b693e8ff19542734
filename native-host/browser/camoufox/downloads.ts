/** Downloads Camoufox's files from their upstream URLs or from `camoufoxMirror`, through the operator's proxy. */
import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { type FetchOptions, type FetchResult, fetchWithGuard } from '../../guards/fetch.ts';
import { NetworkGuard } from '../../guards/network.ts';
import { VERSION } from '../../os/paths.ts';
import { quote } from '../../protocol/errors.ts';
import type { LaunchSettings } from '../../protocol/settings.ts';
import type { Progress } from '../../protocol/socket.ts';

export interface InstallJob {
  settings: LaunchSettings;
  report(progress: Progress): void;
  signal: AbortSignal;
}

const assetSchema = z.object({
  name: z.string(),
  browser_download_url: z.url(),
  size: z.number().optional(),
  /** Such as `sha256:…`. */
  digest: z.string().nullish(),
});
export type Asset = z.infer<typeof assetSchema>;

const METADATA_TIMEOUT_MS = 15_000;
const REPORT_INTERVAL_MS = 200;

/** The files of one GitHub release. `release` is `latest` or `tags/TAG`. */
export async function getReleaseAssets(repository: string, release: string, job: InstallJob): Promise<Asset[]> {
  const address = `https://api.github.com/repos/${repository}/releases/${release}`;
  const { body, url } = await fetchResource(address, job, { timeoutMs: METADATA_TIMEOUT_MS });
  try {
    return z.object({ assets: z.array(assetSchema) }).parse(JSON.parse(body.toString())).assets;
  } catch {
    throw new Error(`${quote(url.href)} does not describe a release`);
  }
}

/** Saves `asset` to `path`, and verifies it against the size and digest in its release metadata. */
export async function downloadAsset(asset: Asset, path: string, job: InstallJob): Promise<void> {
  const hash = createHash('sha256');
  let progress = 0;
  let reportedAt = 0;
  let failure = undefined as NodeJS.ErrnoException | undefined;
  async function* trackChunks(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    for await (const chunk of chunks) {
      hash.update(chunk);
      progress += chunk.length;
      if (Date.now() - reportedAt >= REPORT_INTERVAL_MS || progress === asset.size) {
        reportedAt = Date.now();
        job.report({ progress, total: asset.size, message: `Downloading ${asset.name}` });
      }
      yield chunk;
    }
  }
  await fetchResource(asset.browser_download_url, job, {
    timeoutMs: job.settings.bootstrapTimeoutMs,
    // Stored in `failure`, so that a full disk is not reported as a server error.
    sink: (body) => pipeline(body, trackChunks, createWriteStream(path)).catch((error) => void (failure = error)),
  });
  job.signal.throwIfAborted();
  if (failure?.syscall === 'write' || failure?.syscall === 'open') throw failure;
  if (failure || progress < (asset.size ?? 0)) throw new Error(`${asset.name} was cut off after ${progress} bytes`);
  if (asset.digest?.startsWith('sha256:') && asset.digest !== `sha256:${hash.digest('hex')}`)
    throw new Error(`${asset.name} does not have the checksum that its release gives`);
}

async function fetchResource(
  address: string,
  { settings, signal }: InstallJob,
  options: Partial<FetchOptions>,
): Promise<FetchResult> {
  const mirror = settings.camoufoxMirror?.replace(/\/*$/, '/');
  const url = new URL(mirror && !address.startsWith(mirror) ? address.replace(/^https?:\/\//, () => mirror) : address);
  const allowHosts = mirror ? [new URL(mirror).host] : [];
  const token = process.env.GITHUB_TOKEN;
  const response = await fetchWithGuard(new NetworkGuard({ ...settings, allowHosts, allowPrivateHosts: false }), url, {
    ...options,
    signal,
    maxBytes: 64 * 2 ** 20,
    // GitHub's API requires a user agent, and rate-limits requests without a token by IP address.
    headers: ({ origin }) => ({
      'user-agent': `reynard/${VERSION}`,
      ...(token && origin === 'https://api.github.com' && { authorization: `Bearer ${token}` }),
    }),
  });
  if (response.status !== 200) throw new Error(`${quote(url.href)} answered HTTP ${response.status}`);
  return response;
}
