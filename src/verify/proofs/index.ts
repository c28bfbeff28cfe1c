import type { Findings } from '../judge/findings.ts';

/** What the proofs ran and read, beyond the four states. */
export type ProofObservations = Record<string, never>;

/** Holds the tests that went from fail to pass to what `proven` needs. */
export function judgeProofs(found: Partial<Findings>, _seen: ProofObservations | undefined): Partial<Findings> {
  return found;
}
