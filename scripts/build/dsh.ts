/** The DeepSeek Harness plugin, its loader row and its card. */

import { copyFileSync, readFileSync } from 'node:fs';
import { build as bundle } from 'tsdown';
import manifest from '../../package.json' with { type: 'json' };
import { recordPackagesPlugin } from './bundled-packages.ts';

const SOURCE = 'native-host/clients/dsh';
const commonOptions = {
  config: false,
  dts: false,
  clean: false,
  logLevel: 'warn',
  plugins: recordPackagesPlugin,
} as const;

// One file with its dependencies bundled, because loading it blocks dsh's startup.
await bundle({
  ...commonOptions,
  entry: { dsh: `${SOURCE}/plugin.ts` },
  // The plugin runs on the harness's own Node or Electron, and dsh supports Node 22.19.
  target: 'node22',
  fixedExtension: false,
  deps: { alwaysBundle: [/./], onlyBundle: false },
});

// dsh loads a classic script that registers a CommonJS factory, and provides React.
await bundle({
  ...commonOptions,
  entry: `${SOURCE}/card/client.tsx`,
  format: 'cjs',
  platform: 'neutral',
  target: 'es2024',
  deps: { neverBundle: [/^react/] },
  define: { CARD_STYLE: JSON.stringify(readFileSync(`${SOURCE}/card/card.css`, 'utf8')) },
  outputOptions: {
    entryFileNames: 'dsh-client.js',
    banner: `window.__ModuleLoader__.load({ id: '${manifest.name}', factory(require) { const exports = {};`,
    footer: 'return exports; } });',
  },
});
copyFileSync(`${SOURCE}/cordis.patch.yml`, 'dist/cordis.patch.yml');
