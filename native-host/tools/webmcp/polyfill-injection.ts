/** Injects the `modelContext` polyfill into one Gecko tab's pages. On Chromium the extension injects it in all tabs. */
import { readFile } from 'node:fs/promises';
import type { TabDriver } from '../../browser/driver.ts';
import { getDistPath } from '../../os/paths.ts';
import type { TabOperation } from '../../sessions/operations/tab-operation.ts';
import { webMcpRequestedTabs } from '../../sessions/reading/site-tools.ts';

const injectedDrivers = new WeakSet<TabDriver>();

/** Runs before a navigation. Once `isRequested` is true, the polyfill also applies to the tab's later pages. */
export async function injectModelContext(operation: TabOperation, isRequested: boolean): Promise<void> {
  const { tab } = operation;
  const { driver } = tab;
  if (isRequested) webMcpRequestedTabs.add(tab);
  if (!webMcpRequestedTabs.has(tab) || injectedDrivers.has(driver) || !driver.capabilities.needsPolyfillScript) return;
  // An extension cannot limit a document_start script to one tab, so the driver injects it.
  await driver.addInitScript?.(await readFile(getDistPath('extension', 'firefox', 'polyfill.js'), 'utf8'));
  injectedDrivers.add(driver);
}
