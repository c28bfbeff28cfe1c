import { fileRole } from '../../policy/file-roles.ts';
import { takeEnd } from '../../text/strings.ts';
import type { Evidence } from '../../verify/evidence.ts';
import type { Examination } from '../../verify/own-work.ts';
import { mixTrees } from '../../verify/states/trees.ts';
import type { Trial, Verifier } from '../../verify/verifier-contract.ts';
import { readChangedFiles } from '../../workspace/changed-files.ts';
import type { Change, Repository } from '../../workspace/repository.ts';
import type { Exam, ExamFile } from './exam.ts';
import { missingNames } from './missing-names.ts';
import { runTestFile } from './run-file.ts';

const MAX_OUTPUT_CHARACTERS = 4000;

type ExamResult = Examination['tests'][number];
type Revisions = Pick<Evidence, 'base' | 'head'>;

/** A file's results on head. Empty if it showed nothing about the change. */
export function judgeOnHead(file: ExamFile, { tests, output }: Pick<Trial, 'tests' | 'output'>): ExamResult[] {
  const failed = (name: string, message?: string): ExamResult => ({ name, file: file.path, status: 'failed', message });
  if (!file.tests && tests.length === 0) {
    const lacking = missingNames(output).find(({ name }) => file.awaits?.includes(name));
    return lacking ? [failed(file.path, `It does not load, since \`${lacking.name}\` is missing.`)] : [];
  }
  const names = file.tests ?? [...new Set(tests.flatMap(({ name, status }) => (status === 'skipped' ? [] : name)))];
  return names.map((name) => {
    const results = tests.filter((test) => test.name === name && test.status !== 'skipped');
    const failure = results.find(({ status }) => status === 'failed');
    if (failure) return failed(name, failure.message);
    return results.length > 0 ? { name, file: file.path, status: 'passed' } : failed(name, 'It did not run.');
  });
}

/**
 * Runs the examiner's tests on a change's code with the base's tests, helpers and runner settings around them, so that
 * nothing but the code can turn them green. A failure is believed only if it repeats.
 */
export async function runExam(
  { repository, verifier }: { repository: Repository; verifier: Verifier },
  exam: Exam,
  revisions: Revisions,
): Promise<Examination> {
  const examination: Examination = { ...withoutResults(exam), limitations: [...exam.limitations] };
  if (exam.files.length === 0) return examination;
  const changes = await repository.changes(revisions.base.commit, revisions.head.commit);
  const strict = await undoTestChanges(repository, revisions, changes);
  const lenient = await undoTestChanges(repository, revisions, changes.filter(isNewTestOrSettings));

  for (const file of exam.files) {
    const run = (tree: string) =>
      runTestFile({ repository, verifier, commit: revisions.head.commit, tree }, file, exam.fixtures);
    let tree = strict;
    let trial = await run(tree);
    // Where tests are compiled together, old ones that the change had to update keep the others from loading.
    if (trial.tests.length === 0 && lenient !== strict) {
      tree = lenient;
      trial = await run(tree);
    }
    const first = trial.command ? judgeOnHead(file, trial) : [];
    const again = first.some(isFailed) ? judgeOnHead(file, await run(tree)) : [];
    const results = first.map((result): ExamResult => {
      const recovered = again.some(({ name, status }) => name === result.name && status === 'passed');
      return isFailed(result) && recovered ? { ...result, status: 'flaky' } : result;
    });
    examination.tests.push(...results);
    if (results.length === 0)
      examination.limitations.push(`The examiner's \`${file.path}\` could not be run on this change.`);
    if (results.some(isFailed)) {
      const output = takeEnd(trial.output, MAX_OUTPUT_CHARACTERS);
      examination.failing.push({ path: file.path, content: file.content, output });
    }
  }
  return examination.failing.length > 0 ? { ...examination, dispute: exam.dispute } : examination;
}

/** The record of an exam that was not run, which still says what it cost. */
export function withoutResults({ limitations, cost }: Exam): Examination {
  return { tests: [], failing: [], limitations, cost };
}

const isFailed = ({ status }: ExamResult) => status === 'failed';

function isNewTestOrSettings({ path, status }: Change): boolean {
  return fileRole(path) === 'runner-settings' || (fileRole(path) === 'test' && status === 'added');
}

/** Head's tree, with whatever `changes` do to tests, fixtures and runner settings undone. */
async function undoTestChanges(repository: Repository, { base, head }: Revisions, changes: Change[]): Promise<string> {
  const files = await readChangedFiles(repository, changes);
  return (await mixTrees(repository, { base: base.tree, head: head.tree }, changes, files)).guard;
}
