import { posix } from 'node:path';
import { loadGrammars } from '../../ecosystems/index.ts';
import { fileRole } from '../../policy/file-roles.ts';
import type { ChangedFile } from '../../text/lines.ts';
import type { Change, Repository, TreeEdit } from '../../workspace/repository.ts';
import { findExpectedOutput, type Search } from '../tampering/expected-output.ts';
import { graftTests } from '../tampering/graft.ts';
import { searchIn } from '../tampering/search.ts';
import { embeddedSettings } from '../tampering/settings.ts';
import { findUnalteredTests, readTestEdits } from '../tampering/test-edits.ts';
import { findSideEffect, type SideEffect } from './side-effects.ts';

/** The ids of the four states' trees. */
export interface MixedTrees {
  base: string;
  head: string;
  /** The base's code with the change's tests. */
  before: string;
  /** The change's code with the base's tests and expected output. */
  guard: string;
  /** Whether the change did more to the tests than add files of them. */
  altersTests: boolean;
  /** The files of tests that it added or changed. */
  testFiles: string[];
  /** Whether it touched anything else that tests read, such as a fixture or a setting. */
  altersSupport: boolean;
  /** What the lines that it added to the tests may change for other tests. */
  sideEffect: SideEffect;
  /** Whether the old tests of the files that it changed stay as they were, beside new ones. */
  onlyAddsTests: boolean;
  /** The base's test files that it altered or removed, if no other test can notice that. */
  alteredTests: string[] | undefined;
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
  const unaltered = findUnalteredTests(files);
  const expectedOutput = await findExpectedOutput(files, searchIn(repository, base));
  const before: TreeEdit[] = [];
  const guard: TreeEdit[] = [];
  const testFiles: string[] = [];
  let altersTests = false;
  let altersSupport = false;
  for (const [index, { before: old, after: now }] of changes.entries()) {
    const [oldRole, newRole] = [old, now].map((entry) => (entry ? fileRole(entry.path) : 'source'));
    const file = files[index];
    const staysInGuard = file !== undefined && unaltered.has(file);
    const amongTests =
      file && old && now && !file.from && oldRole !== 'source' && embeddedSettings(file.path)?.graftAmongTests;
    if (amongTests) {
      before.push({ ...now, oid: await repository.writeBlob(amongTests(file.before, file.after)) });
      guard.push({ ...old, oid: await repository.writeBlob(amongTests(file.after, file.before)) });
      [altersTests, altersSupport] = [true, true];
      continue;
    }
    // Removals go first, since a file may have taken the place of a folder.
    if (old && oldRole !== 'source') {
      before.unshift({ path: old.path, remove: true });
    }
    if (old && !staysInGuard && (oldRole !== 'source' || (file && expectedOutput.has(file)))) {
      guard.push(old);
      altersTests = true;
    }
    if (now && newRole !== 'source') {
      before.push(now);
      if (!staysInGuard) guard.unshift({ path: now.path, remove: true });
      if (newRole === 'test') testFiles.push(now.path);
      else altersSupport = true;
      altersTests ||= newRole === 'runner-settings';
    }
    if (!old || !now || !file || oldRole !== 'source' || newRole !== 'source') continue;
    for (const [edits, entry, code, tests] of [
      [before, old, file.before, file.after],
      [guard, now, file.after, file.before],
    ] as const) {
      const grafted = edits === guard && staysInGuard ? code : graftTests({ path: entry.path, code, tests });
      if (grafted === undefined || grafted === code) continue;
      edits.push({ ...entry, oid: await repository.writeBlob(grafted) });
      altersTests ||= !staysInGuard;
      if (edits === before) testFiles.push(now.path);
    }
  }
  const restored = new Set(guard.flatMap((edit) => ('remove' in edit ? [] : edit.path)));
  const testCode = files.filter(({ path, from = path }) => restored.has(from) || fileRole(path) !== 'source');
  const altersSettings = guard.some(({ path }) => fileRole(path) === 'runner-settings');
  const old = files.filter(({ path, from = path }) => restored.has(from));
  return {
    base,
    head,
    before: await repository.editTree(base, before),
    guard: await repository.editTree(head, guard),
    altersTests,
    testFiles,
    altersSupport,
    sideEffect: findSideEffect(testCode),
    onlyAddsTests: old.every((file) => readTestEdits(files).get(file)?.alterations.length === 0),
    alteredTests: altersSettings ? undefined : await findAlteredTests(restored, files, searchIn(repository, base)),
  };
}

/**
 * The files that the guard state puts back, unless an edit could reach the tests of other files: one to anything but
 * a file of tests, one outside the tests of such a file, or one to tests that another file may inherit.
 */
async function findAlteredTests(restored: Set<string>, files: ChangedFile[], search: Search) {
  const edits = readTestEdits(files);
  const inherited: string[] = [];
  for (const file of files) {
    const { path, from = path } = file;
    if (!restored.has(from)) continue;
    const alterations = edits.get(file)?.alterations;
    if (!alterations?.every(({ test }) => test)) return undefined;
    if (alterations.length > 0 && fileRole(from) === 'test') inherited.push(from);
  }
  const mentioning = await search(inherited.map((path) => posix.parse(path).name));
  return mentioning.some((path) => fileRole(path) === 'test' && !restored.has(path)) ? undefined : [...restored];
}
