import { matcher } from '../../ecosystems/index.ts';
import { fileRole } from '../../policy/file-roles.ts';
import { type Comparison, type Findings, listSome } from './findings.ts';
import { count } from '../../text/strings.ts';
import { allTests, type TestOutcome } from './outcome.ts';

const isNamedByRunner = matcher(({ runners }) => runners?.flatMap(({ namesFiles }) => namesFiles ?? []));

/** Checks of the base whose folder the change removes. */
export function judgeDropped(checks: Comparison['checks']): Partial<Findings> {
  const flags = [...Map.groupBy(checks, ({ cwd }) => cwd)].map(([path, gone]) => ({
    kind: 'check-no-longer-run',
    message: `This folder is gone, so these checks of the base did not run: ${listSome(gone.map(({ name }) => `"${name}"`))}.`,
    path,
  }));
  return { flags };
}

/** Changed test files from which no check reported a test. */
export function judgeUnrun({ files, head }: Comparison): Partial<Findings> {
  const cases = allTests(head);
  const ran = new Set(
    [...cases, ...[...head.values()].flatMap(({ loadFailures }) => loadFailures)].map(({ file }) => file),
  );
  const unrun = files
    .filter(({ path, status }) => status !== 'deleted' && fileRole(path) === 'test' && !ran.has(path))
    .map(({ path }) => path)
    .filter((path) => isNamedByRunner(path) && cases.length > 0 && !ran.has(undefined));
  return { notVerified: unrun.length > 0 ? [`No check reported a test from ${listSome(unrun)}.`] : [] };
}

/** Tests that the change adds and that the runner skipped. They look like coverage in a diff, and are none. */
export function judgeSkipped({ base, head, matchedTests, files }: Comparison): Partial<Findings> {
  const old = new Set(matchedTests.values());
  const isNew = (test: TestOutcome) =>
    !old.has(test) &&
    (base.get(test.check)?.condition === 'sound' ||
      files.some(({ path, status }) => status === 'added' && path === test.file));
  const skipped = allTests(head).filter((test) => test.status === 'skipped' && isNew(test));
  const names = [...new Set(skipped.map(({ name, file }) => `"${name}"${file ? ` in ${file}` : ''}`))];
  const subject = count(names.length, 'new test is skipped, and so shows', 'new tests are skipped, and so show');
  return { notVerified: names.length > 0 ? [`${subject} nothing: ${listSome(names, 5)}.`] : [] };
}
