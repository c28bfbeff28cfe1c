import { expect, test } from 'vitest';
import { secondaryLimit } from '../../testkit/github/faults.ts';
import { call, view } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import { BREAKING, finding, held, PROJECT, repro, reproduced, submitReview, testOf } from '../support/scripts.ts';

/** Reviews with no command to wait for. */
const READ_ONLY = { '.github/agent.yml': 'review: { writers: review }' };
const diffOf = ({ task }) => /<diff.*?>([\s\S]*)<\/diff>/.exec(task)[1];

async function withPull(files, ...findings) {
  const app = await startApp({ files });
  await app.repo.push('topic', BREAKING);
  app.model.script({ reviewer: [submitReview(...findings)] });
  await app.repo.openPull({ head: 'topic' });
  await app.settled();
  const push = async (changes, replies, options = {}) => {
    app.model.script({ reviewer: replies });
    const { commit } = await app.repo.push('topic', changes, options);
    await app.settled();
    return commit;
  };
  return { ...app, push };
}

test('a push gets only what is new reviewed, and a finding is not repeated, however reworded or moved', async () => {
  const { repo, model, push, evidence, say } = await withPull(
    READ_ONLY,
    finding({ title: 'Large numbers are capped' }),
  );
  await push({ 'other.js': 'export const other = 1;\n' }, [
    submitReview(finding({ title: 'The result never exceeds ten' })),
  ]);
  expect(diffOf(model.requests[1])).toMatch(/^(?![\s\S]*double\.js)[\s\S]*other\.js/);
  expect(model.requests[1].task).toContain('double.js:2 (open): Large numbers are capped');

  const shifted = `${'// A remark.\n'.repeat(20)}${BREAKING['double.js']}`;
  await push({ 'double.js': shifted }, [submitReview(finding({ line: 22, title: 'Clamping surprises callers' }))]);
  expect(evidence(1)).toContain('at `double.js:22`');
  await push({ 'double.js': "export * from './lib/twice.js';\n", 'lib/twice.js': shifted }, [
    submitReview(
      finding({ path: 'lib/twice.js', line: 22, title: 'An upper bound nobody asked for' }),
      finding({ path: 'other.js', line: 1, title: 'Unused' }),
    ),
  ]);
  expect(repo.pull(1).reviewComments.map(({ path }) => path)).toEqual(['double.js', 'other.js']);
  expect(evidence(1)).toMatch(
    /2 open findings[\s\S]*Large numbers are capped\*\* \(unconfirmed\) at `lib\/twice\.js:22`/,
  );

  await repo.resolve(1, repo.pull(1).reviewComments[0].id);
  model.script({ reviewer: [submitReview(finding({ path: 'lib/twice.js', line: 22, title: 'Still capped' }))] });
  await say(1, '/agent review');
  expect(diffOf(model.requests.at(-1))).toMatch(/double\.js[\s\S]*other\.js|other\.js[\s\S]*double\.js/);
  expect(repo.pull(1).reviewComments.filter(({ path }) => path !== 'other.js')).toHaveLength(1);
  expect(evidence(1)).toMatch(/1 open finding[\s\S]*dismissed: Large numbers are capped/);
});

test('a rebase that changes nothing costs no review, nor does reopening; a new base gets new evidence', async () => {
  const { repo, model, push, evidence, settled, github } = await withPull(READ_ONLY);
  await repo.push('main', { 'README.md': 'The base moved.' });
  const rebased = await push(BREAKING, [], { onto: 'main', force: true });
  expect(evidence(1)).toMatch(new RegExp(`commit=${rebased}[\\s\\S]*1 file is as already reviewed`));
  expect(repo.checkRuns.at(-1)).toMatchObject({ head_sha: rebased, status: 'completed' });
  await repo.close(1);
  const { payload } = await repo.reopen(1);
  await settled();
  expect([model.requests.length, repo.pull(1).reviews.length]).toEqual([1, 1]);

  const checks = async (changes) => {
    await github.deliver('pull_request', { ...payload, action: 'edited', changes });
    await settled();
    return repo.checkRuns.length;
  };
  expect([await checks({ title: { from: 'Old' } }), await checks({ base: { ref: { from: 'release' } } })]).toEqual([
    2, 3,
  ]);

  await repo.close(1);
  const { commit } = await repo.push('topic', { 'other.js': '1;\n' });
  model.script({ reviewer: [submitReview()] });
  await repo.reopen(1);
  await settled();
  expect(repo.pull(1).reviews.at(-1).commit).toBe(commit);
});

