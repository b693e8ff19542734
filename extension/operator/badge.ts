import browser from 'webextension-polyfill';

/** Shows the toolbar badge if `shared`, otherwise puts `endReason` in the tooltip. The tab may have closed. */
export function showBadge(tabId: number, shared: boolean, endReason?: string): void {
  const idleTitle = endReason ? `Reynard: sharing ended: ${endReason}` : 'Reynard';
  void Promise.allSettled([
    browser.action.setBadgeText({ tabId, text: shared ? 'AI' : '' }),
    browser.action.setTitle({ tabId, title: shared ? 'Reynard: shared with an agent' : idleTitle }),
  ]);
}
