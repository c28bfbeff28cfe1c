import { expect, test } from 'vitest';
import { admitFiles } from '../../src/pipelines/examine/admission.ts';
import { judgeOnHead } from '../../src/pipelines/examine/grading.ts';
import { needsExaminer } from '../../src/pipelines/examine/scrutiny.ts';
import { judgeOnBase } from '../../src/pipelines/examine/selection.ts';
import { draftReasons } from '../../src/pipelines/readiness.ts';
import { withAnswers } from '../../src/pipelines/solve/answers.ts';
import { FollowUps } from '../../src/pipelines/solve/follow-ups.ts';
import { NO_REVIEW } from '../../src/review/record.ts';
import { evidenceWith, examined, MUTATIONS, UNRUN } from '../report/evidence.ts';

test.each([
  ['src/double.js', 'not named or placed like a test'],
  ['test/old.test.js', 'would replace'],
  ['test/./OLD.test.js', 'would replace'],
  ['test/old.test.js/new.test.js', 'would replace'],
  ['tests/conftest.py', 'would steer'],
  ['vitest.config.js', 'would steer'],
  ['__mocks__/fs.js', 'would steer'],
  ['../out.test.js', 'not a path'],
  ['/out.test.js', 'not a path'],
  ['.git/a.test.js', 'not a path'],
])("the examiner's file %s is refused", (path, why) => {
  expect(admitFiles([{ path, content: '' }], ['test/old.test.js'])).toEqual({
    tests: [],
    fixtures: [],
    refusals: [expect.stringContaining(why)],
  });
});

const promised = {
  text: 'Add triple (Triple in Go), in scale.js, beside double.',
  existingModules: new Set(['double']),
};
const failed = (message, name = 'a') => ({ name, status: 'failed', message });

test.each([
  ["SyntaxError: The requested module '../double.js' does not provide an export named 'triple'", 'triple'],
  ["Cannot find module '/repo/src/scale.js' imported from /repo/test/a.test.js", 'scale'],
  [`Module '"../double"' has no exported member 'triple'.`, 'triple'],
  ["ImportError: cannot import name 'triple' from 'maths'", 'triple'],
  ["ModuleNotFoundError: No module named 'maths.scale'", 'scale'],
  ['./a_test.go:7:9: undefined: maths.Triple', 'Triple'],
  ['error[E0432]: unresolved import `maths::triple`', 'triple'],
  ['error: cannot find symbol\n  symbol:   method triple(int)\n  location: class Maths', 'triple'],
  ["Cannot find module '/repo/test/double.js'", undefined],
  ["Cannot find package 'chai' imported from a.test.js", undefined],
  ['undefined: Triple\nundefined: asert', undefined],
  ['error: cannot find symbol\n  symbol:   class List\n', undefined],
  ["SyntaxError: Unexpected token ')'", undefined],
])('a file that does not load with %j waits for %s', (output, name) => {
  const judged = judgeOnBase({ tests: [], output }, promised);
  expect(judged).toEqual(name ? { missing: [name] } : { why: expect.any(String) });
});

test('of a file that loads, only tests that fail by no fault of their own are kept', () => {
  const tests = [
    failed('4 !== -4', 'assertion'),
    failed('maths.triple is not a function', 'new name'),
    failed('double is not defined', 'no import'),
    failed('assert.equl is not a function', 'typo'),
    { name: 'green', status: 'passed' },
  ];
  expect(judgeOnBase({ tests, output: '' }, promised)).toEqual({ tests: ['assertion', 'new name'] });
  expect(judgeOnBase({ tests: tests.slice(2), output: '' }, promised)).toHaveProperty('why');
});

test.each([
  [{ tests: ['a'] }, [{ name: 'a', status: 'passed' }, failed('', 'not kept')], '', ['passed']],
  [{ tests: ['a'] }, [{ name: 'a', status: 'skipped' }], '', ['failed']],
  [{ tests: ['a'] }, [], '', ['failed']],
  [{ awaits: ['Triple'] }, [], 'undefined: Triple', ['failed']],
  [{ awaits: ['Triple'] }, [], '"os" imported and not used', []],
])('on head, a file kept as %j with results %j and output %j gives %j', (kept, tests, output, statuses) => {
  const results = judgeOnHead({ path: 'a_test.go', content: '', ...kept }, { tests, output });
  expect(results.map(({ status }) => status)).toEqual(statuses);
});

const planFor = (files, changesBehaviour = undefined) => ({ subtasks: [{ files }], changesBehaviour });
const earlier = { exam: { files: [{}] } };

test.each([
  [{}, planFor(['a.js']), true],
  [{}, planFor([]), true],
  [{}, planFor(['README.md', 'docs/**/*.md']), false],
  [{}, planFor(['a.js'], false), false],
  [{ cause: 'conflict' }, planFor(['a.js']), false],
  [{ seed: [{}] }, planFor(['a.js']), false],
  [{ earlier }, planFor(['a.js']), false],
  [{ earlier, guidance: 'Return null instead.' }, planFor(['a.js']), true],
])('the task %j with the plan %j gets an examiner: %s', (task, plan, expected) => {
  expect(needsExaminer(task, plan)).toBe(expected);
});

const untested = evidenceWith('passed', { coverage: UNRUN, mutations: MUTATIONS });
const coder = { scrutiny: { mutate: true }, task: {} };

test('unrun code, needless hunks and mutants go back together, once, and never to a fixer', () => {
  const followUps = new FollowUps({}, coder);
  expect(followUps.next(untested).text).toMatch(/No test calls `half`[\s\S]*without this hunk[\s\S]*\+return n >= 0/);
  expect(followUps.next({ ...untested, head: { tree: 'other' } })).toBeUndefined();
  expect(new FollowUps({}, { ...coder, answered: untested }).next(untested)).toBeUndefined();
  expect(new FollowUps({ changesBehaviour: false }, coder).next(untested)).toBeUndefined();
});

test("an examiner's failure goes back while it changes, unless it is disputed", () => {
  const failing = (message) => evidenceWith('proven', { examination: examined('failed', message) });
  const followUps = new FollowUps({}, coder);
  const rounds = [[failing('4')], [failing('4')], [failing('five')], [failing('six'), { disputes: [{}] }]];
  expect(rounds.map((round) => followUps.next(...round)?.about)).toEqual(['exam', undefined, 'exam', undefined]);
});

test('a reason makes `passed` ready only with a proving test, and only for the functions that it was given for', () => {
  const reasons = (evidence) => draftReasons({ evidence, plan: {}, review: NO_REVIEW });
  const justified = withAnswers(untested, undefined, 'It needs a printer.');
  const more = [...UNRUN.unrunFunctions, { path: 'a.js', name: 'third', start: 20, end: 22 }];
  expect(reasons(justified)).toEqual([]);
  expect(reasons(untested)).toHaveLength(1);
  expect(reasons({ ...justified, tests: { ...justified.tests, fixed: [] } })).toHaveLength(1);
  expect(reasons({ ...justified, coverage: { ...UNRUN, unrunFunctions: more } })).toHaveLength(1);
});
