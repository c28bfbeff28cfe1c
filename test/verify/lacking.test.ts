import { expect, test } from 'vitest';
import { findLackingSteps } from '../../src/verify/judge/lacking.ts';
import { toOutcomes } from '../../src/verify/judge/outcome.ts';
import { findMissingProgram } from '../../src/verify/output/absent.ts';
import { withoutVariants } from '../../src/verify/states/selection.ts';
import { CI, found, workflow } from '../environment/found.ts';

const NO_CLANG = '  Could not find compiler set in environment variable CXX:\n\n  clang++.\n\nCall Stack';

test.each([
  ['bash: line 1: buf: command not found', 127, 'buf'],
  ['web:lint: sh: 1: eslint: not found', 127, 'eslint'],
  ["/usr/bin/env: 'lua': No such file or directory", 127, 'lua'],
  ['make: shfmt: No such file or directory\nmake: *** [lint] Error 127', 2, 'shfmt'],
  ['bash: line 1: buf: command not found\nwrong answer', 1, undefined],
  ['./check: 3: buf: not found', 127, 'buf'],
  ['get user 42: record: not found', 127, undefined],
  [NO_CLANG, 1, 'clang++'],
  ['  The CMAKE_C_COMPILER:\n\n    gcc-9\n\n  is not a full path and was not found in the PATH.', 1, 'gcc-9'],
  ["Error running 'clang-tidy': No such file or directory", 2, 'clang-tidy'],
  ['  Could not find TIDY using the following names: clang-tidy, tidy', 1, 'clang-tidy'],
])('the output %j with the exit code %i shows the lack of %s', (log, exitCode, program) => {
  expect(findMissingProgram(log, exitCode)).toBe(program);
});

async function runJob(steps, logs) {
  const { checks } = (await found({ [CI]: workflow({ job: steps }) })).environment;
  const results = checks.map(({ name, kind }) => ({
    run: { name, kind, ...(name in logs ? { outcome: 'failed', exitCode: 1 } : { outcome: 'passed', exitCode: 0 }) },
    log: logs[name] ?? '',
  }));
  return Object.fromEntries(findLackingSteps(checks, toOutcomes({ checks: results })));
}

test('the steps that fail after a build which lacks a program lack it too, up to the next build that works', async () => {
  const steps = ['cmake -B a', 'cmake --build a', 'a/unit_test', 'cmake -B b', 'cmake --build b', 'b/unit_test'];
  const red = { 'cmake -B a': NO_CLANG, 'cmake --build a': 'no cache', 'a/unit_test': '', 'cmake --build b': 'error' };
  const lacks = await runJob(steps, red);
  expect(lacks).toEqual(Object.fromEntries(steps.slice(0, 3).map((name) => [name, 'needs the program clang++'])));
});

test.each([
  [30_000, 'release'],
  [180_000, 'debug'],
])('of two suites with the same tests, the first is dropped only for a far slower build: %i ms', (releaseMs, kept) => {
  const checks = ['release', 'debug'].flatMap((name) => [
    { name: `build ${name}`, kind: 'build', job: name, needs: [] },
    { name, kind: 'test', job: name, needs: [`build ${name}`] },
  ]);
  const results = checks.map(({ name, kind }) => ({
    run: { name, kind, outcome: 'passed', durationMs: name === 'build release' ? releaseMs : 1000 },
    report:
      kind === 'build'
        ? undefined
        : {
            complete: true,
            loadFailures: [],
            tests: [{ name: 't', file: 'a', status: 'passed' }],
          },
  }));
  const selection = { suites: ['release', 'debug'], only: ['a'] };
  expect(withoutVariants(selection, toOutcomes({ checks: results }), checks).suites).toEqual([kept]);
});
