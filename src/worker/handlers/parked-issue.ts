import { z } from 'zod';
import type { Plan } from '../../agent/roles/planner.ts';
import { canWrite } from '../../github/repository.ts';
import { hashPlan } from '../../policy/gates.ts';
import type { JobOf } from '../../store/job.ts';
import { startIssue } from '../assignment.ts';
import { decline } from '../publish/replies.ts';
import { getRecordOnce } from '../records.ts';
import { ignored, type JobContext, type RunOutcome } from '../services.ts';
import { fetchAndSolve } from '../solve-job.ts';
import { couldSee } from '../timing.ts';

/** Each answer is paid for, so someone without write access cannot keep the planner asking. */
const MAX_AUTHORS_ANSWERS = 3;

/** A comment on an issue resumes its parked run if it can be the answer to the planner's question. */
export async function onRemark(ctx: JobContext, job: JobOf<'remark'>): Promise<RunOutcome> {
  const { repo, run } = ctx;
  const waiting = await getRecordOnce(ctx, job.number, 'waiting');
  if (!waiting?.question || !couldSee(run, waiting)) return ignored('no question was waiting for this comment');
  const { words, asOf, question } = waiting;
  const maintainer = await run.journal.step('writer', z.boolean(), () => canWrite(repo, job.sender));
  if (!maintainer && !job.byAuthor) return ignored(`${job.sender} is neither a writer nor the issue's author`);
  const earlier = words.answers ?? [];
  if (!maintainer && earlier.filter(({ answer }) => !answer.maintainer).length >= MAX_AUTHORS_ANSWERS) {
    return ignored("the issue's author has answered often enough; a writer must answer now");
  }
  const answers = [...earlier, { question, answer: { author: job.sender, maintainer, text: job.text } }];
  return fetchAndSolve(ctx, job.number, (source) => startIssue(ctx, source, { ...words, answers }, asOf));
}

/** Starts again. What a parked run had learned, or had proposed, goes to the planner with the guidance. */
export async function onIssueRetry(
  ctx: JobContext,
  { number, issue, guidance }: JobOf<'command'>,
): Promise<RunOutcome> {
  const waiting = await getRecordOnce(ctx, number, 'waiting');
  const answer = { author: ctx.run.job.sender, maintainer: true, text: guidance };
  const fresh = waiting?.question && guidance ? [{ question: waiting.question, answer }] : [];
  const answers = [...(waiting?.words.answers ?? []), ...fresh];
  const words = { ...issue, guidance, answers, declined: guidance ? waiting?.plan : undefined };
  return fetchAndSolve(ctx, number, (source) => startIssue(ctx, source, words));
}

/** Approves the plan that the writer saw, or the one whose hash they give. Any other words are guidance for a new one. */
export async function onApprove(ctx: JobContext, job: JobOf<'command'>): Promise<RunOutcome> {
  const waiting = await getRecordOnce(ctx, job.number, 'waiting');
  if (!waiting?.plan) return decline(ctx, 'No plan is waiting for approval here.', 'no plan was waiting');
  const { plan, words, asOf } = waiting;
  const named = /^`?([\da-f]{7,64})`?\.?$/i.exec(job.guidance)?.[1]?.toLowerCase();
  if (job.guidance && !named) return onIssueRetry(ctx, job);
  if (named ? !hashPlan(plan).startsWith(named) : !couldSee(ctx.run, waiting)) return declineStale(ctx, plan);
  const approval = { by: job.sender, plan };
  return fetchAndSolve(ctx, job.number, (source) => startIssue(ctx, source, { ...words, approval }, asOf));
}

function declineStale(ctx: JobContext, plan: Plan): Promise<RunOutcome> {
  const notice = `Nothing was approved: the plan that is waiting now is \`${hashPlan(plan)}\`, and this command was for another. Read it, then comment \`/agent approve\` again.`;
  return decline(ctx, notice, 'the approval was for another plan');
}
