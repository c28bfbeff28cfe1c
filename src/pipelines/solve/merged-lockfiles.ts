import { z } from 'zod';
import { FatalError } from '../../agent/errors.ts';
import { isRelocked } from '../../environment/lockfiles.ts';
import type { Merge } from '../../workspace/merge.ts';
import type { PipelineContext } from '../context.ts';

/** A lockfile is its package manager's to write. One that conflicts is taken from the other side, and made anew. */
export async function withoutLockfiles({ repository }: PipelineContext, { tree, conflicts, messages }: Merge) {
  const lockfiles = conflicts.flatMap(({ path, theirs: oid }) =>
    oid && isRelocked(path) ? { path, oid, mode: '100644' } : [],
  );
  const merged = {
    tree: await repository.editTree(tree, lockfiles),
    conflicts: conflicts.filter(({ path }) => !lockfiles.some((lockfile) => lockfile.path === path)),
    messages: messages.filter((message) => !lockfiles.some(({ path }) => message.endsWith(` ${path}`))),
  };
  return { merged, lockfiles };
}

/** A merged tree with its lockfiles in line with its manifests. A registry's answer changes, so the patch is stored. */
export async function relocked(
  { repository, verifier, journal }: PipelineContext,
  step: string,
  tree: string,
): Promise<string> {
  const patch = await journal.step(step, z.base64(), async () => {
    const { lockfiles, broken } = await verifier.relock(await repository.scratchCommit(tree), []);
    if (broken)
      throw new FatalError(
        'blocked',
        `A lockfile conflicts, and \`${broken.command}\` could not make it anew.`,
        'Merge by hand.',
      );
    return (await repository.exactPatch(tree, await repository.editTree(tree, lockfiles))).toString('base64');
  });
  return patch ? repository.applyPatch(tree, Buffer.from(patch, 'base64')) : tree;
}
