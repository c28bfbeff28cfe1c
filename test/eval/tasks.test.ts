import { expect, test } from 'vitest';
import { answerKey, unmet } from '../../src/eval/replay/grade.ts';
import { parseTasks } from '../../src/eval/tasks/task.ts';
import { indexResults, testFinder } from '../../src/eval/tasks/test-names.ts';

const ROW = {
  instance_id: 'example__double-1',
  repo: 'example/double',
  base_commit: 'a'.repeat(40),
  problem_statement: 'double loses the sign',
  patch: 'diff',
  test_patch: 'diff',
  version: '1.0',
  FAIL_TO_PASS: '["new"]',
  PASS_TO_PASS: '["old", "needs a network"]',
};
const parse = (...rows) => parseTasks('tasks.jsonl', rows.map((row) => JSON.stringify(row)).join('\r\n'));
const ran = (statuses) => indexResults(Object.entries(statuses).map(([name, status]) => ({ name, status })));

test("SWE-bench's rows are read, with their lists as text or as lists", () => {
  const tasks = parse(ROW, { ...ROW, instance_id: 'other', FAIL_TO_PASS: ['new'] });
  expect(tasks.map(({ FAIL_TO_PASS }) => FAIL_TO_PASS)).toEqual([['new'], ['new']]);
});

test.each([
  [{ patch: undefined }, 'tasks.jsonl:2: patch: is missing'],
  [{ FAIL_TO_PASS: '[]' }, 'must name a test'],
  [{ repo: '../double' }, 'owner/name'],
  [{ base_commit: '--all' }, 'must be a commit id'],
  [{}, 'holds example__double-1 twice'],
])('a faulty row is named: %o', (change, message) => {
  expect(() => parse(ROW, { ...ROW, ...change })).toThrow(message);
});

test.each([
  ['tests/test_a.py::Sums::test_add[1 + 2]', 'Sums > test_add[1 + 2]', 'tests/test_a.py'],
  ['tests/test_a.py::test_add[1', 'test_add[1 + 2]', 'tests/test_a.py'],
  ['test_add (maths.tests.Sums)', 'Sums > test_add', 'tests/maths/tests.py'],
  ['test_add (maths.tests.Sums.test_add)', 'Sums > test_add', 'tests/maths/tests.py'],
  ['test_add[2 > 1]', 'test_add[2 > 1]', 'tests/test_a.py'],
  ['test_add', 'test_add', 'tests/test_a.py'],
  ['TestAdd/small', 'TestAdd > small', 'add_test.go'],
])('the name %s finds its test', (listed, name, file) => {
  const find = testFinder(indexResults([name, 'test_other'].map((one) => ({ name: one, file, status: 'passed' }))));
  expect(find(listed)).toEqual([`${file}::${name.replace(/^(\w+) > /, '$1::')}`]);
  expect(find(`${listed}x`)).toEqual([]);
});

test('a test that is skipped, missing, or fails under a repeated name has not passed', () => {
  const results = indexResults(
    [
      ['twice', 'failed'],
      ['twice', 'passed'],
      ['skipped', 'skipped'],
      ['skipped', 'passed'],
      ['fine', 'passed'],
    ].map(([name, status]) => ({ name, status })),
  );
  expect(unmet({ failToPass: ['twice', 'fine'], passToPass: ['skipped', 'missing'] }, results)).toEqual({
    failToPass: ['twice'],
    passToPass: ['skipped', 'missing'],
  });
});

test('a task is used only if its tests tell the fix from the bug on this machine', async () => {
  const keyFor = (tested, fixed) =>
    answerKey(parse(ROW)[0], { tested, fixed }, async (statuses) => ({ results: ran(statuses), problem: 'no npm' }));
  const green = { new: 'passed', old: 'passed', 'needs a network': 'failed' };
  expect(await keyFor({ new: 'failed' }, green)).toEqual({ failToPass: ['new'], passToPass: ['old'] });
  await expect(keyFor(green, green)).rejects.toThrow('pass here without the fix');
  await expect(keyFor({}, { ...green, new: 'failed' })).rejects.toThrow('upstream fix, new does not pass');
  await expect(keyFor({}, { old: 'passed' })).rejects.toThrow('upstream fix, new does not run');
  await expect(keyFor({}, {})).rejects.toThrow('no npm');
});
