import { z } from 'zod';
import { addComment, editComment, findComment, findIssue } from '../actions/issues.ts';
import type { GitHubRequest } from '../exchange.ts';
import { commentJson, issueJson } from '../json/issues.ts';
import { isPull, type RepoRecord } from '../records.ts';
import { parse, Refusal } from '../refusal.ts';
import { react } from './reactions.ts';
import { inRepository, paged, type RouteTable, updatedSince } from './route.ts';

export const commentRequest = z.object({ body: z.string() });

const named = (repo: RepoRecord, { params }: GitHubRequest) =>
  params.comment_id ? findComment(repo, Number(params.comment_id)).issue : findIssue(repo, Number(params.issue_number));

/** These routes also serve a pull request's conversation, under the permission for pull requests. */
const access = (level: 'read' | 'write') => (repo: RepoRecord, request: GitHubRequest) => ({
  [isPull(named(repo, request)) ? 'pull_requests' : 'issues']: level,
});

export const issueRoutes: RouteTable = {
  'GET /repos/{owner}/{repo}/issues/{issue_number}': inRepository(access('read'), ({ site, repo }, request) => ({
    body: issueJson(site, repo, named(repo, request)),
  })),

  'GET /repos/{owner}/{repo}/issues/{issue_number}/comments': inRepository(
    access('read'),
    ({ site, repo }, request) => {
      const issue = named(repo, request);
      return paged(site, request, updatedSince(request, issue.comments), (each) =>
        commentJson(site, repo, issue, each),
      );
    },
  ),

  'POST /repos/{owner}/{repo}/issues/{issue_number}/comments': inRepository(access('write'), (context, request) => {
    const issue = named(context.repo, request);
    if (issue.locked) throw new Refusal(403, 'Unable to create comment because issue is locked.');
    const { comment } = addComment(context, issue, parse(commentRequest, request.body).body);
    return { status: 201, body: commentJson(context.site, context.repo, issue, comment) };
  }),

  'POST /repos/{owner}/{repo}/issues/comments/{comment_id}/reactions': inRepository(
    access('write'),
    (context, request) => {
      const { issue, comment } = findComment(context.repo, Number(request.params.comment_id));
      return react(context, issue, comment, request);
    },
  ),

  'PATCH /repos/{owner}/{repo}/issues/comments/{comment_id}': inRepository(access('write'), (context, request) => {
    const { issue, comment } = findComment(context.repo, Number(request.params.comment_id));
    editComment(context, issue, comment, parse(commentRequest, request.body).body);
    return { body: commentJson(context.site, context.repo, issue, comment) };
  }),
};
