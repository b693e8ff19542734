/** What differs between engines, and for a tab that is shared from the operator's own browser. */
import { ReynardError } from '../protocol/errors.ts';
import { ENGINE_NAMES, type EngineName } from '../protocol/settings.ts';

/** The features that a tool can ask for, each as the end of the sentence "It cannot …". */
export const FEATURES = {
  resize: 'be resized',
  pdf: 'print a PDF',
  evaluate: 'run scripts',
  trace: 'be traced',
  liveView: 'be shown in the live view',
  contextMenuKey: 'press ContextMenu',
} as const;

export interface Capabilities extends Record<keyof typeof FEATURES, boolean> {
  /** Sites see an identity that is not the host's. */
  stealth: boolean;
  /** The driver's mouse starts HTML drag and drop. */
  nativeDrag: boolean;
  /** `keyboard.insertText` inserts at once, and not as key presses. */
  atomicInsert: boolean;
  /** Pages get `modelContext` only from an init script. */
  needsPolyfillScript: boolean;
  /** A crash is reported as such, and not only as a closed tab. */
  reportsCrashes: boolean;
  cancelsDownloads: boolean;
  reportsBrokenDownloads: boolean;
  /** Request events pass through other processes, and often trail the page's own reports. */
  hasLateRequestEvents: boolean;
  /** A tab that requires fresh responses also bypasses service workers. */
  bypassesServiceWorkers: boolean;
  /** After this many page loads, a new tab uses less memory than the old one. */
  maxLoadsPerTab: number;
}

const CHROMIUM: Capabilities = {
  resize: true,
  pdf: true,
  evaluate: true,
  trace: true,
  liveView: true,
  contextMenuKey: true,
  stealth: false,
  nativeDrag: true,
  atomicInsert: true,
  needsPolyfillScript: false,
  reportsCrashes: true,
  cancelsDownloads: true,
  reportsBrokenDownloads: true,
  hasLateRequestEvents: false,
  bypassesServiceWorkers: true,
  maxLoadsPerTab: 50,
};

const GECKO: Capabilities = {
  ...CHROMIUM,
  needsPolyfillScript: true,
  hasLateRequestEvents: true,
  bypassesServiceWorkers: false,
  maxLoadsPerTab: Infinity,
};

export const CAPABILITIES: Record<EngineName, Capabilities> = {
  // The window's size is a part of the fingerprint.
  camoufox: { ...GECKO, resize: false, pdf: false, stealth: true, reportsBrokenDownloads: false },
  chromium: CHROMIUM,
  firefox: {
    ...GECKO,
    contextMenuKey: false,
    nativeDrag: false,
    atomicInsert: false,
    reportsCrashes: false,
    cancelsDownloads: false,
  },
};

export function getSharedTabCapabilities(engine: string): Capabilities {
  return {
    ...(engine === 'firefox' ? CAPABILITIES.firefox : CHROMIUM),
    resize: false,
    // A script would have the browser's full access, bypassing the origin check and the network guard.
    evaluate: false,
    trace: false,
    liveView: false,
    contextMenuKey: true,
    needsPolyfillScript: false,
  };
}

/** Throws `unsupported`, naming the engines that have `feature`, unless the driver has it. */
export function requireFeature(
  { engine, capabilities, context }: { engine: string; capabilities: Capabilities; context?: object },
  feature: keyof typeof FEATURES,
): void {
  if (capabilities[feature]) return;
  const subject = context ? `A ${engine} tab` : "A tab shared from the operator's browser";
  const engines = ENGINE_NAMES.filter((name) => CAPABILITIES[name][feature]).map((name) => `"${name}"`);
  throw new ReynardError(
    'unsupported',
    `${subject} cannot ${FEATURES[feature]}. Open the page with engine: ${engines.join(' or ')}.`,
  );
}
