/** Downloads on Chromium and Camoufox, which Playwright reports in full. */
import { stat } from 'node:fs/promises';
import type * as Playwright from 'playwright-core';
import type { Download } from '../driver.ts';
import { getDownloadPath } from './library.ts';

export function toDownload(download: Playwright.Download): Download {
  const path = getDownloadPath(download);
  return {
    name: download.suggestedFilename(),
    url: download.url(),
    finished: download.path(),
    // Until it is complete, a file has Chromium's or Gecko's suffix.
    getReceivedBytes: () => getLargestFileSize([`${path}.crdownload`, `${path}.part`, path]),
    cancel: () => void download.cancel().catch(() => {}),
  };
}

/** Missing files count as empty. */
export async function getLargestFileSize(paths: string[]): Promise<number> {
  const files = await Promise.all(paths.map((path) => stat(path).catch(() => undefined)));
  return Math.max(0, ...files.map((file) => file?.size ?? 0));
}
