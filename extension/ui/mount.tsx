/** Binds the popup or the panel to its tab, and re-renders it on each state update from the background script. */
import { type FunctionComponent, render } from 'preact';
import browser from 'webextension-polyfill';
import { getErrorMessage, hasCode } from '../../native-host/protocol/errors.ts';
import type { RpcResponse } from '../../native-host/protocol/extension.ts';
import { type RpcCaller, unwrapResponse } from '../../native-host/runtime/rpc.ts';
import type { ViewMethods, ViewName, ViewState } from '../operator/views.ts';

export type CallBackground = RpcCaller<ViewMethods>;

export interface ViewProps {
  state: ViewState;
  callBackground: CallBackground;
}

const RECONNECT_DELAY_MS = 100;

/** `?tab=ID` selects the target tab when the view is opened in a tab of its own. */
export async function mountView(
  kind: ViewName['kind'],
  View: FunctionComponent<ViewProps>,
  getDefaultTabId: () => Promise<number | undefined>,
): Promise<void> {
  const tab = Number(new URLSearchParams(location.search).get('tab') ?? (await getDefaultTabId()));
  // `sendMessage` correlates the response itself and, unlike a port, wakes a stopped background script.
  const callBackground = ((method: keyof ViewMethods, params: unknown) =>
    browser.runtime
      .sendMessage<unknown, RpcResponse>({ tab, method, params })
      .then(unwrapResponse)
      .catch((error) => Promise.reject(new Error(formatError(error, method))))) as CallBackground;
  const connectPort = (): void => {
    const port = browser.runtime.connect({ name: JSON.stringify({ kind, tab }) });
    port.onMessage.addListener((state) =>
      render(<View state={state as ViewState} callBackground={callBackground} />, document.body),
    );
    // The browser stops an idle background script.
    port.onDisconnect.addListener(() => setTimeout(connectPort, RECONNECT_DELAY_MS));
  };
  connectPort();
}

/** Replaces the page methods' error messages, which refer to an agent's tools and arguments. */
function formatError(error: unknown, method: keyof ViewMethods): string {
  if (hasCode(error, 'page-changed')) {
    return method === 'callTool'
      ? 'The page navigated before the tool answered. It may have run.'
      : 'The page navigated meanwhile. Try again.';
  }
  if (hasCode(error, 'too-large')) return 'The page is too large to show here.';
  if (hasCode(error, 'unsupported') && method === 'callTool') return "The page's own scripts broke the call.";
  return getErrorMessage(error);
}
