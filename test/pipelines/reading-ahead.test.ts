import { expect, onTestFinished, test, vi } from 'vitest';
import { NOTHING_SPENT } from '../../src/agent/budget.ts';
import { isHalfSpent, pointsAtFault } from '../../src/pipelines/review/evidence-feed.ts';
import { watchPace } from '../../src/pipelines/review/pace.ts';

const unrun = (path) => ({ coverage: { unrun: [{ path, start: 1, end: 1 }] } });
const survivor = (path) => ({
  mutations: { mutants: { survivors: [{ path, line: 1, original: '+', mutated: '-' }] } },
});

test.each([
  ['a pass', {}, false],
  ['checks that could not run', { verdict: 'unverified' }, false],
  ['a failure', { verdict: 'failed' }, true],
  ["a failing test of the examiner's", { examination: { tests: [{ status: 'failed' }] } }, true],
  ['a flag on its file', { flags: [{ path: 'own.js' }] }, true],
  ['a flag on the whole change', { flags: [{}] }, true],
  ["a flag on another reviewer's file", { flags: [{ path: 'other.js' }] }, false],
  ['its lines that no test ran', unrun('own.js'), true],
  ["another reviewer's lines that no test ran", unrun('other.js'), false],
  ['a mutant in its file', survivor('own.js'), true],
  ["a mutant in another reviewer's file", survivor('other.js'), false],
])('whether late evidence is worth a turn: %s', (_, found, isWorth) => {
  expect(pointsAtFault({ verdict: 'passed', flags: [], ...found }, ['own.js'])).toBe(isWorth);
});

test.each([
  [{ usd: 4.9, turns: 49, ms: 299_000 }, false],
  [{ usd: 5 }, true],
  [{ turns: 50 }, true],
  [{ ms: 300_000 }, true],
])('whether %o is half of a budget', (spent, isHalf) => {
  expect(isHalfSpent({ ...NOTHING_SPENT, ...spent }, { usd: 10, turns: 100, minutes: 10 })).toBe(isHalf);
});

test.each([
  ['one long command', 'running', 3],
  ['many short commands', 'ran', 15],
])('with %s, the checks prove slow in the end', async (_, kind, expected) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const shown = [];
  const { report, provesSlow } = watchPace((progress) => shown.push(progress));
  while (await Promise.race([provesSlow, true])) {
    report({ kind });
    vi.advanceTimersByTime(1000);
  }
  expect(shown).toHaveLength(expected);
});
