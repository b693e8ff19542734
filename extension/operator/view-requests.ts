/** Handles the requests of the popup and the panel. */
import browser from 'webextension-polyfill';
import { createPageChangedError, getErrorMessage, ReynardError } from '../../native-host/protocol/errors.ts';
import type { RpcResponse } from '../../native-host/protocol/extension.ts';
import { createResponse, type RpcHandlers } from '../../native-host/runtime/rpc.ts';
import { listPageTools, takeSnapshot } from './inspection.ts';
import type { ViewMethods, ViewRequest } from './views.ts';
import type { WatchedTab } from './watched-tab.ts';
import type { WatchedTabs } from './watched-tabs.ts';

const MAX_RESULT_CHARS = 100_000;

export function handleViewRequest(tabs: WatchedTabs, { tab: id, method, params }: ViewRequest): Promise<RpcResponse> {
  const getTab = (): WatchedTab => {
    const watchedTab = tabs.get(id);
    if (!watchedTab) throw new Error('Reynard is off in this tab.');
    return watchedTab;
  };
  const handlers: RpcHandlers<ViewMethods> = {
    enableTab: async () => void (await tabs.enableTab(id)),
    disableTab: () => tabs.disableTab(id),
    share: async (session) => (await tabs.enableTab(id)).beginSharing(session),
    stopSharing: () => getTab().endSharing(),
    reload: () => browser.tabs.reload(id),
    clearErrors: () => getTab().log.clear(),
    snapshot: () => takeSnapshot(getTab()),
    highlight(elementRef) {
      for (const doc of getTab().docs)
        doc.call('highlight', doc.id === elementRef?.doc ? elementRef : {}).catch(() => {});
    },
    siteTools: () => listPageTools(getTab()),
    callTool({ id: invocationId, tool: { doc: documentId, name, annotations }, args }) {
      const doc = [...getTab().docs].find((candidate) => candidate.id === documentId);
      if (!doc) throw createPageChangedError();
      return doc.call('webmcpInvoke', { id: invocationId, name, args, annotations, maxChars: MAX_RESULT_CHARS });
    },
    cancelTool(call) {
      for (const doc of getTab().docs) doc.call('webmcpCancel', call).catch(() => {});
    },
  };
  return createResponse(
    () => handlers[method](params as never),
    (error) => new ReynardError('internal', getErrorMessage(error)),
  );
}
