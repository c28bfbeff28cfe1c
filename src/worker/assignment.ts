import { UserError } from '../config/user-error.ts';
import { branchOrigin } from '../github/branches.ts';
import { StickyComment } from '../github/comments.ts';
import { findOwnPull, openPullsFrom, type Pull } from '../github/pulls.ts';
import { fixTask } from '../pipelines/solve/fix-task.ts';
import type { Task } from '../pipelines/task.ts';
import { EVIDENCE_PREFIX } from '../report/markers.ts';
import { openFindings } from '../review/record.ts';
import { branchNames } from '../workspace/branch-names.ts';
import { readPullTemplate } from '../workspace/settings-files.ts';
import { conflictWithBase, mayMerge } from './conflicts.ts';
import { earlierReview } from './earlier-review.ts';
import { deleteRecord, getRecord } from './records.ts';
import { inheritedCommits } from './rewritten-base.ts';
import { type Assignment, assignment } from './saved-work.ts';
import type { JobContext } from './services.ts';
import { branchHead, type FetchedRepository, mergeBaseWith } from './source.ts';
import { actedAt } from './timing.ts';
import { trustedDiscussion, trustedIssueText } from './vouched.ts';

export { type Assignment, assignment };

export type Start = Pick<Task, 'base' | 'start' | 'parents'> & { branch: string; head: string | null };

/** The App's open pull request for an issue, or for the findings on another pull request. */
export async function openPullFor(
  { repo }: JobContext,
  source: FetchedRepository,
  origin: number,
): Promise<Pull | undefined> {
  const branches = [...source.branches.keys()].filter((branch) => branchOrigin(branch) === origin);
  const pulls = await Promise.all(branches.map((branch) => findOwnPull(repo, branch)));
  return pulls.find(Boolean);
}

/** Work on an issue from the beginning. It takes the place of any run that was parked there. */
export async function startIssue(
  ctx: JobContext,
  source: FetchedRepository,
  given: Pick<Task, 'title' | 'body' | 'guidance' | 'answers' | 'approval' | 'declined'>,
  parkedAsOf?: string,
): Promise<Assignment> {
  const { repo, run } = ctx;
  const issue = run.job.number;
  // A parked run's words were vouched for when it began.
  const words = { ...given, ...(!parkedAsOf && (await trustedIssueText(ctx, given))) };
  const asOf = parkedAsOf ?? actedAt(ctx.run);
  const [pull, author, discussion, pullTemplate] = await Promise.all([
    openPullFor(ctx, source, issue),
    ctx.github.author(repo),
    trustedDiscussion(ctx, issue, asOf),
    readPullTemplate(source.repository, source.trusted),
    deleteRecord(ctx, issue, 'waiting'),
  ]);
  const baseBranch = pull?.baseBranch ?? source.config.base ?? source.defaultBranch;
  const tip = branchHead(source, baseBranch, 'Create it, or correct `base` in `.github/agent.yml`.');
  const { branch, head, ...from } = await chooseStart(ctx, source, `issue-${issue}`, tip, pull);
  const earlier = { review: pull && (await earlierReview(ctx, pull.number)) };
  const accepted = pull && (await getRecord(ctx, pull.number, 'accepted'));
  return {
    to: { branch, head, baseBranch, closes: true, pull: pull?.number },
    task: { ...words, ...from, discussion, author, issue, pullTemplate, earlier, accepted, canWait: true },
    asOf,
  };
}

