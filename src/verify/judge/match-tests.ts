import type { ChangedFile } from '../../text/lines.ts';
import { pairTests, type TestOutcome, testKey } from './outcome.ts';
import { findSource, ownName, type TestSource } from './test-source.ts';

/**
 * Maps each test of the base to what it became on head: its namesake, or the same test after a move or a rename.
 * A test that is gone has no entry.
 */
export function matchTests(
  base: TestOutcome[],
  head: TestOutcome[],
  files: ChangedFile[],
): Map<TestOutcome, TestOutcome> {
  const matchedTests = pairTests(base, head);
  const claimed = new Set(matchedTests.values());
  const rest = () => [base.filter((one) => !matchedTests.has(one)), head.filter((one) => !claimed.has(one))] as const;
  const adopt = (pairs: Iterable<[TestOutcome, TestOutcome]>) => {
    for (const [from, to] of pairs) {
      matchedTests.set(from, to);
      claimed.add(to);
    }
  };
  const renamed = new Map(files.flatMap(({ from, path }) => (from ? [[from, path] as const] : [])));
  const moved = (test: TestOutcome) => ({ ...test, file: renamed.get(test.file ?? '') ?? test.file });
  adopt(pairTests(...rest(), (test) => testKey(moved(test))));

  const [gone, added] = rest();
  if (gone.length === 0) return matchedTests;
  const sources = new Map<TestOutcome, TestSource | undefined>([
    ...gone.map((test) => [test, findSource(test, files, 'before')] as const),
    ...added.map((test) => [test, findSource(test, files, 'after')] as const),
  ]);
  const written = (tests: TestOutcome[], wanted: boolean) =>
    tests.filter((test) => Boolean(sources.get(test)) === wanted);
  const among = (wanted: boolean) => [written(rest()[0], wanted), written(rest()[1], wanted)] as const;

  adopt(pairTests(...among(true), (test) => sources.get(test)?.body ?? ''));
  // A test may gain assertions as it is renamed, as long as it loses no line.
  const sourceLines = (test: TestOutcome) => sources.get(test)?.lines ?? [];
  const holders = Map.groupBy(
    among(true)[1].flatMap((to) => [...new Set(sourceLines(to))].map((line) => ({ to, line }))),
    ({ line }) => line,
  );
  for (const from of among(true)[0]) {
    const lines = sourceLines(from);
    // Only a test that holds its rarest line can hold them all.
    const [candidates = []] = lines.map((line) => holders.get(line) ?? []).sort((a, b) => a.length - b.length);
    const keeps = (to: TestOutcome) => lines.length > 1 && lines.every((line) => sourceLines(to).includes(line));
    const to = candidates.find((one) => !claimed.has(one.to) && keeps(one.to))?.to;
    if (to) adopt([[from, to]]);
  }
  // Its own name survives a new suite name or a move. What happened to its body is for the guard to show.
  adopt(pairTests(...rest(), (test) => `${test.check}\0${ownName(test)}\0${test.status === 'skipped'}`));
  // A computed name may hold a line number, a time or a value of the code under test.
  adopt(pairTests(...among(false), (test) => `${testKey({ ...moved(test), name: '' })}\0${test.status}`));
  return matchedTests;
}
