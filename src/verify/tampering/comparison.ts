import { takeStart } from '../../text/strings.ts';
import type { Inventory, LocatedAssertion, TestCase } from './inventory.ts';
import { pairUp } from './pairing.ts';

/** Both sides of a change, with each test and assertion traced to where it went, in whichever file. */
export interface TestFileComparison {
  before: Inventory[];
  after: Inventory[];
  /** For each old test or suite that survives, its new self. */
  successors: Map<TestCase, TestCase>;
  assertions: { pairs: Map<LocatedAssertion, LocatedAssertion>; lost: LocatedAssertion[]; gained: LocatedAssertion[] };
}

/** Pairs the tests and assertions of both sides, the surest likeness first. */
export function compare(before: Inventory[], after: Inventory[]): TestFileComparison {
  const scopes = pairUp(
    before.flatMap((file) => file.scopes),
    after.flatMap((file) => file.scopes),
    [
      ({ inventory, name, body }) => `${inventory.path}\0${name}\0${body}`,
      ({ name, body }) => `${name}\0${body}`,
      ({ inventory, kind, name }) => `${inventory.path}\0${kind}\0${name}`,
      ({ inventory, body }) => `${inventory.path}\0${body}`,
      ({ body }) => body,
      ({ kind, name }) => `${kind}\0${name}`,
      ({ inventory, shape }) => `${inventory.path}\0${shape}`,
    ],
  );
  const successors = scopes.pairs;
  const numbers = new Map([...successors].flatMap((pair, number) => pair.map((scope) => [scope, number] as const)));
  const home = ({ owner, inventory }: LocatedAssertion) => (owner && numbers.get(owner)) ?? inventory.path;
  const assertions = pairUp(
    before.flatMap((file) => file.assertions),
    after.flatMap((file) => file.assertions),
    [
      (assertion) => `${home(assertion)}\0${assertion.text}`,
      ({ text }) => text,
      (assertion) => `${home(assertion)}\0${assertion.shape}`,
    ],
  );
  // A test that was renamed and edited, split or merged lives on where its assertions went.
  for (const [{ owner: old }, { owner: match }] of assertions.pairs) {
    if (old?.kind === 'test' && match?.kind === 'test' && !successors.has(old)) successors.set(old, match);
  }
  return { before, after, successors, assertions };
}

/** A test's name in quotes, short enough for a flag's message. */
export function testTitle(test: TestCase | undefined): string {
  if (!test) return 'this file';
  const name = test.name.replace(/^"|"$/g, '').replace(/\s+/g, ' ');
  return `"${name.length > 80 ? `${takeStart(name, 79)}…` : name}"`;
}
