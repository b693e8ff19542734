/** Actions on the page as a whole. */

import { requireFeature } from '../../browser/capabilities.ts';
import type { RemoteDocument } from '../../browser/extension-link/link.ts';
import { quote, ReynardError } from '../../protocol/errors.ts';
import { navigate } from '../../sessions/operations/navigate.ts';
import { IDLE_TIMEOUTS } from '../../tab/idle/timeouts.ts';
import { retryUntilActionable } from './actionability.ts';
import { scrollWithWheel } from './humanize.ts';
import type { ActionHandler } from './step.ts';

export const performScroll: ActionHandler = async (operation, step, settling) => {
  const { direction, amount } = step;
  const scrollDocument = async (doc: RemoteDocument, id?: number): Promise<{ position: number; end: number }> => {
    const request = { id, direction, amount };
    if (!operation.session.settings.humanize || doc.frame !== 0)
      return operation.callPageAction(() => false, doc, 'scroll', request);
    // Wheel scrolling may stop before the exact top or bottom.
    const completed = (await scrollWithWheel(operation, doc, request)) && direction !== 'top' && direction !== 'bottom';
    return operation.callPageAction(() => false, doc, 'finishScroll', { completed });
  };
  const { position, end } = await ((step.ref ?? step.selector)
    ? retryUntilActionable(operation, step, ({ doc, id }) => {
        settling.targetDocument = doc;
        return scrollDocument(doc, id);
      })
    : scrollDocument(await operation.getTopDocument()));
  operation.tab.screenshotOrigin = undefined;
  return `At ${position} of ${end} px.`;
};

export const performDialog: ActionHandler = async (operation, { accept = false, text }) => {
  const { tab, call } = operation;
  if (!tab.dialog)
    throw new ReynardError(
      'not-actionable',
      `Tab ${tab.id} shows no dialog. For one that is part of the page, click its button.`,
    );
  call.mayHaveActed = true;
  const { type, message } = tab.dialog;
  const { top } = tab;
  await tab.answerDialog(accept, text);
  // The page signalled its navigation before the `beforeunload` prompt, and does not signal it again.
  if (accept && type === 'beforeunload')
    await operation.waitUntil(() => tab.newNavigation ?? tab.top !== top, IDLE_TIMEOUTS.navigationEvent);
  return `${accept ? 'Accepted' : 'Dismissed'} ${type} ${quote(message, 1000)}.`;
};

export const performViewport: ActionHandler = async (operation, { width = 0, height = 0 }) => {
  requireFeature(operation.tab.driver, 'resize');
  await operation.run(async () => operation.tab.driver.resize?.({ width, height }));
  operation.tab.screenshotOrigin = undefined;
  return undefined;
};

export const performHistoryNavigation: ActionHandler = async (operation, { action }) => {
  const { call, tab } = operation;
  const { navigation } = tab.network;
  try {
    await navigate(operation, action as 'back' | 'forward' | 'refresh');
    call.mayHaveActed = true;
  } finally {
    call.mayHaveActed ||= tab.network.navigation !== navigation;
  }
  return undefined;
};
