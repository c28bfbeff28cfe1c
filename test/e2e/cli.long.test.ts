import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash } from '../../testkit/model/replies.ts';
import { standIns } from '../support/app.ts';
import { runCli, startCli } from '../support/cli.ts';
import { gitRepo, tempDir, writeFiles } from '../support/git-repo.ts';
import {
  BREAKING,
  FIXED,
  finding,
  held,
  NEW_TEST,
  PROJECT,
  reproduced,
  solution,
  submitReview,
} from '../support/scripts.ts';

test("`run` solves a task onto a new branch and leaves the user's files, index and HEAD alone", async () => {
  const { model } = await standIns();
  const repo = gitRepo(PROJECT);
  writeFiles(repo.dir, { 'double.js': 'half-written', 'staged.txt': 'staged' });
  repo.git('add', 'staged.txt');
  const state = () => [
    readFileSync(join(repo.dir, '.git/index')),
    repo.git('symbolic-ref', 'HEAD'),
    repo.git('rev-parse', 'HEAD'),
    readFileSync(join(repo.dir, 'double.js')),
  ];
  const before = state();
  model.script(solution());

  const { exitCode, stdout, stderr } = await runCli(['run', 'double loses the sign'], {
    cwd: join(repo.dir, 'test'),
    env: model.env,
  });
  expect(stderr).toMatch(
    /Uncommitted changes are left out[\s\S]*Planning[\s\S]*edit double\.js[\s\S]*✗ before[\s\S]*Reviewing/,
  );
  expect(stdout).toMatch(/Proven: 1 test fails[\s\S]*branch patchproof\/keep-the-sign-when-doubling[\s\S]*Cost: \$/);
  expect(exitCode).toBe(0);
  expect(state()).toEqual(before);
  expect(repo.git('log', '--format=%an %s', 'main..patchproof/keep-the-sign-when-doubling')).toBe(
    'maintainer Keep the sign when doubling',
  );
});

test('`review` prints the evidence and the findings, with no control codes from the model', async () => {
  const { model } = await standIns();
  const repo = gitRepo(PROJECT);
  repo.commit(FIXED);
  model.script({ reviewer: [submitReview(finding({ title: 'Text is \u001b[2Jdoubled' }))] });
  const { exitCode, stdout } = await runCli(['review', '--base', 'HEAD~1'], { cwd: repo.dir, env: model.env });
  expect(stdout).toMatch(/Passed: [\s\S]*major double\.js:2 Text is doubled/);
  expect(exitCode).toBe(0);
});

test('`review` leads with a reproduced blocker, and exits with 1', async () => {
  const { model } = await standIns();
  const repo = gitRepo(PROJECT);
  repo.commit(BREAKING);
  model.script({ reviewer: [submitReview(reproduced())] });
  const { exitCode, stdout } = await runCli(['review', '--base', 'HEAD~1'], { cwd: repo.dir, env: model.env });
  expect(stdout).toMatch(/^Blocker open: the review reproduced 1 blocker/m);
  expect(exitCode).toBe(1);
});

test('`verify` needs no key, prints JSON, and exits by the verdict', async () => {
  const repo = gitRepo(PROJECT);
  const red = repo.commit(NEW_TEST);
  const head = repo.commit(FIXED);
  const proven = await runCli(['verify', '--base', repo.base, '--json'], { cwd: repo.dir });
  expect(proven.exitCode).toBe(0);
  expect(JSON.parse(proven.stdout)).toMatchObject({
    version: 1,
    verdict: 'proven',
    base: { commit: repo.base },
    head: { commit: head, tree: repo.git('rev-parse', 'HEAD^{tree}') },
    tests: { fixed: [{ name: 'doubles -2' }], broken: [] },
  });
  const failed = await runCli(['verify', '--base', repo.base, '--head', red], { cwd: repo.dir });
  expect(failed).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/Failing with this change\n {2}doubles -2/),
  });
});

test('misuse exits with 2 and names the cause and the remedy', async () => {
  const repo = gitRepo({ ...PROJECT, '.github/agent.yml': 'checks: npm test\n' });
  repo.commit(FIXED);
  const cases = [
    [['verfy'], repo.dir, /unknown command[\s\S]*Did you mean verify/],
    [['verify'], repo.dir, /no commit that main lacks[\s\S]*--base HEAD~1/],
    [['verify', '--base', 'nowhere'], repo.dir, /--base nowhere names no commit[\s\S]*fetch it/],
    [['verify', '--base', 'HEAD'], repo.dir, /no commit that HEAD lacks[\s\S]*Commit the change first/],
    [['verify', '--base', 'HEAD~1'], repo.dir, /agent\.yml:1: checks must be a list[\s\S]*Correct/],
    [['verify', '--base', 'HEAD~1', '--config', 'none.yml'], repo.dir, /--config cannot be read/],
    [['verify', '--base', 'main'], gitRepo().dir, /no commits yet[\s\S]*Make a first commit/],
    [['verify', '--base', 'main'], tempDir(), /No git repository[\s\S]*inside the repository/],
    [['run', '--resume'], repo.dir, /No run in this repository was interrupted/],
    [['run', 'Fix it', '--budget', 'five'], repo.dir, /--budget[\s\S]*Give a number above 0/],
    [['run', 'Fix it'], repo.dir, /ANTHROPIC_API_KEY is not set/],
  ];
  for (const [args, cwd, message] of cases) {
    expect(await runCli(args, { cwd })).toEqual({ exitCode: 2, stdout: '', stderr: expect.stringMatching(message) });
  }
});

test('Ctrl-C stops a run and removes its worktree', async () => {
  const { model } = await standIns();
  const temp = tempDir();
  const planner = held(bash('true'));
  model.script({ planner: [planner.reply] });
  const run = startCli(['run', 'double loses the sign'], {
    cwd: gitRepo(PROJECT).dir,
    env: { ...model.env, TMPDIR: temp },
  });
  await planner.reached;
  const workspaces = () => readdirSync(temp).filter((name) => name.startsWith('run-'));
  expect(workspaces()).toHaveLength(1);
  run.child.kill('SIGINT');
  expect((await run.ended).exitCode).toBe(130);
  expect(workspaces()).toEqual([]);
});

test('`demo` needs no account, and says that the model is scripted', async () => {
  const { exitCode, stdout } = await runCli(['demo']);
  expect(stdout).toMatch(/scripted[\s\S]*Pull request #2[\s\S]*Inline comment[\s\S]*Evidence comment\n\n## ✅ Proven/);
  expect(exitCode).toBe(0);
});
