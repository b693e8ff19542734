/** Installs DeepSeek Harness for the tests, and populates the pnpm store from which they add the plugin offline. */
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import manifest from '../package.json' with { type: 'json' };

const HARNESS_DIRECTORY = join(import.meta.dirname, '../test/harness');
const PNPM = join(import.meta.dirname, '../node_modules/pnpm/bin/pnpm.cjs');
const CACHE_DIRECTORY = join(HARNESS_DIRECTORY, '.cache');

function runPnpm(cwd: string, ...args: string[]): void {
  const options = [
    '--ignore-scripts',
    '--loglevel=error',
    `--store-dir=${CACHE_DIRECTORY}/store`,
    `--cache-dir=${CACHE_DIRECTORY}/index`,
  ];
  const env = { ...process.env, CI: 'true' };
  execFileSync(process.execPath, [PNPM, ...args, ...options], { cwd, env, stdio: 'inherit' });
}

const { name, version, dependencies } = manifest;
const expectedStamp = JSON.stringify([dependencies, readFileSync(join(HARNESS_DIRECTORY, 'pnpm-lock.yaml'), 'utf8')]);
const stampPath = join(HARNESS_DIRECTORY, 'node_modules/.installed');

if (!existsSync(CACHE_DIRECTORY) || !existsSync(stampPath) || readFileSync(stampPath, 'utf8') !== expectedStamp) {
  console.log('Installing DeepSeek Harness…');
  runPnpm(HARNESS_DIRECTORY, 'install', '--frozen-lockfile');
  // Prefetches the packages that a profile needs to install Reynard's dependencies.
  const profile = join(CACHE_DIRECTORY, 'profile');
  mkdirSync(join(profile, name), { recursive: true });
  writeFileSync(join(profile, name, 'package.json'), JSON.stringify({ name, version, dependencies }));
  writeFileSync(join(profile, 'package.json'), '{}');
  runPnpm(profile, 'add', `file:${name}`, '--config.auto-install-peers=false');
  rmSync(profile, { recursive: true });
  writeFileSync(stampPath, expectedStamp);
}
