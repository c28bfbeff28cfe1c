import { UserError } from '../config/user-error.ts';
import { branchOrigin, readBranchName } from '../github/branches.ts';
import { findOwnPull, type Pull, readPull } from '../github/pulls.ts';
import { readRepository } from '../github/repository.ts';
import { contains, replayPatch } from '../workspace/history.ts';
import { recoverCommits } from '../workspace/mirrors.ts';
import { listBranches } from '../workspace/remote.ts';
import { chooseStart, type Start } from './assignment.ts';
import { mayMerge } from './conflicts.ts';
import { getRecord } from './records.ts';
import { type BranchWork, patchBase, type Target } from './saved-work.ts';
import type { JobContext } from './services.ts';
import { type FetchedRepository, mergeBaseWith } from './source.ts';

/** The work cannot be published as things stand on GitHub, and only the model can do it again. */
export class Outdated extends UserError {
  constructor(cause: string) {
    super(cause, 'Another run will start from what is there now.');
  }
}

/** Where finished work goes, given the branches as they are at present. */
export interface Placement {
  to: Target & { head: string | null };
  /** The head of the base branch. */
  tip: string;
  /** Whether the work's commit is on the branch already. */
  landed: boolean;
  /** Set if the evidence does not hold there. It then needs verifying again, as a new commit if there is only a tree. */
  move?: Omit<Start, 'branch' | 'head'> & ({ tree: string } | { commit: string });
}

/**
 * Decides what may be pushed: nothing but the work's own commits, on top of the base and the branch as they are. Work
 * that rests on anything else is moved. `toTip` moves a new branch to the head of its base in any case. Changes nothing.
 */
export async function placeWork(
  ctx: JobContext,
  began: FetchedRepository,
  work: BranchWork,
  toTip = false,
): Promise<Placement> {
  const { task } = work.assignment;
  const { commit } = work.solution;
  const wanted: Target = work.assignment.to;
  const { branch } = wanted;
  const { source, pull, baseBranch, tip } = await survey(ctx, began, wanted);
  const { repository } = source;
  const head = source.branches.get(branch) ?? null;
  const isNew = task.start === task.base;

  // Work that changed nothing has no commit of its own, so a branch that holds its start shows no push.
  const mayBeUnder = work.pushed || commit !== task.start;
  const landed = head === commit || (head !== null && mayBeUnder && (await contains(repository, head, commit)));
  const closed = wanted.pull !== undefined && !pull;
  if (closed && !work.retried) {
    throw new UserError(
      'The pull request was closed during this run, so nothing was pushed.',
      'Reopen it if you want the work done.',
    );
  }
  if (closed && !isNew) throw new Outdated('The pull request that this work was for is closed.');
  if (work.pushed && !landed)
    throw new Outdated(`Someone removed this run's commit from \`${branch}\`. It stays removed.`);
  if (landed && work.retried && (await contains(repository, tip, commit))) throw new Outdated('This work is merged.');
  const moved = !landed && !(await isExpected(source, work, head));
  if (moved && !work.retried) throw branchMoved(branch, head);

  const to = { ...wanted, head, baseBranch, pull: closed ? undefined : wanted.pull };
  const here = { to, tip, landed };
  const baseStands = await contains(repository, tip, task.base);
  const overtaken = landed && head !== commit && work.retried;
  const behind = toTip && !head && task.base !== tip;
  if (baseStands && !moved && !closed && !overtaken && !behind) {
    if (!(work.retried && pull && (await hasNewFindings(ctx, pull.number, work)))) return here;
    const move = { base: task.base, start: task.start, parents: task.parents, commit };
    return { ...here, to: { ...to, pull: pull.number }, move };
  }

  // Only a force-push could take commits off the branch. What it holds stays, and the evidence is made to cover that.
  const keeps = landed ? pull || baseStands : !isNew && !moved && head && (await contains(repository, head, task.base));
  if (head && keeps) {
    const kept = landed ? head : commit;
    const base = await mergeBaseWith(source, repository, baseBranch, kept);
    return { ...here, to: { ...to, pull: pull?.number }, move: { base, start: task.start, commit: kept } };
  }

  let start: Start;
  if (isNew) start = await chooseStart(ctx, source, /(issue|fix)-\d+/.exec(branch)?.[0] ?? '', tip, pull);
  else if (head && !task.merge)
    start = { branch, head, base: await mergeBaseWith(source, repository, baseBranch, head), start: head };
  else if (head && !moved && (await mayMerge(repository, head, tip)))
    start = { branch, head, base: tip, start: head, parents: [head, tip] };
  else throw new Outdated(`\`${branch}\` or \`${baseBranch}\` has changed in a way that this work cannot follow.`);

  const onto = patchBase({ ...task, ...start });
  await recoverIfPossible(ctx, source, patchBase(task));
  const tree = await replayPatch(repository, Buffer.from(work.patch, 'base64'), patchBase(task), onto);
  if (!tree || tree === (await repository.treeId(start.base))) {
    const changed = moved ? branch : baseBranch;
    const how = tree ? 'holds this work already' : 'conflicts with this work, or has lost something that it uses';
    throw new Outdated(`\`${changed}\` was changed during this run and ${how}. Nothing was published.`);
  }
  const move = { base: start.base, start: start.start, parents: start.parents, tree };
  return { to: { ...to, branch: start.branch, head: start.head, pull: pull?.number }, tip, landed: false, move };
}

