import { defineConfig } from 'vitest/config';

const offline = { setupFiles: ['test/support/setup.ts'], testTimeout: 180_000, hookTimeout: 180_000 };

export default defineConfig({
  test: {
    projects: [
      {
        test: { ...offline, name: 'quick', include: ['test/**/*.test.ts'], exclude: ['test/**/*.{long,slow}.test.ts'] },
      },
      // End-to-end tests that would take `npm test` past five minutes. Their files share a process, since loading the App
      // anew for each takes longer than many of the tests.
      { test: { ...offline, name: 'long', include: ['test/**/*.long.test.ts'], isolate: false, restoreMocks: true } },
      // These install real test runners and toolchains' packages from the package registries.
      { test: { name: 'slow', include: ['test/**/*.slow.test.ts'], testTimeout: 600_000, hookTimeout: 600_000 } },
    ],
    maxWorkers: 2,
  },
});
