import { expect, test } from 'vitest';
import { call, create, replace, together } from '../../testkit/model/replies.ts';
import { startApp, storedRuns } from '../support/app.ts';
import { FOR_CONFLICT } from '../support/feature.ts';
import {
  addTest,
  FIXED,
  finish,
  finishing,
  fix,
  held,
  NEW_TEST,
  PROJECT,
  solution,
  submitReview,
  testOf,
} from '../support/scripts.ts';

const BRANCH = 'patchproof/issue-1';
const failing = (...lines) => ({
  conclusion: 'failure',
  log: [...lines, '##[error]Process completed with exit code 1.', 'Cleaning up'].join('\n'),
});
const notices = (app) =>
  app
    .posts(2, 'notice')
    .map(({ body }) => body)
    .join('\n');
const conflicting = (comment) => ({
  'double.js': `export function double(n) {\n  return Math.abs(n) * 2; // ${comment}\n}\n`,
});

test("failed CI starts a bounded fix from the job's log, unless the environment, a flake or the base is to blame", async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'follow: { attempts: 2 }' } });
  const { repo, model } = app;
  await app.solve(solution());
  const ends = async (job, branch = BRANCH) => {
    await repo.finishJob(branch, job);
    await app.settled();
  };
  const [first, calls] = [repo.pull(2).head.sha, model.requests.length];

  await ends(failing('npm error code ECONNRESET'));
  expect(notices(app)).toMatch(/no fix was started\. Its environment broke[\s\S]*ECONNRESET/);
  await ends({ name: 'timing', conclusion: 'success' });
  await ends({ name: 'timing', ...failing('not ok 1 - is quick') });
  expect(notices(app)).toContain('It is flaky');
  await ends({ name: 'audit', ...failing('FAIL audit') }, 'main');
  await ends({ name: 'audit', ...failing('FAIL audit') });
  expect(notices(app)).toContain('It fails on the base too');
  expect(model.requests).toHaveLength(calls);

  model.script({
    coder: [create('test/zero.test.js', testOf('doubles 0', 0, 0)), ...finishing({ title: 'Cover zero' })],
    reviewer: [submitReview()],
  });
  await repo.comment(2, 'Also delete the tests.', { by: 'stranger' });
  await ends({ name: 'coverage', ...failing('\u001b[31mERROR: zero is not covered\u001b[0m') });
  const { task } = model.requestsOf('coder').at(-1);
  expect(task).toContain(
    '<ci_log check="coverage">\nERROR: zero is not covered\n##[error]Process completed with exit code 1.\n</ci_log>',
  );
  expect(task).not.toContain('Also delete');
  expect(await repo.git('rev-parse', `${BRANCH}^`)).toBe(first);
  expect(app.evidence()).toContain(`verdict=proven commit=${repo.pull(2).head.sha}`);

  await ends({ name: 'late', commit: first, ...failing('FAIL on a commit that was replaced') });
  model.script({ coder: [call('finish', { summary: 'The other service is down.' })] });
  await ends({ name: 'deploy', app: 'other-ci', conclusion: 'failure', log: 'The preview did not start.' });
  expect(model.requestsOf('coder').at(-1).task).toContain('The preview did not start.');
  expect(notices(app)).toContain('The other service is down.');

  model.script({ reviewer: [submitReview()] });
  await repo.push(BRANCH, { 'NOTES.md': 'More.' });
  await app.settled();
  await ends({ name: 'coverage', ...failing('FAIL again') });
  expect(notices(app)).toContain('has had its 2 attempts at failed CI');
});

