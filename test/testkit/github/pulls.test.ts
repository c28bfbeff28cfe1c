import { describe, expect, it } from 'vitest';
import { at, lines, withPull } from './stand-in.ts';

const refusal = (request) =>
  request.then(
    () => 'accepted',
    ({ status, response }) => ({ ...response.data, status }),
  );
const THREADS = `query ($after: String) { repository(owner: "example", name: "project") { pullRequest(number: 1) {
  reviewThreads(first: 1, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { id isResolved resolvedBy { login } comments(first: 10) { nodes { databaseId } } }
  } } } }`;
const mutation = (name, field) => `mutation ($id: ID!) { ${name}(input: { ${field}: $id }) { clientMutationId } }`;

describe('pull requests', () => {
  it('refuses a duplicate, an empty one, a missing branch and an unsupported draft', async () => {
    const { repo, rest } = await withPull();
    const create = (fields) => refusal(rest.pulls.create({ ...at, title: 'T', base: 'main', ...fields }));
    expect(await create({ head: 'topic' })).toMatchObject({
      status: 422,
      errors: [{ code: 'custom', message: 'A pull request already exists for example:topic.' }],
    });
    expect((await create({ head: 'main', base: 'topic' })).errors[0].message).toMatch(/No commits between/);
    expect((await create({ head: 'missing' })).errors).toMatchObject([{ field: 'head', code: 'invalid' }]);

    await repo.close(1);
    repo.state.drafts = false;
    expect((await create({ head: 'topic', draft: true })).message).toMatch(/Draft pull requests are not supported/);
    const outcomes = await Promise.all([create({ head: 'topic' }), create({ head: 'topic' })]);
    expect(outcomes.filter((outcome) => outcome === 'accepted')).toHaveLength(1);
  });

  it('lists by head and state, and is edited', async () => {
    const { repo, rest, pull } = await withPull();
    await repo.push('second', { 'b.txt': 'b' });
    await repo.openPull({ head: 'second' });
    await rest.pulls.update({ ...pull, title: 'New', state: 'closed' });
    const list = async (query) => (await rest.pulls.list({ ...at, ...query })).data.map(({ number }) => number);
    expect(await list({})).toEqual([2]);
    expect(await list({ state: 'all', head: 'example:topic' })).toEqual([1]);
    expect(await list({ state: 'all', head: 'topic' })).toEqual([2, 1]);
    expect((await rest.pulls.get(pull)).data).toMatchObject({ title: 'New', additions: 2, changed_files: 1 });
  });

  it('changes between draft and ready only with write access to contents', async () => {
    const { repo, octokit, rest, pull, mint, clientWith } = await withPull();
    const id = (await rest.pulls.get(pull)).data.node_id;
    await octokit.graphql(mutation('convertPullRequestToDraft', 'pullRequestId'), { id });
    const ready = (client) => client.graphql(mutation('markPullRequestReadyForReview', 'pullRequestId'), { id });
    const narrow = clientWith(await mint({ permissions: { pull_requests: 'write' } }));
    await expect(ready(narrow)).rejects.toMatchObject({ errors: [{ type: 'FORBIDDEN' }] });
    expect(repo.pull(1).draft).toBe(true);
    await ready(octokit);
    expect(repo.pull(1).draft).toBe(false);
  });
});

