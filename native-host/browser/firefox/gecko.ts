/** What Firefox and Camoufox have in common: preferences and native messaging. */
import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { LaunchContext } from '../engine.ts';
import { registerNativeHostForLaunch } from '../extension-link/native-host.ts';

/** What Firefox applies by default. Enabling `privacy.fingerprintingProtection` replaces this set. */
const BASELINE_PROTECTIONS = '+EfficientCanvasRandomization,+ScreenAvailToResolution,+MaxTouchPointsCollapse';

export const GECKO_PREFERENCES: Record<string, string | number | boolean> = {
  // All traffic, including loopback and WebRTC, goes through the filtering proxy, which also resolves host names.
  'network.proxy.allow_hijacking_localhost': true,
  'network.proxy.testing_localhost_is_secure_when_hijacked': true,
  'network.proxy.socks_remote_dns': true,
  'network.proxy.socks5_remote_dns': true,
  'network.proxy.failover_direct': false,
  'network.proxy.allow_bypass': false,
  'network.dns.disablePrefetch': true,
  'network.trr.mode': 5,
  'network.http.http3.enable': false,
  'network.http.speculative-parallel-limit': 0,
  'media.peerconnection.ice.proxy_only': true,
  // BiDi input reaches only the top document's process, so a tab's frames share one. Per-tab processes isolate hangs.
  'fission.webContentIsolationStrategy': 0,
  'dom.ipc.processCount': 1000,
  // No content script runs in the JSON viewer.
  'devtools.jsonview.enabled': false,
  // Nor in the PDF viewer, so a PDF is downloaded instead.
  'pdfjs.disabled': true,
  // Pages still detect a PDF viewer, since nearly every real browser has one.
  'privacy.fingerprintingProtection': true,
  'privacy.fingerprintingProtection.overrides': `-AllTargets,+PdfjsSpoof,${BASELINE_PROTECTIONS}`,
  'browser.download.open_pdf_attachments_inline': false,
  // With the back/forward cache enabled, Playwright's goBack and goForward hang.
  'browser.sessionhistory.max_total_viewers': 0,
  'browser.sessionhistory.max_entries': 50,
  // No driver reports the resubmission prompt, which would block a page that reloads after a form POST.
  'dom.confirm_repost.testing.always_accept': true,
  // Nor the `print()` dialog, which would block its page indefinitely.
  'print.enabled': false,
  // Pages cannot launch external programs.
  'network.protocol-handler.external-default': false,
  'network.protocol-handler.external.mailto': false,
  'general.smoothScroll': false,
  // The chatbot's shortcuts set a timer in the page at every click, which would count as the page's pending work.
  'browser.ml.chat.page': false,
  'browser.ml.chat.shortcuts': false,
  'browser.ml.chat.shortcuts.smartwindow': false,
  'datareporting.policy.dataSubmissionEnabled': false,
  'datareporting.healthreport.uploadEnabled': false,
  'toolkit.telemetry.enabled': false,
  'app.normandy.enabled': false,
  'extensions.update.enabled': false,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
};

/** Registers the relay for this launch, and returns the environment in which the browser finds it. */
export function prepareGeckoEnvironment({ dir, relay, options }: LaunchContext): NodeJS.ProcessEnv {
  if (process.platform !== 'linux') {
    registerNativeHostForLaunch(
      'gecko',
      join(homedir(), 'Library/Application Support/Mozilla/NativeMessagingHosts'),
      relay,
      true,
    );
    return options.env;
  }
  const home = join(dir, 'home');
  mkdirSync(home, { recursive: true });
  registerNativeHostForLaunch('gecko', join(home, '.mozilla', 'native-messaging-hosts'), relay);
  const XAUTHORITY = options.env.XAUTHORITY ?? join(homedir(), '.Xauthority');
  return { ...options.env, HOME: home, XAUTHORITY, XDG_CONFIG_HOME: undefined, XDG_CACHE_HOME: undefined };
}
