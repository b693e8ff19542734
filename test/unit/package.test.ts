import { globSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { loadCatalog } from '../../native-host/os/catalog-file.ts';
import manifest from '../../package.json' with { type: 'json' };

const getImportSpecifiers = (path) =>
  [...readFileSync(path, 'utf8').matchAll(/(?:^(?:import|export|\}).* from |\bimport\()['"]([^'"]+)['"]/gm)].map(
    ([, specifier]) => specifier,
  );

test('the exported types and the ES modules import only declared dependencies', () => {
  const typeEntries = Object.values(manifest.exports).flatMap(({ types }) => (types ? join(types) : []));
  const paths = new Set([...typeEntries, ...globSync('dist/{sdk,dsh,install,relay,camoufox-worker}.js')]);
  const packageNames = new Set();
  for (const path of paths)
    for (const specifier of getImportSpecifiers(path)) {
      if (specifier.startsWith('.')) paths.add(join(dirname(path), specifier.replace(/\.ts$/, '.d.ts')));
      else if (!isBuiltin(specifier)) packageNames.add(/^(@[^/]+\/)?[^/]+/.exec(specifier)[0]);
    }
  expect([...packageNames].sort()).toEqual(Object.keys(manifest.dependencies));
});

test('the licence notices cover the host, the dashboard and the extension, and no test library', () => {
  const notices = readFileSync('dist/THIRD-PARTY.txt', 'utf8');
  const packageNames = [...notices.matchAll(/^(\S+) \d+\.\d+\.\d+ \(/gm)].map(([, name]) => name);
  expect(packageNames).toEqual(expect.arrayContaining(['ws', 'smart-buffer', 'uplot', 'webextension-polyfill']));
  expect(packageNames).not.toContain('vitest');
});

test('exactly the tools that accept overwrite declare an output argument, and none is read-only', () => {
  for (const { name, writesTo, inputSchema, annotations } of loadCatalog()) {
    expect(writesTo in inputSchema.properties, name).toBe('overwrite' in inputSchema.properties);
    expect(writesTo && annotations.readOnlyHint, name).toBeFalsy();
  }
});
