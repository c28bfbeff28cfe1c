import { expect, test, vi } from 'vitest';
import { httpError } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import { addTest, BREAKING, finding, held, ISSUE, NEW_TEST, plan, solution, submitReview } from '../support/scripts.ts';

const REPO = '/repos/{owner}/{repo}';
const READ_ONLY = { '.github/agent.yml': 'review: { writers: review }' };
const RAW = /[{[]\s*"|documentation_url|docs\.github\.com/;
const conclusions = ({ repo }) => repo.checkRuns.map(({ conclusion }) => conclusion);

async function openPull(app, changes, ...reviewer) {
  await app.repo.push('topic', changes);
  app.model.script({ reviewer });
  await app.repo.openPull({ head: 'topic' });
}

test('a failure stays through a cancelled review, a locked conversation and an error in a later run', async () => {
  const app = await startApp({ refusals: [/is locked/, /lock prevents review/] });
  const { repo, model, github } = app;
  const reviewer = held(httpError(400));
  await openPull(app, NEW_TEST, reviewer.reply);
  await reviewer.reached;
  await app.say(1, '/agent cancel');
  reviewer.release();
  expect(conclusions(app)).toEqual(['failure']);

  repo.pull(1).locked = true;
  model.script({ reviewer: [submitReview(finding())] });
  await app.say(1, '/agent review');
  expect(app.posts(1, 'evidence')).toEqual([]);
  const { summary } = repo.checkRuns[1].output;
  expect(summary).toMatch(/review could not be posted[\s\S]*comment could not be posted.*Unlock[\s\S]*gives 4/);
  expect(summary).not.toContain('docs.github.com');

  repo.pull(1).locked = false;
  github.fault(`GET ${REPO}`, { status: 403, message: 'Forbidden' });
  await app.say(1, '/agent review');
  repo.pull(1).base.ref = 'gone';
  await app.say(1, '/agent verify');
  expect(app.runs().at(-1)).toMatchObject({ state: 'blocked' });
  expect(conclusions(app)).toEqual(['failure', 'failure', 'failure']);
});

test("the App's own failing commit is red, though its pull request is refused", async () => {
  const app = await startApp();
  app.github.fault(`POST ${REPO}/pulls`, { status: 403, message: 'Resource not accessible by integration' });
  await app.solve({ planner: [plan()], coder: [addTest, httpError(400)], reviewer: [submitReview()] });
  expect(app.status()).toContain('GitHub answered 403: Resource not accessible by integration.');
  expect(conclusions(app)).toEqual(['failure']);
});

test('a review outlasts 502s and is posted once; unreadable threads end no later review', async () => {
  const app = await startApp({ files: READ_ONLY });
  const { repo, model, github } = app;
  github.fault(`POST ${REPO}/pulls/{pull_number}/reviews`, { status: 502, times: 5 });
  await openPull(app, BREAKING, submitReview(finding()));
  await vi.waitFor(() => expect(app.runs()).toMatchObject([{ state: 'done' }]), { timeout: 60_000, interval: 200 });
  expect(repo.pull(1)).toMatchObject({ reviews: [{}], reviewComments: [{}] });
  expect(model.requests).toHaveLength(1);
  expect(app.evidence(1)).not.toContain('could not be posted');

  github.fault('POST /graphql', { rewrite: () => ({ data: { repository: { pullRequest: null } } }) });
  model.script({ reviewer: [submitReview()] });
  await app.say(1, '/agent review');
  expect(app.runs().at(-1).state).toBe('done');
  expect(app.evidence(1)).toContain('1 open finding');
});

test('a pull request, a permission or a token that GitHub withholds ends no run in silence', async () => {
  const app = await startApp({ files: READ_ONLY });
  const { repo, github } = app;
  const always = { status: 404, message: 'Not Found', times: 3 };
  github.fault(`GET ${REPO}/pulls/{pull_number}`, always);
  await openPull(app, BREAKING);
  await app.settled();
  expect(conclusions(app)).toEqual(['action_required']);
  expect(app.posts(1).at(-1).body).toMatch(/GitHub answered 404: Not Found[\s\S]*still exist/);

  github.fault(`GET ${REPO}/collaborators/{username}/permission`, always);
  await app.say(1, '/agent verify');
  expect(app.posts(1).at(-1).body).toContain('not known whether `maintainer` has write access');
  expect(repo.checkRuns).toHaveLength(1);
  for (const { body } of app.posts(1)) expect(body).not.toMatch(RAW);

  await app.restart();
  github.fault('POST /app/installations/{installation_id}/access_tokens', { ...always, times: Infinity });
  await app.say(1, '/agent verify');
  expect(app.runs().at(-1)).toMatchObject({
    state: 'blocked',
    reason: expect.stringMatching(/no access token.*404.*App is installed/),
  });
});

test('a locked issue still gets its pull request, and an edit by nobody known is not used', async () => {
  const app = await startApp({ refusals: [/is locked/] });
  const { repo, model, github } = app;
  await repo.openIssue({ ...ISSUE, by: 'outsider' });
  repo.issue(1).locked = true;
  model.script(solution());
  await repo.label(1, 'agent');
  await app.settled();
  expect(app.runs()).toMatchObject([{ state: 'done' }]);
  expect(conclusions(app)).toEqual(['success']);

  repo.issue(1).body = 'Words that came later.';
  github.fault('POST /graphql', { rewrite: () => ({ data: { repository: { issue: { title: 7 } } } }) });
  model.script({ reviewer: [submitReview()] });
  await app.say(2, '/agent review');
  expect(model.requests.at(-1).task).toContain(ISSUE.body);
  expect(model.requests.at(-1).task).not.toContain('came later');
  expect(conclusions(app)).toEqual(['success', 'success']);
});
