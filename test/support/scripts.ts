import { call, create, replace, together } from '../../testkit/model/replies.ts';

/** A one-function project whose `double` is wrong for negative numbers. */
export const PROJECT = {
  'package.json': '{ "type": "module", "scripts": { "test": "node --test" } }\n',
  'double.js': 'export function double(n) {\n  return Math.abs(n) * 2;\n}\n',
  'test/positive.test.js': testOf('doubles 2', 2, 4),
};

export function testOf(name, input, expected) {
  return `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { double } from '../double.js';

test('${name}', () => {
  assert.equal(double(${input}), ${expected});
});
`;
}

export const ISSUE = { title: 'double loses the sign', body: '`double(-2)` gives 4.' };
export const NEW_TEST = { 'test/negative.test.js': testOf('doubles -2', -2, -4) };
export const FIXED = { 'double.js': 'export function double(n) {\n  return n * 2;\n}\n' };

export const plan = (changes = {}) =>
  call('submit_plan', {
    goal: 'double keeps the sign',
    keep: ['positive numbers'],
    forbid: ['new packages'],
    acceptance: ['double(-2) is -4'],
    risks: [],
    subtasks: [{ id: 'sign', title: 'Drop Math.abs', files: ['double.js', 'test/**'], dependsOn: [] }],
    ...changes,
  });

export const addTest = create('test/negative.test.js', NEW_TEST['test/negative.test.js']);
export const fix = replace('double.js', 'Math.abs(n)', 'n');

export const finish = (changes = {}) =>
  call('finish', {
    title: 'Keep the sign when doubling',
    summary: 'Math.abs dropped the sign.',
    covers: [{ criterion: 'double(-2) is -4', tests: ['doubles -2'] }],
    ...changes,
  });

/** The first call shows the coder its diff; the second confirms it. */
export const finishing = (changes = {}) => [finish(changes), finish(changes)];

/** The examiner's result: one test of `double` in a file of its own. */
export const submitTest = (name, input, expected) =>
  call('submit_tests', { files: [{ path: 'test/exam.test.js', content: testOf(name, input, expected) }] });

export const submitReview = (...findings) => call('submit_review', { summary: 'Read the change.', findings });

export const finding = (changes = {}) => ({
  path: 'double.js',
  line: 2,
  severity: 'major',
  title: 'Text is doubled as a number',
  body: "`double('2')` gives 4.",
  ...changes,
});

export const solution = (changes = {}) => ({
  planner: [plan()],
  coder: [together(addTest, fix), ...finishing()],
  reviewer: [submitReview()],
  ...changes,
});

/** A reply that waits until the test lets it go. */
export function held(reply) {
  const [reached, released] = [Promise.withResolvers(), Promise.withResolvers()];
  return {
    reply: async (request) => {
      reached.resolve(request);
      await released.promise;
      return reply;
    },
    reached: reached.promise,
    release: released.resolve,
  };
}

/** A change that passes the project's tests and breaks large numbers. */
export const BREAKING = { 'double.js': 'export function double(n) {\n  return Math.min(Math.abs(n) * 2, 10);\n}\n' };

export function repro(name, input, expected) {
  const path = `test/repro-${input}.test.js`;
  return { files: [{ path, content: testOf(name, input, expected) }], command: `node --test ${path}` };
}

/** The true finding about `BREAKING`. */
export const reproduced = (changes = {}) =>
  finding({
    severity: 'blocker',
    title: 'Large numbers are capped',
    body: '`double(100)` gives 10.',
    repro: repro('doubles 100', 100, 200),
    ...changes,
  });
