/** Why each tab's last sharing ended. `storage.session` survives cross-origin navigations and background restarts. */
import browser from 'webextension-polyfill';

const getKey = (tabId: number): string => `end-reason:${tabId}`;

export async function getEndReason(tabId: number): Promise<string | undefined> {
  return (await browser.storage.session.get(getKey(tabId)))[getKey(tabId)] as string | undefined;
}

/** Without `reason`, removes the stored one. */
export function setEndReason(tabId: number, reason?: string): Promise<void> {
  const { session } = browser.storage;
  return reason ? session.set({ [getKey(tabId)]: reason }) : session.remove(getKey(tabId));
}
