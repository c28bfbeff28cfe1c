import { tmpdir } from 'node:os';
import { fileRole } from '../../policy/file-roles.ts';
import { isGenerated } from '../../policy/generated.ts';
import { machineFault } from '../../sandbox/machine-fault.ts';
import { mixTrees } from '../../verify/states/trees.ts';
import { readChangedFiles } from '../../workspace/changed-files.ts';
import { GitFailure } from '../../workspace/git.ts';
import type { Change, Repository, TreeEdit } from '../../workspace/repository.ts';
import type { EvalTask } from './task.ts';

const PROSE =
  /\.(md|mdx|rst|adoc|txt)$|^(docs?|\.github|\.changeset|changelog\.d)\/|(^|\/)(CHANGE(S|LOG)|NEWS|HISTORY)$/;

/** Whether a change is to source code, rather than to tests, documentation or generated files. */
export const isCode = ({ path }: Change) => fileRole(path) === 'source' && !PROSE.test(path) && !isGenerated(path);

/** Thrown for a task that cannot tell a good change from a bad one on this machine. It is left out of the figures. */
export class Unusable extends Error {}

/** What upstream did, as objects of one repository. */
export interface UpstreamFix {
  base: string;
  /** The base's tree with the upstream tests. */
  tested: string;
  /** The same with the fix as well. */
  fixed: string;
}

/** Applies a task's two patches to its base commit. */
export async function readUpstream(repository: Repository, task: EvalTask): Promise<UpstreamFix> {
  const base = await repository.git.text(['rev-parse', '--verify', `${task.base_commit}^{commit}`]);
  const apply = (treeish: string, field: 'patch' | 'test_patch') =>
    patched(repository, treeish, Buffer.from(task[field].replace(/(?<=[^\n])$/, '\n'))).catch((error) => {
      if (!(error instanceof GitFailure) || machineFault(error, tmpdir())) throw error;
      throw new Unusable(`Its ${field} does not apply: ${error.stderr.trim()}`);
    });
  const tested = await apply(base, 'test_patch');
  return { base, tested, fixed: await apply(tested, 'patch') };
}

/** The tree that results from applying a patch, which may be empty. */
export function patched(repository: Repository, treeish: string, patch: Buffer): Promise<string> {
  return patch.length === 0 ? repository.treeId(treeish) : repository.applyPatch(treeish, patch);
}

/** The code of one tree with the tests, fixtures and runner settings of another, and none of its own. */
export async function withTestsFrom(repository: Repository, code: string, tests: string): Promise<string> {
  const changes = await repository.changes(code, tests);
  const files = await readChangedFiles(repository, changes);
  return (await mixTrees(repository, { base: code, head: tests }, changes, files)).before;
}

export const changedPaths = (changes: Change[]) =>
  new Set(changes.flatMap(({ path, before }) => [path, before?.path ?? path]));

/** The edits that make these changes. */
export function toTreeEdits(changes: Change[]): TreeEdit[] {
  return [
    ...changes.flatMap(({ before }) => (before ? { path: before.path, remove: true as const } : [])),
    ...changes.flatMap(({ after }) => after ?? []),
  ];
}
