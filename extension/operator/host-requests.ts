/** Handles the host's requests, and rejects every request that does not target a shared tab. */
import browser from 'webextension-polyfill';
import { createPageChangedError, getErrorMessage, quote, ReynardError } from '../../native-host/protocol/errors.ts';
import type { HostMessage, RpcResponse } from '../../native-host/protocol/extension.ts';
import { type Input, MODIFIERS, type SharedTabMethods } from '../../native-host/protocol/sharing.ts';
import { createResponse, type RpcHandlers } from '../../native-host/runtime/rpc.ts';
import { getHttpOrigin, type SharingState, type WatchedTab } from './watched-tab.ts';
import type { WatchedTabs } from './watched-tabs.ts';

/** The methods that require the tab's current origin to be verified. */
const ORIGIN_VERIFIED_METHODS = new Set(['input', 'screenshot', 'pdf', 'answerDialog']);

const HANDLERS: RpcHandlers<SharedTabMethods, [tab: WatchedTab, share: SharingState]> = {
  async assigned({ session, tabId }, _tab, share) {
    share.assignment = { session, tabId };
  },
  release: async ({ why }, tab) => tab.endSharing(why),
  async input({ input }, _tab, { controls }) {
    if (isClipboardInput(input))
      throw new ReynardError('unsupported', 'Clipboard input is unsupported in a shared tab. Use the type action.');
    await controls.dispatchInput(input);
  },
  async navigate({ to }, { id, origin }, { controls }) {
    if (to === 'back' || to === 'forward') return controls.traverseHistory(to === 'back' ? -1 : 1);
    if (to === 'refresh') await browser.tabs.reload(id);
    else if (getHttpOrigin(to) === origin) await browser.tabs.update(id, { url: to });
    else throw new ReynardError('unsupported', `The tab is shared for ${origin} only. Omit tabId to open a new tab.`);
    return true;
  },
  screenshot: ({ options }, _tab, { controls }) => controls.captureScreenshot(options),
  pdf: (_params, _tab, { controls }) => controls.printPdf(),
  answerDialog: ({ accept, text }, _tab, { controls }) => controls.answerDialog(accept, text),
};

export function handleHostRequest(tabs: WatchedTabs, message: HostMessage): Promise<RpcResponse> {
  return createResponse(
    () => (message.doc ? callDocumentMethod : callTabMethod)(tabs, message),
    (error) => new ReynardError('unsupported', `The operator's browser threw: ${quote(getErrorMessage(error))}.`),
  );
}

async function callDocumentMethod(tabs: WatchedTabs, { doc: id, method, params }: HostMessage): Promise<unknown> {
  for (const tab of tabs.all) {
    const { share } = tab;
    const doc = share && [...tab.docs].find((candidate) => candidate.id === id);
    if (!doc) continue;
    const result = await doc.call(method as 'query', params as never);
    if (tab.share === share) return result;
  }
  throw createPageChangedError();
}

async function callTabMethod(tabs: WatchedTabs, { method, params }: HostMessage): Promise<unknown> {
  const id = Number(Reflect.get(Object(params), 'tab'));
  const tab = tabs.get(id);
  const share = tab?.share;
  const notSharedError = new ReynardError('tab-not-found', 'The tab is not shared. Ask the operator to share it.');
  if (!share || !Object.hasOwn(HANDLERS, method)) throw notSharedError;
  const ensureStillShared = async (): Promise<void> => {
    const isAtOrigin = await tabs.verifyOrigin(id);
    if (tab.share !== share) throw notSharedError;
    if (!isAtOrigin && ORIGIN_VERIFIED_METHODS.has(method)) throw createPageChangedError();
  };
  await ensureStillShared();
  const result = await HANDLERS[method as keyof SharedTabMethods](params as never, tab, share);
  // The tab may have navigated to another origin during the capture.
  if (method === 'screenshot' || method === 'pdf') await ensureStillShared();
  return result;
}

/** On Linux, the middle button pastes too. */
function isClipboardInput(input: Input): boolean {
  if (input.kind !== 'key') return input.kind === 'mouse' && input.button === 'middle';
  const { key, modifiers } = input;
  if (modifiers & (MODIFIERS.Control | MODIFIERS.Meta) && /^([cvx]|Insert)$/i.test(key)) return true;
  return (modifiers & MODIFIERS.Shift) > 0 && /^(Insert|Delete)$/.test(key);
}
