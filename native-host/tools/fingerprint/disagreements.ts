/** Finds fingerprint values that a real user's browser would not report, and explains why a site would flag each. */
import { isDeepStrictEqual } from 'node:util';
import { quote } from '../../protocol/errors.ts';
import type { FingerprintProperties, NavigatorProperties } from '../../runtime/page-scripts/fingerprint.ts';

export interface Fingerprint extends FingerprintProperties {
  /** The request headers of a navigation, in the order sent. */
  headers: Record<string, string>;
}

type System = 'Windows' | 'macOS' | 'Linux';

/** Font families that ship with only one operating system. */
export const SYSTEM_FONTS: Record<System, string[]> = {
  Windows: ['Segoe UI', 'Cambria Math', 'Nirmala UI', 'Leelawadee UI'],
  macOS: ['Helvetica Neue', 'Geneva', 'PingFang HK'],
  Linux: ['Arimo', 'Cousine'],
};

function getSystem(text: string): System | undefined {
  if (/\bWin(dows|32|64)|Direct3D/.test(text)) return 'Windows';
  if (/\bmac|Apple M\d|Apple GPU|Metal/i.test(text)) return 'macOS';
  return /Linux|X11|Mesa/.test(text) ? 'Linux' : undefined;
}

function getUtcOffset(timeZone: string, now: Date): number | undefined {
  try {
    const formatted = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' }).format(now);
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(formatted) ?? [];
    return (sign === '+' ? -1 : 1) * (60 * Number(hours) + Number(minutes));
  } catch {
    return undefined;
  }
}

const getLanguage = (tag = ''): string | undefined => tag.toLowerCase().split(/[-;,]/)[0];

export function listDisagreements(fingerprint: Fingerprint, now = new Date()): string[] {
  const { userAgent, headers, languages, screen, viewport, webgl, worker, timeZone } = fingerprint;
  const userAgentSystem = getSystem(userAgent);
  const checkSystem = (sourceName: string, text: string | undefined): string | undefined => {
    const system = text && getSystem(text);
    return system && userAgentSystem && system !== userAgentSystem
      ? `The user agent says ${userAgentSystem}, but ${sourceName} ${quote(text)} belongs to ${system}: one of them is made up.`
      : undefined;
  };
  const acceptLanguage = headers['accept-language']?.split(/[,;]/)[0]?.trim();
  const workerMismatches = (Object.keys(worker ?? {}) as (keyof NavigatorProperties)[]).filter(
    (key) => !isDeepStrictEqual(worker?.[key], fingerprint[key]),
  );
  const { x, y, width, height } = fingerprint.window;
  const fontSystems = Object.entries(SYSTEM_FONTS)
    .filter(([, families]) => families.some((family) => fingerprint.fonts.includes(family)))
    .map(([system]) => system);
  const offset = getUtcOffset(timeZone, now);
  return [
    fingerprint.webdriver && 'navigator.webdriver is true, which tells every page that a program drives the browser.',
    /headless/i.test(userAgent + (headers['sec-ch-ua'] ?? '')) &&
      "The browser calls itself headless, as no person's does.",
    headers['user-agent'] !== userAgent &&
      'The User-Agent header is not navigator.userAgent, so a site that compares them sees a disguise.',
    checkSystem('the platform', fingerprint.platform),
    checkSystem('the Sec-CH-UA-Platform header', headers['sec-ch-ua-platform']),
    checkSystem('the WebGL renderer', webgl?.renderer),
    acceptLanguage?.toLowerCase() !== languages[0]?.toLowerCase() &&
      `Accept-Language starts with ${quote(acceptLanguage ?? '')} and navigator.languages with ${quote(languages[0] ?? '')}, though one setting makes both.`,
    getLanguage(fingerprint.locale) !== getLanguage(languages[0]) &&
      `Dates are written in ${quote(fingerprint.locale)}, which is not the browser's language: only one of them was changed.`,
    offset !== undefined &&
      offset !== fingerprint.offset &&
      `The clock is ${-fingerprint.offset} minutes from UTC, but ${quote(timeZone)} is ${-offset || 0}: only the zone's name was changed.`,
    /^(Etc\/)?(UTC|GMT|Unknown)$/.test(timeZone) && 'The time zone is UTC, as on servers and few desktops.',
    (viewport.width > screen.width || viewport.height > screen.height) &&
      'The page is larger than the screen that shows it.',
    isDeepStrictEqual(viewport, screen) &&
      'The page is exactly the size of the screen, which leaves no room for a toolbar.',
    (x + width > screen.width || y + height > screen.height) && 'The window extends past the edge of its screen.',
    isDeepStrictEqual(fingerprint.availableScreen, screen) &&
      'The available screen area is the whole screen, so the desktop has no taskbar.',
    !fingerprint.hasPointer &&
      'Media queries find no pointer that can hover or click, as on a machine without a display.',
    userAgentSystem &&
      !fontSystems.includes(userAgentSystem) &&
      `None of the fonts that detectors expect of ${userAgentSystem} is present: ${SYSTEM_FONTS[userAgentSystem].join(', ')}.`,
    userAgentSystem &&
      fontSystems.some((system) => system !== userAgentSystem) &&
      `The user agent says ${userAgentSystem}, but fonts of ${fontSystems.filter((system) => system !== userAgentSystem).join(' and ')} are present.`,
    !webgl && 'WebGL is missing, though nearly every desktop has it.',
    /swiftshader|llvmpipe|softpipe|basic render/i.test(webgl?.renderer ?? '') &&
      'WebGL is drawn in software, as on servers without a graphics card.',
    workerMismatches.length > 0 &&
      `A worker reports other values for ${workerMismatches.join(', ')}: a disguise covers only the page.`,
  ].filter((line) => typeof line === 'string');
}
