import { ensurePull, updatePull } from '../../github/pulls.ts';
import { unreviewedReasons } from '../../pipelines/readiness.ts';
import { pullDescription, withReadiness } from '../../report/pull-request.ts';
import { lookAtBase } from '../conflicts.ts';
import { PUSHED_STEP, type Pushed } from '../pushing.ts';
import { getRecord, setRecord } from '../records.ts';
import { lostCommitsWarning } from '../rewritten-base.ts';
import type { JobContext } from '../services.ts';
import type { FetchedRepository } from '../source.ts';
import { publishAssessment } from './assessment.ts';
import { showFailure } from './check.ts';

export { PUSHED_STEP };

/**
 * Shows a commit that has been pushed in a pull request. Safe to repeat. `posted` is false if GitHub refused some part
 * of that.
 */
export async function publishSolution(
  ctx: JobContext,
  source: FetchedRepository,
  origin: number,
  { work, lost }: Pushed,
): Promise<{ pull: number; missing: string[]; posted: boolean }> {
  const { repo } = ctx;
  const { solution } = work;
  const { task, to, asOf } = work.assignment;
  const { branch, baseBranch, closes } = to;
  const { subject, plan, evidence, round, stop, undone, keeps, summary, covers, spent } = solution;
  const lacking = [...(lost ? [lostCommitsWarning(baseBranch, lost.commits)] : []), ...solution.missing];

  const readiness = (missing: string[]) => ({ evidence, review: round.review, missing });
  const describe = (missing: string[]) =>
    pullDescription({ number: origin, closes }, readiness(missing), { ...solution, template: task.pullTemplate });
  // The commit is on GitHub by now, whatever becomes of its pull request.
  await showFailure(ctx, readiness(lacking), source.config.gate);
  const draft = lacking.length > 0;
  const pull = await ensurePull(repo, { branch, baseBranch, title: subject, body: describe(lacking), draft });
  const { title, body, approval, earlier } = task;
  // Work that carries on adds to what the pull request had taught.
  const before = earlier?.plan && to.pull ? await getRecord(ctx, pull.number, 'work') : undefined;
  const taught = [...solution.lessons, ...(before?.lessons ?? [])];
  const lessons =
    closes || before?.lessons.length
      ? taught.filter(({ id }, at) => taught.findIndex((one) => one.id === id) === at)
      : [];
  await setRecord(ctx, pull.number, 'work', {
    title,
    body,
    plan,
    approval,
    asOf,
    stop,
    undone,
    keeps,
    covers,
    lessons,
    base: lost?.base ?? task.base,
  });

  const complete = !stop && !lost && unreviewedReasons(round.review).length === 0;
  const view = { evidence, spent, summary, missing: lacking, targets: plan.targets, lessons };
  const missing = await publishAssessment(ctx, pull.number, source.config.gate, { view, round, complete });
  // Work that began again gets new words. Work that carries on keeps those that people may have edited.
  const words =
    task.start === task.base
      ? { title: subject, body: describe(missing) }
      : { body: withReadiness(pull.body, readiness(missing)) };
  const isDraft = missing.length > 0;
  // What a maintainer set by hand stays, until the work itself comes to meet or to miss the rule.
  const moves = (await getRecord(ctx, pull.number, 'draft')) !== isDraft;
  await updatePull(repo, pull, { ...words, ...(moves && { draft: isDraft }) });
  await setRecord(ctx, pull.number, 'draft', isDraft);
  // The push event of a base that moved meanwhile came before there was a pull request to look at.
  if (!to.pull && pull.baseHead !== task.base) await lookAtBase(ctx, pull);
  return { pull: pull.number, missing, posted: missing.length === lacking.length };
}
