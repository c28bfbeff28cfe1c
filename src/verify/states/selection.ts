import { posix } from 'node:path';
import { allTests, type CheckOutcome, type CheckOutcomes, isHealthy } from '../judge/outcome.ts';

/** Some suites, whole or kept to some of their files. */
export interface TestSelection {
  suites: string[];
  only: string[] | undefined;
}

/** The suites and files of some tests. One whose file is not known takes them whole. */
export function selectTests(tests: { check: string; file?: string | undefined }[]): TestSelection {
  const files = tests.flatMap(({ file }) => file ?? []);
  return {
    suites: [...new Set(tests.map(({ check }) => check))],
    only: files.length === tests.length ? [...new Set(files)] : undefined,
  };
}

/** Of some suites, those that may run one of these files: they reported it, or they report nothing. */
export function selectFiles(suites: string[], only: string[], seen: CheckOutcomes): TestSelection {
  const mayRun = (outcome: CheckOutcome | undefined) =>
    !outcome?.result.report || outcome.cases.some(({ file = '' }) => only.includes(file));
  return { suites: suites.filter((name) => mayRun(seen.get(name))), only };
}

/** The files from which a test was reported. */
export function reportedFiles(outcomes: CheckOutcomes): Set<string> {
  return new Set(allTests(outcomes).flatMap(({ file }) => file ?? []));
}

/** The files that make a suite red, if they are known and are not all that it has. */
export function redFiles(outcome: CheckOutcome | undefined): string[] | undefined {
  if (outcome?.condition !== 'sound') return undefined;
  const red = [...outcome.cases.filter(({ status }) => status === 'failed'), ...outcome.loadFailures];
  const { only = [] } = selectTests(red.map(({ file }) => ({ check: '', file })));
  return only.length > 0 && outcome.cases.some(({ file = '' }) => !only.includes(file)) ? only : undefined;
}

/** Whether each test of some files, or of all, ended in a further run of a suite as it did at first. */
export function endsAlike(first: CheckOutcome | undefined, again: CheckOutcome | undefined, only?: string[]): boolean {
  const isAsked = ({ file }: { file?: string | undefined }) => !only || !file || only.includes(file);
  const results = (outcome: CheckOutcome | undefined) =>
    JSON.stringify([
      outcome?.cases.flatMap((test) => (isAsked(test) ? `${test.file}\0${test.name}\0${test.status}` : [])).sort(),
      outcome?.loadFailures.filter(isAsked).length,
    ]);
  return isHealthy(again) && results(first) === results(again);
}

/** Those of some files that are in the same folder as one of `paths`. */
export function besideAny(paths: string[], files: string[]): string[] {
  const folders = new Set(paths.map((path) => posix.dirname(path)));
  return files.filter((file) => folders.has(posix.dirname(file)));
}
