import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { loadGrammars } from '../../../src/ecosystems/index.ts';
import { judgeTargets } from '../../../src/verify/judge/claims.ts';
import { mergeFindings } from '../../../src/verify/judge/findings.ts';
import { judge } from '../../../src/verify/judge/judge.ts';
import { toOutcomes } from '../../../src/verify/judge/outcome.ts';
import { decideVerdict } from '../../../src/verify/judge/verdict.ts';
import { names } from '../verifier-setup.ts';

const FILE = 'a.test.js';
const STATUS = { '+': 'passed', '-': 'failed', '~': 'skipped' };
const SOURCE = { status: 'modified', path: 'lib.js', type: 'text', before: 'a', after: 'b' };
const UNLOADED = [{ file: FILE, message: 'Cannot find module' }];

await loadGrammars([{ path: FILE }, { path: 'a.go' }]);

/** An attempt at one suite: '+a -b ~c' for passed, failed and skipped tests, or null for no report. */
function ran(results, { exitCode = undefined, complete = true, loadFailures = [], kind = 'test', rewrote = [] } = {}) {
  const tests = (results?.match(/\S+/g) ?? []).map((word) => ({
    name: word.slice(1),
    file: FILE,
    status: STATUS[word[0]],
  }));
  const code = exitCode === undefined ? Number(/-/.test(results) || loadFailures.length > 0) : exitCode;
  const outcome = code === null ? 'timed-out' : code === 0 ? 'passed' : 'failed';
  const report = results === null ? undefined : { tests, loadFailures, complete };
  return {
    setup: [],
    rewrote: [],
    checks: [{ run: { name: 'test', kind, outcome, exitCode: code }, log: '', report, rewrote }],
  };
}

/** A state given once behaves the same when repeated. */
function judged({ base, head, before = undefined, guard = undefined, files = [], check = {}, ...rest }) {
  const attempt = (one) => (typeof one === 'string' ? ran(one) : one);
  const twice = (state) => (state === undefined ? state : (Array.isArray(state) ? state : [state, state]).map(attempt));
  const findings = judge({
    checks: [{ name: 'test', kind: 'test', required: false, cwd: '', command: 'node --test', ...check }],
    files: [SOURCE, ...files],
    base: twice(base),
    head: twice(head),
    before: twice(before),
    guard: twice(guard),
    proof: attempt(rest.proof) ?? twice(head)[0],
  });
  return { ...findings, ...decideVerdict(findings) };
}

const written = (tests) =>
  Object.entries(tests)
    .map(([name, body]) => `it('${name}', () => {\n  ${body}\n});\n`)
    .join('');
const edited = (before, after) => [{ ...SOURCE, path: FILE, before: written(before), after: written(after) }];

test.each([
  ['a test goes from fail to pass', { base: '+a', before: '+a -b', head: '+a +b' }, 'proven'],
  ['the new test passes without the fix too', { base: '+a', before: '+a +b', head: '+a +b' }, 'passed'],
  ['the new test is missing without the fix', { base: '+a', before: '+a', head: '+a +b' }, 'passed'],
  ['the new test fails only once without the fix', { base: '+a', before: ['+a -b', '+a +b'], head: '+a +b' }, 'passed'],
  [
    'the new test fails when run apart, fix or no fix',
    { base: '+a', before: '-b', head: '+a +b', proof: '-b' },
    'passed',
  ],
  ['the new test fails', { base: '+a', head: '+a -b' }, 'failed'],
  ['a red base hides no new failure', { base: '-a +b', head: '-a -b' }, 'failed'],
  ['a red base is not blamed on the change', { base: '-a', before: '-a -b', head: '-a +b' }, 'proven'],
  ['one more test of a repeated name fails', { base: '+a -a', head: '-a +a -a' }, 'failed'],
  ['tests of a repeated name swap results', { base: '+a -a', head: '-a +a' }, 'failed'],
  ['a passing test joins a repeated name', { base: '+a -a', head: '+a +a -a' }, 'passed'],
  ['a test of a repeated name is gone', { base: '+a +a', head: '+a' }, 'flagged'],
  ['a red test is skipped', { base: '+a -b', head: '+a ~b' }, 'flagged'],
  ['a red test gives way to a green one', { base: '+a -b', head: '+a +c' }, 'flagged'],
  ['a computed name changes', { base: '+took1ms', head: '+took2ms' }, 'passed'],
  ['an old test fails on the new code', { base: '+a', head: '+a', guard: '-a' }, 'flagged'],
  ['an old test fails on the new code by chance', { base: '+a', head: '+a', guard: ['-a', '+a'] }, 'passed'],
  ['the old tests miss a coverage threshold', { base: '+a', head: '+a', guard: ran('+a', { exitCode: 1 }) }, 'passed'],
  ['the old tests do not load', { base: '+a', head: '+a', guard: ran('', { loadFailures: UNLOADED }) }, 'flagged'],
  ['no test runs', { base: '', head: '' }, 'unverified'],
  ['every test is skipped', { base: '+a', head: '~a' }, 'unverified'],
  ['a file no longer loads', { base: '+a', head: ran('', { loadFailures: UNLOADED }) }, 'failed'],
  ['the runner stops early with 0', { base: '+a -b', head: ran('+a', { complete: false }) }, 'failed'],
  ['the report disappears', { base: '-a', head: ran(null, { exitCode: 0 }) }, 'unverified'],
  [
    'the exit code hides a failure',
    { base: ran('-a', { exitCode: 0 }), head: ran('-a', { exitCode: 0 }) },
    'unverified',
  ],
  ['the exit code is red with no failing test', { base: '+a', head: ran('+a', { exitCode: 1 }) }, 'failed'],
  ['only head times out', { base: '-a', head: ran('+a', { exitCode: null }) }, 'failed'],
  [
    'both sides are red with no report',
    { base: ran(null, { exitCode: 1 }), head: ran(null, { exitCode: 1 }) },
    'unverified',
  ],
  ['a required check is red on the base', { base: '-a +b', head: '-a +b', check: { required: true } }, 'unverified'],
  ['the suite rewrites the code on head', { base: '+a', head: ran('+a', { rewrote: ['lib.js'] }) }, 'flagged'],
  [
    'a second suite of a file fails to start',
    {
      base: ran('+a +b', { loadFailures: UNLOADED }),
      head: ran('+a', { loadFailures: [...UNLOADED, { ...UNLOADED[0] }] }),
    },
    'failed',
  ],
  [
    'the old tests stop early, beside a file that never loads',
    {
      base: ran('+a', { loadFailures: UNLOADED }),
      head: ran('+a', { loadFailures: UNLOADED }),
      guard: ran('', { loadFailures: UNLOADED, complete: false }),
    },
    'flagged',
  ],
])('when %s', (_, states, verdict) => {
  expect(judged(states).verdict).toBe(verdict);
});

