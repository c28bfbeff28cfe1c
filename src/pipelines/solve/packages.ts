import type { Plan } from '../../agent/roles/planner.ts';
import { ToolError } from '../../agent/tools/tool.ts';
import { isRelocked } from '../../environment/lockfiles.ts';
import { type ChangedDependency, dependencyChanges } from '../../policy/dependencies.ts';
import { planGates, shownPackages } from '../../policy/gates.ts';
import { manifestFormat } from '../../policy/manifests.ts';
import {
  type ShownPackages,
  type UnapprovedPackage,
  unapprovedPackages,
  unapprovedRequests,
} from '../../policy/package-approval.ts';
import { pathMatcher } from '../../policy/paths.ts';
import type { ChangedFile } from '../../text/lines.ts';
import { readChangedFiles } from '../../workspace/changed-files.ts';
import type { Change } from '../../workspace/repository.ts';
import type { PipelineContext } from '../context.ts';
import { plannedFiles } from '../scope.ts';
import type { Task } from '../task.ts';
import type { WorkingCopy } from './working-copy.ts';

/**
 * Returns what the coder's commands wait for. If the coder has put an approved package in a manifest, that is for the
 * runtime to update the lockfile and install it, in a sandbox of its own: the coder's never has a network.
 */
export function createPackageInstaller(
  pipeline: PipelineContext,
  task: Task,
  plan: Plan,
  workingCopy: WorkingCopy,
): () => Promise<unknown> {
  const { repository, verifier, config } = pipeline;
  const { checkout } = workingCopy;
  const allowed = config.approval === 'never' ? plan : task.approval?.plan;
  if (!allowed || !planGates(allowed, config).includes('dependencies')) return () => workingCopy.installed;

  const shown = shownPackages(allowed);
  const isPlanned = pathMatcher(plannedFiles(allowed));
  const read = async (changes: Change[]) =>
    (await readChangedFiles(repository, changes)).map((file) => withoutIndirect(file, shown));
  let tried = fingerprint([], []);

  return async () => {
    await workingCopy.installed;
    const written = await checkout.snapshot();
    const changes = await repository.changes(task.start, written);
    const files = await read(changes);
    const changed = dependencyChanges(files);
    if (fingerprint(changed, changes) === tried) return;
    // A failure is told once, so that the coder can go on to fix it.
    tried = fingerprint(changed, changes);
    refuse(unapprovedRequests(shown, files));

    // A package manager keeps what it finds in a lockfile, so it starts from one that the coder has not edited.
    const isByHand = (path: string) => changed.length === 0 && isPlanned(path);
    const originals = changes.flatMap(({ path, before }) =>
      before?.path === path && isRelocked(path) && !isByHand(path) ? before : [],
    );
    const tree = await repository.editTree(written, originals);
    const names = changed.map(({ name }) => name).join(', ');
    pipeline.report({ kind: 'tool', description: `the runtime installs ${names || 'what the lockfile holds'}` });
    const { lockfiles, broken } = await verifier.relock(await repository.scratchCommit(tree, task.start), changed);
    const locked = await repository.editTree(tree, lockfiles);
    const lockedChanges = await repository.changes(task.start, locked);
    const lockedFiles = await read(lockedChanges);
    if (!broken) refuse(unapprovedPackages(shown, lockedFiles));
    await workingCopy.checkout.restore(locked);
    tried = fingerprint(dependencyChanges(lockedFiles), lockedChanges);
    const failed = broken ?? (await verifier.prepare(checkout, await repository.scratchCommit(locked, task.start)));
    if (failed) throw new ToolError(`Not run: the runtime's \`${failed.command}\` failed.\n${failed.logTail ?? ''}`);
  };
}

/** Equal for two states of a draft that would install the same. */
function fingerprint(dependencies: ChangedDependency[], changes: Change[]): string {
  const lockfiles = changes.filter(({ path }) => isRelocked(path)).map(({ after }) => after);
  return JSON.stringify([dependencies.map(({ name, specs, flag }) => [flag.path, name, specs]), lockfiles]);
}

function refuse(unapproved: UnapprovedPackage[]): void {
  if (unapproved.length === 0) return;
  const reasons = unapproved.map(({ name, detail }) => detail ?? `the approved plan does not cover ${name}`);
  throw new ToolError(
    `Not run, and nothing was installed: ${reasons.join('; ')}. Ask for exactly what the plan gives, or call finish with \`blocked\`.`,
  );
}

/** Some package managers write what a package needs into the manifest too, which nobody has to approve. */
function withoutIndirect(file: ChangedFile, { packages }: ShownPackages): ChangedFile {
  return { ...file, after: manifestFormat(file.path)?.withoutIndirect?.(file.after, packages) ?? file.after };
}
