import { readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { ReviewerCheckouts } from '../../src/pipelines/review/checkouts.ts';
import { gitRepo } from '../support/git-repo.ts';

async function lending(mayRun) {
  const repo = gitRepo({ 'a.txt': 'a\n' });
  const workspace = await repo.workspace();
  const pipeline = { workspace, inBackground: (work) => work, verifier: { prepare: async () => undefined } };
  const onDisk = () => readdirSync(dirname(workspace.repository.gitDir)).filter((name) => /^w\d/.test(name)).length;
  return { checkouts: new ReviewerCheckouts(pipeline, repo.base, mayRun), onDisk };
}

const reads = async ({ checkout }) => checkout.dir;
const runs = ({ checkout, installed }) => installed().then(() => checkout.dir);

test('reviewers that can only read share one checkout', async () => {
  const { checkouts, onDisk } = await lending(false);
  await Promise.all([reads, reads, reads].map((work) => checkouts.lend(work)));
  expect(onDisk()).toBe(1);
  await checkouts.close();
  expect(onDisk()).toBe(0);
});

test('a checkout that was only read is passed on, and one that ran a command is gone before the next is made', async () => {
  const { checkouts, onDisk } = await lending(true);
  const first = await checkouts.lend(reads);
  expect(await checkouts.lend(runs)).toBe(first);
  expect(onDisk()).toBe(0);
  const together = await Promise.all([reads, reads].map((work) => checkouts.lend(work)));
  expect(new Set([first, ...together]).size).toBe(3);
  await checkouts.close();
  expect(onDisk()).toBe(0);
});
