/** The extension for Chrome and Firefox: a directory to load unpacked, and a zip to publish or sign. */

import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { zipSync } from 'fflate';
import { build as buildExtension } from 'wxt';
import { recordPackagesPlugin } from './bundled-packages.ts';

const noop = (): void => {};
const logger = {
  debug: noop,
  log: noop,
  info: noop,
  success: noop,
  warn: console.warn,
  error: console.error,
  fatal: console.error,
  level: 1,
};
for (const browser of ['chrome', 'firefox']) {
  // wxt draws a spinner on stdout, where "npm pack" prints the tarball's name.
  const { write } = process.stdout;
  process.stdout.write = () => true;
  await buildExtension({ browser, logger, vite: () => ({ plugins: [recordPackagesPlugin] }) }).finally(
    () => (process.stdout.write = write),
  );
  const outputDirectory = join('dist', 'extension', browser);
  const files = readdirSync(outputDirectory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .map((path) => [relative(outputDirectory, path).replaceAll(sep, '/'), readFileSync(path)]);
  writeFileSync(join('dist', 'extension', `reynard-${browser}.zip`), zipSync(Object.fromEntries(files)));
}
