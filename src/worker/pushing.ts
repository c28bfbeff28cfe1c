import { z } from 'zod';
import { UserError } from '../config/user-error.ts';
import type { RunContext } from '../pipelines/context.ts';
import { reverify } from '../pipelines/solve/reverify.ts';
import { PUSHED_STEP } from '../store/runs.ts';
import { listBranches, type PushResult, pushBranch } from '../workspace/remote.ts';
import { earlierReview } from './earlier-review.ts';
import { type Placement, placeWork } from './placement.ts';
import { setRecord } from './records.ts';
import { earlierBases, findLost, type Lost } from './rewritten-base.ts';
import { type BranchWork, packWork } from './saved-work.ts';
import type { JobContext } from './services.ts';
import { type FetchedRepository, scoped } from './source.ts';
import { Cancelled } from './stopping/cancel.ts';

export { PUSHED_STEP };

/** Each look at the branches leads to one move or one push. Ordinary work needs two: before its push, and after. */
const MAX_LOOKS = 8;
/** How long a cancelled run may take to find out whether its push arrived. */
const LAST_LOOK_MS = 5000;

/** Work as it is on its branch. */
export interface Pushed {
  work: BranchWork;
  lost?: Lost;
}

/**
 * Gets finished work onto its branch, moving and verifying it again where what it was built on has changed. Safe to
 * repeat. A lease covers only the branch that is pushed, so the base is looked at once more afterwards.
 */
export async function pushWork(
  ctx: JobContext,
  began: FetchedRepository,
  context: RunContext,
  origin: number,
  saved: BranchWork,
): Promise<Pushed> {
  const { run, signal } = ctx;
  const { repository } = context.workspace;
  const source = { ...began, repository };
  const save = async (latest: BranchWork) => {
    await setRecord(ctx, origin, 'unpublished', latest);
    if (latest.pushed) await run.journal.step(PUSHED_STEP, z.string(), async () => latest.solution.commit);
    return latest;
  };

  let work = saved;
  if ((await run.journal.result(PUSHED_STEP, z.string())) === work.solution.commit) work = { ...work, pushed: true };
  let refusal: UserError | undefined;
  for (let looks = 0; looks < MAX_LOOKS; looks++) {
    signal.throwIfAborted();
    const placed = await placeWork(ctx, source, work, Boolean(refusal));
    const { to, tip, landed, move } = placed;
    const { commit } = work.solution;
    if (move) {
      const left = work.assignment.to;
      // The branch that the App has just made would keep what was removed from the base in plain sight.
      if (work.pushed && left.head === null && left.branch !== to.branch)
        await pushBranch(repository, source.remote, { branch: left.branch, from: commit }, signal);
      work = await save(await moveWork(ctx, source, context, { ...work, pushed: false }, { ...placed, move }));
      refusal = undefined;
    } else if (refusal) {
      throw refusal;
    } else if (landed) {
      if (!work.pushed || work.retried) work = await save({ ...work, pushed: true });
      const bases = [work.firstBase, ...(to.pull ? await earlierBases(ctx, to.pull) : [])];
      return {
        work: { ...work, assignment: { ...work.assignment, to } },
        lost: await findLost(repository, commit, bases, tip),
      };
    } else {
      const update = { branch: to.branch, from: to.head ?? undefined, to: commit };
      const result = await pushBranch(repository, source.remote, update, signal).catch(async (error) => {
        if (signal.reason instanceof Cancelled && (await hasArrived(source, to.branch, commit)))
          await save({ ...work, pushed: true });
        throw error;
      });
      if (result.pushed) work = await save({ ...work, pushed: true });
      // GitHub takes a new branch that is behind on a workflow for a change to that workflow.
      else if (result.why === 'workflow') refusal = refusedPush(result, to.branch);
      else if (result.why === 'refused') throw refusedPush(result, to.branch);
    }
  }
  throw new UserError('The branches kept changing while this work was being pushed.', 'Wait until they have settled.');
}

async function moveWork(
  ctx: JobContext,
  source: FetchedRepository,
  context: RunContext,
  work: BranchWork,
  { to, tip, move }: Required<Placement>,
): Promise<BranchWork> {
  const { base, start, parents } = move;
  const task = { ...work.assignment.task, base, start, parents };
  const posted = to.pull ? await earlierReview(ctx, to.pull) : undefined;
  const present = { ...source, trusted: to.baseBranch === source.defaultBranch ? tip : source.trusted };
  const solution = await reverify(await scoped(context, present, base), task, work.solution, move, posted);
  const pushed = solution.commit === to.head;
  return packWork(source.repository, { ...work, assignment: { ...work.assignment, task, to }, solution, pushed });
}

/** A push that was cut off may have arrived all the same, and its commit must then not be left without a check run. */
async function hasArrived({ repository, remote }: FetchedRepository, branch: string, commit: string): Promise<boolean> {
  const branches = await listBranches(repository, remote, AbortSignal.timeout(LAST_LOOK_MS)).catch(() => undefined);
  return branches?.get(branch) === commit;
}

function refusedPush({ why, said }: Extract<PushResult, { pushed: false }>, branch: string): UserError {
  const remedy =
    why === 'workflow'
      ? "The App may not push workflows. Bring the base's workflows up to date with the default branch."
      : /GH0\d\d/.test(said)
        ? "Exempt the App's `patchproof/**` branches from that rule, or let the App bypass it."
        : "Check the repository's rules and the App's permissions.";
  return new UserError(`GitHub refused the push to \`${branch}\`:\n\n${said.replace(/^/gm, '    ')}`, remedy);
}
