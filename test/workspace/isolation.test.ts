import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { GitStalled } from '../../src/workspace/git.ts';
import { LocalRepository } from '../../src/workspace/local-repository.ts';
import { Mirrors } from '../../src/workspace/mirrors.ts';
import { Repository } from '../../src/workspace/repository.ts';
import { Workspace } from '../../src/workspace/workspace.ts';
import { gitRepo, tempDir, writeFiles } from '../support/git-repo.ts';
import { silentServer } from '../support/silent-server.ts';
import { openExecutionHost } from '../verify/verifier-setup.ts';

const SECRET = 'the withdrawn password';
const gitIn = (cwd, ...args) => execFileSync('git', args, { cwd, encoding: 'utf8', stdio: 'pipe' });
/** Every object that a command in the checkout can get at, whether or not anything leads to it. */
const everything = ({ dir }) => gitIn(dir, 'cat-file', '--batch-all-objects', '--batch');

/** A tagged repository, whose branch `topic` holds the secret. */
function origin() {
  const repo = gitRepo({ 'a.txt': 'one\n' });
  repo.git('tag', '--annotate', '--message', 'First', 'v1');
  const head = repo.commit({ 'a.txt': 'two\n' }, 'Count on');
  repo.git('switch', '--create', 'topic');
  const leaked = repo.commit({ 'secret.txt': SECRET });
  repo.git('switch', 'main');
  return { ...repo, head, leaked };
}

function expectHistory({ dir }) {
  expect(gitIn(dir, 'log', '--format=%s')).toBe('Count on\nStart the project\n');
  expect(gitIn(dir, 'describe')).toMatch(/^v1-1-g/);
  expect(gitIn(dir, 'diff', 'v1')).toContain('-one\n+two');
}

function mirroring(repo) {
  const [dir, work] = [tempDir(), tempDir()];
  const mirrors = new Mirrors(dir);
  const sync = (key = {}, remote = { url: repo.dir }, signal = new AbortController().signal) =>
    mirrors.sync('7', remote, { key, dir: work }, signal);
  const checkOut = async (commit, key = {}) => {
    const mirror = await sync(key);
    return (await Workspace.open(tempDir(), mirror.repository, mirror)).checkout(commit);
  };
  return { mirrors, work, gitDir: join(dir, '7.git'), sync, checkOut };
}

describe('a mirror', () => {
  test.each([
    ['deleted', (repo) => repo.git('branch', '-D', 'topic')],
    ['rewritten', (repo) => repo.git('branch', '--force', 'topic', 'main')],
  ])('drops a %s branch, while a run that began before keeps it', async (_, withdraw) => {
    const repo = origin();
    const { checkOut } = mirroring(repo);
    const earlier = await checkOut(repo.leaked);
    withdraw(repo);
    const later = await checkOut(repo.head);
    expect(everything(later)).not.toContain(SECRET);
    expectHistory(later);
    expect(gitIn(earlier.dir, 'show', 'HEAD:secret.txt')).toBe(SECRET);
  });

  test('drops a deleted tag, even if its commit stays', async () => {
    const repo = origin();
    repo.git('tag', '--annotate', '--message', 'A careless note', 'v2');
    const { checkOut } = mirroring(repo);
    expect(everything(await checkOut(repo.head))).toContain('A careless note');
    repo.git('tag', '--delete', 'v2');
    expect(everything(await checkOut(repo.head))).not.toContain('A careless note');
  });

  test('shows a run nothing that other runs fetch later, until it fetches again itself', async () => {
    const [repo, key] = [origin(), {}];
    const { checkOut, sync } = mirroring(repo);
    const checkout = await checkOut(repo.head, key);
    repo.commit({ 'later.txt': 'pushed later' });
    await sync();
    expect(everything(checkout)).not.toContain('pushed later');
    await sync(key);
    expect(everything(checkout)).toContain('pushed later');
  });

  test('is not rebuilt for a branch that moved forward, or was merged', async () => {
    const repo = origin();
    const { sync, gitDir } = mirroring(repo);
    await sync();
    writeFiles(gitDir, { witness: '' });
    repo.git('merge', 'topic');
    repo.commit({ 'b.txt': 'more' });
    repo.git('branch', '-D', 'topic');
    await sync();
    expect(existsSync(join(gitDir, 'witness'))).toBe(true);
  });

  test('that an earlier release left is cleaned, with the packs of its killed fetches', async () => {
    const repo = origin();
    const { checkOut, gitDir } = mirroring(repo);
    repo.git('clone', '--bare', '--no-local', '.', gitDir);
    const packs = join(gitDir, 'objects/pack');
    const pack = readdirSync(packs).find((name) => name.endsWith('.pack'));
    writeFiles(packs, { [pack.replace('.pack', '.keep')]: '' });
    cpSync(join(packs, pack), join(packs, 'tmp_pack_killed'));
    cpSync(join(packs, pack), join(packs, 'pack-without-index.pack'));
    for (const dir of [repo.dir, gitDir]) gitIn(dir, 'branch', '-D', 'topic');

    const checkout = await checkOut(repo.head);
    expect(everything(checkout)).not.toContain(SECRET);
    const files = checkout.folders.readable.flatMap((dir) => readdirSync(dir, { recursive: true }));
    expect(files.filter((name) => /killed|without-index|\.keep$/.test(name))).toEqual([]);
    expectHistory(checkout);
  });

  test("lets a run leave the line behind another's fetch, and keeps the order of the rest", async () => {
    const [repo, server] = [origin(), await silentServer()];
    const { sync } = mirroring(repo);
    const [first, second] = [new AbortController(), new AbortController()];
    const held = sync({}, { url: server.url }, first.signal).catch(({ message }) => message);
    await server.asked;
    const waiting = sync({}, undefined, second.signal);
    const last = sync();
    second.abort(new Error('The second was cancelled.'));
    await expect(waiting).rejects.toThrow('The second was cancelled.');
    first.abort(new Error('The first was cancelled.'));
    expect(await Promise.race([held, last])).toBe('The first was cancelled.');
    expect((await last).branches.get('main')).toBe(repo.head);
  });

  test('sends those who waited behind a stalled fetch away with it, but not those who come later', async () => {
    const repo = origin();
    const { sync } = mirroring(repo);
    const stall = new GitStalled('No data moved.');
    const line = await Promise.allSettled([sync({}, { url: repo.dir, token: () => Promise.reject(stall) }), sync()]);
    expect(line.map(({ reason }) => reason)).toEqual([stall, stall]);
    await new Promise(setImmediate);
    expect((await sync()).branches.get('main')).toBe(repo.head);
  });

  test('is removed only once no run holds it, and not if it was fetched since', async () => {
    const key = {};
    const { mirrors, sync, work } = mirroring(origin());
    const remove = (year) => mirrors.remove('7', `${year}-01-01T00:00:00Z`, async () => undefined);
    await sync(key);
    expect(await remove(9999)).toBe(false);
    await mirrors.release(key);
    expect([await remove(2000), await mirrors.names()]).toEqual([false, ['7']]);
    expect([await remove(9999), await mirrors.names(), readdirSync(work)]).toEqual([true, [], []]);
  });
});

