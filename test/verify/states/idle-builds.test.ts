import { expect, test } from 'vitest';
import { withPrerequisites } from '../../../src/environment/parts.ts';
import { withoutIdleBuilds } from '../../../src/verify/states/idle-builds.ts';

const checks = ['other', 'build', 'test'].map((kind) => ({ name: kind, kind }));

const attempt = (ran, buildMs, status) => ({
  setup: [],
  checks: ran.map(({ name, kind }) => ({
    run: {
      name,
      kind,
      outcome: kind === 'test' && status === 'failed' ? 'failed' : 'passed',
      durationMs: kind === 'build' ? buildMs : 20_000,
    },
    report: kind === 'test' ? { tests: [{ name: 'adds', status }], loadFailures: [], complete: true } : undefined,
  })),
});

test.each([
  ['slow, and the tests pass without it', 100_000, 'passed', 1, ['other', 'test']],
  ['slow, and a test fails without it', 100_000, 'failed', 1, ['other', 'build', 'test']],
  ['slow, and a test is skipped without it', 100_000, 'skipped', 1, ['other', 'build', 'test']],
  ['quicker than the suite', 15_000, 'passed', 0, ['other', 'build', 'test']],
])('a build that is %s', async (_, buildMs, status, runs, needed) => {
  const asked = [];
  const later = await withoutIdleBuilds(checks, attempt(checks, buildMs, 'passed'), async (ran) => {
    asked.push(ran.map(({ kind }) => kind));
    return attempt(ran, buildMs, status);
  });
  expect(asked).toEqual(Array(runs).fill(['other', 'test']));
  expect(withPrerequisites(later, ['test']).map(({ name }) => name)).toEqual(needed);
});
