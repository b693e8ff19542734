import { defineBackground } from 'wxt/utils/define-background';
import { startBridge } from '../background/bridge.ts';
import { serveOperator } from '../operator/start.ts';

// Only the copy that the host loads into its own browsers has content scripts.
export default defineBackground(() =>
  chrome.runtime.getManifest().content_scripts?.length ? startBridge() : serveOperator(),
);
