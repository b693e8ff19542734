/** Notices for what a reply cannot show: work that is unfinished, and messages that have already disappeared. */
import { quote } from '../../protocol/errors.ts';
import { isLoadingText } from '../../runtime/loading-text.ts';
import type { TabOperation } from '../operations/tab-operation.ts';

const MAX_REPORTED_MESSAGES = 3;

export function describePendingRequests([firstUrl, ...otherUrls]: string[]): string | undefined {
  return firstUrl && `Still waiting for ${quote(firstUrl)}${otherUrls.length ? ` and ${otherUrls.length} more` : ''}.`;
}

export function reportPendingWork({ call: { notices }, tab }: TabOperation, pendingUrls: string[]): void {
  const requestNotice = describePendingRequests(pendingUrls);
  if (requestNotice) notices.add(requestNotice);
  for (const { name } of tab.downloads) notices.add(`Still downloading ${quote(name)}. A later reply gives its path.`);
}

/** Ignores notation, spacing and digits, so that a counter or a clock counts as one message. */
const getMessageKey = (text: string): string => text.replace(/\P{L}/gu, '').toLowerCase();

/** Reports the tab's live messages that none of `shownTexts` contains, and returns them. */
export function reportLiveMessages({ call, tab }: TabOperation, shownTexts: string[]): string[] {
  const messages = tab.liveMessages.splice(0);
  if (!messages.length) return [];
  const shownKeys = shownTexts.map(getMessageKey);
  const isShown = (parts: string[]): boolean =>
    shownKeys.some((shownKey) => parts.every((part) => shownKey.includes(getMessageKey(part))));
  const goneTexts = messages.filter((parts) => !isShown(parts)).map((parts) => parts.join(' '));
  const reportedTexts = [...new Map(goneTexts.map((text) => [getMessageKey(text), text])).values()]
    .filter((text) => !isLoadingText(text))
    .slice(-MAX_REPORTED_MESSAGES);
  for (const text of reportedTexts) call.notices.add(`The page showed a message that is gone: ${quote(text, 300)}`);
  return reportedTexts;
}
