import { createHash } from 'node:crypto';
import { fitsHunks } from '../../review/anchors.ts';
import type { FileDiff } from '../../review/diff.ts';
import type { CandidateFinding } from '../../review/filter.ts';
import { severityRank } from '../../review/finding.ts';
import { type Proof, type RecordedFinding, settles } from '../../review/record.ts';
import { duplicates } from '../../review/repeats.ts';
import { suggestionPasses } from '../../review/repro.ts';
import type { PipelineContext } from '../context.ts';
import type { ReviewerContext, Tested } from './reviewer.ts';

/** Each costs a run of all the checks. */
const MAX_SUGGESTIONS_TRIED = 5;

/** Adds new findings to the earlier ones: the gravest and the reproduced get the inline places. */
export async function recordFindings(
  pipeline: PipelineContext,
  { name, reproContext, mayRun }: ReviewerContext,
  earlier: RecordedFinding[],
  tested: Tested[],
  files: FileDiff[],
) {
  const proofOf = ({ judgement }: Tested) => (judgement && 'proof' in judgement ? judgement.proof : undefined);
  const findings = [...earlier];
  const fresh: RecordedFinding[] = [];
  for (const one of tested.sort(
    (a, b) => severityRank(a) - severityRank(b) || Number(!proofOf(a)) - Number(!proofOf(b)),
  )) {
    const { judgement, repeatOf, ...finding } = one;
    const proof = proofOf(one);
    // A writer who dismissed a lesser point has not seen this one, but only a test may bring their line up again.
    if (repeatOf?.state === 'dismissed' && !proof) continue;
    // It gets no comment on those lines either, but must not take a graver point's place.
    const isBeside =
      proof && repeatOf?.state === 'open' && severityRank(repeatOf) < severityRank(one) && !duplicates(one, repeatOf);
    if (repeatOf && repeatOf.state !== 'dismissed' && !isBeside) {
      const at = findings.findIndex(({ id }) => id === repeatOf.id);
      findings[at] = updated(findings[at] ?? repeatOf, finding, proof);
      continue;
    }
    if (fresh.some((other) => duplicates(finding, other))) continue;
    const hunks = files.find(({ change }) => change.path === finding.path)?.hunks ?? [];
    const room = fresh.filter(({ inline }) => inline).length < pipeline.config.review.maxComments;
    const suggests = ({ suggestion }: CandidateFinding) => suggestion !== undefined;
    const mayTry = mayRun && suggests(finding) && fresh.filter(suggests).length < MAX_SUGGESTIONS_TRIED;
    if (mayTry) pipeline.report({ kind: 'tool', description: `with the suggestion for "${finding.title}":` });
    fresh.push({
      ...finding,
      proof,
      commit: reproContext.head,
      state: 'open',
      inline: room && !isBeside && fitsHunks(finding, hunks),
      id: createHash('sha256').update(`${pipeline.journal.runId} ${name} ${fresh.length}`).digest('hex').slice(0, 12),
      doubt: judgement && 'doubt' in judgement ? judgement.doubt : undefined,
      suggestionPasses: mayTry ? await suggestionPasses(reproContext, finding, proof) : undefined,
    });
  }
  return { findings: [...findings, ...fresh], fresh: fresh.map(({ id }) => id) };
}

/** A repeat gets no second comment, but the summary and the gate go by the most that is known. */
function updated(known: RecordedFinding, again: CandidateFinding, proof: Proof | undefined): RecordedFinding {
  if (proof && !settles(known, again))
    return { ...again, id: known.id, commit: known.commit, inline: known.inline, proof, state: 'open' };
  const { path, line, endLine, anchor } = again;
  return known.state === 'outdated' ? { ...known, path, line, endLine, anchor, state: 'open' } : known;
}
