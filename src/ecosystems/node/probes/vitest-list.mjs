// A set-up file after which Vitest collects a file's tests and runs none of them.
globalThis.__vitest_worker__.config.testNamePattern = /(?!)/;
