import { matcher } from '../../ecosystems/index.ts';
import { fileRole } from '../../policy/file-roles.ts';
import { type Comparison, type Findings, listSome } from './findings.ts';
import { allTests } from './outcome.ts';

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
