/** Firefox has no debugger API: the content script synthesizes input, and `captureTab` takes the screenshots. */
import browser from 'webextension-polyfill';
import { hasCode, ReynardError } from '../../native-host/protocol/errors.ts';
import type { Input } from '../../native-host/protocol/sharing.ts';
import type { TabControls } from './controls.ts';
import type { DocumentPort } from './document-port.ts';
import { SharingIndicator } from './sharing-indicator.ts';

export function createGeckoControls(
  tabId: number,
  docs: Set<DocumentPort>,
  getLastDocumentUrl: () => string | undefined,
): TabControls {
  const indicator = new SharingIndicator(tabId);
  let released = false;
  void indicator.setVisible(true);

  const rejectUnsupported = (action: string): Promise<never> =>
    Promise.reject(new ReynardError('unsupported', `A shared Firefox tab cannot ${action}. Ask the operator to.`));

  async function dispatchToFrame(frame: number, input: Input): Promise<void> {
    const doc = [...docs].find((candidate) => candidate.frame === frame);
    if (!doc) throw new ReynardError('page-changed', 'The target document has unloaded. Read the page.');
    // `page-changed` means that the input was delivered and caused a navigation.
    const childFrameInput = await doc
      .call('dispatchSyntheticInput', input)
      .catch((error) => (hasCode(error, 'page-changed') ? undefined : Promise.reject(error)));
    if (childFrameInput) await dispatchToFrame(childFrameInput.frame, childFrameInput.input);
  }

  return {
    dispatchInput: (input) => dispatchToFrame(0, input),
    async captureScreenshot({ format, clip }) {
      const scale = 1 / (await browser.tabs.getZoom(tabId));
      await indicator.setVisible(false);
      try {
        const url = await browser.tabs.captureTab(tabId, { format, rect: clip, scale });
        return url.slice(url.indexOf(',') + 1);
      } finally {
        void indicator.setVisible(!released);
      }
    },
    printPdf: () => rejectUnsupported('print a PDF'),
    answerDialog: () => rejectUnsupported('answer a dialog'),
    async traverseHistory(delta) {
      const topDocument = [...docs].find(({ frame }) => frame === 0);
      if (topDocument)
        return topDocument
          .call('traverseHistory', { delta })
          .catch((error) => hasCode(error, 'page-changed') || Promise.reject(error));
      // No script runs in an error page, so it is replaced by loading the previous URL.
      const url = delta < 0 ? getLastDocumentUrl() : undefined;
      if (url) await browser.tabs.update(tabId, { url, loadReplace: true });
      return url !== undefined;
    },
    onNavigated: () => void indicator.setVisible(!released),
    release() {
      released = true;
      void indicator.setVisible(false);
    },
  };
}
