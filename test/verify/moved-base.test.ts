import { expect, test } from 'vitest';
import { followLine } from '../../src/workspace/line-map.ts';
import { gitRepo } from '../support/git-repo.ts';
import { explained, verifyHead } from './verifier-setup.ts';

const config = { checks: [{ name: 'test', kind: 'test', run: 'for file in t/*.sh; do sh "$file" || exit 1; done' }] };
const CODE = 'a();\nb();\nc();\nd();\ne();\n';

/** Verifies `change`, which was cut before the base branch gained `later`. */
async function verifyBehind(later, change) {
  const repo = gitRepo({ 't/a.sh': 'true\n', name: 'old\n', 'lib.js': CODE });
  const tip = repo.commit(later);
  repo.git('checkout', '-q', '-b', 'change', repo.base);
  const head = repo.commit(change);
  const evidence = await verifyHead(repo, { config, onto: { commit: tip, scope: 'example/project' } });
  expect(evidence).toMatchObject({
    base: { commit: repo.base },
    head: { commit: head, tree: repo.git('rev-parse', 'HEAD^{tree}') },
  });
  expect(evidence.changes.map(({ path }) => path)).toEqual(Object.keys(change));
  return { repo, tip, evidence };
}

test('a change that breaks a test which the base has gained since is failed', async () => {
  const { repo, tip, evidence } = await verifyBehind({ 't/b.sh': 'grep -q old name\n' }, { name: 'new\n' });
  expect(evidence, explained(evidence)).toMatchObject({
    verdict: 'failed',
    merged: { base: tip, tree: repo.git('merge-tree', '--write-tree', tip, 'HEAD') },
  });
  expect(evidence.reasons.at(-1)).toContain(`The base has moved on to ${tip.slice(0, 7)}`);
});

test('a flag names the file and line of the head, where the base has moved both', async () => {
  const { evidence } = await verifyBehind(
    { 'lib.js': null, 'main.js': `x();\n${CODE}` },
    { 'lib.js': `${CODE}/* eslint-disable */\n` },
  );
  expect([...evidence.flags, ...evidence.notes]).toMatchObject([{ path: 'lib.js', line: 6 }]);
});

test.each([
  ['conflicts with it', { name: 'other\n', 't/b.sh': 'false\n' }, 'conflicts with the change in name'],
  ['holds it already', { name: 'new\n', 't/b.sh': 'false\n' }, 'holds this change already'],
])('the head is judged alone if the base %s', async (_, later, said) => {
  const { evidence } = await verifyBehind(later, { name: 'new\n' });
  expect([evidence.verdict, evidence.merged]).toEqual(['passed', undefined]);
  expect(evidence.notVerified[0]).toContain(said);
});

test.each([
  ['@@ -2,0 +3,2 @@', [1, 2, 5, 6, 7]],
  ['@@ -1,2 +0,0 @@', [1, 1, 1, 2, 3]],
  ['@@ -2,3 +2 @@', [1, 2, 2, 2, 3]],
  ['@@ -0,0 +1 @@\n+a\n@@ -4 +4,0 @@\n-b', [2, 3, 4, 4, 5]],
])('five lines are followed through %j', (diff, lines) => {
  expect([1, 2, 3, 4, 5].map((line) => followLine(diff, line))).toEqual(lines);
});
