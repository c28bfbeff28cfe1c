import { z } from 'zod';
import type { ActionContext } from '../actions/context.ts';
import { closePull, editPull, findPull, openPull, reopenPull } from '../actions/pulls.ts';
import type { GitHubRequest, GitHubResponse } from '../exchange.ts';
import { pullJson, pullSummaryJson } from '../json/pulls.ts';
import type { PullRecord } from '../records.ts';
import { parse } from '../refusal.ts';
import { inRepository, paged, type RouteHandler, type RouteTable } from './route.ts';

const editable = z.object({ title: z.string(), base: z.string(), body: z.string().optional() });
const newPull = editable.extend({ head: z.string(), draft: z.boolean().optional() });
const pullEdit = editable.partial().extend({ state: z.enum(['open', 'closed']).optional() });

/** A route under `/pulls/{pull_number}`. */
export function onPull(
  level: 'read' | 'write',
  handler: (
    context: ActionContext,
    pull: PullRecord,
    request: GitHubRequest,
  ) => GitHubResponse | Promise<GitHubResponse>,
): RouteHandler {
  return inRepository({ pull_requests: level }, (context, request) =>
    handler(context, findPull(context.repo, Number(request.params.pull_number)), request),
  );
}

export const pullRoutes: RouteTable = {
  'POST /repos/{owner}/{repo}/pulls': inRepository(
    { pull_requests: 'write', contents: 'read' },
    async (context, request) => {
      const { pull } = await openPull(context, parse(newPull, request.body));
      return { status: 201, body: pullJson(context.site, context.repo, pull) };
    },
  ),

  'GET /repos/{owner}/{repo}/pulls': inRepository({ pull_requests: 'read' }, ({ site, repo }, request) => {
    const { state = 'open', head, base, direction = 'desc' } = request.query;
    const pulls = repo.pulls
      .filter((pull) => state === 'all' || pull.state === state)
      .filter((pull) => !base || pull.base.ref === base)
      // GitHub silently ignores a `head` that names no owner.
      .filter((pull) => !head?.includes(':') || head === `${pull.head.repository.split('/')[0]}:${pull.head.ref}`);
    return paged(site, request, direction === 'desc' ? pulls.reverse() : pulls, (pull) =>
      pullSummaryJson(site, repo, pull),
    );
  }),

  'GET /repos/{owner}/{repo}/pulls/{pull_number}': onPull('read', ({ site, repo }, pull) => ({
    body: pullJson(site, repo, pull),
  })),

  'PATCH /repos/{owner}/{repo}/pulls/{pull_number}': onPull('write', async (context, pull, request) => {
    const { state, ...edit } = parse(pullEdit, request.body);
    await editPull(context, pull, edit);
    if (state && state !== pull.state) await (state === 'open' ? reopenPull : closePull)(context, pull);
    return { body: pullJson(context.site, context.repo, pull) };
  }),
};
