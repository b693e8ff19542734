import { ReynardError } from '../../protocol/errors.ts';
import type { EngineName } from '../../protocol/settings.ts';
import type { Call } from '../call.ts';
import { ensureHostAllowed } from './navigate.ts';
import { type TabOperation, withTab } from './tab-operation.ts';

/** Runs `work`, which loads `url`, in the tab `tabId` or a new one. A result without `tabId` does not need its tab. */
export async function withTabForUrl<T extends { tabId?: string }>(
  call: Call,
  url: URL,
  { tabId, engine }: { tabId?: string; engine?: EngineName },
  work: (operation: TabOperation) => Promise<T>,
): Promise<T> {
  const { session } = call;
  const existingTab = tabId === undefined ? undefined : session.tabs.use(tabId);
  if (existingTab && engine && existingTab.driver.engine !== engine) {
    throw new ReynardError(
      'bad-arguments',
      `Tab ${existingTab.id} is on ${existingTab.driver.engine}. Leave out tabId to open a tab on ${engine}.`,
    );
  }
  await ensureHostAllowed(call, url);
  const tab = existingTab ?? (await session.openTab(call, engine));
  try {
    const result = await withTab(call, tab, work);
    if (result.tabId === undefined && !existingTab && !tab.downloads.size) await tab.close();
    return result;
  } catch (error) {
    // An empty new tab would become the current one. One that needs authentication stays open, for "Take over".
    const hasDocument = tab.top && tab.network.navigation?.status !== undefined;
    if (!existingTab && !hasDocument && !tab.dialog && !tab.authenticationChallenge) void tab.close();
    throw error;
  }
}
