import { z } from 'zod';
import { pullOrigin } from '../../github/branches.ts';
import { logRefusal } from '../../github/faults.ts';
import { type Pull, pullFacts, readPull, updatePull } from '../../github/pulls.ts';
import { canWrite } from '../../github/repository.ts';
import { hasLineComments } from '../../github/threads.ts';
import { hashPlan } from '../../policy/gates.ts';
import { readIntent } from '../../policy/intent.ts';
import { approvePointer, mentionPointer } from '../../report/conversation-notices.ts';
import { isAboutPull, type JobOf } from '../../store/job.ts';
import type { RunOutcome } from '../../store/runs.ts';
import type { JobResult } from '../../worker/active-run.ts';
import { ignored, type JobContext } from '../context.ts';
import { answerComment } from '../conversation/answer.ts';
import { answerQueue, overlappingWork } from '../conversation/groups.ts';
import { wasTaken } from '../conversation/inbox.ts';
import { triage } from '../conversation/triage.ts';
import { postNotice } from '../publish/notices.ts';
import { findOpenPull } from '../solve/assignments.ts';
import { continuePull } from '../solve/solve.ts';
import { couldSee } from '../trust/timing.ts';
import { onChangesRequested, TAKEN } from './follow-through.ts';
import { isTriggerLabel, takeAsAnswer } from './issue.ts';

type Posted = JobOf<'remark' | 'reply'>;

const HANDED_OVER = 'handed-over';
const ANSWERED: RunOutcome = { ending: 'done', reason: 'the comment was answered' };

/**
 * Someone wrote a comment that holds no command. Its run starts in a quick worker slot, and from there moves to the
 * responder's queue, to the work's, or to one and then the other.
 */
export async function onComment(ctx: JobContext, job: Posted): Promise<JobResult> {
  const { run } = ctx;
  run.signal.throwIfAborted();
  if (await isHandedToPlanner(ctx, job)) return ignored('the issue has the label, so the planner reads it');
  const { route, group, busy } = await triage(ctx, job);
  if (route === 'none') return ignored('the comment asks nothing of the App, or is not from a maintainer');
  if (route === 'point-to-approve') return pointToApprove(ctx, job);
  if (route === 'point-to-mention') return pointToMention(ctx, job);

  if (route === 'answer' && !(await run.journal.result(HANDED_OVER, z.boolean()))) {
    const queue = answerQueue(job.repository.id, job.number, busy);
    if (run.group !== queue.group) return queue;
    const result = await answerComment(ctx, job, busy);
    if (result !== 'change') return result;
    await run.journal.step(HANDED_OVER, z.boolean(), async () => true);
  }
  if (run.group !== group) return { group, quick: false };

  const outcome = await takeTurn(ctx, job);
  if (outcome) return outcome;
  if (!job.addressed) return ignored('no work was left for the comment to steer; the next run reads it');
  // Whoever called on the App gets an answer, even if the work that they meant to steer has come to nothing.
  const result = await answerComment(ctx, job, false);
  return result === 'change' ? ANSWERED : result;
}

/** Whether a job is the text of an issue that was opened with the App's label. */
async function isHandedToPlanner(ctx: JobContext, job: Posted): Promise<boolean> {
  // Only a maintainer can cause the fetch that reading the label takes.
  if (job.kind !== 'remark' || !job.labels?.length || !(await isByMaintainer(ctx, job))) return false;
  for (const label of job.labels) if (await isTriggerLabel(ctx.workspaces, label)) return true;
  return false;
}

/** Acts on a comment that has reached the front of the work's queue. Returns nothing if there is no work for it. */
async function takeTurn(ctx: JobContext, job: Posted): Promise<RunOutcome | undefined> {
  const { run, repo, records } = ctx;
  if (await wasTaken(ctx)) return TAKEN;
  if (job.kind === 'remark' && !job.onPull) {
    const waiting = await records.getOnce(run.journal, job.number, 'waiting');
    if (waiting && !couldSee(run, waiting)) return undefined;
    if (waiting?.question) return takeAsAnswer(ctx, job, { ...waiting, question: waiting.question });
    if (waiting) return pointToApprove(ctx, job);
    if (!(await isByMaintainer(ctx, job))) return ignored('no question was waiting for this comment');
  }

  const isLate = (await overlappingWork(ctx, run.group)).length > 0;
  if (!job.addressed && !isLate && job.kind === 'remark') return undefined;
  const pull = await run.journal.step('own-pull', pullFacts.nullable(), () => findOwnPull(ctx, job));
  const issue = pull && pullOrigin(pull, repo.bot);
  if (!pull || !issue) return undefined;
  if (isLate) await run.journal.step('held-back', z.boolean(), () => holdBack(ctx, pull));
  if (job.kind === 'reply' && !job.addressed) return onChangesRequested(ctx, undefined, pull);
  return continuePull(ctx, pull, { issue, guidance: job.kind === 'remark' ? job.text : undefined, isRequested: true });
}

const isByMaintainer = ({ run, repo }: JobContext, { sender }: Posted) =>
  run.journal.step('writer', z.boolean(), () => canWrite(repo, sender));

/** The App's open pull request that a comment is on, or that answers the issue or pull request which it is on. */
async function findOwnPull({ repo, workspaces }: JobContext, job: Posted): Promise<Pull | null> {
  const pull = isAboutPull(job) ? await readPull(repo, job.number) : undefined;
  if (pull && pullOrigin(pull, repo.bot)) return pull.open ? pull : null;
  return (await findOpenPull(repo, await workspaces.fetchBranches(), job.number)) ?? null;
}

/** Makes a pull request a draft, because it was published as a comment came that it does not take into account. */
async function holdBack({ run, repo, records }: JobContext, pull: Pull): Promise<boolean> {
  if (pull.draft) return false;
  await records.set(pull.number, 'draft', true);
  await updatePull(repo, pull, { body: pull.body, draft: true }).catch(
    logRefusal(run.log, 'The pull request could not be made a draft.'),
  );
  return true;
}

/** Says how to have a request on the App's pull request carried out, once for each head. */
async function pointToMention(ctx: JobContext, job: Posted): Promise<RunOutcome> {
  const { repo } = ctx;
  // The text of such a review introduces its comments on lines, which are acted on.
  if (job.kind === 'remark' && job.review && (await hasLineComments(repo, job.number, job.review)))
    return ignored("the review's comments on lines are acted on");
  const { head } = await readPull(repo, job.number);
  await postNotice(ctx, job.number, `mention=${head}`, mentionPointer(repo.bot));
  return ignored('the comment does not call on the App');
}

/** Says how a waiting plan is approved: to whoever seems to mean that or calls on the App, and otherwise once a plan. */
async function pointToApprove(ctx: JobContext, job: Posted): Promise<RunOutcome> {
  const plan = (await ctx.records.get(job.number, 'waiting'))?.plan;
  if (!plan || !(await isByMaintainer(ctx, job))) return ignored('no plan was waiting for this comment');
  const hash = hashPlan(plan);
  const isMeant = job.addressed || readIntent(job.text ?? '') === 'courtesy';
  await postNotice(ctx, job.number, isMeant ? `answer=${ctx.run.id}` : `plan=${hash}`, approvePointer(hash));
  return ignored('only `/agent approve` approves a plan');
}
