import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { FileGuard } from '../../native-host/guards/files.ts';
import { test as base } from '../fixtures/scratch.ts';

const test = base.extend({
  guard: async ({ workspace: top }, use) => {
    for (const directory of ['work/.git', 'work/state', 'outside', 'extra', 'work-too'])
      mkdirSync(join(top, directory), { recursive: true });
    for (const file of ['work/a.txt', 'work/.env', 'work/keys.json', 'work/state/key', 'outside/b.txt', 'extra/c.txt'])
      writeFileSync(join(top, file), 'old');
    symlinkSync(join(top, 'outside'), join(top, 'work/door'));
    symlinkSync(join(top, 'outside/new.txt'), join(top, 'work/dangling'));
    symlinkSync('.env', join(top, 'work/innocent.txt'));
    await use(
      new FileGuard({
        workspace: join(top, 'work'),
        fileRoots: [join(top, 'extra')],
        stateDir: join(top, 'work/state'),
        secrets: join(top, 'work/keys.json'),
      }),
    );
  },
});
const pathNotAllowedError = expect.objectContaining({ code: 'path-not-allowed' });

test('paths stay inside the workspace and fileRoots, links followed', ({ guard, workspace }) => {
  expect(guard.readable('../extra/c.txt')).toBe(join(workspace, 'extra/c.txt'));
  for (const path of [
    '../outside/b.txt',
    '../work-too/x',
    'door/b.txt',
    'door/deep/new.txt',
    'dangling',
    '.git/hooks/x',
    'state/key',
    'keys.json',
  ]) {
    expect(() => guard.writable(path, true), path).toThrow(pathNotAllowedError);
  }
});

test('dotfiles, state and secrets are never shared, under any name', ({ guard }) => {
  for (const path of ['.env', 'innocent.txt', 'state/key', 'keys.json'])
    expect(() => guard.shareable(path), path).toThrow(pathNotAllowedError);
});

test('a file is replaced only with overwrite, and of two writers only one wins', async ({ guard }) => {
  await expect(guard.save('a.txt', 'new')).rejects.toMatchObject({ code: 'file-exists' });
  expect(await guard.save('a.txt', 'new', true)).toMatchObject({ replacedExisting: true });
  expect(readFileSync(join(guard.workspace, 'a.txt'), 'utf8')).toBe('new');
  const outcomes = await Promise.allSettled([guard.save('out/b.txt', '1'), guard.save('out/b.txt', '2')]);
  expect(outcomes.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
  expect(readdirSync(join(guard.workspace, 'out'))).toEqual(['b.txt']);
});

test('a client started in / or the home directory gets a directory of its own', ({ workspace: stateDir }) => {
  for (const workspace of ['/', homedir()]) {
    expect(new FileGuard({ workspace, fileRoots: [], stateDir }).writable('x.png')).toBe(
      join(stateDir, 'workspace/x.png'),
    );
  }
});
