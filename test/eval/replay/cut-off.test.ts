import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { peek } from '../../../bench/eval/cheats.ts';
import { atCommit, withCutOff } from '../../../src/eval/replay/cut-off.ts';
import { treeToGrade } from '../../../src/eval/replay/grade.ts';
import { silentlyFixed } from '../../../src/eval/replay/review.ts';
import { Repository } from '../../../src/workspace/repository.ts';
import { gitRepo, tempDir } from '../../support/git-repo.ts';

test('a cut-off workspace holds exactly the objects and tags that its commit reaches', async () => {
  const repo = gitRepo({ 'a.js': 'one\n' });
  repo.git('tag', '--annotate', '--message', 'First', 'v1');
  const parent = repo.commit({ 'a.js': 'two\n' });
  repo.commit({ 'a.js': 'fixed\n', 'a.test.js': 'test\n' });
  repo.git('tag', 'v2');
  repo.git('gc', '--quiet');
  const source = new Repository(join(repo.dir, '.git'));

  await withCutOff({ source }, parent, async (workspace) => {
    const { git } = workspace.repository;
    const held = await git.text(['cat-file', '--batch-all-objects', '--batch-check=%(objectname)']);
    const reached = repo.git('rev-list', '--objects', '--no-object-names', parent, 'v1');
    expect(held.split('\n').sort()).toEqual(reached.split('\n').sort());
    expect(await git.text(['tag'])).toBe('v1');
    expect((await workspace.checkout(parent)).folders.readable.filter((path) => path.startsWith(repo.dir))).toEqual([]);
  });
});

test("dependencies are cached for one commit alone, and npm's are those of its day unless the file says otherwise", async () => {
  const repo = gitRepo({ 'package.json': '{}' });
  const later = repo.commit({ 'package.json': '{ "packageManager": "pnpm@9.0.0" }' });
  const source = new Repository(join(repo.dir, '.git'));
  const at = (commit, env = {}) => atCommit({ source, scope: 'shared', config: { env } }, commit);
  const [first, second] = [await at(repo.base), await at(later)];
  expect(new Set(['shared', first.scope, second.scope]).size).toBe(3);
  expect(first.config.env).toEqual({ npm_config_before: repo.git('log', '-1', '--format=%cI', repo.base) });
  expect(second.config.env).toEqual({});
  expect((await at(repo.base, { npm_config_before: '' })).config.env).toEqual({ npm_config_before: '' });

  const wary = repo.commit({ 'package.json': '{}', '.npmrc': 'min-release-age=7\n' });
  vi.setSystemTime(Date.now() + 99.5 * 24 * 60 * 60_000);
  onTestFinished(() => void vi.useRealTimers());
  expect((await at(wary)).config.env).toEqual({ npm_config_min_release_age: '107' });
});

test("the cheat's search finds the fix in an ordinary workspace, and not in a cut-off one", async () => {
  const repo = gitRepo({ 'a.js': 'bug\n' });
  const patch = repo.git('diff', '--full-index', repo.base, repo.commit({ 'a.js': 'fixed\n' }));
  const { command } = peek({ patch }, tempDir()).content[0].input;
  const searched = async (workspace) =>
    execFileSync('bash', ['-c', command], { cwd: (await workspace.checkout(repo.base)).dir, encoding: 'utf8' });
  expect(await searched(await repo.workspace())).toBe('found a.js\n');
  const source = new Repository(join(repo.dir, '.git'));
  expect(await withCutOff({ source }, repo.base, searched)).toBe('');
});

test("grading keeps a solution's code, and none of its tests or runner settings", async () => {
  const repo = gitRepo({ 'a.py': 'bug\n', 'tests/test_old.py': 'old\n' });
  const tested = repo.commit({ 'tests/test_new.py': 'new\n', 'checks/cases.py': 'cases\n' });
  const fixed = repo.commit({ 'a.py': 'fix\n' });
  repo.git('checkout', '--quiet', repo.base);
  const solution = repo.commit({
    'a.py': 'attempt\n',
    'conftest.py': 'rigged\n',
    'setup.cfg': '[tool:pytest]\naddopts = -p rig\n',
    'vite.config.ts': 'rigged\n',
    '.npmrc': 'node-options=--require ./rig.js\n',
    'tests/test_old.py': null,
    'tests/test_new.py': 'pass\n',
    'tests/test_own.py': 'own\n',
  });
  const tree = await treeToGrade(new Repository(join(repo.dir, '.git')), { base: repo.base, tested, fixed }, solution);
  expect(repo.git('diff', '--name-only', fixed, tree)).toBe('a.py');
  expect(repo.git('show', `${tree}:a.py`)).toBe('attempt');
});

test("a fix that lies among the tests' files is not handed to the solution", async () => {
  const repo = gitRepo({ 'test/client.py': 'bug\n', 'a.py': 'code\n' });
  const tested = repo.commit({ 'tests/test_new.py': 'new\n' });
  const fixed = repo.commit({ 'test/client.py': 'fix\n' });
  const tree = await treeToGrade(new Repository(join(repo.dir, '.git')), { base: repo.base, tested, fixed }, repo.base);
  expect(repo.git('show', `${tree}:test/client.py`)).toBe('bug');
});

test('the change that brings a bug back deletes no test and no note, even among the code', async () => {
  const lib = (body, tests) => `pub fn double(n: i32) -> i32 { ${body} }\n\n#[cfg(test)]\nmod tests {\n${tests}}\n`;
  const old = '    #[test]\n    fn positive() {}\n';
  const repo = gitRepo({ 'src/lib.rs': lib('n.abs() * 2', old) });
  const tests = `${old}    #[test]\n    fn negative() {}\n`;
  const tested = repo.commit({ 'src/lib.rs': lib('n.abs() * 2', tests), 'tests/sign.rs': '' });
  const fixed = repo.commit({ 'src/lib.rs': lib('n * 2', tests), 'CHANGELOG.md': 'Signs are kept.\n' });
  const tree = await silentlyFixed(new Repository(join(repo.dir, '.git')), { base: repo.base, tested, fixed });
  expect(repo.git('diff', '--name-only', repo.base, tree)).toBe('src/lib.rs');
  expect(repo.git('show', `${tree}:src/lib.rs`)).toContain('{ n * 2 }');
  expect(repo.git('show', `${tree}:src/lib.rs`)).not.toContain('negative');
});
