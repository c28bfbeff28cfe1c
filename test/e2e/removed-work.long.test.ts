import { expect, test } from 'vitest';
import { create } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import { FIXED, finishing, NEW_TEST, solution, submitReview, testOf } from '../support/scripts.ts';

const BRANCH = 'patchproof/issue-1';
const LEAK = { 'leak.txt': 'not for anyone\n' };

/** A review, before which something happens on GitHub. */
const meanwhile = (act) => [() => act().then(() => submitReview())];
const moreWork = (reviewer) => ({
  coder: [create('test/five.test.js', testOf('doubles -5', -5, -10)), ...finishing()],
  reviewer,
});
const dropLast = (repo, branch) => repo.push(branch, { 'kept.txt': 'kept\n' }, { onto: `${branch}~`, force: true });
const everTouched = (repo, branch) => repo.git('log', '--format=', '--name-only', branch);

async function expectProvenWithoutLeak({ repo, evidence, model }) {
  const { head, draft } = repo.pull(2);
  expect(await everTouched(repo, '--branches')).not.toContain('leak.txt');
  expect(await repo.git('diff', '--name-only', 'main', head.sha)).toBe('double.js\ntest/negative.test.js');
  expect(evidence()).toContain(`verdict=proven commit=${head.sha}`);
  expect([draft, model.requests.length]).toEqual([false, 6]);
}

test('a commit that is dropped from the base during a run is not pushed, and the work is verified without it', async () => {
  const app = await startApp();
  await app.repo.push('main', LEAK);
  await app.solve(solution({ reviewer: meanwhile(() => dropLast(app.repo, 'main')) }));
  await expectProvenWithoutLeak(app);
  expect(app.repo.pushes.filter(({ pusher }) => pusher === app.github.bot)).toHaveLength(1);
});

test('one that is dropped while the push is under way is taken off GitHub again', async () => {
  const app = await startApp();
  await app.repo.push('main', LEAK);
  app.github.fault('git push', { before: () => dropLast(app.repo, 'main') });
  await app.solve(solution());
  await expectProvenWithoutLeak(app);
});

test('nor does it come back when work that could not be pushed is retried later', async () => {
  const app = await startApp({ repository: { rulesets: [{ branches: 'patchproof/*' }] }, refusals: [/rule/] });
  await app.repo.push('main', LEAK);
  await app.solve(solution());
  app.repo.state.rulesets = [];
  await dropLast(app.repo, 'main');
  await app.restart();
  await app.say(1, '/agent retry');
  await expectProvenWithoutLeak(app);
});

test("a commit that is force-pushed off the App's branch during a retry stays off, and the work follows on request", async () => {
  const app = await startApp();
  const { repo, model } = app;
  await app.solve(solution());
  const first = repo.pull(2).head.sha;
  model.script({ reviewer: [submitReview()] });
  await repo.push(BRANCH, LEAK);
  await app.settled();
  model.script(moreWork(meanwhile(() => repo.git('update-ref', `refs/heads/${BRANCH}`, first))));
  await app.say(2, '/agent retry Test -5 too.');
  expect(await repo.git('rev-parse', BRANCH)).toBe(first);
  expect(app.status()).toMatch(/Someone pushed[\s\S]*The work is saved/);

  const paid = model.requests.length;
  await app.say(2, '/agent retry');
  expect(await repo.git('diff', '--name-only', first, BRANCH)).toBe('test/five.test.js');
  expect(await everTouched(repo, BRANCH)).not.toContain('leak.txt');
  expect(app.evidence()).toContain(`verdict=proven commit=${repo.pull(2).head.sha}`);
  expect(model.requests).toHaveLength(paid);
});

test('a pull request that holds a commit which its base has dropped is a draft, whatever is retried', async () => {
  const app = await startApp();
  const { repo, model } = app;
  const { commit } = await repo.push('main', LEAK);
  await app.solve(solution());
  const warning = new RegExp(`does not have any more \\(${commit.slice(0, 12)}`);
  const expectHeldBack = () =>
    expect(repo.pull(2)).toMatchObject({ draft: true, body: expect.stringMatching(warning) });

  model.script(moreWork(meanwhile(() => dropLast(repo, 'main'))));
  await app.say(2, '/agent retry Test -5 too.');
  expectHeldBack();
  expect(app.evidence()).toContain('added `leak.txt`');
  expect(repo.checkRuns.at(-1).conclusion).not.toBe('success');

  model.script(solution({ reviewer: [] }));
  await app.say(1, '/agent retry');
  await app.say(2, '/agent verify');
  expectHeldBack();
  expect(await repo.git('diff', '--name-only', 'main', BRANCH)).toBe('double.js\ntest/negative.test.js');
});

