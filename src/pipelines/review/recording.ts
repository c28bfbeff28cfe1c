import { createHash } from 'node:crypto';
import { type FileDiff, isOnDiff } from '../../review/diff.ts';
import type { CandidateFinding } from '../../review/filter.ts';
import { severityRank } from '../../review/finding.ts';
import { type Proof, type RecordedFinding, settles } from '../../review/record.ts';
import { duplicates } from '../../review/repeats.ts';
import { suggestionPasses } from '../../review/repro.ts';
import type { PipelineContext } from '../context.ts';
import type { Facts } from './briefing.ts';
import type { ReviewerContext, TestedFinding } from './reviewer.ts';

/** Trying a suggestion costs a run of all the checks. */
const MAX_SUGGESTIONS_TRIED = 5;

/** Adds new findings to the earlier ones. The most severe and the reproduced are the first to get an inline comment. */
export async function recordFindings(
  pipeline: PipelineContext,
  { name, mayRun }: Pick<ReviewerContext, 'name' | 'mayRun'>,
  { reproContext, followed }: Facts,
  tested: TestedFinding[],
  files: FileDiff[],
) {
  const findings = [...followed];
  const fresh: RecordedFinding[] = [];
  for (const one of tested.sort(bySeverityAndProof)) {
    const { judgement, original, ...finding } = one;
    const proof = judgement?.proof;
    // A maintainer dismissed a lesser finding on these lines, so only a failing test may raise them again.
    if (original?.state === 'dismissed' && !proof) continue;
    // A different, lesser fault on the lines of an open finding is recorded beside it, with no comment of its own.
    const isBeside =
      proof && original?.state === 'open' && severityRank(original) < severityRank(one) && !duplicates(one, original);
    if (original && original.state !== 'dismissed' && !isBeside) {
      const at = findings.findIndex(({ id }) => id === original.id);
      findings[at] = updated(findings[at] ?? original, finding, proof);
      continue;
    }
    if (fresh.some((other) => duplicates(finding, other))) continue;
    const room = fresh.filter(({ inline }) => inline).length < pipeline.config.review.maxComments;
    const suggests = ({ suggestion }: CandidateFinding) => suggestion !== undefined;
    const mayTry = mayRun && suggests(finding) && fresh.filter(suggests).length < MAX_SUGGESTIONS_TRIED;
    if (mayTry) pipeline.report({ kind: 'tool', description: `with the suggestion for "${finding.title}":` });
    fresh.push({
      ...finding,
      proof,
      commit: reproContext.head,
      state: 'open',
      inline: room && !isBeside && isOnDiff(finding, files),
      id: createHash('sha256').update(`${pipeline.journal.runId} ${name} ${fresh.length}`).digest('hex').slice(0, 12),
      doubt: judgement?.doubt,
      failure: judgement?.failure,
      suggestionPasses: mayTry ? await suggestionPasses(reproContext, finding, proof) : undefined,
    });
  }
  return { findings: [...findings, ...fresh], fresh: fresh.map(({ id }) => id) };
}

const bySeverityAndProof = (a: TestedFinding, b: TestedFinding) =>
  severityRank(a) - severityRank(b) || Number(!a.judgement?.proof) - Number(!b.judgement?.proof);

/** Updates a known finding from a repeat of it. It gets no second comment, but new proof counts for the check. */
function updated(known: RecordedFinding, again: CandidateFinding, proof: Proof | undefined): RecordedFinding {
  if (proof && !settles(known, again))
    return { ...again, id: known.id, commit: known.commit, inline: known.inline, proof, state: 'open' };
  const { path, line, endLine, anchor } = again;
  return known.state === 'outdated' ? { ...known, path, line, endLine, anchor, state: 'open' } : known;
}