describe('reviews', () => {
  const comment = (anchor) => ({ path: 'a.txt', body: 'Hm', ...anchor });

  it('takes only anchors in the merge-base diff at the given commit', async () => {
    const { repo, rest, pull, commit } = await withPull();
    await repo.push('main', { 'other.txt': 'moved on\n' });
    await repo.push('topic', { 'a.txt': lines({ 10: 'ten', 20: 'twenty', 30: 'thirty' }) });
    const review = (anchor, commit_id = commit) => {
      const comments = [comment({ line: 10 }), comment(anchor)];
      return refusal(rest.pulls.createReview({ ...pull, commit_id, event: 'COMMENT', body: 'B', comments }));
    };
    for (const [anchor, message] of [
      [{ line: 14 }, /Line could not be resolved/],
      [{ line: 20 }, /Line could not be resolved/],
      [{ line: 1, path: 'other.txt' }, /Path could not be resolved/],
      [{ line: 30, start_line: 10 }, /same hunk/],
      [{ line: 10, start_line: 10 }, /must precede/],
    ]) {
      expect(await review(anchor)).toMatchObject({ status: 422, errors: [expect.stringMatching(message)] });
    }
    expect((await review({ line: 10 }, repo.pull(1).base.sha)).errors[0]).toMatch(/not part of the pull request/);
    expect(repo.pull(1).reviewComments).toEqual([]);

    expect(await review({ line: 13, start_line: 7 })).toBe('accepted');
    expect(await review({ line: 30, side: 'LEFT' })).toBe('accepted');
    expect(await review({ line: 20 }, repo.pull(1).head.sha)).toBe('accepted');
  });

  it('takes a comment on a whole file only by itself', async () => {
    const { rest, pull, commit } = await withPull();
    const file = comment({ subject_type: 'file' });
    const review = rest.pulls.createReview({ ...pull, event: 'COMMENT', body: 'B', comments: [file] });
    expect((await refusal(review)).status).toBe(422);
    expect((await rest.pulls.createReviewComment({ ...pull, ...file, commit_id: commit })).data.line).toBe(null);
  });

  it("refuses a verdict on the App's own pull request, no body, and a second review while one is pending", async () => {
    const { repo, rest } = await withPull();
    await repo.close(1);
    const { number } = (await rest.pulls.create({ ...at, title: 'T', head: 'topic', base: 'main' })).data;
    const review = (fields) => refusal(rest.pulls.createReview({ ...at, pull_number: number, body: 'B', ...fields }));
    expect((await review({ event: 'APPROVE' })).errors[0]).toMatch(/your own pull request/);
    expect((await review({ event: 'REQUEST_CHANGES' })).errors[0]).toMatch(/your own pull request/);
    expect((await review({ event: 'COMMENT', body: '' })).status).toBe(422);
    expect(await review({})).toBe('accepted');
    expect((await review({ event: 'COMMENT' })).errors[0]).toMatch(/one pending review/);
  });

  it('moves comments with later pushes, and outdates those whose lines changed', async () => {
    const { repo, rest, pull } = await withPull();
    await repo.review(1, { comments: [comment({ line: 10 }), comment({ line: 30 })] });
    await repo.push('topic', { 'a.txt': `new\n${lines({ 10: 'ten', 30: 'mended' })}` });
    expect((await rest.pulls.listReviewComments(pull)).data).toMatchObject([
      { line: 11, original_line: 10 },
      { line: null, original_line: 30 },
    ]);
  });

  it('pages threads with their replies, and says who resolved them', async () => {
    const { github, repo, octokit, rest, pull } = await withPull();
    const { commentIds } = await repo.review(1, { comments: [comment({ line: 10 }), comment({ line: 30 })] });
    const reply = await rest.pulls.createReplyForReviewComment({ ...pull, comment_id: commentIds[0], body: 'Done' });
    await repo.resolve(1, commentIds[1]);
    const page = async (after) => (await octokit.graphql(THREADS, { after })).repository.pullRequest.reviewThreads;

    const first = await page();
    expect(first.nodes).toMatchObject([
      { isResolved: false, comments: { nodes: [{ databaseId: commentIds[0] }, { databaseId: reply.data.id }] } },
    ]);
    expect(await page(first.pageInfo.endCursor)).toMatchObject({
      pageInfo: { hasNextPage: false },
      nodes: [{ isResolved: true, resolvedBy: { login: 'maintainer' } }],
    });
    await octokit.graphql(mutation('resolveReviewThread', 'threadId'), { id: first.nodes[0].id });
    expect(repo.pull(1).reviewComments[0].resolvedBy).toBe(github.bot);

    await expect(octokit.graphql(THREADS.replace('isResolved', 'resolved'))).rejects.toThrow(/Cannot query field/);
    expect(github.refusals).toHaveLength(1);
  });
});
