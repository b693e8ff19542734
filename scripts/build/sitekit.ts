/** The sitekit, as a module and as a classic script. */

import { build as bundle } from 'tsdown';
import { recordPackagesPlugin } from './bundled-packages.ts';

const browserOptions = {
  config: false,
  platform: 'browser',
  target: 'es2020',
  dts: false,
  clean: false,
  logLevel: 'warn',
  plugins: recordPackagesPlugin,
} as const;

await bundle({ ...browserOptions, entry: 'sitekit/index.ts', outputOptions: { entryFileNames: 'sitekit.js' } });
await bundle({
  ...browserOptions,
  entry: 'sitekit/global.ts',
  format: 'iife',
  minify: true,
  outputOptions: { entryFileNames: 'webmcp-register.js' },
});
