import type { Plan } from '../agent/roles/planner.ts';
import { ToolError } from '../agent/tools/tool.ts';
import { dependencyChanges } from '../policy/dependencies.ts';
import { allowsDependency, gatesOf } from '../policy/gates.ts';
import { readChangedFiles } from '../workspace/changed-files.ts';
import type { Draft } from './draft.ts';
import type { Task } from './task.ts';
import type { Workshop } from './workshop.ts';

/**
 * Returns what the coder's commands wait for. If the coder has put an approved package in a manifest, that is for the
 * runtime to update the lockfile and install it, in a sandbox of its own: the coder's never has a network.
 */
export function installer(shop: Workshop, task: Task, plan: Plan, draft: Draft): () => Promise<unknown> {
  const { repository, verifier, config } = shop;
  const { checkout } = draft;
  const allowed = config.approval === 'never' ? plan : task.approval?.plan;
  if (!allowed || !gatesOf(allowed, config).includes('dependencies')) return () => draft.installed;

  const wanted = async () => {
    const tree = await checkout.snapshot();
    const changed = dependencyChanges(await readChangedFiles(repository, await repository.changes(task.start, tree)));
    return { tree, changed, keys: changed.map(({ name, spec }) => `${name} ${spec}`) };
  };
  let tried: string[] = [];
  let installed: string[] = [];

  return async () => {
    await draft.installed;
    const { tree, changed, keys } = await wanted();
    if (keys.join() === tried.join()) return;
    // A failure is told once, so that the coder can go on to mend it.
    tried = keys;
    const strays = changed
      .filter((one, index) => !allowsDependency(allowed, one) && !installed.includes(keys[index] ?? ''))
      .map(({ name }) => name);
    if (strays.length > 0) {
      throw new ToolError(`Not run, and nothing was installed: the approved plan does not cover ${strays.join(', ')}.`);
    }
    shop.report({ kind: 'tool', description: `the runtime installs ${changed.map(({ name }) => name).join(', ')}` });
    const { lockfiles, broken } = await verifier.relock(await repository.scratchCommit(tree, task.start), changed);
    const locked = await repository.editTree(tree, lockfiles);
    await draft.restore(locked);
    const failed = broken ?? (await verifier.prepare(checkout, await repository.scratchCommit(locked, task.start)));
    // Go writes what a module needs into the manifest too.
    tried = installed = (await wanted()).keys;
    if (failed) throw new ToolError(`Not run: the runtime's \`${failed.command}\` failed.\n${failed.logTail ?? ''}`);
  };
}
