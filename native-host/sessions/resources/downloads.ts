/** Moves downloads into a persistent directory, with sanitized names and without overwriting files. */
import { constants, lstatSync } from 'node:fs';
import { copyFile, mkdir, realpath, rm, stat } from 'node:fs/promises';
import { join, parse } from 'node:path';
import sanitize from 'sanitize-filename';
import type { Download } from '../../browser/driver.ts';
import { getEndpoint } from '../../guards/addresses.ts';
import { fetchWithGuard } from '../../guards/fetch.ts';
import type { NetworkRequest } from '../../protocol/console.ts';
import { getErrorMessage, quote } from '../../protocol/errors.ts';
import { pause } from '../../runtime/waiting.ts';
import type { Tab } from '../../tab/tab.ts';
import type { Session } from '../session.ts';
import { getCookieHeader } from './site-fetch.ts';

const MAX_DOWNLOADS = 200;
const MAX_BYTES = 4 * 2 ** 30;
const SIZE_POLL_MS = 250;
/** File systems allow 255 bytes. The rest is for a copy number. */
const MAX_NAME_BYTES = 245;
const MAX_EXTENSION_LENGTH = 16;
const STATUS_TIMEOUT_MS = 1500;
/** How long after its last byte a complete download may still be reported. */
const COMPLETION_TIMEOUT_MS = 5000;
/** How far the report of a request may trail its first bytes. */
const REPORT_DELAY_MS = 1000;

export class Downloads {
  readonly #directory: string;
  /** Real paths, by the path reported in the reply. */
  readonly #paths = new Map<string, string>();
  #count = 0;

  constructor(directory: string) {
    this.#directory = directory;
  }

  /** The real path of a file that this session downloaded, or undefined. Other sessions use the same directory. */
  resolve(path: string): string | undefined {
    const realPath = this.#paths.get(path);
    // The file may have been replaced by a symlink since.
    return realPath && lstatSync(realPath, { throwIfNoEntry: false })?.isFile() ? realPath : undefined;
  }

  /** Saves `download` and resolves to a notice for the reply. Never rejects. */
  async saveDownload(download: Download, tab: Tab, session: Session): Promise<string> {
    const name = quote(download.name, 4096);
    download.finished.catch(() => {});
    if (++this.#count > MAX_DOWNLOADS) {
      download.cancel();
      // Reported once, since a page can start any number.
      return this.#count === MAX_DOWNLOADS + 1
        ? `Downloads are refused from here on: a session takes ${MAX_DOWNLOADS}.`
        : '';
    }
    try {
      const source = await waitWithinLimit(download, tab, session);
      if (!source) {
        download.cancel();
        // Stock Firefox cannot cancel a download, so its connection is closed.
        if (!tab.driver.capabilities.cancelsDownloads && /^https?:/.test(download.url))
          session.scope.network.disconnect(getEndpoint(new URL(download.url)));
        return `The download ${name} was stopped: it exceeds the limit of 4 GiB.`;
      }
      try {
        const path = await this.#copyToDirectory(source, download.name);
        return `Downloaded ${quote(path, 4096)} (${(await stat(path)).size} bytes).`;
      } finally {
        await rm(source, { force: true });
      }
    } catch (error) {
      const isBrowserFailure = /cancel|NS_ERROR|NS_BINDING/i.test(getErrorMessage(error));
      const recoveryHint = tab.isInputBlocked
        ? ` The browser's alert now blocks clicks in tab ${tab.id}: use "refresh".`
        : '';
      return `The download ${name} failed: ${isBrowserFailure ? await explainFailure(download, tab, session) : quote(getErrorMessage(error))}. No file was kept.${recoveryHint}`;
    }
  }

  async #copyToDirectory(source: string, suggestedName: string): Promise<string> {
    await mkdir(this.#directory, { recursive: true, mode: 0o700 });
    const { stem, extension } = splitSafeName(suggestedName);
    for (let copyNumber = 0; ; copyNumber++) {
      const path = join(this.#directory, `${stem}${copyNumber ? ` (${copyNumber})` : ''}${extension}`);
      try {
        await copyFile(source, path, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
        this.#paths.set(path, await realpath(path));
        return path;
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      }
    }
  }
}

function splitSafeName(suggestedName: string): { stem: string; extension: string } {
  const { name, ext } = parse(
    sanitize(suggestedName).replace(/^[.\s-]+|[\u202a-\u202e\u2066-\u2069]/g, '') || 'download',
  );
  const extension = ext.slice(0, MAX_EXTENSION_LENGTH);
  const { read } = new TextEncoder().encodeInto(name, new Uint8Array(MAX_NAME_BYTES - Buffer.byteLength(extension)));
  return { stem: name.slice(0, read), extension };
}

function findDownloadRequest({ url }: Download, { network }: Tab): NetworkRequest | undefined {
  return [network.navigation, ...network.requests.toReversed()].find((request) => request?.url === url);
}

/** Resolves to the finished file, or to undefined as soon as the declared or received size exceeds the limit. */
async function waitWithinLimit(download: Download, tab: Tab, session: Session): Promise<string | undefined> {
  for (let idlePollCount = 0; ;) {
    const request = findDownloadRequest(download, tab);
    const size = Math.max(request?.contentLength ?? 0, await download.getReceivedBytes());
    if (size > MAX_BYTES) return undefined;
    // Camoufox reports no failed transfer until its error alert is dismissed, which no driver can do.
    const hasTransferEnded =
      !tab.driver.capabilities.reportsBrokenDownloads &&
      request &&
      session.scope.network.hasTransferEnded(getEndpoint(new URL(request.url)), request.startedAt - REPORT_DELAY_MS);
    idlePollCount = hasTransferEnded ? idlePollCount + 1 : 0;
    if (idlePollCount * SIZE_POLL_MS > COMPLETION_TIMEOUT_MS) {
      download.cancel();
      tab.isInputBlocked = true;
      throw new Error('canceled');
    }
    const path = await Promise.race([download.finished, pause(SIZE_POLL_MS)]);
    if (!path) continue;
    if ((await stat(path)).size <= MAX_BYTES) return path;
    return void (await rm(path, { force: true }));
  }
}

/** Browsers report each failure as a cancellation, and Chromium reports no response for a link with `download`. */
async function explainFailure(download: Download, tab: Tab, session: Session): Promise<string> {
  const guardError = /^https?:/.test(download.url) && session.scope.network.failureOf(download.url);
  if (guardError) return guardError.message.replace(/\.$/, '');
  const status = findDownloadRequest(download, tab)?.status ?? (await getHeadStatus(download, tab, session));
  return status >= 400 ? `the server answers HTTP ${status}` : 'the transfer ended before the file was complete';
}

/** Zero if the status is unknown. A HEAD request cannot repeat an action, as a second GET might. */
async function getHeadStatus({ url }: Download, { driver }: Tab, session: Session): Promise<number> {
  const { context } = driver;
  if (!context) return 0;
  const pageHost = URL.parse(driver.getUrl())?.hostname;
  const options = {
    method: 'HEAD' as const,
    signal: session.ended,
    maxBytes: 0,
    timeoutMs: STATUS_TIMEOUT_MS,
    headers: (address: URL) => (address.hostname === pageHost ? getCookieHeader(context, address) : {}),
  };
  const { status } = await fetchWithGuard(session.scope.network, new URL(url), options).catch(() => ({ status: 0 }));
  // These statuses reject the HEAD method, and do not describe the file.
  return status === 405 || status === 501 ? 0 : status;
}
