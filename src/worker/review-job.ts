import { originOf } from '../github/branches.ts';
import { setCheckRun } from '../github/checks.ts';
import { type Pull, readPull, updatePull } from '../github/pulls.ts';
import { readLinkedIssues } from '../github/reads.ts';
import { whatIsMissing, whatIsUnreviewed } from '../pipelines/readiness.ts';
import { type Proposal, review } from '../pipelines/review.ts';
import { withReadiness } from '../report/pull-request.ts';
import { review as reviewSchema } from '../review/record.ts';
import { publishAssessment } from './publish-assessment.ts';
import { earlierReview, keep, recall } from './records.ts';
import type { Errand, Outcome } from './services.ts';
import { atPullHead, type Source } from './source.ts';
import { untilSuperseded } from './supersede.ts';

export type Scrutiny = Pick<Proposal, 'read' | 'forbidden' | 'guidance'>;

/** Verifies and reviews one commit of a pull request, and publishes the result pinned to that commit. */
export async function reviewJob(errand: Errand, source: Source, pull: Pull, scrutiny: Scrutiny): Promise<Outcome> {
  const { repo, run } = errand;
  const { number, title, body, head } = pull;
  await setCheckRun(repo, run.id, head);
  if (scrutiny.read !== 'nothing') await keep(errand, number, 'begun', head);
  const [work, earlier, issues] = await Promise.all([
    originOf(pull, repo.bot) ? recall(errand, number, 'work') : undefined,
    run.journal.step('earlier', reviewSchema.nullable(), async () => (await earlierReview(errand, number)) ?? null),
    scrutiny.read === 'nothing' ? [] : readLinkedIssues(repo, body),
  ]);
  const plan = work?.plan;

  const proposal = { ...scrutiny, title, body, discussion: [], issues, head, plan, earlier: earlier ?? undefined };
  const { evidence, round, spent } = await untilSuperseded(errand, pull, (signal) =>
    atPullHead({ ...errand, signal }, source, pull, (context, base) => review(context, { ...proposal, base })),
  );

  // Checking a commit again does not finish what an earlier run left undone on it.
  const brokeOff =
    (await recall(errand, number, 'begun')) === head ? ['The review of this commit did not finish.'] : [];
  const unreviewed = round.review.commit === head ? whatIsUnreviewed(round.review) : brokeOff;
  const stop = work?.commit === head ? work.stop : undefined;
  const short = plan ? whatIsMissing({ evidence, plan, stop, review: round.review }) : [];
  const view = { evidence, spent, missing: [...new Set([...short, ...unreviewed])], targets: plan?.targets };
  const complete = unreviewed.length === 0 && !stop;
  const missing = await publishAssessment(errand, number, source.config.gate, { view, round, complete });
  if (plan) {
    const current = await readPull(repo, number);
    await updatePull(repo, current, { body: withReadiness(current.body, { evidence, missing }) });
  }
  const halted = unreviewed.length > 0 ? round.review.stop : undefined;
  return halted ?? { ending: 'done', reason: `#${number} is ${evidence.verdict}` };
}
