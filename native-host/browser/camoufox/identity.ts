/** Converts sampled machines into a consistent Camoufox configuration, and into one identity per browser context. */
import { randomInt } from 'node:crypto';
import type { FingerprintOs } from '../../protocol/settings.ts';
import { DEVICE_PROPERTIES } from './devices.ts';

export type Properties = Record<string, unknown>;

/** The part of an identity that can differ between the contexts of one browser. */
export interface Machine {
  userAgent: string;
  coreCount: number;
  screen: { width: number; height: number };
}

export interface Sample {
  /** Distinct machines, in sampling order. */
  machines: Machine[];
  webGl: Properties & { 'webGl:renderer': string; webGl2Enabled: boolean };
  /** The font families bundled with the OS. */
  fonts: string[];
}

/** Camoufox's abbreviations. */
export const SYSTEM_KEYS = { linux: 'lin', macos: 'mac', windows: 'win' } as const;

/** Firefox's constant values for each OS. It reports `taskbarHeight` regardless of the actual desktop. */
const SYSTEMS = {
  linux: {
    token: /\(X11; (Ubuntu; )?Linux x86_64;/,
    platform: 'Linux x86_64',
    oscpu: 'Linux x86_64',
    appVersion: '5.0 (X11)',
    colorDepth: 24,
    availTop: 0,
    taskbarHeight: 0,
    // CreepJS flags the WebGL limits of the data set's NVIDIA and AMD records for Linux.
    gpu: /^Intel/,
  },
  macos: {
    token: /\(Macintosh; Intel Mac OS X 10\.15;/,
    platform: 'MacIntel',
    oscpu: 'Intel Mac OS X 10.15',
    appVersion: '5.0 (Macintosh)',
    colorDepth: 30,
    availTop: 25,
    taskbarHeight: 76,
    gpu: /^Apple/,
  },
  windows: {
    token: /\(Windows NT 10\.0; Win64; x64;/,
    platform: 'Win32',
    oscpu: 'Windows NT 10.0; Win64; x64',
    appVersion: '5.0 (Windows)',
    colorDepth: 24,
    availTop: 0,
    taskbarHeight: 48,
    gpu: /^ANGLE \((Intel|AMD|NVIDIA)/,
  },
} satisfies Record<FingerprintOs, object>;

/** All contexts share one window size, so its maximum fits the smallest screen that is accepted. */
const WINDOW = { minWidth: 1280, maxWidth: 1400, minHeight: 790, maxHeight: 824 };
const MAC_PANEL_WIDTHS = [1470, 1512, 1710, 1728, 1800];

export function getHostOs(): FingerprintOs {
  return process.platform === 'darwin' ? 'macos' : process.platform === 'win32' ? 'windows' : 'linux';
}

/** The model also contains virtual machines, and screens whose size was measured on a zoomed page. */
export function isPlausibleMachine({ userAgent, coreCount, screen }: Machine, os: FingerprintOs): boolean {
  const { token, taskbarHeight } = SYSTEMS[os];
  const isPanel = screen.width % 80 === 0 || (os === 'macos' && MAC_PANEL_WIDTHS.includes(screen.width));
  return (
    token.test(userAgent) &&
    coreCount >= (os === 'macos' ? 8 : 4) &&
    isPanel &&
    screen.width >= WINDOW.maxWidth &&
    screen.height - taskbarHeight >= WINDOW.maxHeight
  );
}

/** Excludes software renderers, other systems' drivers, and names from before Firefox began to append "or similar". */
export function isPlausibleGpu(webGl: Sample['webGl'], os: FingerprintOs): boolean {
  const renderer = webGl['webGl:renderer'];
  return webGl.webGl2Enabled && renderer.endsWith(', or similar') && SYSTEMS[os].gpu.test(renderer);
}

/** The browser-wide configuration. Voices and media devices are always set, or the host's would be exposed. */
export function createProperties(os: FingerprintOs, { machines, webGl, fonts }: Sample): Properties {
  const { userAgent, coreCount, screen } = machines[0] as Machine;
  const { platform, oscpu, appVersion, colorDepth, availTop, taskbarHeight } = SYSTEMS[os];
  const { webGl2Enabled: _, ...webGlProperties } = webGl;
  return {
    'navigator.userAgent': userAgent,
    'navigator.platform': platform,
    'navigator.oscpu': oscpu,
    'navigator.appVersion': appVersion,
    'navigator.hardwareConcurrency': coreCount,
    'navigator.maxTouchPoints': 0,
    'screen.width': screen.width,
    'screen.height': screen.height,
    'screen.availWidth': screen.width,
    'screen.availHeight': screen.height - taskbarHeight,
    'screen.availLeft': 0,
    'screen.availTop': availTop,
    'screen.colorDepth': colorDepth,
    'screen.pixelDepth': colorDepth,
    'window.outerWidth': randomInt(WINDOW.minWidth, WINDOW.maxWidth + 1),
    'window.outerHeight': randomInt(WINDOW.minHeight, WINDOW.maxHeight + 1),
    'window.screenX': 0,
    'window.screenY': availTop,
    ...webGlProperties,
    ...DEVICE_PROPERTIES[os],
    // On Linux, fontconfig already restricts a Linux identity to the bundled fonts, which are newer than `fonts`.
    ...(!(os === 'linux' && getHostOs() === 'linux') && { fonts }),
  };
}

/** The preferences that pages can observe to differ between OSes, and those that the sampled GPU requires. */
export function createPreferences(os: FingerprintOs): Record<string, boolean | number> {
  const emulatesWindows = os === 'windows' && getHostOs() !== 'windows';
  return {
    'webgl.force-enabled': true,
    'ui.useOverlayScrollbars': 1,
    'mousewheel.system_scroll_override.enabled': os !== 'macos',
    // With asynchronous fallback, the first measurement of a character that only a fallback font has is wrong.
    ...(os === 'linux' && { 'gfx.font_rendering.fallback.async': false }),
    ...(emulatesWindows && { 'javascript.options.use_ucrt_math': true, 'widget.non-native-theme.scrollbar.style': 5 }),
  };
}

/** An init script that applies a `Machine` to a context. Camoufox removes the setters before any page script runs. */
export function createIdentityScript({ userAgent, coreCount, screen }: Machine): string {
  const calls = {
    setNavigatorUserAgent: [userAgent],
    setNavigatorHardwareConcurrency: [coreCount],
    setScreenDimensions: [screen.width, screen.height],
  };
  return Object.entries(calls)
    .map(([setter, args]) => `window.${setter}?.(...${JSON.stringify(args)});`)
    .join('');
}
