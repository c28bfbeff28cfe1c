import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Git } from '../../src/workspace/git.ts';
import { basicAuthorization } from '../../src/workspace/remote.ts';
import { removeTree } from '../../src/workspace/remove-tree.ts';
import { mintToken } from '../../testkit/github/credentials.ts';
import { bash } from '../../testkit/model/replies.ts';
import { packAsCache, runAction } from '../support/actions-runner.ts';
import { standIns } from '../support/app.ts';
import { gitRepo, tempDir } from '../support/git-repo.ts';
import { FIXED, finding, NEW_TEST, PROJECT, submitReview, testOf } from '../support/scripts.ts';

const READ = { metadata: 'read', contents: 'read', actions: 'read', pull_requests: 'read' };
const PUSH = { repository: { default_branch: 'main' } };
const WORKFLOW = `on: [pull_request, push]
jobs:
  verify:
    runs-on: ubuntu-24.04
    steps:
      - uses: acme/patchproof@v1
`;

/** A private repository with no App at work, and a runner whose folders are at the same paths in every job. */
async function hosted(refusals = []) {
  const { github, model } = await standIns({ refusals });
  const from = gitRepo({ ...PROJECT, '.github/workflows/verdict.yml': WORKFLOW }).dir;
  const repo = await github.addRepository('example/double', { from });
  const [workspace, temp] = [join(tempDir(), 'double'), join(tempDir(), 'temp')];
  repo.state.caches = [];

  /** `checkout` is as `actions/checkout` makes it: one commit, with its credentials kept or not. */
  async function job(event_name, event, { ref, sha }, { permissions = READ, checkout = 'bare', ...rest } = {}) {
    const grant = mintToken(1, Date.now(), { installationId: repo.state.installationId, permissions });
    github.tokens.push(grant);
    const { token } = grant;
    await removeTree(workspace, temp);
    for (const folder of [workspace, temp]) mkdirSync(folder);
    if (checkout) {
      const git = (...args) => new Git(workspace).text(args);
      await git('init', '--quiet');
      await git('remote', 'add', 'origin', repo.cloneUrl);
      await git('fetch', '--depth=1', '--no-tags', `file://${repo.dir}`, sha);
      await git('checkout', '--detach', sha);
      if (checkout === 'with credentials')
        await git('config', `http.${github.url}/.extraheader`, `AUTHORIZATION: ${basicAuthorization(token)}`);
      // As in a `container:` job, whose root is not the runner's user.
      if (process.getuid() === 0) execFileSync('chown', ['-R', '1001', workspace]);
    }
    const urls = { server_url: github.url, api_url: `${github.url}/api/v3` };
    const context = { ...urls, event_name, repository: 'example/double', ref, sha, workspace, token };
    const ended = await runAction({ github: context, event, temp, caches: repo.state.caches, ...rest });
    return { ...ended, token };
  }

  /** Opens a pull request, and returns a function that runs a job on GitHub's merge commit for it. */
  async function open(head, fields = {}) {
    const { number, payload } = await repo.openPull({ head, ...fields });
    return async (options) => {
      const [ref, { sha: tip }] = [`refs/pull/${number}/merge`, payload.pull_request.head];
      const tree = await repo.git('merge-tree', '--write-tree', 'main', tip);
      const identity = ['-c', 'user.name=GitHub', '-c', 'user.email=noreply@github.com'];
      const sha = await repo.git(...identity, 'commit-tree', tree, '-p', 'main', '-p', tip, '-m', 'Merge');
      await repo.git('update-ref', ref, sha);
      return job('pull_request', payload, { ref, sha }, options);
    };
  }
  return { github, model, repo, workspace, job, open };
}

const baseWasCached = ({ evidence }) => evidence.runs.some(({ state, cached }) => state === 'base' && cached);

