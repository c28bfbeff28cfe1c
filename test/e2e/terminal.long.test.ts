import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call, together } from '../../testkit/model/replies.ts';
import { standIns } from '../support/app.ts';
import { runCli, startCli } from '../support/cli.ts';
import { gitRepo, writeFiles } from '../support/git-repo.ts';
import {
  addTest,
  FIXED,
  finding,
  finishing,
  fix,
  held,
  NEW_TEST,
  PROJECT,
  plan,
  submitReview,
} from '../support/scripts.ts';

test('`review` with no revision judges uncommitted changes, with the model that is named, and prints JSON', async () => {
  const { model } = await standIns();
  const repo = gitRepo(PROJECT);
  writeFiles(repo.dir, { ...FIXED, ...NEW_TEST });
  model.script({ reviewer: [submitReview(finding())] });
  const args = ['review', '--json', '--model', 'claude-sonnet-5-5'];
  const { stdout, stderr, exitCode } = await runCli(args, { cwd: join(repo.dir, 'test'), env: model.env });
  expect(stderr).toContain('Judging the working tree against main.');
  expect(JSON.parse(stdout)).toMatchObject({
    ok: true,
    verdict: 'proven',
    evidence: { base: { commit: repo.base } },
    review: { findings: [{ path: 'double.js', line: 2, severity: 'major', reproduced: false }] },
  });
  expect([exitCode, model.requests[0].body.model]).toEqual([0, 'claude-sonnet-5-5']);

  const broke = await runCli(['run', 'Fix it', '--json', '--budget', '0.001'], { cwd: repo.dir, env: model.env });
  expect(JSON.parse(broke.stdout)).toMatchObject({ outcome: 'stopped', usd: 0 });
  expect(broke.stdout).toContain('The budget of $0.001');
});

test('`run` asks its question at a terminal, and after Ctrl-C resumes without paying for a call twice', async () => {
  const { model, dataDir } = await standIns();
  const repo = gitRepo({ ...PROJECT, '.github/agent.yml': 'examiner: false\n' });
  const options = { cwd: repo.dir, env: { ...model.env, DATA_DIR: dataDir } };
  const [finish] = finishing();
  const interrupted = held(finish);
  model.script({
    planner: [call('ask', { question: 'Should -2 give -4?' }), plan()],
    coder: [together(addTest, fix), interrupted.reply, ...finishing()],
    reviewer: [submitReview()],
  });

  const first = startCli(['run', 'double is odd'], { ...options, atTerminal: true });
  await first.printed(/Should -2 give -4\?[\s\S]*Your answer/);
  first.child.stdin.write('Yes, keep the sign.\n');
  await interrupted.reached;
  expect(model.requestsOf('planner')[1].task).toContain('Yes, keep the sign.');
  first.child.stdin.write('\x03');
  expect(await first.ended).toMatchObject({ exitCode: 130, stdout: expect.stringContaining('run --resume') });

  const { stdout, exitCode } = await runCli(['run', '--resume', '--json'], options);
  const result = JSON.parse(stdout);
  expect([exitCode, result.outcome, result.verdict]).toEqual([0, 'ready', 'proven']);
  expect(repo.git('rev-parse', result.branch)).toBe(result.commit);
  expect(model.requestsOf('planner')).toHaveLength(2);
  expect(readdirSync(join(dataDir, 'unfinished'))).toEqual([]);
});
