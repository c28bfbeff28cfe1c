import { create, replace, together } from '../../testkit/model/replies.ts';
import { finishing, plan, submitReview } from './scripts.ts';

export const FEATURE = {
  title: 'Add a table of operations',
  body: 'With `triple`, `halve` and a way to apply one by name.',
};

export const nodeTest = (name, from, imported, assertion) => `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ${imported} } from '../${from}';

test('${name}', () => {
  assert.equal(${assertion});
});
`;

const OPEN = 'export const operations = {\n';
const subtask = (id, title, files, dependsOn) => ({ id, title, files: [...files, `test/${id}.test.js`], dependsOn });

/** `triple` and `halve` both wait for `table`, and both add a line at the same place in it. */
export const DIAMOND = [
  subtask('table', 'Start the table', ['operations.js'], []),
  subtask('triple', 'Add triple', ['operations.js'], ['table']),
  subtask('halve', 'Add halve', ['operations.js'], ['table']),
  subtask('apply', 'Apply by name', ['apply.js'], ['triple', 'halve']),
];

export const featurePlan = (subtasks = DIAMOND) =>
  plan({ goal: 'Operations can be applied by name', acceptance: ["apply('halve', 6) is 3"], subtasks });

const entry = (id, body, expected) =>
  together(
    replace('operations.js', OPEN, `${OPEN}  ${id}: (n) => ${body},\n`),
    create(`test/${id}.test.js`, nodeTest(id, 'operations.js', 'operations', `operations.${id}(6), ${expected}`)),
  );

/** Each subtask's edits, in one turn. */
export const EDITS = {
  table: together(
    create('operations.js', `import { double } from './double.js';\n\n${OPEN}  double,\n};\n`),
    create('test/table.test.js', nodeTest('table', 'operations.js', 'operations', 'operations.double(6), 12')),
  ),
  triple: entry('triple', 'n * 3', 18),
  halve: entry('halve', 'n / 2', 3),
  apply: together(
    create(
      'apply.js',
      "import { operations } from './operations.js';\n\nexport const apply = (name, n) => operations[name](n);\n",
    ),
    create(
      'test/apply.test.js',
      nodeTest('applies by name', 'apply.js', 'apply', "apply('triple', apply('halve', 6)), 9"),
    ),
  ),
};

export const RESOLVED = `import { double } from './double.js';\n\n${OPEN}  halve: (n) => n / 2,\n  triple: (n) => n * 3,\n  double,\n};\n`;

/** Texts that tell one coder's first request from the others'. */
export const forSubtask = (id) => ({ when: `Your subtask is ${id}:` });
export const FOR_CONFLICT = { when: 'left conflicts' };

export const finishingSubtask = (id) =>
  finishing({
    title: DIAMOND.find((one) => one.id === id).title,
    summary: `Wrote ${id}.`,
    covers: id === 'apply' ? [{ criterion: "apply('halve', 6) is 3", tests: ['applies by name'] }] : [],
  });

/** Scripts the planner, the reviewer and the subtasks. `coders` replaces a subtask's replies; null leaves it out. */
export function scriptFeature(model, coders = {}, subtasks = DIAMOND) {
  model.script({ planner: [featurePlan(subtasks)], reviewer: [submitReview()] });
  for (const { id } of subtasks) {
    if (coders[id] !== null)
      model.script({ coder: coders[id] ?? [EDITS[id], ...finishingSubtask(id)] }, forSubtask(id));
  }
}
