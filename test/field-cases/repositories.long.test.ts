import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import { gitRepo, tempDir, writeFiles } from '../support/git-repo.ts';
import { FIXED, NEW_TEST, PROJECT } from '../support/scripts.ts';
import { explained, names, verifyHead } from '../verify/verifier-setup.ts';

const pointer = (digit) => `version https://git-lfs.github.com/spec/v1\noid sha256:${digit.repeat(64)}\nsize 1\n`;
const verify = (cwd, base, env = {}) => runCli(['verify', '--base', base, '--json'], { cwd, env });

test('submodule: its absence is said, and a change that only moves its pointer is not green', async () => {
  const reads = `import { readFileSync } from 'node:fs';\nimport { test } from 'node:test';\ntest('reads', () => void readFileSync('vendor/data/a.txt'));\n`;
  const repo = gitRepo({ ...PROJECT, 'test/reads.test.js': reads });
  const point = (commit) => {
    repo.git('update-index', '--add', '--cacheinfo', `160000,${commit},vendor/data`);
    repo.git('commit', '--quiet', '--message', 'Point the submodule');
    return repo.git('rev-parse', 'HEAD');
  };
  const base = point('1'.repeat(40));
  point('2'.repeat(40));
  const evidence = await verifyHead(repo, { base });
  expect(evidence.verdict).toBe('unverified');
  expect(evidence.reasons.join()).toMatch(/not checked out: vendor\/data.*does to vendor\/data/);
  expect(names(evidence.tests.alreadyFailing)).toEqual(['reads']);
});

test('lfs: a required filter with no program is never run, and the evidence names what was not seen', async () => {
  const attributes = '*.bin filter=lfs diff=lfs merge=lfs -text\nsmall/*.bin !filter\n';
  const repo = gitRepo({ ...PROJECT, '.gitattributes': attributes, 'model.bin': pointer('a') });
  repo.commit({ ...FIXED, ...NEW_TEST, 'model.bin': pointer('b'), 'data/raw.bin': '\0raw', 'small/a.bin': '\0' });
  const filter = '[filter "lfs"]\nprocess = no-such-git-lfs filter-process\nrequired = true\n';
  const home = tempDir();
  writeFiles(home, { '.gitconfig': filter });
  repo.git('config', 'include.path', join(home, '.gitconfig'));

  const evidence = JSON.parse((await verify(repo.dir, repo.base, { HOME: home })).stdout);
  expect(evidence.verdict, explained(evidence)).toBe('proven');
  expect(evidence.notVerified.join('\n')).toMatch(
    /Git LFS pointer of model\.bin.*git lfs fetch.*\n.*does to model\.bin/,
  );
  expect(evidence.notes.filter(({ kind }) => kind === 'lfs-bypassed')).toMatchObject([{ path: 'data/raw.bin' }]);
});

test('shallow-merge-base: a clone that cannot be deepened is refused, with the command that would', async () => {
  const repo = gitRepo(PROJECT);
  repo.git('switch', '--quiet', '--create', 'topic');
  repo.commit(FIXED);
  repo.git('switch', '--quiet', 'main');
  for (let count = 0; count < 60; count++) repo.git('commit', '--quiet', '--allow-empty', '--message', 'Move on');
  const clone = tempDir();
  repo.git('clone', '--quiet', '--depth=1', '--no-single-branch', '--branch=topic', `file://${repo.dir}`, clone);
  repo.git('-C', clone, 'remote', 'set-url', 'origin', join(clone, 'gone'));
  expect(await verify(clone, 'origin/main')).toMatchObject({
    exitCode: 2,
    stdout: '',
    stderr: expect.stringMatching(/share no history[\s\S]*git fetch --unshallow/),
  });
});

test('red-baseline and odd-path: old and new failures are told apart, under their Chinese names', async () => {
  const failing = (name) =>
    `import { test } from 'node:test';\ntest('${name}', () => { throw new Error('错误：不相等'); });\n`;
  const repo = gitRepo({ ...PROJECT, 'test/旧的 测试.test.js': failing('早已失败') });
  repo.git('switch', '--quiet', '--create', '功能/符号');
  repo.commit({ 'test/新的.test.js': failing('新近失败') }, '新增测试');
  const { stdout, exitCode } = await runCli(['verify', '--base', 'main', '--head', '功能/符号', '--json'], {
    cwd: repo.dir,
  });
  expect(exitCode).toBe(1);
  expect(JSON.parse(stdout).tests).toMatchObject({
    alreadyFailing: [{ name: '早已失败', file: 'test/旧的 测试.test.js' }],
    broken: [{ name: '新近失败', file: 'test/新的.test.js', message: expect.stringContaining('错误：不相等') }],
  });
});

test("git-hooks: the user's own hooks do not run when a range is verified", async () => {
  const witness = join(tempDir(), 'ran');
  const hooks = ['post-checkout', 'post-index-change', 'reference-transaction'].map((name) => `hooks/${name}`);
  const repo = gitRepo({
    ...PROJECT,
    ...Object.fromEntries(hooks.map((path) => [path, `#!/bin/sh\ntouch ${witness}\nexit 1\n`])),
  });
  for (const path of hooks) chmodSync(join(repo.dir, path), 0o755);
  repo.commit({ ...FIXED, ...NEW_TEST });
  repo.git('config', 'core.hooksPath', 'hooks');
  expect((await verify(repo.dir, repo.base)).exitCode).toBe(0);
  expect(existsSync(witness)).toBe(false);
});
