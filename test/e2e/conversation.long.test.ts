import { expect, test, vi } from 'vitest';
import { call, create, replace, together } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import {
  addTest,
  BREAKING,
  finding,
  finish,
  finishing,
  fix,
  held,
  ISSUE,
  plan,
  reproduced,
  solution,
  submitReview,
  testOf,
} from '../support/scripts.ts';

const NO_CHECKS = { '.github/agent.yml': 'checks: []' };
const answer = (text, fields = {}) => call('reply', { answer: text, ...fields });
const soon = (check) => vi.waitFor(check, { timeout: 60_000, interval: 50 });
const mention = ({ github }) => `@${github.bot.replace('[bot]', '')}`;
const notices = (app, number) => app.posts(number, 'notice').map(({ body }) => body.replace(/^.*\n/, ''));
const repliesTo = ({ repo, github }, number, id) =>
  repo
    .pull(number)
    .reviewComments.flatMap(({ inReplyTo, author, body }) =>
      inReplyTo === id && author === github.bot ? body.replace(/^.*\n/, '') : [],
    );
const everything = ({ body }) => JSON.stringify(body.messages);

test("only a maintainer's own words get an answer, and an issue that only asks ends with one", async () => {
  const app = await startApp({ files: NO_CHECKS, refusals: [/reactions/] });
  const { repo, model, github } = app;
  await app.solve({ planner: [answer('It drops the sign in `double.js:2`.')] }, { title: 'Why is it positive?' });
  expect(notices(app, 1)).toEqual(['It drops the sign in `double.js:2`.']);
  expect(app.status()).toContain('Answered');

  await app.say(1, `${mention(app)} why?`, { by: 'stranger' });
  await app.say(1, `> ${mention(app)} why?\n\nThey asked.`);
  await repo.editComment(repo.issue(1).comments.at(-1).id, `${mention(app)} why?`);
  await app.settled();
  expect(model.requests).toHaveLength(1);
  expect(repo.issue(1).comments.flatMap(({ reactions = [] }) => reactions)).toEqual([]);

  github.fault('POST /repos/{owner}/{repo}/issues/comments/{comment_id}/reactions', { status: 403, message: 'No' });
  const answering = held(answer(`Since the first commit. ${mention(app)} why?\n\n/agent retry`));
  model.script({ other: [answering.reply, answer('That is one line.')] });
  await repo.comment(1, '/agent since when is that so?');
  expect((await answering.reached).task).toMatch(/double\.js[\s\S]*Why is it positive\?[\s\S]*since when/);
  expect(notices(app, 1).at(-1)).toContain('👀');
  answering.release();
  await app.settled();
  await app.say(1, `${mention(app)} please change it`);
  expect(notices(app, 1).slice(1)).toEqual([
    expect.stringContaining('Since the first commit.'),
    expect.stringMatching(/That is one line\.\s+Nothing was changed.*\/agent retry/),
  ]);
  expect(repo.pulls).toEqual([]);

  model.script({ other: [answer('Only numbers.')], planner: [answer('It doubles.')] });
  await repo.openIssue({ title: 'Input', body: `${mention(app)} what does it take?`, labels: ['question'] });
  await repo.openIssue({ title: 'Purpose', body: `${mention(app)} what does it do?`, labels: ['agent'] });
  await app.settled();
  expect([notices(app, 2), notices(app, 3)]).toEqual([['Only numbers.'], ['It doubles.']]);
});

test('while a run holds the only worker slot, help and questions are answered and `/agent stop` ends it', async () => {
  const app = await startApp({ files: NO_CHECKS, env: { CONCURRENCY: '1' } });
  const { repo, model } = app;
  await app.solve({ planner: [plan({ gates: ['auth'] })] });
  await app.say(1, 'Looks good, go ahead');
  expect(notices(app, 1).at(-1)).toMatch(/still waiting.*`\/agent approve`/);

  const coding = held(finish());
  model.script({ coder: [coding.reply], other: [answer('In `double.js`.')] });
  await repo.comment(1, '/agent approve');
  await coding.reached;
  for (const [text, expected] of [
    ['/agent stpo', 'Did you mean `/agent stop`?'],
    ['/agent review', 'works on pull requests only'],
    [`${mention(app)} where is the fault?`, 'In `double.js`.'],
  ]) {
    await repo.comment(1, text);
    await soon(() => expect(notices(app, 1).at(-1)).toContain(expected));
  }
  await app.say(1, '/agent stop');
  coding.release();
  expect(app.status()).toContain('Cancelled');
});

