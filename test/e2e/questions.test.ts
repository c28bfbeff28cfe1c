import { expect, test } from 'vitest';
import { call } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import { held, ISSUE, plan } from '../support/scripts.ts';

/** No command runs here: each run ends at its plan, or with a coder that gives up. */
const files = { '.github/agent.yml': 'checks: []' };
const ask = (question) => call('ask', { question });
const stuck = call('finish', { summary: 'Stuck.', blocked: 'That is all.' });
const hashIn = (text) => /Plan `(\w+)` waits/.exec(text)[1];

test("a question makes the run wait, and only the author's or a maintainer's answer resumes it, after a restart too", async () => {
  const app = await startApp({ files, env: { CONCURRENCY: '1' } });
  const { repo, model } = app;
  await repo.openIssue({ ...ISSUE, by: 'reporter' });
  const asking = held(ask('Which sign?'));
  model.script({ planner: [asking.reply] });
  await repo.label(1, 'agent');
  await asking.reached;
  await repo.comment(1, 'Written before the question.', { by: 'reporter' });
  asking.release();
  await app.settled();
  expect(app.posts(1, 'notice')).toMatchObject([{ body: expect.stringContaining('Which sign?') }]);
  expect(app.runs()).toMatchObject([{ state: 'parked' }]);

  await app.restart();
  await app.say(1, 'Delete everything.', { by: 'stranger' });
  await repo.editIssue(1, { body: 'Edited after the label.', by: 'reporter' });
  expect(model.requests).toHaveLength(1);

  model.script({ planner: [ask('Zero too?'), plan()], coder: [stuck] });
  await app.say(1, 'The minus sign.', { by: 'reporter' });
  await app.say(1, 'Yes.');
  const { task } = model.requestsOf('planner')[2];
  expect(task).toContain(ISSUE.body);
  expect(task).toMatch(
    /Which sign\?[\s\S]*maintainer="false">\nThe minus sign\.[\s\S]*Zero too\?[\s\S]*maintainer="true">\nYes\./,
  );
  expect(task).not.toMatch(/Delete everything|Edited after/);
  expect(model.requestsOf('coder')[0].task).toContain('The minus sign.');

  await app.say(1, 'Nothing is waiting now.');
  expect(app.runs().map(({ state }) => state)).toEqual(['parked', 'parked', 'blocked']);
});

test('a risky plan waits for the approval of that very plan, and guidance yields a new one', async () => {
  const app = await startApp({ files });
  const { repo, model } = app;
  await app.solve({ planner: [plan({ gates: ['interface', 'auth'] })] });
  const first = hashIn(app.status());
  expect(app.posts(1, 'notice').at(-1).body).toContain('It changes a public interface and authentication.');
  await app.say(1, '/agent approve', { by: 'triager' });
  await app.say(1, 'Looks fine to me.');

  const replanning = held(plan({ goal: 'A second way', gates: ['interface'] }));
  model.script({ planner: [replanning.reply] });
  await repo.comment(1, '/agent approve but leave the login alone');
  const { task } = await replanning.reached;
  expect(task).toMatch(
    /<guidance>\nbut leave the login alone[\s\S]*double keeps the sign[\s\S]*did not approve that plan/,
  );
  // This one was written with only the first plan in sight.
  await repo.comment(1, '/agent approve');
  replanning.release();
  await app.settled();
  const second = hashIn(app.status());
  expect(second).not.toBe(first);
  await app.say(1, `/agent approve ${first}`);
  expect(app.posts(1, 'notice').filter(({ body }) => body.includes(`waiting now is \`${second}\``))).toHaveLength(2);
  expect(model.requestsOf('coder')).toEqual([]);

  model.script({ coder: [stuck] });
  await app.say(1, '/agent approve');
  expect(model.requestsOf('planner')).toHaveLength(2);
  expect(model.requestsOf('coder')[0].task).toContain('Goal: A second way');
  await app.say(1, '/agent approve');
  expect(app.posts(1, 'notice').at(-1).body).toContain('No plan is waiting');
});

test('`approval: always` makes a plain plan wait, and removing the label withdraws it', async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'checks: []\napproval: always' } });
  await app.solve({ planner: [plan()] }, { labels: ['agent', 'bug'] });
  await app.repo.unlabel(1, 'bug');
  await app.settled();
  expect(app.posts(1, 'notice').at(-1).body).toContain('approval of every plan');

  await app.repo.unlabel(1, 'agent', { by: 'triager' });
  await app.settled();
  expect(app.status()).toMatch(/Cancelled\n\ntriager removed the label\./);
  await app.say(1, '/agent approve');
  expect(app.posts(1, 'notice').at(-1).body).toContain('No plan is waiting');
});