/** More work on the App's pull request, from its branch's present head. If that conflicts with its base, they are merged first. */
export async function continuePull(
  ctx: JobContext,
  source: FetchedRepository,
  pull: Pull,
  issue: number,
  { guidance, cause }: Pick<Task, 'guidance' | 'cause'>,
): Promise<Assignment> {
  const { repo } = ctx;
  const { branch, baseBranch } = pull;
  const start = branchHead(source, branch, `Restore it, or start again on #${issue}.`);
  // With no writer's word behind this run, what others have said since the last one stays out of it.
  const work = await getRecord(ctx, pull.number, 'work');
  const asOf = cause ? (work?.asOf ?? new Date(0).toISOString()) : actedAt(ctx.run);
  const [accepted, review, evidence, author, onIssue, onPull, base, conflict] = await Promise.all([
    getRecord(ctx, pull.number, 'accepted'),
    earlierReview(ctx, pull.number),
    new StickyComment(repo, pull.number, EVIDENCE_PREFIX).read(),
    ctx.github.author(repo),
    trustedDiscussion(ctx, issue, asOf),
    trustedDiscussion(ctx, issue, asOf, pull.number),
    mergeBaseWith(source, source.repository, baseBranch, start),
    typeof cause === 'object' ? undefined : conflictWithBase(ctx, source, pull),
  ]);
  const { title, body } = work ?? pull;
  const words = { title, body, guidance, discussion: [...onIssue, ...onPull] };
  const earlier = { plan: work?.plan, evidence, review, covers: work?.covers, stop: work?.stop, undone: work?.undone };
  const merging = conflict?.mayMerge && { base: conflict.tip, merge: baseBranch };
  return {
    to: { branch, head: start, baseBranch, closes: false, pull: pull.number },
    task: {
      ...words,
      base,
      start,
      author,
      issue,
      earlier,
      cause,
      accepted,
      approval: work?.approval,
      keeps: work?.keeps,
      ...merging,
    },
    asOf,
  };
}

/** The open findings on a pull request, to be fixed on top of its head. */
export async function fixFindings(
  ctx: JobContext,
  source: FetchedRepository,
  pull: Pull,
  guidance: string,
): Promise<Assignment> {
  const [review, author] = await Promise.all([earlierReview(ctx, pull.number), ctx.github.author(ctx.repo)]);
  const findings = review ? openFindings(review) : [];
  if (findings.length === 0)
    throw new UserError('This pull request has no open findings to fix.', 'Get a review with `/agent review` first.');
  const words = { ...fixTask(findings), guidance, discussion: [], author, issue: pull.number };
  if (pull.fromFork) return { to: { fork: pull }, task: { ...words, base: pull.head, start: pull.head } };
  const existing = await openPullFor(ctx, source, pull.number);
  const { branch, head, ...from } = await chooseStart(ctx, source, `fix-${pull.number}`, pull.head, existing);
  const earlier = { ...words.earlier, review: existing && (await earlierReview(ctx, existing.number)) };
  return {
    to: { branch, head, baseBranch: pull.branch, closes: false, pull: existing?.number },
    task: { ...words, ...from, earlier },
  };
}

/** Where new work on `tip` goes, such that nothing needs a force-push and nobody's commits are replaced. */
export async function chooseStart(
  ctx: JobContext,
  source: FetchedRepository,
  stem: string,
  tip: string,
  pull: Pull | undefined,
): Promise<Start> {
  const { repo } = ctx;
  const { repository, branches } = source;
  const isOurs = (email: string) => email.replace(/^\d+\+/, '').startsWith(`${repo.bot}@`);
  const names = branchNames(stem, [...branches.keys()]);
  for (;;) {
    const branch = pull?.branch ?? names.next().value;
    const head = branches.get(branch);
    if (!head) return { branch, head: null, base: tip, start: tip };
    const [unmerged, fork] = await Promise.all([repository.log(`${tip}..${head}`), repository.mergeBase(tip, head)]);
    // What the branch got from a base that was rewritten since is nobody's work on it, and is not built upon.
    const inherited = pull ? await inheritedCommits(ctx, repository, pull.number, tip) : [];
    const allOurs = unmerged.every(
      ({ commit, authorEmail, committerEmail }) =>
        inherited.includes(commit) || (isOurs(authorEmail) && isOurs(committerEmail)),
    );
    if (allOurs && (pull || (await openPullsFrom(repo, branch)).length === 0)) {
      if (unmerged.length === 0) return { branch, head, base: tip, start: tip };
      if (await mayMerge(repository, head, tip))
        return { branch, head, base: tip, start: tip, parents: fork === tip ? [head] : [head, tip] };
      if (pull && fork) return { branch, head, base: fork, start: fork, parents: [head] };
    }
    // An open pull request with people's commits is built upon; any other such branch is left alone.
    if (pull) return { branch, head, base: fork ?? tip, start: head };
  }
}
