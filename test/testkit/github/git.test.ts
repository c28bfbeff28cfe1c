import { randomBytes } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { gitRepo } from '../../support/git-repo.ts';
import { standIn, withClone } from './stand-in.ts';

const workflow = { '.github/workflows/ci.yml': 'on: push\n' };

describe('git over HTTP', () => {
  it('takes pushes, large ones too, and records which were forced', async () => {
    const { github, repo, local, remote, token } = await withClone();
    const first = local.commit({ 'large.bin': randomBytes(1_500_000) });
    await remote(token, 'push', 'HEAD:refs/heads/topic');
    await repo.openPull({ head: 'topic' });
    local.git('reset', '--hard', local.base);
    const second = local.commit({ 'b.txt': 'b\n' });
    await remote(token, 'push', '+HEAD:refs/heads/topic');

    expect(repo.pushes).toMatchObject([
      { ref: 'refs/heads/topic', after: first, forced: false, pusher: github.bot },
      { before: first, after: second, forced: true },
    ]);
    expect(github.deliveries.map(({ payload }) => payload)).toContainEqual(
      expect.objectContaining({
        action: 'synchronize',
        after: second,
        sender: expect.objectContaining({ type: 'Bot' }),
      }),
    );
    expect(github.refusals).toEqual([]);
  });

  it('wants a live token that reaches the repository', async () => {
    const { github, local, remote, token, mint, clientWith } = await withClone();
    await github.addRepository('example/other');
    expect(token).toMatch(/^ghs_\d+_[\w-]+\.[\w-]+\.[\w-]+$/);
    expect(await remote(token, 'ls-remote')).toContain(local.base);
    await expect(remote(undefined, 'ls-remote')).rejects.toThrow(/could not read Username/);
    await expect(remote(await mint({ repositories: ['other'] }), 'ls-remote')).rejects.toThrow(/not found/);
    const reading = await mint({ permissions: { contents: 'read' } });
    await expect(remote(reading, 'push', 'HEAD:refs/heads/x')).rejects.toThrow(/403/);

    await clientWith(reading).rest.apps.revokeInstallationAccessToken();
    await expect(remote(reading, 'ls-remote')).rejects.toThrow();
    github.advanceClock(60 * 60_000);
    await expect(remote(token, 'ls-remote')).rejects.toThrow();
    expect(github.refusals.map((line) => line.slice(0, 3))).toEqual(['404', '403', '401', '401']);
  });

  it('lets anyone read a public repository, but not write', async () => {
    const { local, remote } = await withClone({}, { private: false });
    expect(await remote(undefined, 'ls-remote')).toContain(local.base);
    await expect(remote(undefined, 'push', 'HEAD:refs/heads/x')).rejects.toThrow(/could not read Username/);
  });

  it("serves a fork's pull request from the base repository, read-only", async () => {
    const { github, repo, local, remote, token } = await withClone();
    const fork = await github.fork(repo, 'outsider');
    await fork.push('topic', { 'b.txt': 'one' }, { by: 'outsider' });
    await repo.openPull({ head: 'outsider:topic', by: 'outsider' });
    const { commit, payload } = await fork.push('topic', { 'b.txt': 'two' }, { by: 'outsider' });

    expect(payload).toMatchObject({ action: 'synchronize', pull_request: { head: { repo: { fork: true } } } });
    await remote(token, 'fetch', 'refs/pull/1/head');
    expect(local.git('rev-parse', 'FETCH_HEAD')).toBe(commit);
    await expect(remote(token, 'push', '+HEAD:refs/pull/1/head')).rejects.toThrow(/deny updating a hidden ref/);
  });

  it('refuses a workflow change without the permission, even one that was merged in', async () => {
    const { repo, local, remote, token } = await withClone();
    local.commit({ 'b.txt': 'b\n' });
    await repo.push('main', workflow);
    await remote(token, 'push', 'HEAD:refs/heads/topic');
    await remote(token, 'pull', 'main', '--no-rebase', '--no-edit');
    await expect(remote(token, 'push', 'HEAD:refs/heads/topic')).rejects.toThrow(
      /remote rejected.*refusing to allow a GitHub App to create or update workflow `.github\/workflows\/ci.yml`/,
    );
    expect(repo.pushes).toHaveLength(2);
  });

  it('takes a workflow change with the permission, unless a ruleset objects', async () => {
    const permissions = { contents: 'write', workflows: 'write' };
    const { repo, local, remote, token } = await withClone({ permissions }, { rulesets: [{ branches: 'locked/**' }] });
    local.commit(workflow);
    await remote(token, 'push', 'HEAD:refs/heads/topic');
    await expect(remote(token, 'push', 'HEAD:refs/heads/locked/x')).rejects.toThrow(/remote: error: GH013/);
    expect(await repo.git('branch', '--format=%(refname:short)')).toBe('main\ntopic');
  });

  it('lets a person win the race for a branch', async () => {
    const { github, repo, local, remote, token } = await withClone();
    github.fault('git push', { before: () => repo.push('main', { 'c.txt': 'c' }) });
    local.commit({ 'b.txt': 'b\n' });
    await expect(remote(token, 'push', 'HEAD:main')).rejects.toThrow(/remote rejected/);
    expect(repo.pushes).toMatchObject([{ pusher: 'maintainer' }]);
  });
});

describe("people's side of git", () => {
  it('hosts a repository at an earlier commit, without its future', async () => {
    const local = gitRepo({ 'a.txt': 'a\n' });
    const future = local.commit({ 'a.txt': 'b\n' });
    const { repo } = await standIn({}, { from: local.dir, commit: 'HEAD~', defaultBranch: 'trunk' });
    expect(await repo.git('rev-parse', 'HEAD', 'trunk')).toBe(`${local.base}\n${local.base}`);
    await expect(repo.git('cat-file', '-e', future)).rejects.toThrow();
  });

  it('rewrites a branch only by force', async () => {
    const { repo } = await standIn();
    await repo.push('main', { 'a.txt': 'a', 'é b.txt': 'b' });
    await repo.push('topic', { 'c.txt': 'c' });
    await expect(repo.push('topic', { 'a.txt': null }, { onto: 'main' })).rejects.toThrow(/Not updating/);
    await repo.push('topic', { 'a.txt': null }, { onto: 'main', force: true });
    expect(await repo.git('ls-tree', '--name-only', 'topic')).toBe('é b.txt');
    expect(repo.pushes.map(({ forced }) => forced)).toEqual([false, false, true]);
  });
});
