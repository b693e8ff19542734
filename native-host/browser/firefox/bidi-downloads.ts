/** Downloads on stock Firefox, whose download events are incomplete. */
import { readdir, rm, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Page } from 'playwright-core';
import { pause } from '../../runtime/waiting.ts';
import type { Download } from '../driver.ts';
import { getLargestFileSize } from '../playwright/downloads.ts';
import { getPageBidiSession } from '../playwright/library.ts';
import type { RunningBrowser } from '../supervision/launch.ts';

interface DownloadEvent {
  navigation: string | null;
  url: string;
  suggestedFilename: string;
  status: 'complete' | 'canceled';
}

const POLL_INTERVAL_MS = 500;

export function watchBidiDownloads(page: Page, browser: RunningBrowser, report: (download: Download) => void): void {
  function trackDownload(name: string, url: string, end: Promise<unknown>): void {
    // Playwright reports a path that does not exist. Firefox saves under the suggested file name.
    const path = join(browser.downloads, basename(name));
    const pollingController = new AbortController();
    const finished = Promise.race([
      end,
      waitForFileContent(path, AbortSignal.any([pollingController.signal, browser.ended])),
    ])
      .finally(() => pollingController.abort())
      .then(() => path);
    // Firefox writes to `STEM.RANDOM.EXTENSION.part`.
    const isPartialFile = (file: string): boolean =>
      file.startsWith(`${basename(name).split('.')[0]}.`) && file.endsWith('.part');
    const getReceivedBytes = async (): Promise<number> =>
      getLargestFileSize(
        (await readdir(browser.downloads)).filter(isPartialFile).map((file) => join(browser.downloads, file)),
      );
    // BiDi cannot stop a download.
    report({ name, url, finished, getReceivedBytes, cancel: () => void finished.then(rm).catch(() => {}) });
  }

  page.on('download', (download) => trackDownload(download.suggestedFilename(), download.url(), download.path()));

  // Playwright ignores non-navigation downloads, such as generated files. They have no id, so are matched in order.
  const session = getPageBidiSession(page);
  const activeDownloads: (PromiseWithResolvers<void> & { url: string })[] = [];
  session.on('browsingContext.downloadWillBegin', ({ navigation, url, suggestedFilename }: DownloadEvent) => {
    if (navigation) return;
    const end = Promise.withResolvers<void>();
    activeDownloads.push({ ...end, url });
    trackDownload(suggestedFilename, url, end.promise);
  });
  session.on('browsingContext.downloadEnd', ({ navigation, url, status }: DownloadEvent) => {
    const index = navigation ? -1 : activeDownloads.findIndex((each) => each.url === url);
    const [end] = index < 0 ? [] : activeDownloads.splice(index, 1);
    if (status === 'complete') end?.resolve();
    else end?.reject(new Error(status));
  });
}

/** No end event fires once the download's frame detaches. The file is empty until complete, and deleted on failure. */
async function waitForFileContent(path: string, signal: AbortSignal): Promise<void> {
  for (let hasExisted = false; ; await pause(POLL_INTERVAL_MS, signal)) {
    const file = await stat(path).catch(() => undefined);
    if (file?.size) return;
    if (hasExisted && !file) throw new Error('canceled');
    hasExisted = file !== undefined;
  }
}
