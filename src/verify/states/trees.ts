import { loadGrammars } from '../../ecosystems/index.ts';
import { fileRole } from '../../policy/file-roles.ts';
import type { ChangedFile } from '../../text/lines.ts';
import type { Change, Repository, TreeEdit } from '../../workspace/repository.ts';
import { graftTests } from '../tampering/graft.ts';

/** The ids of the four states' trees. */
export interface MixedTrees {
  base: string;
  head: string;
  /** The base's code with the change's tests. */
  before: string;
  /** The change's code with the base's tests. */
  guard: string;
  /** Whether the change did more to the tests than add files of them. */
  altersTests: boolean;
  /** The test files that it added or changed, if it touched nothing else that tests read. */
  testFiles: string[] | undefined;
}

/**
 * Makes the trees of the before and guard states. Runner settings go with the tests in both directions. A setting that turns a test green then does so without the
 * fix too, and proves nothing.
 */
export async function mixTrees(
  repository: Repository,
  { base, head }: { base: string; head: string },
  changes: Change[],
  files: ChangedFile[],
): Promise<MixedTrees> {
  await loadGrammars(files);
  const before: TreeEdit[] = [];
  const guard: TreeEdit[] = [];
  const testFiles: string[] = [];
  let altersTests = false;
  let onlyTestFiles = true;
  for (const [index, { before: old, after: now }] of changes.entries()) {
    const [oldRole, newRole] = [old, now].map((entry) => (entry ? fileRole(entry.path) : 'source'));
    // Removals go first, since a file may have taken the place of a folder.
    if (old && oldRole !== 'source') {
      before.unshift({ path: old.path, remove: true });
      guard.push(old);
      altersTests = true;
    }
    if (now && newRole !== 'source') {
      before.push(now);
      guard.unshift({ path: now.path, remove: true });
      if (newRole === 'test') testFiles.push(now.path);
      else onlyTestFiles = false;
      altersTests ||= newRole === 'runner-settings';
    }
    const file = files[index];
    if (!old || !now || !file || oldRole !== 'source' || newRole !== 'source') continue;
    for (const [edits, entry, code, tests] of [
      [before, old, file.before, file.after],
      [guard, now, file.after, file.before],
    ] as const) {
      const grafted = graftTests({ path: entry.path, code, tests });
      if (grafted === undefined || grafted === code) continue;
      edits.push({ ...entry, oid: await repository.writeBlob(grafted) });
      altersTests = true;
      onlyTestFiles = false;
    }
  }
  return {
    base,
    head,
    before: await repository.editTree(base, before),
    guard: await repository.editTree(head, guard),
    altersTests,
    testFiles: onlyTestFiles ? testFiles : undefined,
  };
}
