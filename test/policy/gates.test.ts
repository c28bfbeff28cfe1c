import { expect, test } from 'vitest';
import { parseConfig } from '../../src/config/repository-file.ts';
import { hashPlan, needsApproval, planGates, unapprovedGates } from '../../src/policy/gates.ts';

const configOf = (text = '') => parseConfig('agent.yml', Buffer.from(text));
const planOf = (files, more = {}) => ({
  goal: '',
  risks: [],
  forbid: ['left'],
  subtasks: [{ title: '', files }],
  ...more,
});
const added = (path, after = 'x') => ({ status: 'added', type: 'text', path, before: '', after });
const needing = (dependencies) => [added('package.json', JSON.stringify({ dependencies }))];
const flagged = (approved, files) =>
  unapprovedGates({ plan: approved, approved }, files, configOf()).map(({ path }) => path);

test('a plan needs approval for what its files and packages show, whether or not it says so', () => {
  const plan = planOf(['docs/AGENTS.md', 'db/migrations/2.sql'], { packages: ['left-pad'] });
  expect(planGates(plan, configOf())).toEqual(['data', 'dependencies', 'protected']);
  expect(planGates(planOf(['notes/style.md']), configOf('context: [notes/*.md]'))).toEqual(['protected']);
  expect(needsApproval(plan, configOf('approval: never'))).toBe(false);
  expect(needsApproval(planOf(['src/a.js', 'test/migrations/a.test.js']), configOf())).toBe(false);
  expect(hashPlan(plan)).not.toBe(hashPlan({ ...plan, packages: ['right-pad'] }));
});

test('an approval covers the paths of its plan, and only for the gates that the maintainer was told of', () => {
  const files = [added('AGENTS.md'), added('.github/agent.yml'), added('migrations/1.sql')];
  expect(flagged(planOf(['AGENTS.md']), files)).toEqual(['migrations/1.sql', '.github/agent.yml']);
  expect(flagged(planOf(['**'], { gates: ['interface'] }), files)).toHaveLength(3);
});

test.each([
  ['the package that it names', { 'left-pad': '^1.3.0' }, true],
  ['another package', { left: '1' }, false],
  ['a name that differs in a mark', { 'left.pad': '1' }, false],
  ['an alias under that name', { 'left-pad': 'npm:other@1' }, false],
  ['a repository under that name', { 'left-pad': 'someone/left-pad' }, false],
  ['a folder under that name', { 'left-pad': '..' }, false],
])('an approval of a package, given %s', (_, dependencies, covered) => {
  for (const plan of [
    planOf([], { packages: ['left-pad@1'] }),
    planOf([], { gates: ['dependencies'], goal: 'Use left-pad.' }),
  ]) {
    expect(flagged(plan, needing(dependencies))).toEqual(covered ? [] : ['package.json']);
  }
});

test.each([
  ['"1"', []],
  ['{ version = ">= 1, < 2", features = ["std"] }', []],
  ['{ version = "1", package = "other" }', ['Cargo.toml']],
  ['{ path = "mine" }', ['Cargo.toml']],
])('an approval of a crate, given %s', (spec, paths) => {
  expect(flagged(planOf([], { packages: ['itoa'] }), [added('Cargo.toml', `[dependencies]\nitoa = ${spec}`)])).toEqual(
    paths,
  );
});

test('a lockfile that changes alone needs approval', () => {
  const lockfile = added('package-lock.json', '{}');
  expect(flagged(planOf(['**']), [lockfile])).toEqual(['package-lock.json']);
  expect(flagged(planOf(['package-lock.json']), [lockfile])).toEqual([]);
});

test('the flag for another version than the approved one names both', () => {
  const approved = planOf([], { packages: ['tiny@1.0.0'] });
  expect(unapprovedGates({ plan: approved, approved }, needing({ tiny: '6.6.6' }), configOf())).toMatchObject([
    {
      kind: 'unapproved-gate',
      message: expect.stringMatching(/gives tiny 1\.0\.0, but package\.json asks for 6\.6\.6\.$/),
    },
  ]);
});
