import type { Row } from './cases.ts';
import type { Inventory, LocatedAssertion, TestCase } from './inventory.ts';

/** Where an old assertion lives on: in a general one, and the test that hands it the old one's values. */
export interface Folded {
  into: LocatedAssertion;
  test: TestCase | undefined;
}

/** Pairs of an old assertion and a row that are tried in one change. Any beyond count as not folded. */
const MAX_TRIES = 2_000_000;

/**
 * Traces assertions that were folded into a table or a helper. One lives on only if a single row or call holds its values,
 * and the assertion that gets them is as strict, uses the same code and compares nothing else.
 */
export function traceFolded(
  lost: LocatedAssertion[],
  after: Inventory[],
  successors: Map<TestCase, TestCase>,
): Map<LocatedAssertion, Folded> {
  const folded = new Map<LocatedAssertion, Folded>();
  if (lost.length === 0) return folded;
  const helpers = Map.groupBy(
    after.flatMap(({ assertions }) => assertions.filter(({ owner }) => owner?.kind !== 'test')),
    ({ example }) => example.holder,
  );
  const rows = after.flatMap((inventory) =>
    inventory.rows.flatMap((row) => {
      const test = inventory.scopes.findLast(
        ({ kind, first, last }) => kind === 'test' && first <= row.first && row.first <= last,
      );
      const general = row.callee
        ? helpers.get(row.callee)
        : inventory.assertions.filter(
            ({ owner }) =>
              !test || owner === test || owner?.kind !== 'test' || (owner.first > test.first && owner.last < test.last),
          );
      return general && (test || !row.callee) ? { row, test, general } : [];
    }),
  );
  let tries = 0;
  for (const old of lost) {
    const home = old.owner && successors.get(old.owner);
    for (const { row, test, general } of rows) {
      // A helper that another test calls does nothing for this one.
      if (row.callee && home && test !== home) continue;
      tries += general.length;
      if (tries > MAX_TRIES) return folded;
      const into = general.find((one) => takesOver(old, one, row, test));
      if (!into) continue;
      folded.set(old, { into, test: test ?? into.owner });
      break;
    }
  }
  return folded;
}

function takesOver(
  { example: old, strength }: LocatedAssertion,
  general: LocatedAssertion,
  row: Row,
  test: TestCase | undefined,
): boolean {
  const { example } = general;
  if (general.strength < strength || !example.conditions?.every((value) => old.conditions?.includes(value)))
    return false;
  const isGiven = (one: string) => row.values.includes(one) || row.names.includes(one) || general.vocabulary.has(one);
  const isAround = (one: string) => isGiven(one) || (row.callee !== undefined && test?.vocabulary.has(one));
  const isOwn = (one: string) => old.values.includes(one) || old.names.includes(one) || old.compared.includes(one);
  return (
    (row.callee !== undefined || old.values.some((value) => row.values.includes(value))) &&
    old.values.every((value) => (old.compared.includes(value) ? isGiven(value) : isAround(value))) &&
    old.names.every(isAround) &&
    example.compared.every(isOwn)
  );
}
