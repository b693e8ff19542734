/** Chromium's command line. */
import type { LaunchContext } from '../engine.ts';

const DISABLED_FEATURES = [
  // Playwright's handling of navigation, input and profiles requires these features to be disabled.
  'AvoidUnnecessaryBeforeUnloadCheckSync',
  'BoundaryEventDispatchTracksNodeRemoval',
  'DestroyProfileOnBrowserClose',
  'HttpsUpgrades',
  'PaintHolding',
  'RenderDocument',
  'ThirdPartyStoragePartitioning',
  'AutoDeElevate',
  // Defers a click's tasks, such as form submission, until the next frame.
  'DeferRendererTasksAfterInput',
  // Browser UI features and their requests. The omnibox features add two hidden pages to every window.
  'DialMediaRouteProvider',
  'GlobalMediaControls',
  'LensOverlay',
  'MediaRouter',
  'Translate',
  'OptimizationHints',
  'msForceBrowserSignIn',
  'WebUIOmniboxPopup',
  'WebUIOmniboxAimPopup',
  // Sends each page's form structure to Google, even with background networking disabled.
  'AutofillServerCommunication',
];

const BACKGROUND_SERVICE_SWITCHES = [
  'no-startup-window',
  'no-first-run',
  'no-default-browser-check',
  'no-service-autorun',
  'disable-search-engine-choice-screen',
  'disable-infobars',
  'disable-default-apps',
  'disable-component-extensions-with-background-pages',
  'disable-component-update',
  'disable-edgeupdater',
  'disable-background-networking',
  'disable-client-side-phishing-detection',
  'disable-sync',
  'disable-breakpad',
  'disable-field-trial-config',
  'metrics-recording-only',
  'password-store=basic',
  'use-mock-keychain',
  'edge-skip-compat-layer-relaunch',
];
/** Every tab runs unthrottled and accepts input, in the background too. */
const AUTOMATION_SWITCHES = [
  'remote-debugging-pipe',
  'enable-unsafe-extension-debugging',
  'disable-background-timer-throttling',
  'disable-backgrounding-occluded-windows',
  'disable-renderer-backgrounding',
  'disable-ipc-flooding-protection',
  'disable-back-forward-cache',
  'disable-hang-monitor',
  'disable-popup-blocking',
  'disable-prompt-on-repost',
  'allow-pre-commit-input',
  'disable-smooth-scrolling',
  'disable-dev-shm-usage',
  'force-color-profile=srgb',
  'export-tagged-pdf',
  'enable-unsafe-swiftshader',
  'enable-features=CDPScreenshotNewSurface,WebMCP',
];
/** Without `blink-settings`, a headless browser reports no pointing device to pages. */
const HEADLESS_SWITCHES = [
  'headless',
  'hide-scrollbars',
  'mute-audio',
  'blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4',
];

export function getChromiumSwitches(profile: string, { headless, proxy }: LaunchContext['options']): string[] {
  const proxySwitches = [
    `proxy-server=${proxy?.server}`,
    'proxy-bypass-list=<-loopback>',
    'host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    'webrtc-ip-handling-policy=disable_non_proxied_udp',
    'force-webrtc-ip-handling-policy=disable_non_proxied_udp',
  ];
  return [
    `user-data-dir=${profile}`,
    `disable-features=${DISABLED_FEATURES}`,
    ...BACKGROUND_SERVICE_SWITCHES,
    ...AUTOMATION_SWITCHES,
    ...proxySwitches,
    ...(headless ? HEADLESS_SWITCHES : []),
    // Chromium's sandbox cannot run as root.
    ...(process.getuid?.() === 0 ? ['no-sandbox'] : []),
  ].map((name) => `--${name}`);
}
