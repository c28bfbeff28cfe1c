import { expect, test } from 'vitest';
import { create } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import {
  BREAKING,
  FIXED,
  finding,
  finishing,
  ISSUE,
  NEW_TEST,
  repro,
  reproduced,
  solution,
  submitReview,
} from '../support/scripts.ts';

const route = (path) => `POST /repos/{owner}/{repo}/${path}`;
const FORBIDDEN = { status: 403, message: 'Resource not accessible by integration' };
const LOCKED = { repository: { rulesets: [{ branches: 'patchproof/*' }] }, refusals: [/rule violations/] };

/** A review, before which something happens on GitHub. */
const meanwhile = (act) => [() => act().then(() => submitReview())];

function expectPublished({ repo, evidence, model }, calls = 6) {
  const { number, head, draft, reviews } = repo.pulls.at(-1);
  expect(evidence(number)).toContain(`verdict=proven commit=${head.sha}`);
  expect(repo.checkRuns.at(-1)).toMatchObject({ head_sha: head.sha, conclusion: 'success' });
  expect([draft, reviews.length, model.requests.length]).toEqual([false, 1, calls]);
}

test('whichever write is refused, a plain retry carries on from there with no model call', async () => {
  const app = await startApp(LOCKED);
  const { github, repo } = app;
  await app.solve(solution({ reviewer: [submitReview(finding({ severity: 'minor' }))] }));
  expect(app.status()).toMatch(/GH013[\s\S]*The work is saved/);
  repo.state.rulesets = [];
  for (const path of ['pulls', 'pulls/{pull_number}/reviews', 'check-runs']) {
    github.fault(route(path), FORBIDDEN);
    await app.say(1, '/agent retry');
  }
  await app.say(2, '/agent retry');
  expectPublished(app);
  expect(repo.pull(2).reviewComments).toHaveLength(1);
  expect(repo.pushes).toHaveLength(1);

  app.model.script({ reviewer: [submitReview()] });
  github.fault(route('pulls/{pull_number}/reviews'), FORBIDDEN);
  await app.say(2, '/agent review');
  await app.say(2, '/agent retry');
  expect([repo.pull(2).reviews.length, app.model.requests.length]).toEqual([2, 7]);
});

test('a push that hangs is freed by a stop and by a cancel, and the work is published after both', async () => {
  const app = await startApp();
  const [first, second, answer] = [1, 2, 3].map(() => Promise.withResolvers());
  for (const { resolve } of [first, second]) {
    const hang = () => {
      resolve();
      return answer.promise;
    };
    app.github.fault('git push', { status: 503, before: hang });
  }
  app.model.script(solution());
  await app.repo.openIssue({ ...ISSUE, labels: ['agent'] });
  await first.promise;
  await app.restart();
  await second.promise;
  await app.repo.comment(1, '/agent cancel');
  await expect.poll(() => app.runs()[0].state, { timeout: 60_000 }).toBe('cancelled');
  answer.resolve();
  await app.say(1, '/agent retry');
  expectPublished(app);
});

test('saved work does not replace a finding that was made while it waited', async () => {
  const app = await startApp({ refusals: LOCKED.refusals });
  const { repo, model } = app;
  await app.solve(solution());
  repo.state.rulesets = LOCKED.repository.rulesets;
  model.script({ coder: [create('test/more.md', 'More.'), ...finishing()], reviewer: [submitReview()] });
  await app.say(2, '/agent retry Add a note.');
  const blocker = reproduced({ repro: repro('doubles nothing', 'undefined', 0), suggestion: '  return (n ?? 0) * 2;' });
  model.script({ reviewer: [submitReview(blocker)] });
  await app.say(2, '/agent review');
  repo.state.rulesets = [];
  await app.say(2, '/agent retry');
  expect(app.evidence()).toMatch(/test\/more\.md[\s\S]*1 open finding/);
  expect(repo.pull(2).reviewComments).toHaveLength(1);
});

test('a retry with guidance is new work, and so is one whose work conflicts by now', async () => {
  const app = await startApp(LOCKED);
  const { repo, model } = app;
  await repo.push('main', { 'double.js': `// Dropped.\n${await repo.git('show', 'main:double.js')}\n` });
  await app.solve(solution());
  model.script(solution());
  await app.say(1, '/agent retry Do it differently.');
  expect(model.requests).toHaveLength(12);

  repo.state.rulesets = [];
  const other = 'export function double(n) {\n  return 2 * Math.abs(n);\n}\n';
  await repo.push('main', { 'double.js': other }, { onto: 'main~', force: true });
  model.script(solution());
  await app.say(1, '/agent retry');
  expectPublished(app, 18);
});

