/** Stock Firefox, over WebDriver BiDi. */
import { getErrorMessage } from '../../protocol/errors.ts';
import { type Engine, VIEWPORT } from '../engine.ts';
import { getBrowserBidiSession, loadPlaywright } from '../playwright/library.ts';
import { findExecutable } from '../supervision/find-executable.ts';
import { GECKO_PREFERENCES, prepareGeckoEnvironment } from './gecko.ts';

export const firefox: Engine = {
  name: 'firefox',
  family: 'gecko',
  howToInstall: 'Install Firefox (Debian: sudo apt-get install firefox-esr; not a snap), or set firefoxPath.',
  contextOptions: { viewport: VIEWPORT },

  find: ({ firefoxPath }) =>
    firefoxPath ??
    findExecutable({
      commands: ['firefox-esr', 'firefox'],
      mac: ['Firefox.app/Contents/MacOS/firefox'],
      windows: ['Mozilla Firefox/firefox.exe'],
    }),

  async launch(launch) {
    const browser = await loadPlaywright().firefox.launch({
      ...launch.options,
      channel: 'moz-firefox',
      env: prepareGeckoEnvironment(launch),
      firefoxUserPrefs: GECKO_PREFERENCES,
    });
    // Firefox allows one BiDi session, which Playwright now holds. A debugger server would accept any client.
    const installAddon = (path: string): Promise<unknown> =>
      getBrowserBidiSession(browser).send('webExtension.install', { extensionData: { type: 'path', path } });
    await installAddon(launch.extension);
    for (const addon of launch.addons)
      await installAddon(addon).catch((error) => launch.skipAddon(addon, getErrorMessage(error)));
    return { browser, worldPrefix: '' };
  },
};