/** Whether a review since the work was done has found something, which the work's own review would otherwise replace. */
async function hasNewFindings(ctx: JobContext, pull: number, { solution }: BranchWork): Promise<boolean> {
  const known = new Set(solution.round.review.findings.map(({ id }) => id));
  return Boolean((await getRecord(ctx, pull, 'review'))?.findings.some(({ id }) => !known.has(id)));
}

function branchMoved(branch: string, head: string | null): UserError {
  const what = head
    ? `pushed to \`${branch}\` during this run. It was left as it is`
    : `deleted \`${branch}\` during this run. It stays deleted`;
  return new UserError(
    `Someone ${what}, and this run's commits were not pushed.`,
    'A retry builds on what is there now.',
  );
}

/** The branches as they are at this moment, the work's pull request if that is open, and the present name of its base. */
async function survey(ctx: JobContext, began: FetchedRepository, to: Target) {
  const { repo, signal } = ctx;
  const branches = await listBranches(began.repository, began.remote, signal);
  const source = { ...began, branches };
  const found = to.pull
    ? await readPull(repo, to.pull)
    : branches.has(to.branch)
      ? await findOwnPull(repo, to.branch)
      : undefined;
  const pull = found?.open ? found : undefined;
  const baseBranch = await findBaseBranch(ctx, source, to, pull);
  const tip = baseBranch && branches.get(baseBranch);
  if (!baseBranch || !tip) {
    throw new UserError(
      `The branch \`${to.baseBranch}\`, which this work is for, does not exist any more.`,
      to.closes ? 'Restore it, or correct `base` in `.github/agent.yml`.' : 'Restore it.',
    );
  }
  const own = [...branches].filter(([name]) => branchOrigin(name) === branchOrigin(to.branch));
  await recoverCommits(source.repository, source.remote, [tip, ...own.map(([, head]) => head)], signal);
  return { source, pull, baseBranch, tip };
}

async function findBaseBranch({ repo }: JobContext, source: FetchedRepository, to: Target, pull: Pull | undefined) {
  const { branches, config } = source;
  const names = [pull?.baseBranch, to.baseBranch, to.closes ? config.base : undefined];
  const known = names.find((name) => name && branches.has(name));
  if (known) return known;
  const wasDefault = to.baseBranch === source.defaultBranch || (to.closes && !config.base);
  return wasDefault ? (await readRepository(repo)).defaultBranch : readBranchName(repo, to.baseBranch);
}

/** Where an assignment names no head, its task shows it: the commit that it follows, or at most one of the base's. */
async function isExpected(
  { repository }: FetchedRepository,
  { assignment: { task, to } }: BranchWork,
  head: string | null,
) {
  if (to.head !== undefined) return head === to.head;
  const follows = task.parents?.[0] ?? (task.start === task.base ? undefined : task.start);
  if (follows) return head === follows;
  return head === null || (Boolean(await repository.resolve(task.base)) && contains(repository, task.base, head));
}

/** With the commit that a patch was made on, git merges better, and sees what has been dropped since. */
async function recoverIfPossible(
  { signal }: JobContext,
  { repository, remote }: FetchedRepository,
  commit: string,
): Promise<void> {
  await recoverCommits(repository, remote, [commit], signal).catch((error) => {
    if (!(error instanceof UserError)) throw error;
  });
}
