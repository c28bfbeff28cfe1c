import { count } from '../../text/strings.ts';
import { type Findings, mergeFindings } from '../judge/findings.ts';
import { testKey } from '../judge/outcome.ts';
import type { Fixed } from '../judge/proof.ts';
import { judgeCoverage } from './coverage/judge.ts';
import type { Doubt } from './doubts.ts';
import type { EmptiedResult } from './emptied.ts';
import type { Coverage } from './results.ts';

/** What is known of one test that went from fail to pass. */
export interface ProofFacts {
  /** Whether it passes with the change's text and none of its behaviour. */
  passesOnText: boolean;
  doubt: Doubt | undefined;
  /** With a doubt, its result for each way in which the new code was emptied. None if there is nothing to empty. */
  emptied: EmptiedResult[];
  asserts: boolean;
  /** Whether it makes or looks into something that the change declares, rather than merely naming it. */
  usesAddedName: boolean;
}

/** What the proofs ran and read, beyond the four states. */
export interface ProofObservations {
  /** By each test's key. */
  tests: Map<string, ProofFacts>;
  change: {
    /** Whether it touches nothing but comments, layout, documents and expected output. */
    isInert: boolean;
    movesCode: boolean;
    altersDeclarations: boolean;
    addsDeclarations: boolean;
    hasUnreadCode: boolean;
    /** Whether the proving tests were seen to call a new function or, if there is none, a changed one. */
    isCalled: boolean;
  };
  coverage: Coverage | undefined;
}

/** Each is said of one test, and follows "it". */
const REASONS = {
  inert: 'passes after a change to nothing but comments, layout, documents or expected output',
  text: 'only reads source text or checks that a file or a name exists',
  emptied: 'still passes when the new code is emptied',
  moved: 'failed only for a name, and the code behind that was merely moved, renamed or exported',
  name: 'failed only for a missing name',
  unknown: 'failed only for a missing name, and could not be run with the new code emptied',
};

/** Why a test that went from fail to pass proves nothing. Nothing if it passed because of what the changed code does. */
export function whyDiscounted(facts: ProofFacts, change: ProofObservations['change']): string | undefined {
  const { passesOnText, doubt, emptied } = facts;
  if (change.isInert) return REASONS.inert;
  if (passesOnText) return REASONS.text;
  if (!doubt || emptied.includes('failed') || (emptied.includes('called') && facts.asserts)) return undefined;
  if (doubt === 'reads source') return emptied.includes('no result') && change.isCalled ? undefined : REASONS.text;
  // Other code may need the emptied functions in order to load.
  if (emptied.includes('no result')) return change.isCalled ? undefined : REASONS.unknown;
  if (change.hasUnreadCode) return REASONS.unknown;
  if (emptied.length > 0) return REASONS.emptied;
  // No function or value is new, so only a type, some data or an import can have made the difference.
  if (change.addsDeclarations) return facts.usesAddedName ? undefined : REASONS.name;
  return change.movesCode && !change.altersDeclarations ? REASONS.moved : undefined;
}

/** Holds the tests that went from fail to pass to what `proven` needs. */
export function judgeProofs(found: Partial<Findings>, seen: ProofObservations | undefined): Partial<Findings> {
  if (!seen) return found;
  const judged = (found.fixed ?? []).map((test) => {
    const facts = seen.tests.get(testKey(test));
    return { test, reason: facts && whyDiscounted(facts, seen.change) };
  });
  const fixed = judged.flatMap(({ test, reason }) => (reason ? [] : test));
  const discounted = judged.flatMap(({ test: { before: _, ...test }, reason }) =>
    reason ? { ...test, reason: `It ${reason}.` } : [],
  );
  const [first] = judged;
  const unproven = first?.reason && fixed.length === 0 ? [describe(first.test, first.reason, judged.length)] : [];
  return mergeFindings({ ...found, fixed, discounted, unproven }, judgeCoverage(seen.coverage, fixed.length > 0));
}

function describe({ name }: Fixed, reason: string, total: number): string {
  return total === 1
    ? `the test that fails without the change proves nothing: "${name}" ${reason}.`
    : `none of the ${count(total, 'test')} that fail without the change proves it: "${name}", for one, ${reason}.`;
}