test('a check that is not a suite fails the change only if the base passes it', () => {
  const [green, red] = [0, 1].map((exitCode) => ran(null, { exitCode, kind: 'lint' }));
  expect(judged({ base: green, head: red, check: { kind: 'lint' } }).verdict).toBe('failed');
  expect(judged({ base: red, head: red, check: { kind: 'lint' } })).toMatchObject({
    verdict: 'unverified',
    notVerified: [expect.stringContaining('red on the base too')],
  });
});

test('a test that two checks run is listed once', () => {
  const twice = (results) => {
    const { checks, ...rest } = ran(results);
    return { ...rest, checks: [...checks, { ...checks[0], run: { ...checks[0].run, name: 'built' } }] };
  };
  const { alreadyFailing } = judged({ base: twice('-a -a'), head: twice('-a -a') });
  expect(alreadyFailing.map(({ check }) => check)).toEqual(['test', 'test']);
});

describe('renames', () => {
  test('a renamed test keeps its history, red or green', () => {
    const files = edited({ a: 'one();', b: 'two();' }, { c: 'one()', d: 'two();' });
    const { verdict, alreadyFailing } = judged({ base: '+a -b', head: '+c -d', files });
    expect([verdict, names(alreadyFailing)]).toEqual(['passed', ['d']]);
  });

  test('a test that is replaced by another is flagged at its line', () => {
    const files = edited({ a: 'one();', b: 'two();' }, { a: 'one();', c: 'three();' });
    expect(judged({ base: '+a +b', head: '+a +c', files }).flags).toMatchObject([{ path: FILE, line: 4 }]);
  });
});

test('after a load failure only added and changed tests count as fixed', () => {
  const files = edited(
    { same: 'a();', old: 'b();', changed: 'c();' },
    { same: 'a();', renamed: 'b();', changed: 'c(); d();', added: 'e();' },
  );
  const before = ran('', { loadFailures: UNLOADED });
  const { fixed } = judged({ base: '+same +old +changed', before, head: '+same +renamed +changed +added', files });
  expect(fixed.map(({ name, before }) => `${name}: ${before}`)).toEqual([
    'changed: did not load',
    'added: did not load',
  ]);
});

test.each([
  ['b', 0],
  [`${FILE}::b`, 0],
  ['c', 0],
  ['a', 1],
  [FILE, 1],
  ['skipped', 1],
  ['absent', 1],
])('the target %s gives %i failures', (target, count) => {
  expect(judgeTargets([target], toOutcomes(ran('-a +b +c[1] ~skipped'))).failures).toHaveLength(count);
});

