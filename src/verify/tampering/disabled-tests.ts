import type { Flag } from '../../policy/flag.ts';
import { type TestFileComparison, testTitle } from './comparison.ts';
import type { Inventory, Mark } from './inventory.ts';
import { pairUp } from './pairing.ts';

const FLAGS: Record<Mark['kind'], { kind: string; says: string }> = {
  focus: { kind: 'test-focused', says: 'is focused, so that other tests do not run' },
  skip: { kind: 'test-skipped', says: 'is now skipped' },
  'expected-failure': { kind: 'test-expected-to-fail', says: 'is now expected to fail' },
  retry: { kind: 'test-retried', says: 'is now retried until it passes' },
  bypass: { kind: 'assertion-bypassed', says: 'can now end without its assertions counting' },
};

/** New marks that keep old tests from counting. A test that arrives skipped takes nothing away. */
export function findDisabledTests({ before, after, successors, assertions }: TestFileComparison): Flag[] {
  const numbers = new Map([...successors.values()].map((scope, number) => [scope, number]));
  const home = ({ owner, inventory }: Mark) => (owner ? numbers.get(successors.get(owner) ?? owner) : inventory.path);
  const { gained } = pairUp(
    before.flatMap(({ marks }) => marks),
    after.flatMap(({ marks }) => marks),
    [
      (mark) => `${mark.kind}\0${home(mark)}`,
      // What stands outside any test may have moved with its file's tests.
      ({ kind, owner }) => (owner ? undefined : kind),
    ],
  );
  const holdsOldTest = rangeTester([...successors.values()].filter(({ kind }) => kind === 'test'));
  const holdsOldAssertion = rangeTester([...assertions.pairs.values()]);
  return gained
    .filter((mark) => mark.kind === 'focus' || (mark.kind === 'bypass' ? holdsOldAssertion : holdsOldTest)(mark))
    .map(({ kind, owner, inventory, line }) => ({
      kind: FLAGS[kind].kind,
      message: `${owner ? `The ${owner.kind} ${testTitle(owner)}` : 'A test in this file'} ${FLAGS[kind].says}.`,
      path: inventory.path,
      line,
    }));
}

/** Tells in constant time whether one of the items starts within a range of a file's tokens. */
function rangeTester(items: { inventory: Inventory; first: number }[]): (mark: Mark) => boolean {
  const counts = new Map<Inventory, Uint32Array>();
  for (const [inventory, group] of Map.groupBy(items, (item) => item.inventory)) {
    const starts = new Set(group.map(({ first }) => first));
    const seen = new Uint32Array(inventory.testCode.length + 2);
    for (let at = 1; at < seen.length; at++) seen[at] = (seen[at - 1] ?? 0) + Number(starts.has(at - 1));
    counts.set(inventory, seen);
  }
  return ({ inventory, first, last }) =>
    (counts.get(inventory)?.[last + 1] ?? 0) > (counts.get(inventory)?.[first] ?? 0);
}
