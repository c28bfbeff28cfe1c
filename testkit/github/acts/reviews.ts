import { nodeId } from '../json/accounts.ts';
import { pullSummaryJson, reviewCommentJson, reviewJson } from '../json/pulls.ts';
import type { Anchor, Pull, Review, ReviewComment } from '../records.ts';
import { bodyComplaint, found, type Refusal, unprocessable, validationFailed } from '../refusal.ts';
import type { Delivery } from '../webhooks.ts';
import { type Act, announce } from './act.ts';
import { locate, shiftOf } from './anchors.ts';

const STATES = { COMMENT: 'COMMENTED', APPROVE: 'APPROVED', REQUEST_CHANGES: 'CHANGES_REQUESTED' } as const;

export type InlineComment = Anchor & { body: string };

export interface NewReview {
  /** Without one the review stays pending. */
  event?: keyof typeof STATES;
  body?: string;
  /** Default: the present head. */
  commit?: string;
  comments?: InlineComment[];
}

interface Reviewed {
  review: Review;
  comments: ReviewComment[];
  deliveries: Delivery[];
}

type Placed = InlineComment & Pick<ReviewComment, 'commit' | 'diffHunk' | 'shift' | 'inReplyTo'>;
type Refuse = (message: string, field?: string) => Refusal;

const refuseComment: Refuse = (message, field) =>
  validationFailed('PullRequestReviewComment', { field: field && `pull_request_review_thread.${field}`, message });

export const threadId = (first: ReviewComment) => nodeId('PRRT', first.id);

export const threadOf = (pull: Pull, first: ReviewComment) =>
  pull.reviewComments.filter((comment) => comment === first || comment.inReplyTo === first.id);

export function firstInThread(pull: Pull, commentId: number): ReviewComment {
  const comment = found(pull.reviewComments.find(({ id }) => id === commentId));
  return comment.inReplyTo ? firstInThread(pull, comment.inReplyTo) : comment;
}

/** One bad comment refuses the whole review, and the refusal does not say which. */
export async function addReview(act: Act, pull: Pull, wanted: NewReview): Promise<Reviewed> {
  const { event, body = '', commit = pull.head.sha, comments = [] } = wanted;
  if (act.actor === pull.author && event && event !== 'COMMENT') {
    throw unprocessable(
      `Review Can not ${event === 'APPROVE' ? 'approve' : 'request changes on'} your own pull request`,
    );
  }
  const complaint = bodyComplaint(body, { required: event === 'COMMENT' || event === 'REQUEST_CHANGES' });
  if (complaint) throw unprocessable(complaint);
  const placed = await place(act, pull, commit, comments, unprocessable);
  return store(act, pull, { state: event ? STATES[event] : 'PENDING', body, commit }, placed, unprocessable);
}

/** A lone comment, like a reply, is held by a review of its own with no body. */
export async function addReviewComment(
  act: Act,
  pull: Pull,
  commit: string,
  comment: InlineComment,
): Promise<Reviewed> {
  const placed = await place(act, pull, commit, [comment], refuseComment);
  return store(act, pull, { state: 'COMMENTED', body: '', commit }, placed, refuseComment);
}

export function addReply(act: Act, pull: Pull, commentId: number, body: string): Reviewed {
  const { resolvedBy: _, ...first } = firstInThread(pull, commentId);
  checkComment(body, refuseComment);
  const reply = { ...first, body, inReplyTo: first.id };
  return store(act, pull, { state: 'COMMENTED', body: '', commit: pull.head.sha }, [reply], refuseComment);
}

export function resolveThread(act: Act, pull: Pull, first: ReviewComment): Delivery {
  first.resolvedBy = act.actor;
  const comments = threadOf(pull, first).map((comment) => reviewCommentJson(act.site, act.repo, pull, comment));
  return announceOn(act, pull, 'pull_request_review_thread', {
    action: 'resolved',
    thread: { node_id: threadId(first), comments },
  });
}

function checkComment(body: string, refuse: Refuse): void {
  const complaint = bodyComplaint(body, { required: true });
  if (complaint) throw refuse(complaint, 'body');
}

async function place({ repo }: Act, pull: Pull, commit: string, comments: InlineComment[], refuse: Refuse) {
  if (!pull.commits.includes(commit)) throw refuse('The commitOID is not part of the pull request', 'commit_id');
  const placed: Placed[] = [];
  for (const comment of comments) {
    checkComment(comment.body, refuse);
    const location = await locate(repo, pull, commit, comment);
    if ('complaint' in location) throw refuse(location.complaint, location.field);
    placed.push({ ...comment, ...location, commit, shift: await shiftOf(repo, { ...comment, commit }, pull.head.sha) });
  }
  return placed;
}

function store(
  act: Act,
  pull: Pull,
  head: Pick<Review, 'state' | 'body' | 'commit'>,
  placed: Placed[],
  refuse: Refuse,
) {
  const { site, repo, actor } = act;
  if (pull.reviews.some(({ author, state }) => author === actor && state === 'PENDING')) {
    throw refuse('User can only have one pending review per pull request');
  }
  const review = { ...site.written(actor, head.body), ...head };
  const comments = placed.map((comment) => ({ ...comment, ...site.written(actor, comment.body), reviewId: review.id }));
  pull.reviews.push(review);
  if (review.state === 'PENDING') return { review, comments, deliveries: [] };

  pull.reviewComments.push(...comments);
  const deliveries = [
    announceOn(act, pull, 'pull_request_review', {
      action: 'submitted',
      // Unlike the REST API, webhooks spell the state in lower case and give no body as null.
      review: { ...reviewJson(site, repo, pull, review), state: review.state.toLowerCase(), body: review.body || null },
    }),
    ...comments.map((comment) =>
      announceOn(act, pull, 'pull_request_review_comment', {
        action: 'created',
        comment: reviewCommentJson(site, repo, pull, comment),
      }),
    ),
  ];
  return { review, comments, deliveries };
}

function announceOn(act: Act, pull: Pull, event: string, fields: object): Delivery {
  return announce(act, event, { ...fields, pull_request: pullSummaryJson(act.site, act.repo, pull) });
}
