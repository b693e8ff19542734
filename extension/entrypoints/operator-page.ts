// The page script of an operator's own browser.
import { defineUnlistedScript } from 'wxt/utils/define-unlisted-script';
import { captureConsole } from '../console/capture.ts';
import { enableLogAndInfoHooks } from '../console/hooks.ts';
import { runOnActivation, setTabMarker } from '../operator/page/activation.ts';
import { highlightElement } from '../operator/page/highlight.ts';
import { traverseHistory } from '../operator/page/history.ts';
import type { OperatorPageMethods } from '../operator/page/methods.ts';
import { dispatchSyntheticInput } from '../operator/page/synthetic-input.ts';
import { disarm, guardPresses } from '../page/actions/press-guard.ts';
import { pageMethods } from '../page/methods.ts';
import { listenForFrames } from '../page/observers/frames.ts';
import { connect } from '../page/transport/connection.ts';

export default defineUnlistedScript(() =>
  runOnActivation(() => {
    let enabled = false;
    const methods: OperatorPageMethods = {
      ...pageMethods,
      highlight: highlightElement,
      dispatchSyntheticInput,
      traverseHistory,
      deactivate() {
        highlightElement({});
        disarm();
        setTabMarker((enabled = false));
        connection.suspend();
      },
    };
    // The page may have cleared its session storage, for example on sign-out.
    addEventListener('pagehide', () => enabled && setTabMarker(true));
    enableLogAndInfoHooks();
    guardPresses();
    listenForFrames();
    const connection = connect(methods, captureConsole);
    return () => {
      setTabMarker((enabled = true));
      connection.resume();
    };
  }),
);
