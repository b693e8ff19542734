/** The CLI, the host, the relay and the SDK, with the tool catalog and the types. */

import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, writeFileSync } from 'node:fs';
import { build as bundle } from 'tsdown';
import { getToolDeclarations } from '../../native-host/tools/declarations.ts';
import { recordPackagesPlugin } from './bundled-packages.ts';
import { MINIFY_OPTIONS } from './compact.ts';

const COPIED_FILES = {
  'native-host/clients/cli/bin.js': 'reynard.js',
  'native-host/server/bin.js': 'host.js',
  'native-host/clients/demo/shop.html': 'shop.html',
};

const commonOptions = { config: false, target: 'node26', dts: false, clean: false, logLevel: 'warn' } as const;

// These start for every command. As CommonJS with their dependencies bundled, they load in half the time.
for (const [name, entry] of Object.entries({
  cli: 'native-host/clients/cli/main.ts',
  host: 'native-host/server/main.ts',
})) {
  await bundle({
    ...commonOptions,
    entry: { main: entry },
    outDir: `dist/${name}`,
    format: 'cjs',
    minify: MINIFY_OPTIONS,
    plugins: [recordPackagesPlugin],
    deps: { alwaysBundle: (id) => !/^(node:|playwright-core|camoufox-js)/.test(id), onlyBundle: false },
  });
}
await bundle({
  ...commonOptions,
  entry: {
    sdk: 'native-host/clients/sdk.ts',
    install: 'native-host/server/install.ts',
    'camoufox-worker': 'native-host/browser/camoufox/worker.ts',
    relay: 'native-host/server/relay.ts',
  },
  fixedExtension: false,
  plugins: [recordPackagesPlugin],
  // Everything but package.json's `dependencies` is bundled.
  deps: { onlyBundle: false },
  outputOptions: { chunkFileNames: 'chunks/[name]-[hash].js' },
});
for (const [from, to] of Object.entries(COPIED_FILES)) copyFileSync(from, `dist/${to}`);
chmodSync('dist/reynard.js', 0o755);
writeFileSync('dist/catalog.json', JSON.stringify(getToolDeclarations()));
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.types.json'], { stdio: 'inherit' });
