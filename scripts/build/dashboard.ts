/** The dashboard's page: one script and one style sheet, which the host inlines into its HTML. */

import { readFileSync, writeFileSync } from 'node:fs';
import { build as bundle } from 'tsdown';
import { recordPackagesPlugin } from './bundled-packages.ts';

const SOURCE = 'native-host/dashboard/page';
const STYLES = [
  'node_modules/uplot/dist/uPlot.min.css',
  'native-host/runtime/ui/theme.css',
  `${SOURCE}/page.css`,
  `${SOURCE}/live.css`,
];

await bundle({
  config: false,
  entry: { page: `${SOURCE}/main.tsx` },
  outDir: 'dist/dashboard',
  platform: 'browser',
  target: 'es2023',
  minify: true,
  dts: false,
  logLevel: 'warn',
  plugins: [recordPackagesPlugin],
  deps: { alwaysBundle: [/./], onlyBundle: false },
});
writeFileSync('dist/dashboard/page.css', STYLES.map((path) => readFileSync(path, 'utf8')).join('\n'));
