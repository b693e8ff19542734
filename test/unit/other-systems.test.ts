import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, vi } from 'vitest';
import { findExecutable } from '../../native-host/browser/supervision/find-executable.ts';
import { writeRelayLauncher } from '../../native-host/os/native-messaging.ts';
import { writeFiles } from '../fixtures/camoufox.ts';
import { test } from '../fixtures/scratch.ts';

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test('a snap and its wrapper script are skipped, and any other wrapper is found', ({ workspace }) => {
  writeFiles(workspace, {
    'usr/snap': 'binary',
    'usr/fox': '#!/bin/sh\nif ! [ -x /snap/bin/fox ]; then exit 1; fi\nexec /snap/bin/fox "$@"\n',
    'local/fox': '#!/bin/sh\nexec /opt/fox/fox "$@"\n',
  });
  mkdirSync(join(workspace, 'snap'));
  symlinkSync(join(workspace, 'usr/snap'), join(workspace, 'snap/fox'));
  const findOnPath = (...names) => {
    vi.stubEnv('PATH', names.map((name) => join(workspace, name)).join(':'));
    return findExecutable({ commands: ['fox'], mac: [], windows: [] });
  };
  expect(findOnPath('usr', 'snap')).toBeUndefined();
  expect(findOnPath('usr', 'snap', 'local')).toBe(join(workspace, 'local/fox'));
});

test("on Windows, chcp does not get the relay's stdin", ({ workspace }) => {
  vi.spyOn(process, 'platform', 'get').mockReturnValue('win32');
  expect(readFileSync(writeRelayLauncher(workspace), 'utf8')).toContain('\r\nchcp 65001 <nul >nul\r\n');
});
