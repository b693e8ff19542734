import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect } from 'vitest';
import { test } from '../fixtures/scratch.ts';

const FORBIDDEN_IMPORTS = {
  'native-host/sessions/a.ts': '../tools/open.ts',
  'native-host/protocol/b.ts': '../guards/files.ts',
  'native-host/clients/c.ts': '../tab/tab.ts',
  'native-host/clients/cli/d.ts': '../../browser/driver.ts',
  'extension/page/e.ts': '../../native-host/os/paths.ts',
  'native-host/tools/h.ts': '../browser/playwright/page-driver.ts',
  'native-host/runtime/f.ts': 'node:fs',
  'native-host/tab/g.ts': '../sessions/session.ts',
};

test('the linter refuses an import that goes the wrong way', ({ workspace }) => {
  cpSync('biome.json', join(workspace, 'biome.json'));
  for (const [file, specifier] of Object.entries(FORBIDDEN_IMPORTS)) {
    mkdirSync(dirname(join(workspace, file)), { recursive: true });
    writeFileSync(join(workspace, file), `import { thing } from '${specifier}';\n\nthing();\n`);
  }
  const { stderr } = spawnSync(resolve('node_modules/.bin/biome'), ['lint', '--vcs-enabled=false', '--colors=off'], {
    cwd: workspace,
    encoding: 'utf8',
  });
  expect([...stderr.matchAll(/^(\S+?):\S+ lint\/style\/noRestrictedImports/gm)].map(([, file]) => file).sort()).toEqual(
    Object.keys(FORBIDDEN_IMPORTS).sort(),
  );
});
