/** Trusted input, screenshots and dialogs through `chrome.debugger`, for which Chromium shows an infobar. */

import { ReynardError } from '../../native-host/protocol/errors.ts';
import {
  type Input,
  type KeyInput,
  MODIFIERS,
  type MouseInput,
  type SharedTabEvent,
} from '../../native-host/protocol/sharing.ts';
import { raceWithTimeout } from '../../native-host/runtime/waiting.ts';
import type { TabControls } from './controls.ts';

const SCREENSHOT_TIMEOUT_MS = 20_000;
const MOUSE_TYPES = { move: 'mouseMoved', down: 'mousePressed', up: 'mouseReleased' };
/** On macOS the system, and not the page, turns these chords into edits. */
const MAC_COMMANDS: Record<string, string> = { a: 'selectAll', z: 'undo', Z: 'redo' };

interface LayoutMetrics {
  visualViewport: { clientWidth: number };
  cssVisualViewport: { clientWidth: number; zoom: number };
}

interface NavigationHistory {
  currentIndex: number;
  entries: { id: number; url: string }[];
}

export async function createChromiumControls(
  tabId: number,
  origin: string,
  emitEvent: (tabEvent: SharedTabEvent) => void,
  onDetached: (reason: string) => void,
): Promise<TabControls> {
  const sendCommand = async <T>(method: string, params?: Record<string, unknown>): Promise<T> =>
    (await chrome.debugger.sendCommand({ tabId }, method, params)) as T;
  let defaultPrompt: string | undefined;
  /** The drag data of a drag that the agent started. */
  let dragData: unknown;

  const onEvent = (source: chrome.debugger.Debuggee, method: string, params: object = {}): void => {
    if (source.tabId !== tabId) return;
    if (method === 'Page.javascriptDialogOpening') {
      const dialog = params as { type: string; message: string; defaultPrompt?: string };
      defaultPrompt = dialog.defaultPrompt;
      emitEvent({ event: 'dialog', type: dialog.type, message: dialog.message });
    } else if (method === 'Page.javascriptDialogClosed') emitEvent({ event: 'dialogClosed' });
    else if (method === 'Input.dragIntercepted') dragData = Reflect.get(params, 'data');
  };
  const onDetach = (source: chrome.debugger.Debuggee, reason: string): void => {
    if (source.tabId !== tabId) return;
    onDetached(
      reason === 'canceled_by_user'
        ? "debugging was cancelled in the browser's bar"
        : 'the tab was closed, or went to a page that extensions cannot debug',
    );
  };

  async function dispatchMouseInput({ action, x, y, button, clickCount }: MouseInput): Promise<void> {
    const data = dragData;
    if (data) {
      if (action === 'up') dragData = undefined;
      for (const type of ['dragEnter', 'dragOver', ...(action === 'up' ? ['drop'] : [])])
        await sendCommand('Input.dispatchDragEvent', { type, x, y, data });
      return;
    }
    // A native drag would follow the operator's pointer. Only the agent's drags are intercepted.
    const dragging = action === 'move' && button !== 'none';
    if (dragging) await sendCommand('Input.setInterceptDrags', { enabled: true });
    await sendCommand('Input.dispatchMouseEvent', { type: MOUSE_TYPES[action], x, y, button, clickCount });
    if (!dragging) return;
    // A round trip through the page, after which a drag that the move began has been reported.
    await sendCommand('Page.getLayoutMetrics');
    await sendCommand('Input.setInterceptDrags', { enabled: false });
  }

  function dispatchKeyInput({ action, key, code, keyCode, text, modifiers }: KeyInput): Promise<void> {
    const command = action === 'down' && modifiers & MODIFIERS.Meta ? MAC_COMMANDS[key] : undefined;
    return sendCommand('Input.dispatchKeyEvent', {
      type: action === 'up' ? 'keyUp' : text ? 'keyDown' : 'rawKeyDown',
      key,
      code,
      windowsVirtualKeyCode: keyCode,
      text: action === 'up' ? '' : text,
      modifiers,
      commands: command ? [command] : [],
    });
  }

  await chrome.debugger.attach({ tabId }, '1.3');
  chrome.debugger.onEvent.addListener(onEvent);
  chrome.debugger.onDetach.addListener(onDetach);
  // Neither command returns while a dialog is open. Without focus emulation, a background tab handles input slowly.
  sendCommand('Page.enable').catch(() => {});
  sendCommand('Emulation.setFocusEmulationEnabled', { enabled: true }).catch(() => {});

  return {
    async dispatchInput(input: Input) {
      if (input.kind === 'mouse') await dispatchMouseInput(input);
      else
        await (input.kind === 'key' ? dispatchKeyInput(input) : sendCommand('Input.insertText', { text: input.text }));
    },
    async captureScreenshot({ format, clip: { x, y, width, height }, beyond }) {
      const { visualViewport, cssVisualViewport } = await sendCommand<LayoutMetrics>('Page.getLayoutMetrics');
      const { zoom, clientWidth } = cssVisualViewport;
      // One image pixel per CSS pixel, regardless of the device pixel ratio and the zoom.
      const scale = clientWidth / visualViewport.clientWidth;
      const clip = { x: x * zoom, y: y * zoom, width: width * zoom, height: height * zoom, scale };
      // A background tab is rendered only during a screencast. Without one, the screenshot would hang.
      await sendCommand('Page.startScreencast', { format: 'jpeg', maxWidth: 16, maxHeight: 16 });
      try {
        const pendingScreenshot = sendCommand<{ data: string }>('Page.captureScreenshot', {
          format,
          clip,
          captureBeyondViewport: beyond,
        });
        const capturedScreenshot = await raceWithTimeout(SCREENSHOT_TIMEOUT_MS, pendingScreenshot);
        if (capturedScreenshot) return capturedScreenshot.data;
        throw new ReynardError('timeout', "The operator's browser did not render the tab. Ask them to activate it.");
      } finally {
        sendCommand('Page.stopScreencast').catch(() => {});
      }
    },
    printPdf: async () => (await sendCommand<{ data: string }>('Page.printToPDF', { printBackground: true })).data,
    answerDialog: (accept, text) =>
      sendCommand('Page.handleJavaScriptDialog', { accept, promptText: text ?? defaultPrompt }),
    async traverseHistory(delta) {
      const { currentIndex, entries } = await sendCommand<NavigationHistory>('Page.getNavigationHistory');
      const entry = entries[currentIndex + delta];
      if (!entry || URL.parse(entry.url)?.origin !== origin) return false;
      await sendCommand('Page.navigateToHistoryEntry', { entryId: entry.id });
      return true;
    },
    release() {
      chrome.debugger.onEvent.removeListener(onEvent);
      chrome.debugger.onDetach.removeListener(onDetach);
      chrome.debugger.detach({ tabId }).catch(() => {});
    },
  };
}
