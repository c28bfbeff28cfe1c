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
export function sendChangeEvent(act: ActionContext, issue: IssueRecord, action: string, fields: object = {}): Delivery {
  const { site, repo } = act;
  issue.updatedAt = site.timestamp();
  return isPull(issue)
    ? sendEvent(act, 'pull_request', {
        action,
        number: issue.number,
        ...fields,
        pull_request: pullJson(site, repo, issue),
      })
    : sendEvent(act, 'issues', { action, ...fields, issue: issueJson(site, repo, issue) });
}

export function sendLabelEvent(
  act: ActionContext,
  issue: IssueRecord,
  action: 'labeled' | 'unlabeled',
  name: string,
): Delivery {
  return sendChangeEvent(act, issue, action, { label: labelJson(act.site, act.repo, name) });
}

export function editIssue(
  act: ActionContext,
  issue: IssueRecord,
  words: Partial<Pick<IssueRecord, 'title' | 'body'>>,
): Delivery {
  checkText({ ...issue, ...words });
  const parts = (['title', 'body'] as const).filter((part) => part in words);
  const changes = Object.fromEntries(parts.map((part) => [part, { from: issue[part] }]));
  Object.assign(issue, words);
  const edits = parts.map((part) => ({ part, by: act.actor, at: act.site.timestamp(), text: issue[part] }));
  issue.edits.push(...edits);
  return sendChangeEvent(act, issue, 'edited', { changes });
}

/** A transferred issue is not found afterwards: GitHub redirects to a repository that the run's token does not reach. */
export function removeIssue(act: ActionContext, issue: IssueRecord, action: 'deleted' | 'transferred'): Delivery {
  const { repo } = act;
  repo.issues.splice(repo.issues.indexOf(issue), 1);
  repo.goneIssues = [...(repo.goneIssues ?? []), { number: issue.number, action }];
  return sendChangeEvent(act, issue, action);
}

export function addComment(
  act: ActionContext,
  issue: IssueRecord,
  body: string,
): { comment: CommentRecord; delivery: Delivery } {
  checkComment(body);
  const comment = { ...act.site.written(act.actor, body), history: [body] };
  issue.comments.push(comment);
  return { comment, delivery: sendCommentEvent(act, issue, comment, { action: 'created' }) };
}

export function editComment(act: ActionContext, issue: IssueRecord, comment: CommentRecord, body: string): Delivery {
  checkComment(body);
  const changes = { body: { from: comment.body } };
  Object.assign(comment, { body, updatedAt: act.site.timestamp() });
  comment.history.push(body);
  return sendCommentEvent(act, issue, comment, { action: 'edited', changes });
}

export function deleteComment(act: ActionContext, issue: IssueRecord, comment: CommentRecord): Delivery {
  issue.comments.splice(issue.comments.indexOf(comment), 1);
  return sendCommentEvent(act, issue, comment, { action: 'deleted' });
}

function checkComment(body: string): void {
  const message = bodyComplaint(body, { required: true });
  if (message) throw validationFailed('IssueComment', { code: 'unprocessable', field: 'data', message });
}

function sendCommentEvent(act: ActionContext, issue: IssueRecord, comment: CommentRecord, fields: object): Delivery {
  return sendEvent(act, 'issue_comment', {
    ...fields,
    issue: issueJson(act.site, act.repo, issue),
    comment: commentJson(act.site, act.repo, issue, comment),
  });
}