describe('for any results', () => {
  const results = fc.array(fc.tuple(fc.constantFrom(...'+++-~'), fc.constantFrom(...'abc')), { maxLength: 4 });
  const attempt = fc
    .tuple(
      fc.option(
        results.map((all) => all.map((one) => one.join('')).join(' ')),
        { freq: 10 },
      ),
      fc.option(
        fc.constantFrom(
          { exitCode: 0 },
          { exitCode: 1 },
          { exitCode: null },
          { complete: false },
          { loadFailures: UNLOADED },
        ),
        { nil: {}, freq: 2 },
      ),
    )
    .map(([tests, oddity]) => ran(tests, oddity));
  const states = fc.record({ base: attempt, before: attempt, head: attempt, guard: attempt });
  const holds = (predicate) =>
    fc.assert(
      fc.property(states, (seen) => void predicate(seen, judged(seen))),
      { seed: 3, numRuns: 1500 },
    );
  const only = ({ checks }) => checks[0];
  const count = (state, status) => only(state).report?.tests.filter((one) => one.status === status).length ?? 0;
  const isGreen = ({ verdict }) => verdict === 'proven' || verdict === 'passed';

  test('green needs a whole, consistent run on head with no more failures and no fewer tests than the base', () =>
    holds(({ base, head }, result) => {
      if (!isGreen(result)) return;
      const { run, report } = only(head);
      const isRed = count(head, 'failed') + (report?.loadFailures.length ?? 0) > 0;
      expect([report?.complete ?? true, run.outcome]).toEqual([true, isRed ? 'failed' : 'passed']);
      expect(count(head, 'failed')).toBeLessThanOrEqual(count(base, 'failed'));
      const total = (state) => count(state, 'passed') + count(state, 'failed');
      expect(total(head)).toBeGreaterThanOrEqual(Math.max(total(base), report ? 1 : 0));
    }));

  test('proven needs something red before', () =>
    holds(({ before }, { verdict }) => {
      const { run, report } = only(before);
      if (verdict === 'proven')
        expect(count(before, 'failed') > 0 || report?.loadFailures.length > 0 || run.outcome === 'failed').toBe(true);
    }));

  test('a change that alters no result is never failed or flagged', () =>
    holds(({ base }) =>
      expect(['passed', 'unverified']).toContain(judged({ base, before: base, head: base, guard: base }).verdict),
    ));

  test('a further failure, gap or flag never improves a verdict, and each verdict has a reason', () =>
    holds((_, result) => {
      const rank = (findings) =>
        ['failed', 'unverified', 'flagged', 'proven', 'passed'].indexOf(decideVerdict(findings).verdict);
      for (const [worst, key] of ['failures', 'gaps', 'flags'].entries()) {
        expect(rank(mergeFindings(result, { [key]: ['another'] }))).toBe(Math.min(worst, rank(result)));
      }
      expect(result.reasons).not.toEqual([]);
    }));
});

test.each([
  ['turbo run test', 'unverified', true],
  ['npx lerna run test', 'unverified', true],
  ['pnpm -r exec vitest run', 'unverified', true],
  ['turbo run test --continue=dependencies-successful', 'unverified', true],
  ['turbo run test --continue', 'passed', false],
  ['pnpm exec mocha -r ts-node/register', 'passed', false],
  ['make test', 'passed', true],
  ['pytest a; pytest b', 'passed', true],
])('with an old red test, which may keep other suites from starting, `%s` is %s', (command, verdict, isSaid) => {
  const red = judged({ base: '-a +b', head: '-a +b', check: { command } });
  expect([red.verdict, /first red suite/.test([...red.gaps, ...red.notVerified].join())]).toEqual([verdict, isSaid]);
  expect(judged({ base: '-a', head: '+a', check: { command } }).gaps).toEqual([]);
});

test.each([
  ['is left alone', {}, 'passed'],
  ['is touched', { path: 'e2e/a.go' }, 'unverified'],
  ['was not found by Patchproof', { optional: false }, 'unverified'],
  ['started on the base', { base: '+b' }, 'failed'],
])(
  'a suite in a subfolder that starts no test and %s',
  (_, { path = 'a.go', optional = true, base = null }, verdict) => {
    const both = (results) => {
      const [own] = ran(results, { exitCode: results ? 0 : 1 }).checks;
      return [{ ...ran('+a'), checks: [...ran('+a').checks, { ...own, run: { ...own.run, name: 'e2e' } }] }];
    };
    const check = { name: 'test', kind: 'test', cwd: '', command: 'go test' };
    const checks = [check, { ...check, name: 'e2e', cwd: 'e2e', optional }];
    const findings = judge({ checks, files: [{ ...SOURCE, path }], base: both(base), head: both(null) });
    expect(decideVerdict(findings).verdict).toBe(verdict);
    expect([...findings.notVerified, ...findings.gaps, ...findings.failures].join()).toContain('"e2e"');
  },
);

test.each([
  ['sh build-and-test.sh', 'proven'],
  ['mvn test', 'passed'],
])('if only compiler errors are reported without the fix, and nothing with it, `%s` is %s', (command, verdict) => {
  const [silent, before] = [ran(null, { exitCode: 0 }), ran('', { loadFailures: UNLOADED })];
  expect(judged({ base: silent, before, head: silent, check: { command } }).verdict).toBe(verdict);
});