test('a new branch that is behind on a workflow is moved to the head of its base, and verified there', async () => {
  const workflow = (on) => ({ '.github/workflows/ci.yml': `on: ${on}\n` });
  const app = await startApp({ files: workflow('push'), refusals: [/create or update workflow/] });
  await app.solve(solution({ reviewer: meanwhile(() => app.repo.push('main', workflow('pull_request'))) }));
  expectPublished(app);
  expect(await app.repo.git('rev-parse', 'patchproof/issue-1~')).toBe(await app.repo.git('rev-parse', 'main'));
});

test('the pull request goes to a default branch that is renamed just before it is opened', async () => {
  const app = await startApp({ refusals: [/422/] });
  app.github.fault(route('pulls'), { before: () => app.repo.renameBranch('main', 'trunk') });
  await app.solve(solution());
  expectPublished(app);
  expect(app.repo.pull(2).base.ref).toBe('trunk');
});

test('and to a configured base that is renamed during the run', async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'base: develop' } });
  await app.repo.push('develop', { 'next.txt': 'next\n' });
  await app.solve(solution({ reviewer: meanwhile(() => app.repo.renameBranch('develop', 'next')) }));
  expectPublished(app);
  expect(app.repo.pull(2).base.ref).toBe('next');
});

test('and to the only new branch with the same head, if GitHub does not give the new name', async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'base: develop' } });
  await app.repo.push('develop', { 'next.txt': 'next\n' });
  app.github.fault('GET /repos/{owner}/{repo}/branches/{branch}', { status: 404, times: Infinity });
  const rename = () =>
    app.repo.push('unrelated', { 'a.txt': 'a\n' }).then(() => app.repo.renameBranch('develop', 'next'));
  await app.solve(solution({ reviewer: meanwhile(rename) }));
  expectPublished(app);
  expect(app.repo.pull(2).base.ref).toBe('next');
});

test("a base that is deleted is not taken for a branch of someone's that was cut from it", async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'base: develop\nchecks: []' }, refusals: [/404/] });
  const { repo } = app;
  await repo.push('develop', { 'next.txt': 'next\n' });
  const branchOff = () =>
    repo.push('wip', { 'a.txt': 'a\n' }, { onto: 'develop' }).then(() => repo.deleteBranch('develop'));
  await app.solve(solution({ reviewer: meanwhile(branchOff) }));
  expect(repo.pulls).toEqual([]);
  expect(app.status()).toContain('does not exist any more');
});

test('saved work whose pull request a maintainer has closed is not published again', async () => {
  const app = await startApp();
  app.github.fault(route('pulls/{pull_number}/reviews'), FORBIDDEN);
  await app.solve(solution());
  await app.repo.close(2);
  await app.settled();
  app.model.script(solution());
  await app.say(1, '/agent retry');
  expectPublished(app, 12);
});

test('a failing pull request gets its review and evidence although the first write of its check run is refused', async () => {
  const { repo, model, github, settled, evidence } = await startApp();
  await repo.push('topic', NEW_TEST);
  model.script({ reviewer: [submitReview()] });
  github.fault('PATCH /repos/{owner}/{repo}/check-runs/{check_run_id}', {
    ...FORBIDDEN,
    when: ({ body }) => body.status === 'completed',
  });
  await repo.openPull({ head: 'topic' });
  await settled();
  expect(evidence(1)).toContain('verdict=failed');
  expect([repo.pull(1).reviews.length, repo.checkRuns.at(-1).conclusion]).toEqual([1, 'failure']);
});

test("a review of someone's pull request, and a fix of it, are each paid for once", async () => {
  const app = await startApp(LOCKED);
  const { github, repo, model } = app;
  await repo.push('topic', BREAKING);
  await repo.push('topic', { 'leak.txt': 'not for anyone\n' });
  model.script({ reviewer: [submitReview(reproduced())] });
  github.fault(route('pulls/{pull_number}/reviews'), FORBIDDEN);
  await repo.openPull({ head: 'topic' });
  await app.settled();
  await app.say(1, '/agent retry');
  expect([repo.pull(1).reviewComments.length, model.requests.length]).toEqual([1, 1]);

  model.script({ coder: [create('double.js', FIXED['double.js']), ...finishing()], reviewer: [submitReview()] });
  await app.say(1, '/agent fix');
  repo.state.rulesets = [];
  await repo.git('update-ref', 'refs/heads/topic', 'topic~');
  await app.say(1, '/agent retry');
  // The fix of a reproduced finding has its test, and so no examiner.
  expectPublished(app, 5);
  expect(await repo.git('log', '--format=', '--name-only', 'patchproof/fix-1')).not.toContain('leak.txt');
});
