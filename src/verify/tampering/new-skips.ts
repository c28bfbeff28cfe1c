import { count } from '../../text/strings.ts';
import { type Comparison, type Findings, listSome } from '../judge/findings.ts';
import { allTests, covers, type TestOutcome } from '../judge/outcome.ts';

/** Names the tests that a change adds as skipped. They take nothing away, but they look like cover and are none. */
export function judgeNewSkips({ base, head, matchedTests }: Comparison): Partial<Findings> {
  const old = new Set(matchedTests.values());
  const wouldBeKnown = (test: TestOutcome) => {
    const outcome = base.get(test.check);
    return (
      !outcome || (outcome.condition === 'sound' && !outcome.loadFailures.some((failure) => covers(failure, test)))
    );
  };
  const skipped = allTests(head).filter((test) => test.status === 'skipped' && !old.has(test) && wouldBeKnown(test));
  const names = [...new Set(skipped.map(({ name }) => `"${name}"`))];
  if (names.length === 0) return {};
  return { notVerified: [`${count(names.length, 'new test is', 'new tests are')} skipped: ${listSome(names, 5)}.`] };
}
