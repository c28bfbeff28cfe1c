import type { ChangedFile } from '../../text/lines.ts';
import { findSuccessor } from '../tampering/successors.ts';
import { pairTests, type TestOutcome, testKey } from './outcome.ts';
import { findSource, ownName, type TestSource } from './test-source.ts';

/**
 * Maps each test of the base to what it became on head: its namesake, or the same test after a move or a rename.
 * A test that is gone has no entry, and several that were folded into one may share it.
 */
export function matchTests(
  base: TestOutcome[],
  head: TestOutcome[],
  files: ChangedFile[],
): Map<TestOutcome, TestOutcome> {
  const matchedTests = pairTests(base, head);
  const claimed = new Set(matchedTests.values());
  const known = new Set(claimed);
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

  // A row's name may hold its position or its values. Whether a row was dropped shows in their number.
  const rowKey = (test: TestOutcome) =>
    `${testKey({ ...moved(test), name: test.name.replace(/\[.*/s, '[') })}\0${test.status}`;
  adopt(pairTests(...among(true), (test) => `${rowKey(test)}\0${test.name.replace(/(?<=[a-z_])\d+(?=[-\]])/gi, '')}`));
  const areRows = (tests: TestOutcome[]) =>
    tests.filter(({ name, status }) => name.endsWith(']') && status === 'passed');
  adopt(pairTests(areRows(rest()[0]), areRows(rest()[1]), rowKey));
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
  if (rest()[0].length === 0) return matchedTests;
  const places = new Map(head.map((test) => [test, findSource(test, files, 'after')]));
  for (const from of rest()[0]) {
    const source = sources.get(from);
    // The rows of one test all have its place, so only their number tells whether one went.
    const successor = source && !from.name.endsWith(']') && findSuccessor(source, files);
    if (!successor) continue;
    const isThere = (to: TestOutcome) => {
      const place = places.get(to);
      if (place) return place.path === successor.path && place.line === successor.line;
      return !known.has(to) && (to.file === successor.path || to.file === from.file);
    };
    const heirs = head.filter((to) => to.check === from.check && isThere(to));
    const heir = heirs.find((to) => !claimed.has(to)) ?? heirs[0];
    // Which of them is this test's is not known, so each has to pass.
    if (heir && heirs.every(({ status }) => status === 'passed')) adopt([[from, heir]]);
  }
  return matchedTests;
}
