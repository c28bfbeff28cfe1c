import { nodeId } from '../json/accounts.ts';
import { pullSummaryJson, reviewCommentJson, reviewJson } from '../json/pulls.ts';
import type { CommentAnchor, PullRecord, ReviewCommentRecord, ReviewRecord } from '../records.ts';
import { bodyComplaint, found, type Refusal, unprocessable, validationFailed } from '../refusal.ts';
import type { Delivery } from '../webhooks.ts';
import { lineShift, locate } from './anchors.ts';
import { type ActionContext, sendEvent } from './context.ts';

const STATES = { COMMENT: 'COMMENTED', APPROVE: 'APPROVED', REQUEST_CHANGES: 'CHANGES_REQUESTED' } as const;

export type InlineComment = CommentAnchor & { body: string };

export interface NewReview {
  /** Without one the review stays pending. */
  event?: keyof typeof STATES;
  body?: string;
  /** Default: the present head. */
  commit?: string;
  comments?: InlineComment[];
}

interface Reviewed {
  review: ReviewRecord;
  comments: ReviewCommentRecord[];
  deliveries: Delivery[];
}

type LocatedComment = InlineComment & Pick<ReviewCommentRecord, 'commit' | 'diffHunk' | 'shift' | 'inReplyTo'>;
type Refuse = (message: string, field?: string) => Refusal;

const refuseComment: Refuse = (message, field) =>
  validationFailed('PullRequestReviewComment', { field: field && `pull_request_review_thread.${field}`, message });

export const threadId = (first: ReviewCommentRecord) => nodeId('PRRT', first.id);

export const threadComments = (pull: PullRecord, first: ReviewCommentRecord) =>
  pull.reviewComments.filter((comment) => comment === first || comment.inReplyTo === first.id);

export function firstInThread(pull: PullRecord, commentId: number): ReviewCommentRecord {
  const comment = found(pull.reviewComments.find(({ id }) => id === commentId));
  return comment.inReplyTo ? firstInThread(pull, comment.inReplyTo) : comment;
}

/** Adds a review. One bad comment refuses the whole of it, and the refusal does not say which. */
export async function addReview(context: ActionContext, pull: PullRecord, wanted: NewReview): Promise<Reviewed> {
  const { event, body = '', commit = pull.head.sha, comments = [] } = wanted;
  if (context.actor === pull.author && event && event !== 'COMMENT') {
    throw unprocessable(
      `Review Can not ${event === 'APPROVE' ? 'approve' : 'request changes on'} your own pull request`,
    );
  }
  const complaint = bodyComplaint(body, { required: event === 'COMMENT' || event === 'REQUEST_CHANGES' });
  if (complaint) throw unprocessable(complaint);
  const located = await locateComments(context, pull, commit, comments, unprocessable);
  return store(context, pull, { state: event ? STATES[event] : 'PENDING', body, commit }, located, unprocessable);
}

/** Adds a lone comment on the diff. Like a reply, it is held by a review of its own with no body. */
export async function addReviewComment(
  context: ActionContext,
  pull: PullRecord,
  commit: string,
  comment: InlineComment,
): Promise<Reviewed> {
  const located = await locateComments(context, pull, commit, [comment], refuseComment);
  return store(context, pull, { state: 'COMMENTED', body: '', commit }, located, refuseComment);
}

export function addReply(context: ActionContext, pull: PullRecord, commentId: number, body: string): Reviewed {
  const { resolvedBy: _, reactions: __, ...first } = firstInThread(pull, commentId);
  checkComment(body, refuseComment);
  const reply = { ...first, body, inReplyTo: first.id };
  return store(context, pull, { state: 'COMMENTED', body: '', commit: pull.head.sha }, [reply], refuseComment);
}

export function resolveThread(context: ActionContext, pull: PullRecord, first: ReviewCommentRecord): Delivery {
  first.resolvedBy = context.actor;
  const comments = threadComments(pull, first).map((comment) =>
    reviewCommentJson(context.site, context.repo, pull, comment),
  );
  return sendPullEvent(context, pull, 'pull_request_review_thread', {
    action: 'resolved',
    thread: { node_id: threadId(first), comments },
  });
}

function checkComment(body: string, refuse: Refuse): void {
  const complaint = bodyComplaint(body, { required: true });
  if (complaint) throw refuse(complaint, 'body');
}

async function locateComments(
  { repo }: ActionContext,
  pull: PullRecord,
  commit: string,
  comments: InlineComment[],
  refuse: Refuse,
) {
  if (!pull.commits.includes(commit)) throw refuse('The commitOID is not part of the pull request', 'commit_id');
  const located: LocatedComment[] = [];
  for (const comment of comments) {
    checkComment(comment.body, refuse);
    const location = await locate(repo, pull, commit, comment);
    if ('complaint' in location) throw refuse(location.complaint, location.field);
    located.push({
      ...comment,
      ...location,
      commit,
      shift: await lineShift(repo, { ...comment, commit }, pull.head.sha),
    });
  }
  return located;
}

function store(
  context: ActionContext,
  pull: PullRecord,
  head: Pick<ReviewRecord, 'state' | 'body' | 'commit'>,
  located: LocatedComment[],
  refuse: Refuse,
) {
  const { site, repo, actor } = context;
  if (pull.reviews.some(({ author, state }) => author === actor && state === 'PENDING')) {
    throw refuse('User can only have one pending review per pull request');
  }
  const review = { ...site.written(actor, head.body), ...head };
  const comments = located.map((comment) => ({
    ...comment,
    ...site.written(actor, comment.body),
    reviewId: review.id,
  }));
  pull.reviews.push(review);
  if (review.state === 'PENDING') return { review, comments, deliveries: [] };

  pull.reviewComments.push(...comments);
  pull.requestedReviewers = pull.requestedReviewers?.filter((login) => login !== actor);
  const deliveries = [
    sendPullEvent(context, pull, 'pull_request_review', {
      action: 'submitted',
      // Unlike the REST API, webhooks spell the state in lower case and give no body as null.
      review: { ...reviewJson(site, repo, pull, review), state: review.state.toLowerCase(), body: review.body || null },
    }),
    ...comments.map((comment) =>
      sendPullEvent(context, pull, 'pull_request_review_comment', {
        action: 'created',
        comment: reviewCommentJson(site, repo, pull, comment),
      }),
    ),
  ];
  return { review, comments, deliveries };
}

function sendPullEvent(context: ActionContext, pull: PullRecord, event: string, fields: object): Delivery {
  return sendEvent(context, event, { ...fields, pull_request: pullSummaryJson(context.site, context.repo, pull) });
}
