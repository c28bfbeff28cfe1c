import { describe, expect, test } from 'vitest';
import { findSuspects, TRIES } from '../../../src/verify/judge/flaky.ts';
import { compare } from '../../../src/verify/judge/judge.ts';
import { repeatSuspects } from '../../../src/verify/states/repeats.ts';
import { changed, FILE, fail, judged, pass, printed, suite } from './observations.ts';

const kinds = ({ flags, notes }) => [...flags, ...notes].map(({ kind, line }) => `${kind}:${line}`);
const red = (message, line) => suite(fail('a', message, { line }));

describe.each([
  [
    'JavaScript',
    'Expected values to be strictly equal:\n\n1 !== 2',
    "Cannot read properties of undefined (reading 'x')",
  ],
  ['TypeScript', 'expected 1 to be 2 // Object.is equality', 'price is not a function'],
  ['Python', 'assert 1 == 2', "KeyError: 'x'"],
  [
    'Go',
    '=== RUN   TestA\n    a_test.go:5: got 1, want 2\n--- FAIL: TestA (0.00s)',
    '--- FAIL: TestA (0.00s)\npanic: runtime error: index out of range',
  ],
  [
    'Rust',
    "thread 'a' panicked at src/lib.rs:5:9:\nassertion `left == right` failed",
    "thread 'a' panicked at src/lib.rs:2:5:\nattempt to divide by zero",
  ],
  [
    'Java',
    'org.opentest4j.AssertionFailedError: expected: <2> but was: <1>',
    'java.lang.NullPointerException\n\tat org.junit.Assert.x(Assert.java:5)',
  ],
])('a %s test that is red on both sides', (_, assertion, crash) => {
  test.each([
    ['above its old line', red(assertion, 4), ['fails-earlier:4']],
    ['below it', red(assertion, 6), ['fails-later:6']],
    ['at that line', red(assertion, 5), []],
    ['at that line, before the comparison', red(crash, 5), ['fails-earlier:5']],
    ['outside its body', red(crash, undefined), ['fails-earlier:undefined']],
  ])('and fails %s', (_, head, wanted) => {
    expect(kinds(judged({ base: red(assertion, 5), head }))).toEqual(wanted);
  });
});

test.each([
  ['lines are added above', 'x\ny\none\ntwo', 4, []],
  ['lines are added above, and it fails earlier', 'x\ny\none\ntwo', 3, ['fails-earlier:3']],
  ['its old assertion is reworded, and it fails earlier', 'x\none\nTWO', 2, ['fails-earlier:2']],
  ['its old assertion is reworded', 'x\none\nTWO', 3, []],
  ['an equal line is added elsewhere', 'two\nx\none\ntwo', 4, []],
])('a red test is followed when %s', (_, after, line, wanted) => {
  const files = [changed(FILE, 'one\ntwo', after)];
  expect(kinds(judged({ base: red('assert', 2), head: red('assert', line), files }))).toEqual(wanted);
});

describe('a test that passes on the base and fails on head', () => {
  const [green, broken] = [suite(pass('a')), suite(fail('a', 'assert'))];

  /** Each side's further runs follow its pattern round and round. */
  async function tried(patterns, { good = green, bad = broken, base = good, repeat = good } = {}) {
    const runs = { head: 0, base: 0 };
    const seen = { checks: [{ name: 'it', kind: 'test' }], files: [], base: [base], head: [bad, repeat] };
    const repeats = await repeatSuspects(findSuspects(compare(seen)), async (side) =>
      patterns[side][runs[side]++ % patterns[side].length] === '-' ? bad : good,
    );
    return { ...judged({ base, head: seen.head, repeats }), runs };
  }

  test.each([
    ['never fails again', { head: '+' }, 'passed', { head: 10, base: 0 }],
    ['fails on the base as well', { head: '+-', base: '++-' }, 'passed', { head: 4, base: 3 }],
    ['fails again on head alone', { head: '++-', base: '+' }, 'failed', { head: 6, base: 15 }],
  ])('then passes, and %s', async (_, patterns, verdict, runs) => {
    const found = await tried(patterns);
    expect([found.verdict, found.runs]).toEqual([verdict, runs]);
    expect([found.broken.length, found.flaky.length]).toEqual(verdict === 'failed' ? [1, 0] : [0, 1]);
  });

  test.each([
    ['is flaky on both sides', { head: '-+', base: '++-' }, 'passed', { head: 2, base: 3 }],
    ['never fails on the base', { head: '+', base: '+' }, 'failed', { head: 0, base: 5 }],
    ['is flaky on the base, and never passes on head', { head: '-', base: '-+' }, 'failed', { head: 10, base: 2 }],
    ['fails on the base whenever it runs apart', { head: '+', base: '-' }, 'failed', { head: 0, base: 15 }],
  ])('twice, and %s', async (_, patterns, verdict, runs) => {
    const found = await tried(patterns, { repeat: broken });
    expect([found.verdict, found.runs]).toEqual([verdict, runs]);
    expect([found.broken.length, found.flaky.length]).toEqual(verdict === 'failed' ? [1, 0] : [0, 1]);
  });

  test('twice gets no further runs if a new test fails too', async () => {
    const bad = suite(fail('a', 'assert'), fail('b', 'assert'));
    expect(await tried({}, { bad, repeat: bad })).toMatchObject({ verdict: 'failed', runs: { head: 0, base: 0 } });
  });

  test('is tried as a whole suite where no test is reported', async () => {
    const sides = { good: printed('', 0, 'test'), bad: printed('', 1, 'test') };
    expect((await tried({ head: '-+', base: '+' }, sides)).reasons).toEqual([
      'The check "it" failed in 3 of 5 runs on head, and in none of 16 on the base.',
    ]);
  });

  test('is not blamed on too few runs of the base', () => {
    const repeats = { head: [broken, broken], base: [green, green] };
    expect(judged({ base: green, head: [broken, green], repeats }).verdict).toBe('unverified');
  });

  test('proves nothing if it is new', () => {
    const states = { base: suite(pass('b')), before: suite(pass('b'), fail('a', 'assert')) };
    const [good, bad] = [suite(pass('b'), pass('a')), states.before];
    expect(judged({ ...states, head: [good, bad], proof: good })).toMatchObject({ verdict: 'passed', fixed: [] });
  });

  test('is rarely blamed if it is as flaky on the base', () => {
    const choose = (n, k) => (k === 0 ? 1 : (choose(n - 1, k - 1) * n) / k);
    for (let rate = 0.01; rate < 1; rate += 0.01) {
      const exactly = (k) => choose(TRIES.head, k) * rate ** k * (1 - rate) ** (TRIES.head - k);
      const recurs = 1 - Array.from({ length: TRIES.failures }, (_, k) => exactly(k)).reduce((a, b) => a + b);
      const suspected = (1 - rate) * rate * (1 - rate);
      expect(suspected * recurs * (1 - rate) ** TRIES.base).toBeLessThan(1 / 200);
    }
  });
});
