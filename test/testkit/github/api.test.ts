import { generateKeyPairSync } from 'node:crypto';
import { Octokit } from '@octokit/rest';
import { describe, expect, it } from 'vitest';
import { secondaryLimit } from '../../../testkit/github/faults.ts';
import { validateResponse } from '../../support/openapi.ts';
import { at, probotFor, standIn, withPull } from './stand-in.ts';

const issue = { ...at, issue_number: 1 };
const CREATE_COMMENT = 'POST /repos/{owner}/{repo}/issues/{issue_number}/comments';
const status = (request) => request.catch((error) => error).then((outcome) => outcome.status);

describe('credentials', () => {
  it("takes only the App's own JWT, and only where one belongs", async () => {
    const { github, app, mint, clientWith } = await standIn();
    const privateKey = generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({
      type: 'pkcs1',
      format: 'pem',
    });
    expect((await app.rest.apps.getAuthenticated()).data.slug).toBe('patchproof');
    expect(await status((await probotFor(github, { privateKey }).auth()).request('GET /app'))).toBe(401);
    expect(await status((await probotFor(github, { appId: 7 }).auth()).request('GET /app'))).toBe(404);
    expect(await status(clientWith(await mint()).request('GET /app'))).toBe(401);
  });

  it('holds a token to its permissions and repositories', async () => {
    const { github, repo, mint, clientWith } = await standIn({ permissions: { issues: 'write' } });
    await Promise.all([github.addRepository('example/other'), repo.openIssue({ title: 'Bug' })]);
    expect(await status(mint({ permissions: { contents: 'read' } }))).toBe(422);
    expect(await status(mint({ repositories: ['example/project'] }))).toBe(422);
    const { rest } = clientWith(await mint({ repositories: ['project'], permissions: { issues: 'read' } }));
    expect(await status(rest.issues.get(issue))).toBe(200);
    expect(await status(rest.issues.createComment({ ...issue, body: 'x' }))).toBe(403);
    expect(await status(rest.pulls.list(at))).toBe(403);
    expect(await status(rest.repos.get({ ...at, repo: 'other' }))).toBe(404);
  });

  it('registers an App from a manifest, with a code that works once', async () => {
    const { github } = await standIn();
    const url = 'https://example.com/';
    const manifest = { name: 'My App', url, redirect_url: `${url}done`, default_permissions: { issues: 'read' } };
    const post = (fields) =>
      fetch(`${github.url}/organizations/example/settings/apps/new?state=s1`, {
        method: 'POST',
        body: new URLSearchParams({ manifest: JSON.stringify(fields) }),
        redirect: 'manual',
      });
    expect((await post(manifest)).status).toBe(422);
    const { searchParams } = new URL((await post({ ...manifest, hook_attributes: { url } })).headers.get('location'));
    expect(searchParams.get('state')).toBe('s1');

    const { rest } = new Octokit({
      baseUrl: `${github.url}/api/v3`,
      log: { ...console, info() {}, debug() {}, error() {} },
    });
    const convert = () => rest.apps.createFromManifest({ code: searchParams.get('code') });
    const { data } = await convert();
    expect(data).toMatchObject({
      slug: 'my-app',
      pem: github.env.PRIVATE_KEY,
      webhook_secret: github.env.WEBHOOK_SECRET,
    });
    expect(data.permissions).toEqual({ issues: 'read', metadata: 'read' });
    expect(await status(convert())).toBe(404);
  });

  it('folds roles into permissions', async () => {
    const { github, repo, rest } = await standIn({}, { collaborators: { maintainer: 'maintain', triager: 'triage' } });
    await repo.openIssue({ title: 'Bug', by: 'outsider' });
    const ask = async (username) => (await rest.repos.getCollaboratorPermissionLevel({ ...at, username })).data;
    expect(await ask('maintainer')).toMatchObject({ permission: 'write', role_name: 'maintain' });
    expect(await ask('triager')).toMatchObject({ permission: 'read', role_name: 'triage' });
    expect((await ask('outsider')).permission).toBe('none');
    repo.state.private = false;
    expect((await ask('outsider')).permission).toBe('read');
    expect(await status(ask('nobody'))).toBe(404);
    expect((await rest.users.getByUsername({ username: github.bot })).data.type).toBe('Bot');
  });
});

