import { expect, test } from 'vitest';
import { listDisagreements } from '../../native-host/tools/fingerprint/disagreements.ts';

const JULY = new Date('2026-07-01T12:00Z');
const userAgent = 'Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:152.0) Gecko/20100101 Firefox/152.0';
const commonProperties = {
  userAgent,
  platform: 'Win32',
  languages: ['de-DE', 'de'],
  timeZone: 'Europe/Berlin',
  cores: 8,
  globalPrivacyControl: false,
};
const headers = { 'user-agent': userAgent, 'accept-language': 'de-DE,de;q=0.9' };
const DESKTOP = {
  ...commonProperties,
  headers,
  worker: commonProperties,
  locale: 'de',
  offset: -120,
  screen: { width: 1920, height: 1080 },
  availableScreen: { width: 1920, height: 1032 },
  window: { x: 0, y: 0, width: 1920, height: 1032 },
  viewport: { width: 1920, height: 947 },
  hasPointer: true,
  fonts: ['Segoe UI'],
  webgl: {
    vendor: 'Google Inc. (NVIDIA)',
    renderer: 'ANGLE (NVIDIA, NVIDIA GeForce GTX 980 Direct3D11 vs_5_0 ps_5_0)',
  },
  webdriver: false,
};

test("a person's desktop has no disagreement, in any time zone", () => {
  for (const [timeZone, offset] of [
    ['Europe/Berlin', -120],
    ['America/St_Johns', 150],
    ['Asia/Kathmandu', -345],
    ['Africa/Accra', 0],
  ])
    expect(listDisagreements({ ...DESKTOP, timeZone, offset, worker: undefined }, JULY)).toEqual([]);
});

test.for([
  [{ webdriver: true }, 'webdriver is true'],
  [{ headers: { ...headers, 'sec-ch-ua': '"HeadlessChrome";v="156"' } }, 'headless'],
  [{ headers: { ...headers, 'user-agent': 'curl' } }, 'User-Agent header'],
  [{ platform: 'Linux x86_64', worker: undefined }, 'says Windows, but the platform "Linux x86_64" belongs to Linux'],
  [{ headers: { ...headers, 'sec-ch-ua-platform': '"macOS"' } }, 'belongs to macOS'],
  [{ webgl: { vendor: 'Apple', renderer: 'Apple M1, or similar' } }, 'WebGL renderer'],
  [{ headers: { ...headers, 'accept-language': 'en-US' } }, 'Accept-Language starts with "en-US"'],
  [{ locale: 'en-US' }, 'Dates are written'],
  [{ offset: 0 }, 'The clock is 0 minutes from UTC, but "Europe/Berlin" is 120'],
  [{ timeZone: 'UTC', offset: 0, worker: undefined }, 'time zone is UTC'],
  [{ viewport: { width: 2560, height: 947 } }, 'larger than the screen'],
  [{ window: { ...DESKTOP.window, x: 200 } }, 'past the edge'],
  [{ availableScreen: DESKTOP.screen }, 'no taskbar'],
  [{ hasPointer: false }, 'no pointer'],
  [{ fonts: [] }, 'fonts that detectors expect of Windows'],
  [{ fonts: ['Segoe UI', 'Geneva'] }, 'says Windows, but fonts of macOS'],
  [{ worker: { ...commonProperties, globalPrivacyControl: true } }, 'other values for globalPrivacyControl'],
  [{ viewport: DESKTOP.screen }, 'exactly the size'],
  [{ webgl: undefined }, 'WebGL is missing'],
  [{ webgl: { vendor: 'Google', renderer: 'SwiftShader' } }, 'in software'],
  [{ worker: { ...commonProperties, cores: 2 } }, 'other values for cores'],
])('%j is explained, and nothing else is', ([overrides, expectedText]) => {
  expect(listDisagreements({ ...DESKTOP, ...overrides }, JULY)).toEqual([expect.stringContaining(expectedText)]);
});
