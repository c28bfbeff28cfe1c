import { expect, test } from 'vitest';
import { changedTasks } from '../../src/ecosystems/deno/settings.ts';
import { changedHooks } from '../../src/ecosystems/python/pre-commit.ts';

const HOOKS = 'repos:\n- repo: a\n  rev: v1\n  hooks:\n  - id: lint\n  - id: spell\n';

test.each([
  ['a new version', HOOKS.replace('v1', 'v2'), []],
  ['a new hook', `${HOOKS}  - id: more\n`, []],
  ['a removed hook', HOOKS.replace('  - id: lint\n', ''), ['lint']],
  ['a narrowed hook', `${HOOKS}    exclude: src\n`, ['spell']],
  ['an exclusion for all', `exclude: src\n${HOOKS}`, ['lint', 'spell']],
])('the pre-commit hooks that %s weakens', (_, after, names) => {
  expect(changedHooks({ path: '.pre-commit-config.yaml', before: HOOKS, after }).map(({ name }) => name)).toEqual(
    names,
  );
});

test("a change to one of Deno's tasks counts only if a check runs it", () => {
  const tasks = (command) => JSON.stringify({ tasks: { test: command, dev: command } });
  const file = { path: 'deno.json', status: 'modified', before: tasks('deno test'), after: tasks('true') };
  expect(changedTasks(file).map(({ name }) => name)).toEqual(['test']);
});
