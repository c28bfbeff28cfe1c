import { expect, test } from 'vitest';
import { withoutIdleBuilds } from '../../../src/verify/states/idle-builds.ts';

const checks = ['other', 'build', 'test'].map((kind) => ({ name: kind, kind, command: kind }));
const FILES = ['a', 'b', 'c', 'd'];

const attempt = (ran, buildMs, status, files = FILES) => ({
  setup: [],
  checks: ran.map(({ name, kind, command }) => ({
    run: {
      name,
      kind,
      command,
      outcome: kind === 'test' && status === 'failed' ? 'failed' : 'passed',
      durationMs: kind === 'build' ? buildMs : 20_000,
    },
    report:
      kind === 'test'
        ? { tests: files.map((file) => ({ name: 'adds', file, status })), loadFailures: [], complete: true }
        : undefined,
  })),
});

function chooser(buildMs, status) {
  const asked = [];
  const choose = withoutIdleBuilds(attempt(checks, buildMs, 'passed'), [], async (ran, only) => {
    asked.push([ran.map(({ kind }) => kind), only]);
    return attempt(ran, buildMs, status, only);
  });
  const needed = async (only) => (await choose(checks, { suites: ['test'], only })).map(({ name }) => name);
  return { asked, needed };
}

test.each([
  ['slow, and the tests pass without it', 100_000, 'passed', undefined, 1, ['other', 'test']],
  ['slow, and a test fails without it', 100_000, 'failed', undefined, 1, ['other', 'build', 'test']],
  ['slow, and a test is skipped without it', 100_000, 'skipped', undefined, 1, ['other', 'build', 'test']],
  ['quicker than the suite', 15_000, 'passed', undefined, 0, ['other', 'build', 'test']],
  ['quicker than the suite, and slower than the chosen tests', 15_000, 'passed', ['a'], 1, ['other', 'test']],
  ['slow, before tests that head does not have', 100_000, 'passed', ['gone'], 0, ['other', 'build', 'test']],
])('a build that is %s', async (_, buildMs, status, only, runs, expected) => {
  const { asked, needed } = chooser(buildMs, status);
  expect(await needed(only)).toEqual(expected);
  expect(asked).toEqual(Array(runs).fill([['other', 'test'], only]));
});

test('what some files showed holds for those files alone', async () => {
  const { asked, needed } = chooser(100_000, 'passed');
  for (const only of [['a', 'b'], ['a'], ['c'], undefined, ['d']]) await needed(only);
  expect(asked.map(([, only]) => only)).toEqual([['a', 'b'], ['c'], undefined]);
});
