import { defineConfig } from 'vitest/config';
import { SERVER_HEAP } from './bin/setup/heap.js';

/** Test files share a process, since loading the App anew for each takes longer than most of the tests. */
const offline = {
  setupFiles: ['test/support/setup.ts'],
  isolate: false,
  execArgv: SERVER_HEAP,
  testTimeout: 180_000,
  hookTimeout: 180_000,
};

/** Tests that replace one of Node's modules, and so need a process of their own. */
const MOCKING = ['test/github/{throttle,faults,single-calls}.test.ts'];

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          ...offline,
          name: 'quick',
          include: ['test/**/*.test.ts'],
          exclude: ['test/**/*.{long,slow}.test.ts', ...MOCKING],
        },
      },
      { test: { ...offline, name: 'quick-isolated', include: MOCKING, isolate: true } },
      // End-to-end tests that would take `npm test` past five minutes.
      { test: { ...offline, name: 'long', include: ['test/**/*.long.test.ts'] } },
      // These install real test runners and toolchains' packages from the package registries.
      { test: { name: 'slow', include: ['test/**/*.slow.test.ts'], testTimeout: 600_000, hookTimeout: 600_000 } },
    ],
    maxWorkers: 2,
  },
});
