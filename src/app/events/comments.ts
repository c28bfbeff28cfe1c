import { parseMessage } from '../../commands/parse.ts';
import { pullOrigin } from '../../github/branches.ts';
import type { CommentedLines } from '../../store/job.ts';
import { type Decision, FROM_A_BOT, issueText, origin, queued } from './decision.ts';
import type { Payload } from './payloads.ts';

// What people write becomes a command or a comment's job. Bots' words and edits start nothing, so no exchange can loop.

export function onComment(event: Payload<'commented'>, bot: string): Decision {
  const { issue, comment, sender } = event;
  if (sender.type === 'Bot') return FROM_A_BOT;
  const onPull = Boolean(issue.pull_request);
  const common = { ...origin(event, issue.number), writtenAt: comment.created_at, onPull, issue: issueText(issue) };
  const message = parseMessage(comment.body, bot);
  if (typeof message === 'object') return queued({ ...common, kind: 'command', ...message }, issue.number);
  const [addressed, closed] = [message === 'addressed', issue.state !== 'open'];
  if (closed && !addressed) return { ignore: 'the comment does not call on the App' };
  const said = { text: comment.body, comment: comment.id, byAuthor: issue.user?.login === sender.login };
  return queued({ ...common, kind: 'remark', ...said, addressed, closed }, issue.number);
}

/** A new issue that calls on the App is taken as a comment that does. */
export function onNewIssue(event: Payload<'opened'>, bot: string): Decision {
  const { issue, sender } = event;
  if (sender.type === 'Bot') return FROM_A_BOT;
  const text = issue.body ?? '';
  if (parseMessage(text, bot) !== 'addressed') return { ignore: 'nothing is done on this event' };
  const said = { text, addressed: true, byAuthor: true, labels: issue.labels.map(({ name }) => name) };
  const common = { ...origin(event, issue.number), writtenAt: issue.updated_at, issue: issueText(issue) };
  return queued({ ...common, kind: 'remark', ...said }, issue.number);
}

export function onDiffComment(event: Payload<'commentedOnDiff'>, bot: string): Decision {
  const { pull_request: pull, comment, sender } = event;
  if (sender.type === 'Bot') return FROM_A_BOT;
  const ids = { thread: comment.in_reply_to_id ?? comment.id, comment: comment.id };
  const common = { ...origin(event, pull.number), ...ids, writtenAt: comment.created_at, issue: issueText(pull) };
  const message = parseMessage(comment.body, bot);
  const [isOwn, isFirst] = [pullOrigin(pull, bot) !== undefined, !comment.in_reply_to_id];
  // A new thread holds no finding, so there `/agent fix` is a request about its lines.
  if (typeof message === 'object' && !(message.command === 'fix' && isOwn && isFirst))
    return queued({ ...common, kind: 'command', ...message, onPull: true }, pull);
  if (!message && !isOwn && isFirst) return { ignore: "the comment is in no thread of the App's" };
  const lines = commentedLines(comment, pull.head);
  return queued({ ...common, kind: 'reply', text: comment.body, lines, addressed: Boolean(message) }, pull);
}

function commentedLines(comment: Payload<'commentedOnDiff'>['comment'], head: string): CommentedLines {
  const { path, original_commit_id: commit, original_line: last, original_start_line: first } = comment;
  const file = { path, commit: commit ?? head };
  if (!last || comment.subject_type === 'file') return file;
  return { ...file, first: first ?? last, last, removed: comment.side === 'LEFT' };
}

export function onReview(event: Payload<'reviewed'>, bot: string): Decision {
  const { pull_request: pull, review, sender } = event;
  if (sender.type === 'Bot') return FROM_A_BOT;
  const [text, state] = [review.body ?? '', review.state.toLowerCase()];
  const common = { ...origin(event, pull.number), writtenAt: review.submitted_at ?? undefined };
  const onPull = { onPull: true, issue: issueText(pull) };
  const message = parseMessage(text, bot);
  if (typeof message === 'object') return queued({ ...common, ...onPull, kind: 'command', ...message }, pull);
  const isOwn = pullOrigin(pull, bot) !== undefined;
  if (isOwn && !message && state === 'changes_requested')
    return queued({ ...common, kind: 'changes', guidance: text }, pull);
  if (!message && !(isOwn && text.trim())) return { ignore: "the review asks for no change to the App's work" };
  const said = { text, review: review.id, byAuthor: false, addressed: Boolean(message) };
  return queued({ ...common, ...onPull, kind: 'remark', ...said }, pull);
}