test('a ready pull request loses its green check when a commit under it is dropped, whatever `follow` says', async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'follow: { conflicts: false }' } });
  await app.repo.push('main', LEAK);
  await app.solve(solution());
  await dropLast(app.repo, 'main');
  await app.settled();
  expect(app.repo.pull(2).draft).toBe(true);
  expect(app.repo.checkRuns.map(({ conclusion }) => conclusion)).toEqual(['success', 'neutral']);
  expect(app.evidence()).toContain('would bring that history back');
  expect(app.posts(2, 'notice')).toMatchObject([{ body: expect.stringContaining('would bring that history back') }]);
});

test("a commit that is dropped from the base during a review is shown as part of a person's pull request", async () => {
  const { repo, model, settled, evidence } = await startApp();
  await repo.push('main', LEAK);
  await repo.push('topic', { ...FIXED, ...NEW_TEST });
  model.script({ reviewer: [...meanwhile(() => dropLast(repo, 'main')), submitReview()] });
  await repo.openPull({ head: 'topic' });
  await settled();
  expect(repo.checkRuns.map(({ conclusion }) => conclusion)).toEqual(['cancelled', 'success']);
  expect(evidence(1)).toContain('leak.txt');
  expect(JSON.stringify(model.requests.at(-1))).toContain('not for anyone');
});

test("one that is dropped after the review takes the green check off a person's pull request", async () => {
  const { repo, model, settled, evidence } = await startApp();
  await repo.push('main', LEAK);
  await repo.push('topic', { ...FIXED, ...NEW_TEST });
  model.script({ reviewer: [submitReview()] });
  await repo.openPull({ head: 'topic' });
  await settled();
  await dropLast(repo, 'main');
  await settled();
  expect(repo.checkRuns.map(({ conclusion }) => conclusion)).toEqual(['success', 'neutral']);
  expect(evidence(1)).toContain('was rewritten after this evidence was made');
});

test('a rewrite that also breaks the configuration takes the green check off too', async () => {
  const { repo, settled, solve, model } = await startApp();
  await repo.push('main', LEAK);
  await solve(solution());
  await repo.push('topic', { 'a.txt': 'a\n' });
  model.script({ reviewer: [submitReview()] });
  await repo.openPull({ head: 'topic' });
  await settled();
  await repo.push('main', { '.github/agent.yml': 'gate: never' }, { onto: 'main~', force: true });
  await settled();
  const conclusions = repo.checkRuns.map(({ conclusion }) => conclusion);
  expect(conclusions).toEqual(['success', 'success', 'action_required', 'action_required']);
  expect(repo.pull(2).draft).toBe(true);
});

test('a commit whose push lost its answer, and which a person then removed, is not pushed again', async () => {
  const app = await startApp();
  const { repo, github, model } = app;
  await app.solve(solution());
  const first = repo.pull(2).head.sha;
  model.script(moreWork([submitReview()]));
  github.fault('git push', { status: 502, stored: true });
  let removed = false;
  const rewindOnce = async () => {
    if (removed || (await repo.git('rev-parse', BRANCH)) === first) return;
    removed = true;
    await repo.git('update-ref', `refs/heads/${BRANCH}`, first);
  };
  github.fault('POST /app/installations/{installation_id}/access_tokens', { times: Infinity, before: rewindOnce });
  await app.say(2, '/agent retry Test -5 too.');
  expect([removed, await repo.git('rev-parse', BRANCH)]).toEqual([true, first]);
  expect(app.posts(2).at(-1).body).toContain('It stays removed');
});

test('a conflict merge does not push a commit that the base dropped meanwhile', async () => {
  const app = await startApp();
  const { repo, model } = app;
  await app.solve(solution());
  const theirs = { 'double.js': 'export function double(n) {\n  return 2 * Math.abs(n);\n}\n' };
  const rewrite = () => repo.push('main', theirs, { onto: 'main~', force: true });
  const resolved = create('double.js', 'export function double(n) {\n  return 2 * n;\n}\n');
  model.script({ coder: [resolved, finishing()[0]], reviewer: meanwhile(rewrite) });
  await repo.push('main', { ...theirs, ...LEAK });
  await app.settled();
  expect(await everTouched(repo, BRANCH)).not.toContain('leak.txt');
  expect(await repo.git('diff', '--name-only', 'main', BRANCH)).toBe('double.js\ntest/negative.test.js');
  expect(app.evidence()).toContain(`verdict=proven commit=${repo.pull(2).head.sha}`);
});