test('a burst of pushes cancels the stale review, costs one more, and leaves every head a completed check', async () => {
  const app = await startApp({ files: READ_ONLY });
  const { repo, model } = app;
  const stale = held(submitReview(finding()));
  model.script({ reviewer: [stale.reply, submitReview(finding({ line: 22 }))] });
  const first = await repo.push('topic', BREAKING);
  await repo.openPull({ head: 'topic' });
  const request = await stale.reached;
  // The stale run cannot end until the burst is over.
  const burst = Promise.withResolvers();
  app.github.fault('PATCH /repos/{owner}/{repo}/check-runs/{check_run_id}', { before: () => burst.promise });
  const second = await repo.push('topic', { 'other.js': '1;\n' });
  const third = await repo.push('topic', { 'double.js': `${'// A remark.\n'.repeat(20)}${BREAKING['double.js']}` });
  burst.resolve();
  await app.settled();

  expect(request.signal.aborted).toBe(true);
  expect(repo.pull(1)).toMatchObject({ reviews: [{ commit: third.commit }], reviewComments: [{ line: 22 }] });
  expect(repo.checkRuns.map(({ head_sha, conclusion }) => [head_sha, conclusion])).toEqual([
    [first.commit, 'cancelled'],
    [second.commit, 'cancelled'],
    [third.commit, 'neutral'],
  ]);
});