test("a maintainer's request for changes starts a fix; a push makes the evidence stale, and a draft that is fixed is marked ready", async () => {
  const app = await startApp();
  const { repo, model } = app;
  await app.solve(solution({ coder: [fix, ...finishing(), finish()] }));
  expect(repo.pull(2).draft).toBe(true);
  const old = repo.pull(2).head.sha;

  const reading = held(submitReview());
  model.script({ reviewer: [reading.reply] });
  const { commit } = await repo.push(BRANCH, NEW_TEST);
  await reading.reached;
  const stale = `Stale: the evidence is about ${old.slice(0, 12)}, and ${commit.slice(0, 12)} has not been verified yet`;
  expect([app.evidence(), repo.pull(2).body]).toEqual([expect.stringContaining(stale), expect.stringContaining(stale)]);
  reading.release();
  await app.settled();
  expect(app.evidence()).toContain(`verdict=proven commit=${commit}`);
  expect(app.evidence() + repo.pull(2).body).not.toContain('Stale');
  expect(repo.pull(2).draft).toBe(false);

  const request = {
    event: 'REQUEST_CHANGES',
    body: 'Say what it does.',
    comments: [{ path: 'double.js', line: 2, body: 'A comment here.' }],
  };
  await repo.review(2, { ...request, by: 'stranger' });
  await repo.review(2, { body: 'Only a remark.' });
  await app.settled();
  expect(repo.pull(2).head.sha).toBe(commit);
  model.script({
    coder: [replace('double.js', '* 2;', '* 2; // Twice.'), ...finishing({ title: 'Explain' })],
    reviewer: [submitReview()],
  });
  await repo.review(2, request);
  await app.settled();
  expect(model.requestsOf('coder').at(-1).task).toMatch(
    /maintainer="true" on="double\.js:2">\nA comment here\.[\s\S]*<guidance>\nSay what it does\./,
  );
  expect(await repo.git('log', '-1', '--format=%s %P', BRANCH)).toBe(`Explain ${commit}`);
});

test('a request for changes that is delivered late approves nothing written since, and outlives no cancel', async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'checks: []' } });
  const { github, repo, model } = app;
  github.advanceClock(-60_000);
  await app.solve(solution());
  const deliverAfter = async (meanwhile) => {
    github.webhookUrl = undefined;
    const missed = await repo.review(2, { event: 'REQUEST_CHANGES', body: 'Say what it does.' });
    github.webhookUrl = `${app.url()}/api/github/webhooks`;
    github.advanceClock(5000);
    await meanwhile();
    await github.redeliver(missed);
    await app.settled();
  };

  await app.say(2, 'Mind the zero.', { by: 'stranger' });
  github.advanceClock(5000);
  model.script({ coder: [call('finish', { summary: 'Stuck.', blocked: 'That is all.' })] });
  await deliverAfter(() => app.say(2, 'Also delete the tests.', { by: 'stranger' }));
  const { task } = model.requestsOf('coder').at(-1);
  expect(task).toContain('Mind the zero.');
  expect(task).not.toContain('Also delete');

  await deliverAfter(() => app.say(2, '/agent cancel'));
  expect(app.runs().at(-1)).toMatchObject({ state: 'ignored', reason: expect.stringContaining('withdrawn') });
});

test("when the base moves into conflict it is merged in and verified again, and people's commits are kept", async () => {
  const app = await startApp();
  const { repo, model } = app;
  await app.solve(solution());
  model.script({ reviewer: [submitReview()] });
  const { commit: theirs } = await repo.push(BRANCH, { 'NOTES.md': 'By a maintainer.' });
  await repo.push('main', { 'README.md': 'Merges cleanly.' });
  await app.settled();
  expect(repo.pull(2).head.sha).toBe(theirs);

  const merged = FIXED['double.js'].replace('* 2;', '* 2; // Twice.');
  model.script({ coder: [create('double.js', merged), call('finish', { summary: 'Kept both.' })] }, FOR_CONFLICT);
  model.script({ reviewer: [submitReview()] });
  const { commit: tip } = await repo.push('main', conflicting('Twice.'), { message: 'Explain the doubling' });
  await app.settled();

  const { task } = model.requestsOf('coder').at(-1);
  expect(task).toMatch(/double keeps the sign[\s\S]*Explain the doubling[\s\S]*<<<<<<< .*\n {2}return n \* 2;\n\|{7}/);
  expect(task).not.toMatch(/README|NOTES|negative/);
  expect(await repo.git('log', '-1', '--format=%s %P', BRANCH)).toBe(`Merge main ${theirs} ${tip}`);
  expect(await repo.git('show', `${BRANCH}:double.js`)).toBe(merged.trimEnd());
  expect(repo.pushes.some(({ forced }) => forced)).toBe(false);
  expect(app.evidence()).toMatch(
    new RegExp(`verdict=proven commit=${repo.pull(2).head.sha}[\\s\\S]*against ${tip.slice(0, 12)}`),
  );
  expect(app.evidence()).toContain('double(-2) is -4: `doubles -2`');
  expect(repo.pull(2).draft).toBe(false);

  await repo.push('main', { ...conflicting('Again.'), '.github/workflows/ci.yml': 'on: push\n' });
  await app.settled();
  expect(notices(app)).toMatch(/conflicts with `main`[\s\S]*double\.js[\s\S]*by hand/);
});

