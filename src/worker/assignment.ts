import { z } from 'zod';
import { plan } from '../agent/roles/planner.ts';
import { issueOfBranch } from '../github/branches.ts';
import { Comment } from '../github/comments.ts';
import { findOpenPull, type Pull } from '../github/pulls.ts';
import { readDiscussion } from '../github/reads.ts';
import { type Task, task } from '../pipelines/task.ts';
import { EVIDENCE_PREFIX } from '../report/markers.ts';
import { branchNames } from '../workspace/branch-names.ts';
import { readPullTemplate } from '../workspace/pull-template.ts';
import type { Errand } from './services.ts';
import { headOf, mergeBaseWith, type Source } from './source.ts';

/** A task, and where on GitHub its result goes. */
export const assignment = z.object({ issue: z.number(), branch: z.string(), baseBranch: z.string(), task });
export type Assignment = z.infer<typeof assignment>;

const PUBLISHED_STEP = 'published';
const published = z.object({ pull: z.number(), commit: z.string(), title: z.string(), body: z.string(), plan });
type Published = z.infer<typeof published>;

export async function recordPublished({ run }: Errand, work: Published): Promise<void> {
  await run.journal.step(PUBLISHED_STEP, published, async () => work);
}

/** The App's latest work on a pull request, with the issue as it was when a writer asked for it. */
export async function lastPublished({ runs, run }: Errand, pull: number): Promise<Published | undefined> {
  for (const { journal } of await runs.history(run.lane)) {
    const work = await journal.result(PUBLISHED_STEP, published);
    if (work?.pull === pull) return work;
  }
  return undefined;
}

/** The App's open pull request for an issue. */
export async function openPullFor({ repo }: Errand, source: Source, issue: number): Promise<Pull | undefined> {
  const branches = [...source.branches.keys()].filter((branch) => issueOfBranch(branch) === issue);
  const pulls = await Promise.all(branches.map((branch) => findOpenPull(repo, branch)));
  return pulls.find((pull) => pull?.author === repo.bot);
}

/** Work on an issue from the beginning. */
export async function startIssue(errand: Errand, source: Source, words: Pick<Task, 'title' | 'body' | 'guidance'>) {
  const { repo, run } = errand;
  const issue = run.job.number;
  const [pull, author, discussion, pullTemplate] = await Promise.all([
    openPullFor(errand, source, issue),
    errand.github.author(repo),
    readDiscussion(repo, issue, { asOf: run.createdAt, reviews: false }),
    readPullTemplate(source.repository, source.trusted),
  ]);
  const baseBranch = pull?.baseBranch ?? source.config.base ?? source.defaultBranch;
  const tip = headOf(source, baseBranch, 'Create it, or correct `base` in `.github/agent.yml`.');
  const assign = (branch: string, from: Pick<Task, 'base' | 'start' | 'parents'>): Assignment => ({
    ...{ issue, branch, baseBranch },
    task: { ...words, ...from, discussion, author, issue, pullTemplate },
  });

  const names = branchNames(`issue-${issue}`, [...source.branches.keys()]);
  for (;;) {
    const branch = pull?.branch ?? names.next().value;
    const head = source.branches.get(branch);
    if (!head) return assign(branch, { base: tip, start: tip });
    const unmerged = await source.repository.log(`${tip}..${head}`);
    const allOurs = unmerged.every(
      ({ authorEmail, committerEmail }) => isBot(authorEmail, repo.bot) && isBot(committerEmail, repo.bot),
    );
    if (allOurs && (pull || !(await findOpenPull(repo, branch)))) {
      const behind = (await source.repository.mergeBase(tip, head)) !== tip;
      const parents = unmerged.length === 0 ? [tip] : behind ? [head, tip] : [head];
      return assign(branch, { base: tip, start: tip, parents });
    }
    // People's commits are never replaced: the open pull request is built upon, and any other branch is left alone.
    if (pull)
      return assign(branch, { base: await mergeBaseWith(source, source.repository, baseBranch, head), start: head });
  }
}

/** More work on the App's pull request, from its branch's present head. */
export async function continuePull(errand: Errand, source: Source, pull: Pull, issue: number, guidance: string) {
  const { repo, run } = errand;
  const { branch, baseBranch } = pull;
  const start = headOf(source, branch, `Restore it, or start again on #${issue}.`);
  const [earlier, evidence, author, onIssue, onPull, base] = await Promise.all([
    lastPublished(errand, pull.number),
    new Comment(repo, pull.number, EVIDENCE_PREFIX).read(),
    errand.github.author(repo),
    readDiscussion(repo, issue, { asOf: run.createdAt, reviews: false }),
    readDiscussion(repo, pull.number, { asOf: run.createdAt, reviews: true }),
    mergeBaseWith(source, source.repository, baseBranch, start),
  ]);
  const { title, body } = earlier ?? pull;
  const words = { title, body, guidance, discussion: [...onIssue, ...onPull] };
  const work: Task = { ...words, base, start, author, issue, earlier: { plan: earlier?.plan, evidence } };
  return { issue, branch, baseBranch, task: work };
}

function isBot(email: string, bot: string): boolean {
  return email.replace(/^\d+\+/, '').startsWith(`${bot}@`);
}
