import { z } from 'zod';
import type { Repo } from './client.ts';
import type { PostedComment } from './discussion.ts';
import { parseAnswer } from './faults.ts';
import { canWrite } from './repository.ts';
import { findOrCreate, NO_RETRY } from './retries.ts';

const THREADS = `query($owner: String!, $repo: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $repo) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { id isResolved resolvedBy { login } comments(first: 1) { nodes { body author { __typename login } } } }
  } } }
}`;

const actor = z.object({ login: z.string(), __typename: z.string().optional() }).nullable();
const node = z.object({
  id: z.string(),
  isResolved: z.boolean(),
  resolvedBy: actor,
  comments: z.object({ nodes: z.array(z.object({ body: z.string(), author: actor }).nullable()) }),
});
const page = z.object({
  pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
  // GraphQL gives null for an item that it cannot show.
  nodes: z.array(node.nullable()),
});
const answer = z.object({ repository: z.object({ pullRequest: z.object({ reviewThreads: page }) }) });

/** A review thread that the App started. */
export interface OwnThread {
  id: string;
  /** The text of its first comment. */
  body: string;
  resolved: boolean;
  resolvedBy: string | undefined;
}

/** The review threads that the App started. */
export async function readOwnThreads({ octokit, at, bot }: Repo, number: number): Promise<OwnThread[]> {
  const threads: OwnThread[] = [];
  let after: string | null = null;
  do {
    const { nodes, pageInfo }: z.infer<typeof page> = parseAnswer(
      answer,
      await octokit.graphql(THREADS, { ...at, number, after }),
      'review threads',
    ).repository.pullRequest.reviewThreads;
    for (const { id, isResolved, resolvedBy, comments } of nodes.filter((thread) => thread !== null)) {
      const [first] = comments.nodes;
      // GraphQL gives a bot's login without its suffix.
      if (first?.author?.__typename !== 'Bot' || `${first.author.login.replace(/\[bot\]$/, '')}[bot]` !== bot) continue;
      threads.push({ id, body: first.body, resolved: isResolved, resolvedBy: resolvedBy?.login });
    }
    after = pageInfo.hasNextPage ? pageInfo.endCursor : null;
  } while (after);
  return threads;
}

export async function resolveThread({ octokit }: Repo, id: string): Promise<void> {
  await octokit.graphql('mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }', { id });
}

const readLineComments = ({ octokit, at }: Repo, number: number) =>
  octokit.paginate(octokit.rest.pulls.listReviewComments, { ...at, pull_number: number, per_page: 100 });

/** Whether a review came with comments on the diff. */
export async function hasLineComments(repo: Repo, number: number, reviewId: number): Promise<boolean> {
  return (await readLineComments(repo, number)).some((comment) => comment.pull_request_review_id === reviewId);
}

async function readThreadComments(repo: Repo, number: number, firstId: number) {
  const all = await readLineComments(repo, number);
  return all.filter(({ id, in_reply_to_id }) => id === firstId || in_reply_to_id === firstId);
}

/** A thread up to one of its comments, unless it is gone. `isOwn` if the App started it. */
export async function readThread(repo: Repo, number: number, firstId: number, lastId: number) {
  const comments = (await readThreadComments(repo, number, firstId))
    .filter(({ id }) => id <= lastId)
    .sort((a, b) => a.id - b.id);
  const [first] = comments;
  if (first?.id !== firstId) return undefined;
  const { path, start_line: start, line } = first;
  const on = line ? `${path}:${start && start !== line ? `${start}-` : ''}${line}` : path;
  const withAuthors = comments.map(async ({ id, user, body }): Promise<PostedComment> => {
    const author = user?.login ?? 'ghost';
    const maintainer = author !== repo.bot && (await canWrite(repo, author));
    return { author, text: body, maintainer, ...(id === firstId && { on }) };
  });
  return { path, isOwn: first.user?.login === repo.bot, comments: await Promise.all(withAuthors) };
}

/** Replies in a thread, unless a reply of the App's there already starts with `marker`. */
export async function ensureReply(
  repo: Repo,
  number: number,
  firstId: number,
  marker: string,
  text: string,
): Promise<void> {
  const request = { ...repo.at, pull_number: number, comment_id: firstId, body: `${marker}\n${text}`, ...NO_RETRY };
  await findOrCreate(
    async () =>
      (await readThreadComments(repo, number, firstId)).find(
        ({ user, body }) => user?.login === repo.bot && body.startsWith(marker),
      )?.id,
    async () => (await repo.octokit.rest.pulls.createReplyForReviewComment(request)).data.id,
  );
}
