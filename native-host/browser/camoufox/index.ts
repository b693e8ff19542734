/** Camoufox: a Firefox build that reports a synthetic fingerprint, driven over Playwright's Juggler protocol. */
import type { Engine } from '../engine.ts';
import { loadPlaywright } from '../playwright/library.ts';
import { findCamoufox } from './find.ts';
import { createIdentityScript, type Machine } from './identity.ts';

export const camoufox: Engine = {
  name: 'camoufox',
  family: 'gecko',
  howToInstall: 'Run "reynard install camoufox", or set camoufoxPath.',
  // The window size is part of the fingerprint, and Juggler can hang while waiting for a resize.
  contextOptions: { viewport: null },

  find: ({ camoufoxPath }) => findCamoufox(camoufoxPath),

  install: async (settings, report, signal) =>
    (await import('./install.ts')).installCamoufox({ settings, report, signal }),

  async launch(launch) {
    const { options, machines } = await (await import('./options.ts')).createLaunchOptions(launch);
    launch.signal.throwIfAborted();
    const browser = await loadPlaywright().firefox.launch(options);
    // Camoufox installs add-ons when its first window opens, and Playwright starts it without one.
    await browser.newPage(this.contextOptions);
    let contextCount = 0;
    return {
      browser,
      // Without this prefix, expressions and init scripts run in a sandbox isolated from the page.
      worldPrefix: 'mw:',
      async initializeContext(context) {
        await context.addInitScript(createIdentityScript(machines[contextCount++ % machines.length] as Machine));
      },
    };
  },

  async onExtensionConnected(browser) {
    await Promise.all(browser.contexts().map((context) => context.close()));
  },
};
