import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, together } from '../../src/demo/model/replies.ts';
import { standIns, storedRuns } from '../support/app.ts';
import { startCli } from '../support/cli.ts';
import { gitRepo } from '../support/git-repo.ts';
import { addTest, finishing, fix, held, ISSUE, PROJECT, plan, submitReview } from '../support/scripts.ts';

test('a run outlives kill -9 and SIGTERM: its edits are rebuilt, and only the calls in flight are repeated', async () => {
  const { github, model, dataDir, env } = await standIns();
  const serve = async () => {
    const server = startCli(['serve'], { env: { ...env, LOG_LEVEL: 'info', DRAIN_SECONDS: '0.2' } });
    [, github.webhookUrl] = await server.printed(/Webhooks: (\S+);/);
    return server;
  };
  const repo = await github.addRepository('example/double', { from: gitRepo(PROJECT).dir });
  const [coding, reviewing] = [held(fix), held(submitReview())];
  model.script({
    planner: [plan()],
    coder: [addTest, coding.reply, together(bash('ls test'), fix), ...finishing()],
    reviewer: [reviewing.reply, submitReview()],
  });

  const first = await serve();
  await repo.openIssue({ ...ISSUE, labels: ['agent'] });
  await coding.reached;
  first.child.kill('SIGKILL');
  await first.ended;

  const second = await serve();
  await reviewing.reached;
  second.child.kill('SIGTERM');
  expect((await second.ended).exitCode).toBe(0);
  expect(readdirSync(join(dataDir, 'work'))).toEqual([]);

  const third = await serve();
  await third.printed(/done: #2 is proven/);
  expect(model.requests.map(({ role }) => role).join(' ')).toBe(
    'planner coder coder coder coder coder reviewer reviewer',
  );
  expect(model.requestsOf('coder')[3].latest).toContain('negative.test.js');
  expect(repo.pulls).toMatchObject([{ draft: false, comments: [{}], reviews: [{}] }]);
  expect(repo.issue(1).comments).toHaveLength(1);
  expect(storedRuns(dataDir)).toMatchObject([{ state: 'done' }]);
});
