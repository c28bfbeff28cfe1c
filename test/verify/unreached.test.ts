import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readTree } from '../../src/environment/read-tree.ts';
import { mergeFindings } from '../../src/verify/judge/findings.ts';
import { toOutcomes } from '../../src/verify/judge/outcome.ts';
import { judgeUnrun } from '../../src/verify/judge/unrun.ts';
import { judgeUnreached } from '../../src/verify/unreached.ts';
import { Repository } from '../../src/workspace/repository.ts';
import { gitRepo } from '../support/git-repo.ts';

const TREE = ['a_test.go', 'web/package.json', 'web/a.test.js', 'lib/go.mod', 'x/Cargo.toml'];

async function judged(changed, { ran = ['a_test.go'], paths = TREE, configured = false, after = '#[test]' } = {}) {
  const repo = gitRepo(Object.fromEntries(paths.map((path) => [path, ''])));
  const tree = await readTree(new Repository(join(repo.dir, '.git')), repo.base);
  const files = changed.map((path) => ({ path, status: 'modified', type: 'text', before: '', after }));
  const report = {
    tests: ran.map((file) => ({ name: 'a', file, status: 'passed' })),
    loadFailures: [],
    complete: true,
  };
  const head = toOutcomes({ checks: [{ run: { name: 'test', kind: 'test', outcome: 'passed' }, report }] });
  const { gaps, notVerified } = mergeFindings(judgeUnreached({ tree, files, configured }, head));
  return [...gaps.map((gap) => `gap: ${gap}`), ...notVerified];
}

const unseen = (folder) => `No check ran the tests of ${folder}, which this change touches.`;

test('a change wholly inside projects whose tests did not run is unverified', async () => {
  expect(await judged(['web/a.js', 'x/src/lib.rs', 'README.md'])).toEqual([
    `gap: ${unseen('web, x')} Name their command under "checks:" in .github/agent.yml.`,
  ]);
});

test('it is only remarked on if other code changes too, or the checks are configured', async () => {
  expect(await judged(['web/a.js', 'a.go'])).toEqual([unseen('web')]);
  expect(await judged(['web/a.js'], { configured: true })).toEqual([unseen('web')]);
});

test('nothing is said of a project whose tests ran, may have run, or do not exist', async () => {
  expect(await judged(['web/a.js'], { ran: ['web/a.test.js'] })).toEqual([]);
  expect(await judged(['web/a.js'], { ran: [undefined] })).toEqual([]);
  expect(await judged(['lib/a.go'])).toEqual([]);
  expect(await judged(['x/src/lib.rs'], { after: '#[cfg(test)]' })).toEqual([]);
  expect(await judged(['web/a.js'], { paths: ['web/package.json', 'web/a.test-d.ts'] })).toEqual([]);
});

test("tests in the change's language are named if none of that language ran", async () => {
  const paths = ['package.json', 'a.test.js', 'b.test.js', 'scripts/test_calc.py', 'test/fixtures/test_input.py'];
  const options = { paths, ran: ['a.test.js'] };
  expect(await judged(['tools/other.py'], options)).toEqual(['No check ran the tests in scripts/test_calc.py.']);
  expect(await judged(['scripts/calc.py', 'a.js'], options)).toEqual([unseen('scripts')]);
  expect(await judged(['a.js', 'test/fixtures/input.py'], options)).toEqual([]);
});

test.each(['scripts/test_calc.py', 'scripts/tests/unit/test_calc.py'])(
  'a change that only %s tests is unverified',
  async (test) => {
    const options = { paths: ['package.json', 'a.test.js', test], ran: ['a.test.js'] };
    expect(await judged(['scripts/calc.py', test, 'README.md'], options)).toEqual([
      `gap: ${unseen('scripts')} Name their command under "checks:" in .github/agent.yml.`,
    ]);
  },
);

test('integration tests that did not run are named', async () => {
  const paths = ['src/test/java/ATest.java', 'src/test/java/AIT.java'];
  expect(await judged(['src/main/java/A.java'], { paths, ran: [paths[0]] })).toEqual([
    'No check ran the tests in src/test/java/AIT.java.',
  ]);
});

test.each(['tagged_test.go', 'tests/gated.rs', 'src/test/java/ASpec.java'])(
  'a changed %s that did not run is named',
  (path) => {
    const head = new Map([['test', { cases: [{ file: 'other' }], loadFailures: [] }]]);
    expect(judgeUnrun({ files: [{ path, status: 'added' }], head }).notVerified).toEqual([
      expect.stringContaining(path),
    ]);
  },
);