describe("a workspace on the user's repository", () => {
  async function checkOutHead(dir) {
    const local = await LocalRepository.find(dir);
    const head = await local.resolveCommit('HEAD', 'The revision');
    const workspace = await local.openWorkspace(await openExecutionHost(), new AbortController().signal);
    onTestFinished(() => workspace.close());
    return workspace.checkout(head);
  }

  test('holds no stash, staged file, dropped commit or other branch', async () => {
    const repo = origin();
    repo.commit({ 'dropped.txt': `${SECRET}, dropped` });
    repo.git('reset', '--hard', 'HEAD~');
    writeFiles(repo.dir, { 'a.txt': `${SECRET}, stashed` });
    repo.git('stash');
    writeFiles(repo.dir, { 'staged.txt': `${SECRET}, staged` });
    repo.git('add', '.');
    const checkout = await checkOutHead(repo.dir);
    expect(everything(checkout)).not.toContain(SECRET);
    expect(checkout.folders.readable.filter((path) => path.startsWith(repo.dir))).toEqual([]);
    expectHistory(checkout);
  });

  test.each(['--depth=1', '--filter=blob:none', '--filter=tree:0', '--shared'])(
    'opens a clone with %s',
    async (option) => {
      const [repo, dir] = [origin(), tempDir()];
      repo.git('config', 'uploadpack.allowFilter', 'true');
      repo.git('clone', option, option === '--shared' ? repo.dir : `file://${repo.dir}`, dir);
      const checkout = await checkOutHead(dir);
      expect(gitIn(checkout.dir, 'show', 'HEAD:a.txt')).toBe('two\n');
      expect(everything(checkout)).not.toContain(SECRET);
    },
  );
});

test("a user's repository that lacks the content of an old file can still be checked out", async () => {
  const repo = gitRepo({ 'a.txt': 'one\n', 'large.bin': 'lost\n' });
  const lost = repo.git('rev-parse', 'HEAD:large.bin');
  const head = repo.commit({ 'large.bin': null });
  rmSync(join(repo.dir, '.git/objects', lost.slice(0, 2), lost.slice(2)));
  const workspace = await Workspace.isolate(tempDir(), new Repository(join(repo.dir, '.git')), [head]);
  onTestFinished(() => workspace.close());
  expect(readdirSync((await workspace.checkout(head)).dir).sort()).toEqual(['.git', 'a.txt']);
});