test("a fork's fix is proven with read permissions, from a branch's cache and never from its own", async () => {
  const { github, repo, workspace, job, open } = await hosted();
  const fork = await github.fork(repo, 'stranger');
  const { commit: head } = await fork.push('fix', { ...FIXED, ...NEW_TEST }, { by: 'stranger' });
  const judge = await open('stranger:fix', { by: 'stranger', title: '$(exit 1) "`exit 1`"\n::error::title' });
  const { commit: sha } = await repo.push('main', { 'README.md': 'Doubles.\n' });
  expect(await job('push', PUSH, { ref: 'refs/heads/main', sha })).toMatchObject({
    exitCode: 0,
    outputs: { verdict: '' },
  });

  const first = await judge();
  expect(first, first.log).toMatchObject({
    exitCode: 0,
    outputs: { verdict: 'proven' },
    commands: [{ name: 'notice' }],
  });
  expect(first.evidence).toMatchObject({ head: { commit: head }, merged: { base: sha }, sandboxed: true });
  expect(first.evidence.notVerified.join()).not.toContain('patchproof');
  expect(first.summary).toMatch(/^## ✅ Proven/);
  expect(baseWasCached(first)).toBe(true);
  expect(readFileSync(join(workspace, '.git/config'), 'utf8')).not.toMatch(/extraheader/i);
  expect(repo.state.caches.map(({ ref }) => ref)).toEqual(['refs/heads/main']);

  // The pull request's own cache arrives at the last moment, under the right key, with paths that are no part of a cache.
  const elsewhere = tempDir();
  const [folder, link, file] = ['folder', 'link', 'file'].map((name) => join(elsewhere, name));
  mkdirSync(folder);
  symlinkSync('file', link);
  writeFileSync(file, 'not the cache');
  const archive = packAsCache(workspace, folder, link, file);
  for (const path of [folder, link, file]) rmSync(path, { recursive: true });
  const second = await judge({
    beforeRestore: (key) => repo.state.caches.push({ ref: 'refs/pull/1/merge', key, archive }),
  });
  expect(readdirSync(elsewhere)).toEqual([]);
  expect(second.outputs.verdict).toBe('proven');
  expect(second.commands[0]).toMatchObject({
    title: 'No cache is used',
    message: expect.stringContaining('not what the default branch saved'),
  });
  expect(baseWasCached(second)).toBe(false);
});

test('with no checkout, a break fails the step and is marked, and its output gives no commands', async () => {
  const { repo, job, open } = await hosted([/actions\/caches/]);
  const forging = testOf('##[warning]forged', 3, 7).replace(
    'assert.equal(double(3), 7)',
    "throw new Error('x\\n::notice::forged')",
  );
  const { commit: sha } = await repo.push('break', { 'test/a,b.test.js': forging });
  const ended = await (await open('break'))({ checkout: false, permissions: { metadata: 'read', contents: 'read' } });
  expect(ended, ended.log).toMatchObject({ exitCode: 1, outputs: { verdict: 'failed' } });
  expect(ended.log).toMatch(/^(?!::).*##\[warning\]forged/m);
  expect(ended.commands).toMatchObject([
    { name: 'notice', message: expect.stringContaining('`actions: read`') },
    { name: 'error', title: expect.stringMatching(/^Failed/) },
    { name: 'error', file: 'test/a,b.test.js', title: 'Fails with this change: ##[warning]forged' },
  ]);

  const merge_group = { base_ref: 'refs/heads/main', head_sha: sha };
  const queued = { ref: 'refs/heads/gh-readonly-queue/main/pr-1', sha };
  const allowed = await job('merge_group', { merge_group }, queued, { inputs: { 'pass-on': 'failed' } });
  expect(allowed, allowed.log).toMatchObject({ exitCode: 0, outputs: { verdict: 'failed' } });

  const pushed = await job('push', PUSH, { ref: 'refs/heads/break', sha }, { inputs: { 'pass-on': 'failed' } });
  expect(pushed, pushed.log).toMatchObject({ exitCode: 0, outputs: { verdict: 'failed' } });
  const tagged = await job('push', PUSH, { ref: 'refs/tags/v1', sha: await repo.git('rev-parse', 'main') });
  expect(tagged, tagged.log).toMatchObject({ exitCode: 0, summary: expect.stringContaining('no change to judge') });
  expect(repo.state.caches).toEqual([]);
});

test('with a key it reviews, posts if it may and only once, and no command sees a secret', async () => {
  const { model, repo, workspace, open } = await hosted([/reviews/]);
  await repo.push('fix', { ...FIXED, ...NEW_TEST });
  const judge = await open('fix', { body: 'Keeps the sign.' });
  const { ANTHROPIC_API_KEY: key, ...env } = model.env;
  const look = bash(`env; cat /proc/*/environ ${workspace}/.git/config; git config --list`);
  async function review(pull_requests, isKeyInEnv = false) {
    model.script({ reviewer: [look, submitReview(finding())] });
    const permissions = { ...READ, pull_requests };
    const ended = await judge({
      checkout: 'with credentials',
      permissions,
      inputs: isKeyInEnv ? {} : { 'anthropic-api-key': key },
      env: { ...env, ...(isKeyInEnv && { ANTHROPIC_API_KEY: key }), SANDBOX: 'off' },
    });
    expect(ended, ended.log).toMatchObject({ exitCode: 0, outputs: { verdict: 'proven' } });
    expect(ended.summary).toContain('gives 4');
    expect(ended.commands).toContainEqual(expect.objectContaining({ name: 'warning', file: 'double.js', line: '2' }));
    const seen = model.requests.at(-1).text;
    expect(seen).toContain('CI=true');
    expect(seen).toContain('Keeps the sign.');
    expect(seen).not.toMatch(/ANTHROPIC|INPUT_GITHUB_TOKEN|GITHUB_OUTPUT|extraheader=auth|AUTHORIZATION/i);
    expect(ended.log + ended.summary).not.toContain(ended.token);
    return ended;
  }
  expect((await review('read')).commands[0]).toMatchObject({
    name: 'warning',
    title: 'The review could not be posted',
  });
  await review('write');
  await review('write', true);
  expect(repo.pull(1).reviews).toHaveLength(1);
  expect(repo.pull(1).reviewComments).toMatchObject([{ path: 'double.js', line: 2 }]);
}, 400_000);
