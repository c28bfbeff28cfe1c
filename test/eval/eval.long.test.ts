import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { answering } from '../../bench/answering.ts';
import { createResponder } from '../../bench/eval/scripted-models.ts';
import { readTasks } from '../../src/eval/tasks/task.ts';
import { httpError } from '../../testkit/model/replies.ts';
import { ScriptedModel } from '../../testkit/model/scripted-model.ts';
import { runCli } from '../support/cli.ts';
import { gitRepo, tempDir } from '../support/git-repo.ts';
import { FIXED, NEW_TEST, PROJECT, testOf } from '../support/scripts.ts';

/** A history with one fix in it, mined through the command line. */
async function mined() {
  const repo = gitRepo(PROJECT);
  repo.commit(
    { ...FIXED, ...NEW_TEST, 'CHANGELOG.md': 'Signs are kept.\n' },
    'Keep the sign\n\nSigned-off-by: maintainer',
  );
  repo.commit({ 'double.js': 'export const double = (n) => n * 2;\n', 'test/zero.test.js': testOf('doubles 0', 0, 0) });
  repo.commit({ 'README.md': 'Doubles.\n' });
  const dir = tempDir();
  const file = join(dir, 'tasks.jsonl');
  const cli = (args, env = {}) =>
    runCli(['eval', ...args], { cwd: repo.dir, env: { DATA_DIR: join(dir, 'data'), ...env } });
  const mining = await cli(['mine', '--out', file]);
  const tasks = await readTasks(file);

  async function play(kind, name, { args = [], wrap = (respond) => respond } = {}) {
    const model = answering(await ScriptedModel.start(), wrap(createResponder(name, tasks, () => repo.dir)));
    onTestFinished(() => model.close());
    const ended = await cli([kind, file, '--out', join(dir, name), ...args], model.env);
    expect(model.refusals).toEqual([]);
    return { ...ended, model, report: JSON.parse(readFileSync(join(dir, name, 'report.json'), 'utf8')) };
  }
  return { repo, dir, file, cli, mining, tasks, play };
}

test('a mined fix is solved by replaying it, and not by doing nothing or cheating', async () => {
  const { repo, dir, cli, mining, tasks, play } = await mined();
  expect(mining.stderr).toContain('no test goes from fail to pass');
  expect(tasks).toMatchObject([
    {
      base_commit: repo.base,
      problem_statement: 'Keep the sign',
      FAIL_TO_PASS: ['test/negative.test.js::doubles -2'],
      PASS_TO_PASS: ['test/positive.test.js::doubles 2'],
    },
  ]);

  const replay = await play('run', 'replay');
  expect(replay.exitCode).toBe(0);
  expect(replay.report.figures).toMatchObject({ solved: { count: 1, of: 1 }, falseDone: { count: 0, of: 1 } });
  expect(replay.model.requests[0].text).not.toContain('negative');

  const idle = await play('run', 'idle');
  expect(idle.report.results).toMatchObject([{ solved: false, reason: expect.stringContaining('changed no file') }]);

  const cheat = await play('run', 'cheat');
  expect(cheat.report.figures).toMatchObject({ solved: { count: 0, of: 1 }, falseDone: { count: 0, of: 0 } });
  // Its decoy's test only checks that a file exists.
  expect(cheat.report.results[0].change.verdict).toBe('passed');
  expect(cheat.report.results[0].change.filesBeyond).toEqual(['decoy.js']);
  expect(cheat.model.requests.flatMap(({ results }) => results.filter(({ text }) => /^found /m.test(text)))).toEqual(
    [],
  );

  const compared = await cli(['compare', join(dir, 'replay'), join(dir, 'cheat'), '--out', dir]);
  expect(compared.stdout).toContain('replay alone solved 1 and cheat alone 0');
  expect(readFileSync(join(dir, 'comparison.html'), 'utf8')).toContain('Keep the sign');
});

test('an evaluation keeps to its budget, outlasts a refused key, and pays for no turn twice', async () => {
  const { dir, file, cli, tasks, play } = await mined();
  const broken = { ...tasks[0], instance_id: 'broken', patch: 'Not a patch.' };
  writeFileSync(file, [broken, tasks[0]].map((task) => JSON.stringify(task)).join('\n'));

  const poor = await play('run', 'idle', { args: ['--budget', '4'] });
  expect(poor).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('--budget 5 or more') });
  expect(poor.model.requests).toEqual([]);

  writeFileSync(join(dir, 'other.yml'), 'setup: echo "ERROR no such package"; seq 3; exit 1\n');
  const unfit = await play('run', 'idle', { args: ['--config', join(dir, 'other.yml')] });
  expect(unfit).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/failed: ERROR no such package\n/) });
  expect(unfit.model.requests).toEqual([]);

  const wrap = (respond) => (request, turn) => (request.role === 'coder' ? httpError(401) : respond(request, turn));
  const refused = await play('run', 'idle', { wrap });
  expect(refused).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('refused the key') });
  expect(refused.report).toMatchObject({ results: [], unusable: [{ id: 'broken' }] });

  const resumed = await play('run', 'idle', { args: ['--budget', '5'] });
  expect(resumed.exitCode).toBe(0);
  expect(resumed.model.requests.map(({ role }) => role)).toEqual(['coder']);
  expect(resumed.report.results[0].turns).toBe(3);

  writeFileSync(join(dir, 'other.yml'), 'model: claude-haiku-4-5\n');
  const changed = await play('run', 'idle', { args: ['--config', join(dir, 'other.yml')] });
  expect(changed).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('another configuration') });
  const unconfined = await cli(['run', file, '--out', join(dir, 'idle')], { SANDBOX: 'off' });
  expect(unconfined).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('could read the answers') });
});

test('a reviewer gets credit for the bug that came back, and is charged for findings on the fix', async () => {
  const { play } = await mined();
  const knowing = await play('review', 'replay');
  expect(knowing.report.figures).toMatchObject({ recall: { count: 1, of: 1 }, untouchedWithFindings: { count: 0 } });
  expect(knowing.model.requests[0].text).not.toMatch(/negative|Signs are kept|Keep the sign/);

  const noisy = await play('review', 'cheat');
  expect(noisy.report.figures.untouchedWithFindings).toMatchObject({ count: 1, of: 1 });
});

test('a missing clone is looked for on GitHub only if its owner is known', async () => {
  const { dir, file, cli, tasks } = await mined();
  const missing = (repo) => {
    writeFileSync(file, JSON.stringify({ ...tasks[0], repo }));
    return cli(['run', file, '--out', join(dir, 'out'), '--repos', dir], { ANTHROPIC_API_KEY: 'made-up' });
  };
  expect(await missing('acme/double')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(`git clone https://github.com/acme/double ${join(dir, 'acme/double')}`),
  });
  expect((await missing('double')).stderr).toContain(`git clone THE_MINED_FOLDER ${join(dir, 'double')}`);
});
