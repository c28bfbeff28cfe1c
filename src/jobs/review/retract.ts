import type { RepositoryConfig } from '../../config/repository.ts';
import { readOwnChecks } from '../../github/checks.ts';
import { type Pull, readPull, updatePull } from '../../github/pulls.ts';
import { inline } from '../../report/markdown.ts';
import { withReadiness } from '../../report/pull-request.ts';
import type { RunOutcome } from '../../store/runs.ts';
import { ignored, type JobContext } from '../context.ts';
import { emptyRound, publishEvidence } from '../publish/evidence.ts';
import type { Records, StoredRecord } from '../records.ts';
import type { GatedMirror } from '../repository/fetched.ts';
import { baseStands, findLostCommitsWarning } from '../repository/rewritten-base.ts';

// Evidence compares a commit with its base. When that base is rewritten, a green check that rests on it is taken back.

/**
 * If the App's pull request would bring back what was removed from its base, takes back its green check, makes it a
 * draft, and returns the warning.
 */
export async function holdBackIfBaseRewritten(ctx: JobContext, source: GatedMirror, pull: Pull) {
  const { repo, records } = ctx;
  const { number } = pull;
  const warning = await findLostCommitsWarning(records, source, pull);
  if (!warning) return undefined;
  const [current, shown, review, wasDraft] = await Promise.all([
    readPull(repo, number),
    records.get(number, 'assessment'),
    records.get(number, 'review'),
    records.get(number, 'draft'),
  ]);
  const view = shown && (await addWarning(ctx, current, shown, warning, source.config.gate));
  const body = view ? withReadiness(current.body, { ...view, review }) : current.body;
  // A maintainer who has made it ready again has decided.
  await updatePull(repo, current, { body, ...(!wasDraft && { draft: true }) });
  await records.set(number, 'draft', true);
  return inline(warning, 800);
}

/**
 * Takes back the green check of a person's pull request if its base has lost the commit that the evidence compares
 * with.
 */
export async function retractIfBaseRewritten(ctx: JobContext, pull: Pull): Promise<RunOutcome> {
  const shown = await ctx.records.get(pull.number, 'assessment');
  if (shown?.evidence.head.commit !== pull.head) return ignored('the head has no evidence');
  const source = await ctx.workspaces.fetchBranches();
  if (await baseStands(source, pull.baseBranch, shown.evidence)) return ignored('the evidence still holds');
  const warning = `\`${pull.baseBranch}\` was rewritten after this evidence was made, so merging may bring in more than it shows. Rebase the branch, or comment \`/agent review\`.`;
  await addWarning(ctx, pull, shown, warning, source.config.gate);
  await forgetReviewedCommit(ctx.records, pull.number);
  return { ending: 'done', reason: `the base of #${pull.number} was rewritten`, pull: pull.number };
}

/** Makes a pull request count as unreviewed. Against another base, the same commit is another change. */
export async function forgetReviewedCommit(records: Records, pull: number): Promise<void> {
  const stored = await records.get(pull, 'review');
  if (stored) await records.set(pull, 'review', { ...stored, commit: undefined });
}

/**
 * Publishes the head's evidence again with a warning, which keeps its check run from being green. Returns that
 * evidence.
 */
async function addWarning(
  ctx: JobContext,
  { number, head }: Pull,
  shown: StoredRecord<'assessment'>,
  warning: string,
  gate: RepositoryConfig['gate'],
) {
  const view = { ...shown, missing: [...new Set([warning, ...shown.missing])] };
  if (shown.evidence.head.commit !== head) return view;
  const [standing] = await readOwnChecks(ctx.repo, head);
  // A failure may be another pull request's, on the same commit, and older evidence must not replace it.
  if (standing?.conclusion === 'failure') return view;
  if (standing?.conclusion === 'success' || !shown.missing.includes(warning)) {
    const round = emptyRound(await ctx.records.get(number, 'review'));
    await publishEvidence(ctx, number, { view, round, gate, complete: false });
  }
  return view;
}
