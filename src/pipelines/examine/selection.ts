import { syntaxFor } from '../../ecosystems/index.ts';
import { fileRole } from '../../policy/file-roles.ts';
import type { Trial } from '../../verify/verifier-contract.ts';
import { admitFiles } from './admission.ts';
import type { Exam, ExamFile } from './exam.ts';
import { isPromised, missingNames, type PromisedNames, stem } from './missing-names.ts';
import { runTestFile, type TestSite } from './run-file.ts';

/** What the runtime keeps of the examiner's files, with the output of each test file that it does not. */
export interface Selection extends Pick<Exam, 'files' | 'fixtures' | 'limitations'> {
  outputs: { path: string; output: string }[];
}

/** Which tests of a file fail on the base for a right reason, or which names keep it from loading, or why it is of no use. */
export function judgeOnBase(
  { tests, output }: Pick<Trial, 'tests' | 'output'>,
  promised: PromisedNames,
): { tests: string[] } | { missing: string[] } | { why: string } {
  const findMistake = (text = '') => missingNames(text).find((name) => !isPromised(name, promised));
  const failing = tests.filter(({ status }) => status === 'failed');
  const right = failing.filter(({ message }) => !findMistake(message));
  if (right.length > 0) return { tests: [...new Set(right.map(({ name }) => name))] };
  if (tests.length > 0 && failing.length === 0) return { why: 'has no test that fails on the base' };

  const mistake = findMistake(failing[0]?.message ?? output);
  if (mistake) return { why: `fails on the base by a fault of its own (${mistake.quote})` };
  const missing = [...new Set(missingNames(output).map(({ name }) => name))];
  return missing.length > 0
    ? { missing }
    : { why: 'does not load on the base, or the checks report none of its tests' };
}

/** Runs the examiner's files on the base, and keeps the tests that fail there for a right reason. */
export async function selectTests(
  site: TestSite,
  submitted: Exam['fixtures'],
  spec: { text: string; plannedFiles: string[] },
): Promise<Selection> {
  const paths = (await site.repository.entries(site.commit)).map(({ path }) => path);
  const { tests, fixtures, refusals } = admitFiles(submitted, paths);
  const existingModules = new Set(paths.map(stem));
  for (const path of spec.plannedFiles)
    if (fileRole(path) === 'source' && !paths.includes(path)) existingModules.delete(stem(path));

  const files: ExamFile[] = [];
  const selection: Selection = { files, fixtures, limitations: refusals, outputs: [] };
  for (const file of tests) {
    const trial = await runTestFile(site, file, fixtures);
    const judged = judgeOnBase(trial, { text: spec.text, existingModules });
    if ('tests' in judged) files.push({ ...file, tests: judged.tests });
    else if ('missing' in judged) files.push({ ...file, awaits: await unknownNames(site, judged.missing) });
    else {
      selection.limitations.push(`The examiner's \`${file.path}\` ${judged.why}, so it was not used.`);
      selection.outputs.push({ path: file.path, output: trial.output });
    }
  }
  return selection;
}

/** Those of `names` that appear nowhere in the product's code. The test may look for any other in the wrong place. */
async function unknownNames({ repository, commit }: TestSite, names: string[]): Promise<string[]> {
  const unknown: string[] = [];
  for (const name of names) {
    const found = await repository.git.textOrNothing(['grep', '-lwFIz', '-e', name, commit, '--']);
    const paths = (found ?? '').split('\0').map((entry) => entry.slice(commit.length + 1));
    if (!paths.some((path) => fileRole(path) === 'source' && syntaxFor(path))) unknown.push(name);
  }
  return unknown;
}
