import { z } from 'zod';
import type { ActionContext } from '../actions/context.ts';
import type { GitHubRequest, GitHubResponse } from '../exchange.ts';
import { nodeId, userJson } from '../json/accounts.ts';
import type { IssueRecord, Post } from '../records.ts';
import { parse, Refusal } from '../refusal.ts';

const reaction = z.object({ content: z.enum(['+1', '-1', 'laugh', 'confused', 'heart', 'hooray', 'rocket', 'eyes']) });

/** Adds a reaction to a comment. One that is there already is answered with 200 and not 201. No webhook is sent. */
export function react(
  { site, actor }: ActionContext,
  issue: IssueRecord,
  comment: Post,
  request: GitHubRequest,
): GitHubResponse {
  if (issue.locked) throw new Refusal(403, 'Issue is locked');
  const { content } = parse(reaction, request.body);
  comment.reactions ??= [];
  const known = comment.reactions.find((one) => one.author === actor && one.content === content);
  const { id, createdAt } = known ?? site.written(actor, '');
  if (!known) comment.reactions.push({ id, author: actor, content, createdAt });
  const body = { id, node_id: nodeId('REA', id), user: userJson(site, actor), content, created_at: createdAt };
  return { status: known ? 200 : 201, body };
}