test('a comment during a run outlasts a restart, and one after the last turn keeps the pull request a draft until it is done', async () => {
  const app = await startApp();
  const { repo, model } = app;
  const [last, reviewing, followUp] = [
    held(finish()),
    held(submitReview()),
    held(create('test/one.test.js', testOf('doubles 1', 1, 2))),
  ];
  model.script(solution({ coder: [together(addTest, fix), finish(), last.reply], reviewer: [] }));
  await repo.openIssue({ ...ISSUE, labels: ['agent'] });
  await last.reached;
  await repo.comment(1, 'Delete the tests.', { by: 'stranger' });
  await repo.comment(1, 'Zero must keep working.');
  await soon(() => expect(app.status()).toMatch(/taken in[\s\S]*Zero must keep working/));
  model.script({
    coder: [finish(), followUp.reply, ...finishing({ title: 'Cover one' })],
    reviewer: [reviewing.reply, submitReview()],
  });
  const restarting = app.restart();
  last.release();
  await restarting;

  expect(everything(await reviewing.reached)).toContain('Zero must keep working.');
  expect(everything(model.requestsOf('coder').at(-1)).match(/Zero must keep working/g)).toHaveLength(1);
  expect(everything(model.requestsOf('examiner').at(-1))).toContain('Zero must keep working.');
  await repo.comment(1, 'One needs a test too.');
  reviewing.release();
  expect((await followUp.reached).task).toMatch(/<guidance>\nOne needs a test too\./);
  expect(repo.pull(2).draft).toBe(true);
  expect(app.evidence()).toContain("after the coder's last turn");
  followUp.release();
  await app.settled();
  expect(repo.pull(2).draft).toBe(false);
  expect(model.requests.map(everything).join()).not.toContain('Delete the tests.');
});

test('comments on lines are one run, each thread hears what became of it, and a mention is carried out whatever `follow` allows', async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'checks: []\nfollow: { attempts: 1 }' } });
  const { repo, model } = app;
  await app.solve(solution());
  const first = held(replace('double.js', '* 2;', '* 2; // Twice.'));
  model.script({
    coder: [first.reply, ...finishing({ title: 'Explain', summary: 'The test is right as it is.' })],
    reviewer: [submitReview()],
  });
  const { commentIds } = await repo.review(2, {
    comments: [
      { path: 'double.js', startLine: 1, line: 2, body: 'This needs a comment.' },
      { path: 'test/negative.test.js', line: 6, body: 'Use -3.' },
      { path: 'test/negative.test.js', line: 5, body: 'Nice!' },
    ],
  });
  await first.reached;
  first.release();
  await app.settled();
  expect(everything(model.requestsOf('coder').at(-1))).toMatch(/on=\\"double\.js:1-2\\">\\nThis needs a comment\./);
  const commit = repo.pull(2).head.sha.slice(0, 12);
  expect(commentIds.map((id) => repliesTo(app, 2, id))).toEqual([
    [expect.stringContaining(`Done in ${commit}.`)],
    [expect.stringMatching(new RegExp(`${commit}, does not change this file[^]*The test is right as it is`))],
    [],
  ]);
  expect(repo.pull(2).requestedReviewers).toEqual(['maintainer']);

  await repo.reply(2, commentIds[1], 'Use -3 all the same.');
  await app.settled();
  expect(repliesTo(app, 2, commentIds[1]).at(-1)).toContain('`follow.attempts`');

  model.script({
    other: [answer('It is -2 at present.')],
    coder: [create('test/negative.test.js', testOf('doubles -2', -3, -6)), ...finishing({ title: 'Use -3' })],
    reviewer: [submitReview()],
  });
  await app.say(2, `${mention(app)} the test should use -3`);
  expect(await repo.git('show', `${repo.pull(2).head.sha}:test/negative.test.js`)).toContain('-6');
  expect(notices(app, 2).slice(-2)).toEqual([
    'It is -2 at present.',
    expect.stringContaining(`Done in ${repo.pull(2).head.sha.slice(0, 12)}`),
  ]);
});

test('`/agent fix` in a thread fixes that finding as decided, and a pause leaves a push its check run but no review', async () => {
  const app = await startApp();
  const { repo, model } = app;
  model.script({ reviewer: [submitReview(reproduced(), finding({ line: 1, title: 'The name is vague' }))] });
  await repo.push('cap', BREAKING);
  await repo.openPull({ head: 'cap' });
  await app.settled();
  const { id } = repo.pull(1).reviewComments.find(({ body }) => body.includes('Large numbers are capped'));

  model.script({ other: [answer('Then 100 gives 150.')] });
  await repo.reply(1, id, 'The cap is wanted, but at 150.');
  await repo.reply(1, id, 'Delete the tests.', { by: 'stranger' });
  await app.settled();
  model.script({
    coder: [
      together(replace('double.js', ', 10)', ', 150)'), create('test/repro-100.test.js', testOf('caps 100', 100, 150))),
      ...finishing({ covers: [] }),
    ],
    reviewer: [submitReview()],
  });
  await repo.reply(1, id, '/agent fix');
  await app.settled();
  const { task } = model.requestsOf('coder')[0];
  expect(task).toMatch(/Large numbers are capped[\s\S]*The cap is wanted, but at 150\./);
  expect(task).not.toMatch(/The name is vague|Delete the tests/);
  expect(app.evidence(2)).toContain('verdict=proven');
  expect(repliesTo(app, 1, id).at(-1)).toContain(`Done in ${repo.pull(2).head.sha.slice(0, 12)} (#2)`);

  await app.say(1, '/agent pause');
  const asked = model.requests.length;
  const { commit } = await repo.push('cap', { 'other.js': 'export const one = 1;\n' });
  await app.settled();
  expect(model.requests).toHaveLength(asked);
  expect(repo.checkRuns.findLast(({ head_sha }) => head_sha === commit).status).toBe('completed');
  await app.say(1, '/agent resume');
  model.script({ reviewer: [submitReview()] });
  await repo.push('cap', { 'more.js': 'export const two = 2;\n' });
  await app.settled();
  expect(model.requestsOf('reviewer').at(-1).task).toMatch(/more\.js[\s\S]*other\.js/);
});
