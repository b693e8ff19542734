/** Waits for a duration, text or a URL. */
import { quote } from '../../protocol/errors.ts';
import { queryDocuments } from '../../sessions/operations/locate.ts';
import { pollUntil } from '../../sessions/operations/polling.ts';
import type { ActionHandler } from './step.ts';

export const performWait: ActionHandler = async (operation, { text, ms }) => {
  if (text === undefined) return operation.sleep(ms ?? 0).then(() => undefined);
  const isTextVisible = async (): Promise<boolean> =>
    (await queryDocuments(operation, (doc) => operation.callPage(doc, 'hasText', { text }), Boolean)).includes(true);
  return pollUntil(operation, `the text ${quote(text)}`, isTextVisible, ms);
};

export const performWaitForUrl: ActionHandler = (operation, { url = '', ms }) => {
  const isUrlMatched = async (): Promise<boolean> => {
    const currentUrl = operation.tab.url;
    let searchStart = 0;
    return url.split('*').every((segment) => {
      const matchIndex = currentUrl.indexOf(segment, searchStart);
      searchStart = matchIndex + segment.length;
      return matchIndex >= 0;
    });
  };
  return pollUntil(operation, `an address with ${quote(url)}`, isUrlMatched, ms);
};