describe('requests', () => {
  it('pages comments, keeps their edits, and limits their size', async () => {
    const { repo, octokit, rest } = await standIn();
    await repo.openIssue({ title: 'Bug' });
    for (let count = 0; count < 100; count++) await repo.comment(1, `comment ${count}`);
    const { data } = await rest.issues.createComment({ ...issue, body: 'first' });
    await rest.issues.updateComment({ ...at, comment_id: data.id, body: 'second' });

    expect((await rest.issues.listComments(issue)).data).toHaveLength(30);
    expect((await rest.issues.listComments({ ...issue, per_page: 500 })).data).toHaveLength(100);
    expect(await octokit.paginate(rest.issues.listComments, issue)).toHaveLength(101);
    expect(repo.issue(1).comments.at(-1).history).toEqual(['first', 'second']);
    expect(await status(rest.issues.createComment({ ...issue, body: 'x'.repeat(65_536) }))).toBe(201);
    expect(await status(rest.issues.createComment({ ...issue, body: 'x'.repeat(65_537) }))).toBe(422);
  });

  it("records unknown routes, and what GitHub's description does not allow", async () => {
    const { github, rest } = await standIn();
    await status(rest.repos.listTags(at));
    await status(rest.pulls.list({ ...at, state: 'merged' }));
    await status(rest.pulls.list({ ...at, branch: 'topic' }));
    await status(rest.pulls.update({ ...at, pull_number: 1, draft: false }));
    expect(github.refusals).toEqual([
      '404 GET /api/v3/repos/example/project/tags: Not Found',
      expect.stringMatching(/^422.*state must be equal/s),
      expect.stringMatching(/^422.*additional properties branch/s),
      expect.stringMatching(/^422.*additional properties draft/s),
    ]);
  });

  it('injects faults, before or after the write', async () => {
    const { github, repo, rest } = await standIn();
    await repo.openIssue({ title: 'Bug' });
    github.fault(CREATE_COMMENT, { ...secondaryLimit(7), times: 2 });
    github.fault(CREATE_COMMENT, { status: 502, stored: true });
    github.fault(CREATE_COMMENT, { before: () => repo.comment(1, 'sooner') });
    const post = (body) => rest.issues.createComment({ ...issue, body });

    await expect(post('a')).rejects.toMatchObject({ status: 403, response: { headers: { 'retry-after': '7' } } });
    expect([await status(post('b')), await status(post('c')), await status(post('d'))]).toEqual([403, 502, 201]);
    expect(repo.issue(1).comments.map(({ body }) => body)).toEqual(['c', 'sooner', 'd']);
    expect([github.refusals, github.unusedFaults]).toEqual([[], []]);
    expect(() => github.fault('GET /typo', {})).toThrow(/No route/);
  });

  it("answers as GitHub's description says", async () => {
    const { octokit, commit, pull } = await withPull();
    const inline = { body: 'Hm', commit_id: commit, path: 'a.txt', line: 10 };
    for (const [name, parameters] of [
      ['GET /issues/{issue_number}', issue],
      ['POST /issues/{issue_number}/comments', { ...issue, body: 'Hello' }],
      ['GET /pulls', at],
      ['GET /pulls/{pull_number}', pull],
      ['POST /pulls/{pull_number}/reviews', { ...pull, event: 'COMMENT', body: 'Fine' }],
      ['POST /pulls/{pull_number}/comments', { ...pull, ...inline }],
      ['POST /check-runs', { ...at, name: 'Check', head_sha: commit }],
    ]) {
      const route = name.replace(' ', ' /repos/{owner}/{repo}');
      expect.soft(validateResponse(route, await octokit.request(route, parameters))).toEqual([]);
    }
    expect(validateResponse('GET /repos/{owner}/{repo}/pulls', { status: 200, data: [{}] })).not.toEqual([]);
  });
});

describe('check runs', () => {
  const annotation = { path: 'a.txt', start_line: 1, end_line: 1, annotation_level: 'notice', message: 'm' };
  const output = (count, summary = 's') => ({ title: 't', summary, annotations: Array(count).fill(annotation) });

  it('appends annotations, completes on a conclusion, and lists the latest of a name', async () => {
    const { repo, rest, commit } = await withPull();
    const check = { ...at, name: 'Check', head_sha: commit };
    await rest.checks.create(check);
    const { id } = (await rest.checks.create({ ...check, output: output(50) })).data;
    await rest.checks.update({ ...at, check_run_id: id, conclusion: 'success', output: output(2) });
    expect(repo.checkRuns[1].annotations).toHaveLength(52);
    const { data } = await rest.checks.listForRef({ ...at, ref: 'topic', check_name: 'Check' });
    expect(data).toMatchObject({ total_count: 1, check_runs: [{ id, status: 'completed' }] });
  });

  it('refuses what is too large or incomplete, with no help from the description', async () => {
    const { repo, rest, commit } = await withPull({ validate: undefined });
    for (const fields of [
      { output: output(51) },
      { output: output(0, 'é'.repeat(40_000)) },
      { status: 'completed' },
      { head_sha: 'f'.repeat(40) },
    ]) {
      expect(await status(rest.checks.create({ ...at, name: 'Check', head_sha: commit, ...fields }))).toBe(422);
    }
    expect(repo.checkRuns).toEqual([]);
  });
});
