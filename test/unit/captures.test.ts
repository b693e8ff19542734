import { readdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect } from 'vitest';
import { saveCaptures } from '../../native-host/clients/cli/captures.ts';
import { test } from '../fixtures/scratch.ts';

test('the CLI keeps its latest 100 captures, and no other file is deleted', ({ workspace }) => {
  const oldNames = Array.from({ length: 120 }, (_, index) => `${1_700_000_000_000 + index}-1-1.png`);
  for (const name of [...oldNames, 'notes.png']) writeFileSync(join(workspace, name), '');
  const [path] = saveCaptures([{ mimeType: 'image/png', data: '' }], workspace);
  expect(readdirSync(workspace)).toEqual([...oldNames.slice(-99), basename(path), 'notes.png']);
});
