/** Injects the content scripts into the enabled tabs. */
import browser from 'webextension-polyfill';
import { setActivationFlag } from './page/activation.ts';

export const isGeckoExtension: boolean = browser.runtime.getURL('').startsWith('moz-extension:');

// Gecko hooks the console from the isolated world.
const SCRIPTS = [
  { file: 'operator-page.js', world: 'ISOLATED' as const },
  ...(isGeckoExtension ? [] : [{ file: 'operator-page-world.js', world: 'MAIN' as const }]),
];
/** The polyfill is useful only before the page's scripts run. On Chromium, the main-world script includes it. */
const DOCUMENT_START_SCRIPTS = [
  ...SCRIPTS,
  ...(isGeckoExtension ? [{ file: 'operator-polyfill.js', world: 'MAIN' as const }] : []),
];

/** Injects the scripts into an existing document. */
export async function injectScripts(tabId: number, frameId: number): Promise<void> {
  for (const { file, world } of SCRIPTS) {
    const injection = { target: { tabId, frameIds: [frameId] }, world, injectImmediately: true };
    await browser.scripting.executeScript({ ...injection, func: setActivationFlag });
    await browser.scripting.executeScript({ ...injection, files: [`/${file}`] });
  }
}

let pendingRegistration: Promise<unknown> = Promise.resolve();

/** Registers the scripts at `document_start` for exactly `origins`. They activate only in a marked tab. */
export function registerScriptsForOrigins(origins: string[]): Promise<unknown> {
  // Gecko's match patterns do not support a port.
  const matches = [...new Set(origins.map((origin) => `${origin.replace(/:\d+$/, '')}/*`))];
  const updateRegistration = async (): Promise<void> => {
    await browser.scripting.unregisterContentScripts();
    if (!matches.length) return;
    await browser.scripting.registerContentScripts(
      DOCUMENT_START_SCRIPTS.map(({ file, world }) => ({
        id: file,
        js: [file],
        world,
        matches,
        allFrames: true,
        runAt: 'document_start',
        persistAcrossSessions: false,
      })),
    );
  };
  pendingRegistration = pendingRegistration.then(updateRegistration, updateRegistration);
  return pendingRegistration;
}
