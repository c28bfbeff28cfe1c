import { mayBeFrom, testId } from '../../review/repro.ts';
import type { Trial, Verifier } from '../../verify/verifier-contract.ts';
import type { Repository } from '../../workspace/repository.ts';
import type { Exam } from './exam.ts';

type TestFile = Exam['fixtures'][number];

/** Where tests are run: a tree, with the dependencies of `commit`. */
export interface TestSite {
  repository: Repository;
  verifier: Verifier;
  commit: string;
  tree: string;
}

/** Adds a new test file to a tree and runs it with the repository's own suites. `tests` holds its results alone. */
export async function runTestFile(site: TestSite, file: TestFile, fixtures: TestFile[]): Promise<Trial> {
  const { repository, verifier, commit } = site;
  const run = (tree: string) => verifier.trial({ commit, tree, only: [file.path], command: '' });
  const trial = await run(await repository.editTree(site.tree, await repository.writeFiles([...fixtures, file])));
  const candidates = trial.tests.filter((test) => mayBeFrom([file.path], test));
  if (candidates.every((test) => test.file === file.path)) return { ...trial, tests: candidates };
  // The runner names no files, so the file's tests are those that are not there without it.
  const others = new Set(
    (await run(await repository.editTree(site.tree, [{ path: file.path, remove: true }]))).tests.map(testId),
  );
  return { ...trial, tests: candidates.filter((test) => !others.has(testId(test))) };
}