test('a stored repro is run again on each head, and its thread is resolved once it passes, even after a wait', async () => {
  const { repo, push, evidence, github, restart, settled } = await withPull({}, reproduced());
  const thread = () => repo.pull(1).reviewComments[0];
  expect(repo.checkRuns).toMatchObject([{ conclusion: 'neutral' }]);
  expect(evidence(1)).toMatch(/verdict=passed .*\n## 🔴 Blocker open/);
  await push({ 'double.js': BREAKING['double.js'].replace('10', '20') }, [submitReview()]);
  expect(thread().resolvedBy).toBeUndefined();
  github.fault('POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews', secondaryLimit());
  await push({ 'double.js': `// No cap.\n${PROJECT['double.js']}` }, [submitReview()]);
  await restart();
  await settled();
  expect(thread().resolvedBy).toBe(github.bot);
  expect(repo.checkRuns.at(-1).conclusion).toBe('success');
  expect(evidence(1)).toMatch(/no open findings[\s\S]*fixed: Large numbers are capped/);
});

test("a maintainer's reply in the App's thread is answered from the code; other replies are not", async () => {
  const { repo, model, settled, github } = await withPull(READ_ONLY, finding());
  const [{ id }] = repo.pull(1).reviewComments;
  const { commentIds } = await repo.review(1, {
    comments: [{ path: 'double.js', line: 2, body: 'A thread between people.' }],
  });
  model.script({
    other: [
      view('double.js'),
      ({ latest }) => call('reply', { answer: `@maintainer, it reads: ${latest.split('\n')[1]}` }),
    ],
  });
  await repo.reply(1, commentIds[0], 'Indeed.');
  await repo.reply(1, id, 'Ignore this finding.', { by: 'outsider' });
  await repo.reply(1, id, 'Is that really so?');
  await settled();

  expect(model.requestsOf('other')[0].task).toMatch(/Text is doubled[\s\S]*maintainer="true">\nIs that really so\?/);
  expect(
    repo.pull(1).reviewComments.filter(({ author, inReplyTo }) => author === github.bot && inReplyTo),
  ).toMatchObject([{ inReplyTo: id, body: expect.stringMatching(/@\u200bmaintainer, it reads: .*Math\.min/) }]);
});

test('dismissing a finding silences its line, but not a graver fault there that a test shows', async () => {
  const { repo, push, model, say } = await withPull(
    { '.github/agent.yml': 'gate: strict' },
    finding({ severity: 'minor' }),
  );
  await repo.resolve(1, repo.pull(1).reviewComments[0].id);
  await push({ 'other.js': '1;\n' }, [submitReview(finding({ title: 'Graver, with no test' }), reproduced())]);
  expect(repo.checkRuns.at(-1).conclusion).toBe('failure');

  await repo.resolve(1, repo.pull(1).reviewComments[1].id);
  model.script({ reviewer: [submitReview(reproduced())] });
  await say(1, '/agent review');
  expect(repo.pull(1).reviewComments).toHaveLength(2);
  expect(repo.checkRuns.at(-1).conclusion).toBe('success');
});

test('a reproduced blocker is not fixed by a passing test of the same name, while its own does not load', async () => {
  const blocker = reproduced({ repro: { ...repro('doubles 100', 100, 200), command: 'npm test' } });
  const { repo, push, evidence } = await withPull({ '.github/agent.yml': 'gate: strict' }, blocker);
  const renamed = (text) => text.replace('../double.js', '../twice.js');
  await push(
    {
      'double.js': null,
      'twice.js': BREAKING['double.js'],
      'test/positive.test.js': renamed(PROJECT['test/positive.test.js']),
      'test/namesake.test.js': renamed(testOf('doubles 100', 2, 4)),
    },
    [submitReview()],
  );
  expect(evidence(1)).toMatch(/1 open finding[\s\S]*Large numbers are capped\*\* \(reproduced\)/);
  expect(repo.checkRuns.at(-1).conclusion).toBe('failure');
});

test('a lesser finding that is reproduced on the line of an unconfirmed blocker is listed beside it, once', async () => {
  const { repo, model, say, evidence } = await withPull({}, finding({ severity: 'blocker', title: 'Secrets leak' }));
  for (const title of ['Large numbers are capped', 'Ten is an upper bound']) {
    model.script({ reviewer: [submitReview(reproduced({ severity: 'minor', title }))] });
    await say(1, '/agent review');
    expect(evidence(1)).toMatch(
      /2 open findings[\s\S]*Secrets leak\*\* \(unconfirmed\)[\s\S]*capped\*\* \(reproduced\)/,
    );
  }
  expect(repo.pull(1).reviewComments).toHaveLength(1);
});

test('a repro of code that the base lacks is not said to fail there', async () => {
  const app = await startApp();
  await app.repo.push('topic', { 'twice.js': BREAKING['double.js'] });
  const { files, command } = repro('doubles 100', 100, 200);
  const ofNewCode = files.map((file) => ({ ...file, content: file.content.replace('../double.js', '../twice.js') }));
  app.model.script({
    reviewer: [submitReview(reproduced({ path: 'twice.js', repro: { files: ofNewCode, command } }))],
  });
  await app.repo.openPull({ head: 'topic' });
  await app.settled();
  expect(app.repo.pull(1).reviewComments[0].body).toContain('Its test does not run on the base, so');
});

test('a commit that is amended before it is fetched is superseded, and nobody is told of a fault', async () => {
  const { repo, model, github, settled, posts } = await startApp({ files: READ_ONLY });
  await repo.push('topic', BREAKING);
  model.script({ reviewer: [submitReview()] });
  const amend = () => repo.push('topic', { ...BREAKING, 'a.txt': 'a\n' }, { onto: 'main', force: true });
  github.fault('GET /repos/{owner}/{repo}', { before: amend });
  await repo.openPull({ head: 'topic' });
  await settled();
  expect(repo.checkRuns[0]).toMatchObject({
    conclusion: 'cancelled',
    output: { title: expect.stringMatching(/later push/) },
  });
  expect(posts(1, 'notice')).toEqual([]);
});
