import { globSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { bash, httpError, together } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import { addTest, fix, held, ISSUE, plan, solution } from '../support/scripts.ts';

/** A sleep of a length that nothing else on the machine has. */
function sleeper() {
  const seconds = `900.${process.pid}${Date.now() % 1000}`;
  const commandOf = (file) => {
    try {
      return readFileSync(file, 'utf8');
    } catch {
      return '';
    }
  };
  const isAlive = () => globSync('/proc/[0-9]*/cmdline').some((file) => commandOf(file) === `sleep\0${seconds}\0`);
  return { reply: bash(`trap '' TERM; sleep ${seconds} & wait`), isAlive };
}

test.each([
  ['the command', (repo) => repo.comment(1, '/agent cancel'), 'maintainer cancelled it.'],
  ['removing the label', (repo) => repo.unlabel(1, 'agent'), 'maintainer removed the label.'],
  ['closing the issue', (repo) => repo.close(1), 'maintainer closed the issue.'],
])("%s stops the run and its processes, though it holds the server's only worker", async (_, act, reason) => {
  const app = await startApp({ files: { '.github/agent.yml': 'checks: []' }, env: { CONCURRENCY: '1' } });
  const sleep = sleeper();
  app.model.script({ planner: [plan()], coder: [together(addTest, fix, sleep.reply)] });
  await app.repo.openIssue({ ...ISSUE, labels: ['agent'] });
  await expect.poll(sleep.isAlive, { timeout: 120_000 }).toBe(true);
  await app.repo.comment(1, '/agent cancel', { by: 'stranger' });
  await act(app.repo);
  await app.settled();

  expect(sleep.isAlive()).toBe(false);
  expect(app.status()).toContain(`Cancelled\n\n${reason}`);
  expect(app.runs()[0]).toMatchObject({ state: 'cancelled', reason });
  expect(app.repo.pushes).toEqual([]);
});

test('closing the pull request stops the retry on it, and nothing is pushed', async () => {
  const app = await startApp();
  await app.solve(solution());
  const coding = held(bash('true'));
  app.model.script({ coder: [coding.reply] });
  await app.repo.comment(2, '/agent retry Add more tests.');
  await coding.reached;
  await app.repo.close(2);
  await app.settled();
  coding.release();

  expect(app.status()).toContain('maintainer closed the pull request.');
  expect(app.repo.pushes).toHaveLength(1);
  await app.say(1, '/agent cancel');
  expect(app.posts(1, 'notice').at(-1).body).toContain('nothing to cancel');
});

test('a run that is cancelled while it is paused says so, under any label', async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'checks: []\nlabel: robot' } });
  await app.solve({ planner: [httpError(401)] }, { labels: ['robot'] });
  expect(app.status()).toContain('Paused');
  await app.say(1, '/agent cancel');
  expect(app.status()).toContain('Cancelled');
});
