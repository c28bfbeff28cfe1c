import { z } from 'zod';
import type { ActionContext } from '../actions/context.ts';
import { addReply, addReview, addReviewComment, firstInThread, type InlineComment } from '../actions/reviews.ts';
import { pullSummaryJson, reviewCommentJson, reviewJson } from '../json/pulls.ts';
import type { PullRecord, ReviewCommentRecord } from '../records.ts';
import { found, invalidRequest, parse, Refusal, unprocessable, validationFailed } from '../refusal.ts';
import { commentRequest } from './issues.ts';
import { onPull } from './pulls.ts';
import { react } from './reactions.ts';
import { inRepository, paged, type RouteTable, updatedSince } from './route.ts';

const side = z.enum(['LEFT', 'RIGHT']).optional();
const inline = z.strictObject({
  path: z.string(),
  body: z.string(),
  line: z.int(),
  side,
  start_line: z.int().optional(),
  start_side: side,
});
const newReview = z.object({
  commit_id: z.string().optional(),
  event: z.enum(['COMMENT', 'APPROVE', 'REQUEST_CHANGES']).optional(),
  body: z.string().optional(),
  comments: z.array(inline).default([]),
});
const loneComment = inline.partial({ line: true }).extend({
  commit_id: z.string(),
  subject_type: z.enum(['line', 'file']).default('line'),
});
const reply = commentRequest.extend({ in_reply_to: z.int() });

function toInline({
  path,
  body,
  line,
  side,
  start_line,
  start_side,
}: Omit<z.infer<typeof inline>, 'line'> & { line?: number }): InlineComment {
  return { path, body, line, side, startLine: start_line, startSide: start_side };
}

function created({ site, repo }: ActionContext, pull: PullRecord, { comments }: { comments: ReviewCommentRecord[] }) {
  return { status: 201, body: reviewCommentJson(site, repo, pull, found(comments[0])) };
}

export const reviewRoutes: RouteTable = {
  'GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews': onPull('read', ({ site, repo, actor }, pull, request) => {
    const visible = pull.reviews.filter(({ state, author }) => state !== 'PENDING' || author === actor);
    return paged(site, request, visible, (review) => reviewJson(site, repo, pull, review));
  }),

  'POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews': onPull('write', async (context, pull, request) => {
    if (pull.locked) throw unprocessable('lock prevents review');
    const { commit_id, comments, ...wanted } = parse(newReview, request.body);
    const { review } = await addReview(context, pull, {
      ...wanted,
      commit: commit_id,
      comments: comments.map(toInline),
    });
    return { body: reviewJson(context.site, context.repo, pull, review) };
  }),

  'POST /repos/{owner}/{repo}/pulls/{pull_number}/requested_reviewers': onPull(
    'write',
    ({ site, repo }, pull, request) => {
      const { reviewers } = parse(z.object({ reviewers: z.array(z.string()) }), request.body);
      if (reviewers.includes(pull.author))
        throw new Refusal(422, 'Review cannot be requested from pull request author.');
      if (reviewers.some((login) => login !== repo.owner && !repo.collaborators[login]))
        throw new Refusal(422, 'Reviews may only be requested from collaborators.');
      pull.requestedReviewers = [...new Set([...(pull.requestedReviewers ?? []), ...reviewers])];
      return { status: 201, body: pullSummaryJson(site, repo, pull) };
    },
  ),

  'POST /repos/{owner}/{repo}/pulls/comments/{comment_id}/reactions': inRepository(
    { pull_requests: 'write' },
    (context, request) => {
      const isNamed = ({ id }: ReviewCommentRecord) => id === Number(request.params.comment_id);
      const pull = found(context.repo.pulls.find(({ reviewComments }) => reviewComments.some(isNamed)));
      return react(context, pull, found(pull.reviewComments.find(isNamed)), request);
    },
  ),

  'GET /repos/{owner}/{repo}/pulls/{pull_number}/comments': onPull('read', ({ site, repo }, pull, request) =>
    paged(site, request, updatedSince(request, pull.reviewComments), (each) =>
      reviewCommentJson(site, repo, pull, each),
    ),
  ),

  'POST /repos/{owner}/{repo}/pulls/{pull_number}/comments': onPull('write', async (context, pull, request) => {
    const replying = reply.safeParse(request.body).data;
    if (replying) return created(context, pull, addReply(context, pull, replying.in_reply_to, replying.body));
    const wanted = parse(loneComment, request.body);
    if ((wanted.subject_type === 'file') !== (wanted.line === undefined)) {
      throw invalidRequest('"line" must be supplied unless, and only unless, "subject_type" is "file".');
    }
    return created(context, pull, await addReviewComment(context, pull, wanted.commit_id, toInline(wanted)));
  }),

  'POST /repos/{owner}/{repo}/pulls/{pull_number}/comments/{comment_id}/replies': onPull(
    'write',
    (context, pull, request) => {
      const id = Number(request.params.comment_id);
      if (firstInThread(pull, id).id !== id) {
        throw validationFailed('PullRequestReviewComment', { field: 'in_reply_to', code: 'invalid' });
      }
      return created(context, pull, addReply(context, pull, id, parse(commentRequest, request.body).body));
    },
  ),
};
