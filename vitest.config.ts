import { defineConfig } from 'vitest/config';
import { ENGINE_NAMES } from './native-host/protocol/settings.ts';

const slow = { testTimeout: 90_000, hookTimeout: 90_000, expect: { poll: { timeout: 15_000, interval: 25 } } };

// Only `--mode full` runs the first list, and repeats the second on Firefox and Camoufox.
const WHOLE_APP_TESTS = ['test/browser/large-scrape.test.ts', 'test/system/dsh-web.test.ts'];
const ENGINE_INDEPENDENT_TESTS = [
  ...'concurrent-sessions dashboard debugging hard-pages host-survival humanize mirror page-content read refs'.split(
    ' ',
  ),
  ...'scrape search serve page-calls tools transcript walls webmcp-calls webmcp-draft'.split(' '),
].map((name) => `test/browser/${name}.test.ts`);

export default defineConfig(({ mode }) => ({
  test: {
    maxWorkers: 2,
    projects: [
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], testTimeout: 30_000 } },
      // One set of tests for every engine.
      ...ENGINE_NAMES.map((engine) => ({
        test: {
          ...slow,
          name: engine,
          include: ['test/browser/**/*.test.ts'],
          exclude:
            mode === 'full' ? [] : [...WHOLE_APP_TESTS, ...(engine === 'chromium' ? [] : ENGINE_INDEPENDENT_TESTS)],
          provide: { engine },
          globalSetup: 'test/fixtures/shared-host.ts',
        },
      })),
      // These start their own hosts and clients.
      {
        test: {
          ...slow,
          name: 'system',
          include: ['test/system/**/*.test.ts'],
          exclude: mode === 'full' ? [] : WHOLE_APP_TESTS,
        },
      },
    ],
  },
}));
