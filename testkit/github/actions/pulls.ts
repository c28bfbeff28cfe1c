import type { PullRecord, RepoRecord } from '../records.ts';
import { found, Refusal, validationFailed } from '../refusal.ts';
import type { Delivery } from '../webhooks.ts';
import { lineShift } from './anchors.ts';
import type { ActionContext } from './context.ts';
import { checkText, newIssue, sendChangeEvent } from './issues.ts';

export interface PullFields {
  title: string;
  body?: string;
  /** A branch, or `owner:branch` for one in a fork. */
  head: string;
  base: string;
  draft?: boolean;
}

const refuse = (message: string) => validationFailed('PullRequest', { message });

export const findPull = (repo: RepoRecord, number: number) => found(repo.pulls.find((pull) => pull.number === number));

export async function openPull(
  context: ActionContext,
  wanted: PullFields,
): Promise<{ pull: PullRecord; delivery: Delivery }> {
  const { site, repo } = context;
  const [ref = '', owner = repo.owner] = wanted.head.split(':').reverse();
  const source = site.repo(`${owner}/${repo.name}`);
  const sha = await source?.git.tip(ref);
  if (!source || !sha) throw validationFailed('PullRequest', { field: 'head', code: 'invalid' });
  const head = { repository: source.fullName, ref, sha };
  const comparison = await compare(context, head, wanted.base);

  // Nothing is awaited between this check and the push, so that of two at once only one is opened.
  checkUnique(repo, head, wanted.base);
  if (comparison.commits.length === 0) throw refuse(`No commits between ${wanted.base} and ${ref}`);
  if (wanted.draft) checkDrafts(repo);
  const issue = newIssue(context, wanted.title, wanted.body ?? '');
  const pull = { ...issue, ...comparison, head, draft: wanted.draft ?? false, reviews: [], reviewComments: [] };
  repo.pulls.push(pull);
  await repo.git.text(['update-ref', `refs/pull/${pull.number}/head`, sha]);
  return { pull, delivery: sendChangeEvent(context, pull, 'opened') };
}

export async function editPull(
  context: ActionContext,
  pull: PullRecord,
  edit: Partial<Pick<PullFields, 'title' | 'body' | 'base'>>,
) {
  const { title = pull.title, body = pull.body, base = pull.base.ref } = edit;
  checkText({ title, body });
  const changes = {
    ...(title !== pull.title && { title: { from: pull.title } }),
    ...(body !== pull.body && { body: { from: pull.body } }),
    ...(base !== pull.base.ref && { base: { ref: { from: pull.base.ref }, sha: { from: pull.base.sha } } }),
  };
  if (changes.base) await moveTo(context, pull, pull.head.sha, base);
  Object.assign(pull, { title, body });
  if (Object.keys(changes).length > 0) sendChangeEvent(context, pull, 'edited', { changes });
}

export function closePull(context: ActionContext, pull: PullRecord): Delivery {
  pull.state = 'closed';
  return sendChangeEvent(context, pull, 'closed');
}

export async function reopenPull(context: ActionContext, pull: PullRecord): Promise<Delivery> {
  checkUnique(context.repo, pull.head, pull.base.ref);
  const sha = await context.site.repo(pull.head.repository)?.git.tip(pull.head.ref);
  if (!sha) throw refuse(`state cannot be changed. The ${pull.head.ref} branch has been deleted.`);
  await moveTo(context, pull, sha);
  pull.state = 'open';
  return sendChangeEvent(context, pull, 'reopened');
}

export function setDraft(context: ActionContext, pull: PullRecord, draft: boolean): Delivery {
  if (draft) checkDrafts(context.repo);
  pull.draft = draft;
  return sendChangeEvent(context, pull, draft ? 'converted_to_draft' : 'ready_for_review');
}

/** Moves a pull request to its branch's new head. */
export async function synchronize(context: ActionContext, pull: PullRecord, after: string): Promise<Delivery> {
  const before = pull.head.sha;
  await moveTo(context, pull, after);
  return sendChangeEvent(context, pull, 'synchronize', { before, after });
}

async function moveTo(context: ActionContext, pull: PullRecord, sha: string, baseRef = pull.base.ref): Promise<void> {
  const head = { ...pull.head, sha };
  const { commits, ...comparison } = await compare(context, head, baseRef);
  await context.repo.git.text(['update-ref', `refs/pull/${pull.number}/head`, sha]);
  for (const comment of pull.reviewComments) comment.shift = await lineShift(context.repo, comment, sha);
  Object.assign(pull, comparison, { head, commits: [...new Set([...pull.commits, ...commits])] });
}

async function compare({ site, repo }: ActionContext, head: PullRecord['head'], ref: string) {
  const sha = await repo.git.tip(ref);
  if (!sha) throw validationFailed('PullRequest', { field: 'base', code: 'invalid' });
  if (head.repository !== repo.fullName) {
    await repo.git.fetch(found(site.repo(head.repository)).git, head.sha, '');
  }
  if (!(await repo.git.mergeBase(sha, head.sha))) {
    throw refuse(`The ${head.ref} branch has no history in common with ${ref}`);
  }
  const [commits, size] = await Promise.all([repo.git.commitsBetween(sha, head.sha), repo.git.diffSize(sha, head.sha)]);
  return { base: { ref, sha }, commits, size: { ...size, commits: commits.length } };
}

function checkUnique(repo: RepoRecord, head: PullRecord['head'], base: string): void {
  const same = (pull: PullRecord) =>
    pull.head.repository === head.repository && pull.head.ref === head.ref && pull.base.ref === base;
  if (repo.pulls.some((pull) => pull.state === 'open' && same(pull))) {
    throw refuse(`A pull request already exists for ${head.repository.split('/')[0]}:${head.ref}.`);
  }
}

function checkDrafts(repo: RepoRecord): void {
  if (!repo.drafts) throw new Refusal(422, 'Draft pull requests are not supported in this repository.');
}