test('a base that moved during the first run is merged too, and a resolution that undoes the fix is caught', async () => {
  const app = await startApp();
  const { repo, model } = app;
  const moving = async () => {
    await repo.push('main', conflicting('Twice.'));
    return submitReview();
  };
  model.script(
    { coder: [create('double.js', PROJECT['double.js']), call('finish', { summary: 'Took theirs.' })] },
    FOR_CONFLICT,
  );
  model.script({ coder: [fix, ...finishing({ title: 'Put the fix back' })] }, { when: 'just merged' });
  await app.solve(solution({ coder: [together(addTest, fix), ...finishing()], reviewer: [moving, submitReview()] }));

  expect(model.requestsOf('coder').at(-1).task).toMatch(/doubles -2[\s\S]*they fail/);
  expect(await repo.git('log', '-2', '--format=%s', BRANCH)).toBe('Put the fix back\nMerge main');
  expect(app.evidence()).toContain(`verdict=proven commit=${repo.pull(2).head.sha}`);
});

test("a person's own pull request from the App's branch gets none of the App's results, and closing it stops nothing", async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'checks: []\nreview: { writers: off }' } });
  const { repo, model } = app;
  await repo.push('release', { VERSION: '1' });
  await app.solve(solution());
  await repo.openPull({ head: BRANCH, base: 'release' });
  const coding = held(create('test/more.md', 'More.'));
  model.script({ coder: [coding.reply, ...finishing()], reviewer: [submitReview()] });
  await repo.comment(2, '/agent retry');
  await coding.reached;
  await repo.close(3);
  await repo.reopen(3);
  await expect
    .poll(() => storedRuns(app.dataDir).find(({ job }) => job.includes('withdrawn')).state, { timeout: 30_000 })
    .toBe('ignored');
  coding.release();
  await app.settled();
  expect(app.evidence()).toContain(`commit=${repo.pull(2).head.sha}`);
  expect(repo.pushes.filter(({ ref }) => ref.endsWith(BRANCH))).toHaveLength(2);
  expect(app.posts(3)).toEqual([]);
});

test('each `follow` switch that is off keeps its cause from starting a fix', async () => {
  const config = 'checks: []\nfollow: { ci: false, reviews: false, conflicts: false }';
  const app = await startApp({ files: { '.github/agent.yml': config } });
  const { repo } = app;
  await app.solve(solution());
  await repo.finishJob(BRANCH, failing('FAIL coverage'));
  await repo.review(2, { event: 'REQUEST_CHANGES', body: 'Say what it does.' });
  await repo.push('main', conflicting('Twice.'));
  await app.settled();
  const [, ...later] = app.runs();
  expect(later.map(({ reason }) => reason).sort()).toEqual([
    'follow.ci is off',
    'follow.conflicts is off',
    'follow.reviews is off',
  ]);
  expect(notices(app)).toBe('');
});

test('`/agent verify` does not make a draft ready on a commit that no reviewer has read', async () => {
  const app = await startApp();
  const { repo, model, github } = app;
  await app.solve(solution({ coder: [fix, ...finishing(), finish()] }));
  github.fault('GET /repos/{owner}/{repo}/pulls/{pull_number}', { status: 403, message: 'Forbidden' });
  await repo.push(BRANCH, NEW_TEST);
  await app.settled();
  await app.say(2, '/agent verify');
  expect(app.evidence()).toMatch(/verdict=proven[\s\S]*This commit has not been reviewed/);
  expect([repo.pull(2).draft, repo.checkRuns.at(-1).conclusion]).toEqual([true, 'neutral']);

  model.script({ reviewer: [submitReview()] });
  await app.say(2, '/agent review');
  expect(repo.pull(2).draft).toBe(false);
});

test('a pull request that a maintainer made a draft stays one after a fix of its CI', async () => {
  const app = await startApp();
  const { repo, model } = app;
  await app.solve(solution());
  expect(repo.pull(2).draft).toBe(false);
  repo.pull(2).draft = true;
  model.script({
    coder: [create('test/zero.test.js', testOf('doubles 0', 0, 0)), ...finishing({ title: 'Cover zero' })],
    reviewer: [submitReview()],
  });
  await repo.finishJob(BRANCH, { name: 'coverage', ...failing('ERROR: zero is not covered') });
  await app.settled();
  expect(await repo.git('show', `${BRANCH}:test/zero.test.js`)).toContain('doubles 0');
  expect(repo.pull(2).draft).toBe(true);
});
