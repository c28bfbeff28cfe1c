import type { Finish } from '../../agent/roles/coder.ts';
import { untestedCode } from '../../report/untested.ts';
import type { RecordedFinding } from '../../review/record.ts';
import type { Evidence } from '../../verify/evidence.ts';

// What a coder says in answer to the examiner, the reviewer and the runtime. It is shown beside their side.

/** What a coder disputes, a paragraph each. */
export const disputesText = ({ disputes = [] }: Finish) =>
  disputes.map(({ about, reason }) => `${about}: ${reason}`).join('\n\n');

/** Adds what the coder says of the examiner's failing tests, and of its own untested code, where there are any. */
export function withAnswers(evidence: Evidence, dispute: string | undefined, reason: string | undefined): Evidence {
  const { examination, coverage } = evidence;
  const functions = (coverage?.unrunFunctions ?? []).map(({ path, name }) => ({ path, name }));
  return {
    ...evidence,
    ...(dispute && examination?.failing.length && { examination: { ...examination, dispute } }),
    ...(reason?.trim() && untestedCode(evidence).length > 0 && { justification: { reason, functions } }),
  };
}

/** A fixer's reason against each finding that it disputes, by id. One that changed nothing disputes them all. */
export function disputedFindings(findings: RecordedFinding[], finish: Finish | undefined, isIdle: boolean) {
  const { disputes = [], summary } = finish ?? {};
  const holds = (text: string, part: string) => part !== '' && text.toLowerCase().includes(part.toLowerCase());
  return findings.flatMap(({ id, title }): [string, string][] => {
    const named = disputes.find(({ about }) => holds(about, title) || holds(title, about));
    const reason = (named ?? (findings.length === 1 ? disputes[0] : undefined))?.reason ?? (isIdle && summary);
    return reason ? [[id, reason]] : [];
  });
}
