import { execFile } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { getDistPath } from '../../native-host/os/paths.ts';
import { writeFiles } from '../fixtures/camoufox.ts';
import { cleanEnv, test } from '../fixtures/scratch.ts';

const REPORT_NODE_22 = `--import=data:text/javascript,Object.defineProperty(process.versions,'node',{value:'22.19.0'})`;

/** Calls camofox_status from a process that reports Node 22, and returns "ok" or the error message. */
async function callFromOldNode(settings, PATH) {
  const program = `const { Reynard } = await import(${JSON.stringify(getDistPath('sdk.js'))});
    const reynard = new Reynard({ settings: ${JSON.stringify(settings)} });
    console.log(await reynard.call('camofox_status', {}).then(() => 'ok', (error) => error.message));
    await reynard.close();`;
  const args = [REPORT_NODE_22, '--input-type=module', '-e', program];
  return (await promisify(execFile)(process.execPath, args, { env: { ...cleanEnv, PATH } })).stdout.trim();
}

test('a client on an older Node starts the host on the first Node 26 on PATH, or says how to get one', async ({
  ownStateDir,
  workspace,
}) => {
  const oldDirectory = writeFiles(join(workspace, 'old'), { node: '#!/bin/sh\necho v22.19.0' });
  expect(await callFromOldNode({ stateDir: ownStateDir }, oldDirectory)).toMatch(
    /needs Node 26 .* runs on Node 22\.19\.0.*nodejs\.org.*nodePath/,
  );
  symlinkSync(process.execPath, join(workspace, 'node'));
  expect(await callFromOldNode({ stateDir: ownStateDir }, `${oldDirectory}:${workspace}`)).toBe('ok');
});

test('a nodePath that is too old is named in the error', async ({ ownStateDir, workspace }) => {
  writeFiles(workspace, { node: `#!/bin/sh\nexec '${process.execPath}' "${REPORT_NODE_22}" "$@"` });
  expect(await callFromOldNode({ stateDir: ownStateDir, nodePath: join(workspace, 'node') }, '')).toMatch(
    /The host did not start .* needs Node 26 .* Correct nodePath/,
  );
});
