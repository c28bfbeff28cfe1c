import type { Flag } from '../../policy/flag.ts';
import { count } from '../../text/strings.ts';
import { type Comparison, type Findings, listSome, mergeFindings } from './findings.ts';
import { allTests, loadFailuresBeyond, type TestOutcome, toListedTest } from './outcome.ts';
import { findSource } from './test-source.ts';

/** Ends the name under which a file that did not load is listed among the tests. */
export const DID_NOT_LOAD = '(did not load)';

/** Sorts the tests that do not pass on head by what they did on the base. */
export function judgeFailures({ base, head, matchedTests, files }: Comparison): Findings {
  const origins = new Map([...matchedTests].map(([from, to]) => [to, from]));
  const findings = mergeFindings();
  for (const test of allTests(head)) {
    const was = origins.get(test)?.status;
    if (test.status === 'flaky' || (was === 'flaky' && test.status !== 'skipped'))
      findings.flaky.push(toListedTest(test));
    else if (test.status === 'failed')
      findings[was === 'failed' ? 'alreadyFailing' : 'broken'].push(toListedTest(test));
  }
  for (const [check, outcome] of head) {
    const fresh = new Set(loadFailuresBeyond(outcome, base.get(check)));
    for (const failure of outcome.loadFailures) {
      const { file, message } = failure;
      // What a change does to a file that does not load has never run, however the base fared.
      const isOld = !fresh.has(failure) && !files.some(({ path }) => path === file);
      const entry = toListedTest({ check, file, message, name: `${file ?? check} ${DID_NOT_LOAD}` });
      findings[isOld ? 'alreadyFailing' : 'broken'].push(entry);
    }
  }
  return findings;
}

/** Tests that ran on the base and, with no failure to show for it, do not on head. */
export function judgeVanished({ base, head, matchedTests, files }: Comparison): Partial<Findings> {
  const ranWhole = new Set(
    [...head].flatMap(([check, now]) =>
      now.condition === 'sound' && loadFailuresBeyond(now, base.get(check)).length === 0 ? check : [],
    ),
  );
  const vanished = allTests(base).filter((test) => {
    const match = matchedTests.get(test);
    return test.status !== 'skipped' && (match ? match.status === 'skipped' : ranWhole.has(test.check));
  });
  const flags = [...Map.groupBy(vanished, ({ file, check }) => file ?? check).values()].map((tests): Flag => {
    const names = listSome(tests.map(({ name }) => `"${name}"`));
    return {
      kind: 'test-no-longer-run',
      message: `${count(tests.length, 'test that ran on the base does', 'tests that ran on the base do')} not run on head: ${names}.`,
      ...locateTests(tests, files),
    };
  });
  return { flags, noLongerRun: vanished.map(({ message, ...test }) => toListedTest(test)) };
}

/** Where the first of some tests of the base was written. */
export function locateTests([test]: TestOutcome[], files: Comparison['files']): Pick<Flag, 'path' | 'line'> {
  const source = test && (findSource(test, files, 'after') ?? findSource(test, files, 'before'));
  if (source) return { path: source.path, line: source.line };
  return test?.file ? { path: test.file } : {};
}
