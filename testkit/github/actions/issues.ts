import { commentJson, issueJson, labelJson } from '../json/issues.ts';
import { pullJson } from '../json/pulls.ts';
import { type CommentRecord, type IssueRecord, isPull, type RepoRecord } from '../records.ts';
import { bodyComplaint, found, Refusal, validationFailed } from '../refusal.ts';
import type { Delivery } from '../webhooks.ts';
import { type ActionContext, sendEvent } from './context.ts';

/** Issues and pull requests share one series of numbers. */
const issuesAndPulls = (repo: RepoRecord): IssueRecord[] => [...repo.issues, ...repo.pulls];

export function findIssue(repo: RepoRecord, number: number): IssueRecord {
  const isDeleted = repo.goneIssues?.some((gone) => gone.number === number && gone.action === 'deleted');
  if (isDeleted) throw new Refusal(410, 'This issue was deleted');
  return found(issuesAndPulls(repo).find((issue) => issue.number === number));
}

export function findComment(repo: RepoRecord, id: number): { issue: IssueRecord; comment: CommentRecord } {
  const all = issuesAndPulls(repo).flatMap((issue) => issue.comments.map((comment) => ({ issue, comment })));
  return found(all.find(({ comment }) => comment.id === id));
}

/** Refuses a title or body that GitHub would refuse. */
export function checkText({ title, body }: { title: string; body: string }): void {
  if (!title.trim()) throw validationFailed('Issue', { field: 'title', code: 'missing_field' });
  if ([...title].length > 256) {
    throw validationFailed('Issue', { field: 'title', message: 'title is too long (maximum is 256 characters)' });
  }
  const message = bodyComplaint(body, { required: false });
  if (message) throw validationFailed('Issue', { field: 'body', message });
}

export function newIssue({ site, repo, actor }: ActionContext, title: string, body: string): IssueRecord {
  checkText({ title, body });
  const number = issuesAndPulls(repo).length + (repo.goneIssues?.length ?? 0) + 1;
  return { ...site.written(actor, body), number, title, state: 'open', labels: [], comments: [], edits: [] };
}

/** Tells the App what just happened to an issue or a pull request. */
export function sendChangeEvent(
  context: ActionContext,
  issue: IssueRecord,
  action: string,
  fields: object = {},
): Delivery {
  const { site, repo } = context;
  issue.updatedAt = site.timestamp();
  return isPull(issue)
    ? sendEvent(context, 'pull_request', {
        action,
        number: issue.number,
        ...fields,
        pull_request: pullJson(site, repo, issue),
      })
    : sendEvent(context, 'issues', { action, ...fields, issue: issueJson(site, repo, issue) });
}

export function sendLabelEvent(
  context: ActionContext,
  issue: IssueRecord,
  action: 'labeled' | 'unlabeled',
  name: string,
): Delivery {
  return sendChangeEvent(context, issue, action, { label: labelJson(context.site, context.repo, name) });
}

export function editIssue(
  context: ActionContext,
  issue: IssueRecord,
  text: Partial<Pick<IssueRecord, 'title' | 'body'>>,
): Delivery {
  checkText({ ...issue, ...text });
  const parts = (['title', 'body'] as const).filter((part) => part in text);
  const changes = Object.fromEntries(parts.map((part) => [part, { from: issue[part] }]));
  Object.assign(issue, text);
  const edits = parts.map((part) => ({ part, by: context.actor, at: context.site.timestamp(), text: issue[part] }));
  issue.edits.push(...edits);
  return sendChangeEvent(context, issue, 'edited', { changes });
}

/**
 * Deletes or transfers an issue. A transferred one is not found afterwards: GitHub redirects to a repository that the
 * run's token does not reach.
 */
export function removeIssue(context: ActionContext, issue: IssueRecord, action: 'deleted' | 'transferred'): Delivery {
  const { repo } = context;
  repo.issues.splice(repo.issues.indexOf(issue), 1);
  repo.goneIssues = [...(repo.goneIssues ?? []), { number: issue.number, action }];
  return sendChangeEvent(context, issue, action);
}

export function addComment(
  context: ActionContext,
  issue: IssueRecord,
  body: string,
): { comment: CommentRecord; delivery: Delivery } {
  checkComment(body);
  const comment = { ...context.site.written(context.actor, body), history: [body] };
  issue.comments.push(comment);
  return { comment, delivery: sendCommentEvent(context, issue, comment, { action: 'created' }) };
}

export function editComment(
  context: ActionContext,
  issue: IssueRecord,
  comment: CommentRecord,
  body: string,
): Delivery {
  checkComment(body);
  const changes = { body: { from: comment.body } };
  Object.assign(comment, { body, updatedAt: context.site.timestamp() });
  comment.history.push(body);
  return sendCommentEvent(context, issue, comment, { action: 'edited', changes });
}

export function deleteComment(context: ActionContext, issue: IssueRecord, comment: CommentRecord): Delivery {
  issue.comments.splice(issue.comments.indexOf(comment), 1);
  return sendCommentEvent(context, issue, comment, { action: 'deleted' });
}

function checkComment(body: string): void {
  const message = bodyComplaint(body, { required: true });
  if (message) throw validationFailed('IssueComment', { code: 'unprocessable', field: 'data', message });
}

function sendCommentEvent(
  context: ActionContext,
  issue: IssueRecord,
  comment: CommentRecord,
  fields: object,
): Delivery {
  return sendEvent(context, 'issue_comment', {
    ...fields,
    issue: issueJson(context.site, context.repo, issue),
    comment: commentJson(context.site, context.repo, issue, comment),
  });
}
