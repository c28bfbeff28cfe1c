import { z } from 'zod';
import type { Remark } from '../agent/brief.ts';
import { requireWithin } from '../workspace/limits.ts';
import type { Repo } from './client.ts';
import { statusOf } from './repeatable.ts';

const MAX_REMARKS = 60;
const MAX_LINKED_ISSUES = 3;

/** Maintainers count as `write` here, and triagers as `read`. */
export async function canWrite({ octokit, at }: Repo, username: string): Promise<boolean> {
  try {
    const { data } = await octokit.rest.repos.getCollaboratorPermissionLevel({ ...at, username });
    return data.permission === 'admin' || data.permission === 'write';
  } catch (error) {
    if (statusOf(error) === 404) return false;
    throw error;
  }
}

export async function readRepository({ octokit, at }: Repo) {
  const { data } = await octokit.rest.repos.get(at);
  const facts = z
    .object({ default_branch: z.string(), clone_url: z.url({ protocol: /^https?$/ }), size: z.number().default(0) })
    .parse(data);
  requireWithin('repositoryBytes', facts.size * 1024, 'This repository takes', 'Move its large files to Git LFS.');
  return { defaultBranch: facts.default_branch, cloneUrl: facts.clone_url };
}

const post = z.object({
  user: z.object({ login: z.string(), type: z.string().optional() }).nullable(),
  body: z.string().nullish(),
  created_at: z.string().optional(),
  updated_at: z.string().optional(),
  submitted_at: z.string().nullish(),
  path: z.string().optional(),
  line: z.number().nullish(),
});

/**
 * What people said on an issue, oldest first; with `reviews`, also in a pull request's reviews, the App's own
 * findings among them. What someone without write access wrote after `asOf`, or edited after `editedBy`, is left out.
 */
export async function readDiscussion(
  repo: Repo,
  number: number,
  { asOf, editedBy = asOf, reviews }: { asOf: string; editedBy?: string; reviews: boolean },
) {
  const { octokit, at } = repo;
  const pull = { ...at, pull_number: number, per_page: 100 };
  const [comments, ...reviewing] = await Promise.all([
    octokit.paginate(octokit.rest.issues.listComments, { ...at, issue_number: number, per_page: 100 }),
    reviews ? octokit.paginate(octokit.rest.pulls.listReviews, pull) : [],
    reviews ? octokit.paginate(octokit.rest.pulls.listReviewComments, pull) : [],
  ]);
  const all = z
    .array(post)
    .parse([...comments.filter(({ user }) => user?.type !== 'Bot'), ...reviewing.flat()])
    .flatMap(({ user, body, created_at, updated_at, submitted_at, path, line }) => {
      const on = path && `${path}${line ? `:${line}` : ''}`;
      const time = Date.parse(created_at ?? submitted_at ?? asOf);
      // A review's summary has no date for its edits, so it may have been edited at any time.
      const changed = updated_at ? Date.parse(updated_at) : submitted_at ? Number.POSITIVE_INFINITY : time;
      // GitHub's times are whole seconds, so an edit in the label's own second may have come after it.
      const seen = time <= Date.parse(asOf) && (changed === time || changed + 1000 <= Date.parse(editedBy));
      return user && body?.trim() ? [{ user, text: body, on, time, seen }] : [];
    })
    .sort((a, b) => a.time - b.time);
  // Counted apart, so that a flood of late comments pushes out none of the earlier ones.
  const { early = [], late = [] } = Object.groupBy(all, ({ seen }) => (seen ? 'early' : 'late'));
  const posts = [...early.slice(-MAX_REMARKS), ...late.slice(-MAX_REMARKS)].sort((a, b) => a.time - b.time);

  const people = [...new Set(posts.filter(({ user }) => user.type !== 'Bot').map(({ user }) => user.login))];
  const rights = await Promise.all(people.map((login) => canWrite(repo, login)));
  return posts.flatMap(({ user, text, on, seen }): Remark[] => {
    const maintainer = rights[people.indexOf(user.login)] ?? false;
    const trusted = maintainer || user.login === repo.bot;
    return trusted || seen ? [{ author: user.login, maintainer, text, on }] : [];
  });
}

/** The first few issues that a pull request's description says it closes. */
export async function readLinkedIssues({ octokit, at }: Repo, description: string) {
  const mentions = description.matchAll(/\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d{1,9})\b/gi);
  const numbers = [...new Set([...mentions].map(([, digits]) => Number(digits)))].slice(0, MAX_LINKED_ISSUES);
  const issues = numbers.map(async (number) => {
    try {
      const { data } = await octokit.rest.issues.get({ ...at, issue_number: number });
      return [{ number, title: data.title, body: data.body ?? '' }];
    } catch (error) {
      if (statusOf(error) === 404 || statusOf(error) === 410) return [];
      throw error;
    }
  });
  return (await Promise.all(issues)).flat();
}

const EDITORS = `query($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) { issue(number: $number) {
    title body createdAt editor { __typename login }
    userContentEdits(first: 100) { pageInfo { hasNextPage } nodes { at: editedAt by: editor { __typename login } } }
    timelineItems(last: 100, itemTypes: [RENAMED_TITLE_EVENT]) {
      pageInfo { hasPreviousPage }
      nodes { ... on RenamedTitleEvent { at: createdAt by: actor { __typename login } } }
    }
  } }
}`;

/** GraphQL gives a bot's login without its suffix, and that may be some person's. */
const person = z
  .object({ __typename: z.string(), login: z.string() })
  .nullable()
  .transform((actor) => (actor?.__typename === 'User' ? actor.login : undefined));
const edits = z.array(z.object({ at: z.string(), by: person }));
const editedIssue = z.object({
  title: z.string(),
  body: z.string(),
  createdAt: z.string(),
  editor: person,
  userContentEdits: z.object({ pageInfo: z.object({ hasNextPage: z.boolean() }), nodes: edits }),
  timelineItems: z.object({ pageInfo: z.object({ hasPreviousPage: z.boolean() }), nodes: edits }),
});

/**
 * An issue's title and body, each with its last editor and all others from `since` on; `writers` if nobody else can have
 * edited it. An editor who is no person, or is past what GitHub lists, is undefined.
 */
export async function readEditors(repo: Repo, number: number, since: string) {
  const { octokit, at } = repo;
  const { user } = (await octokit.rest.issues.get({ ...at, issue_number: number })).data;
  // Besides writers, only its author can edit an issue.
  if (user && (await canWrite(repo, user.login))) return 'writers';
  const { title, body, createdAt, editor, userContentEdits, timelineItems } = z
    .object({ repository: z.object({ issue: editedIssue }) })
    .parse(await octokit.graphql(EDITORS, { ...at, number })).repository.issue;
  // The history of an edited body holds its first version too, and GitHub's times are whole seconds.
  const first = userContentEdits.nodes.findLast((edit) => edit.at === createdAt);
  const editors = (all: z.infer<typeof edits>, last: string | undefined, isCut: boolean) => {
    const late = all.filter((edit) => edit !== first && Date.parse(edit.at) + 1000 > Date.parse(since));
    return [...new Set([last, ...late.map(({ by }) => by), ...(isCut ? [undefined] : [])])];
  };
  const renames = timelineItems.nodes;
  return {
    title: { text: title, by: editors(renames, renames.at(-1)?.by, timelineItems.pageInfo.hasPreviousPage) },
    body: { text: body, by: editors(userContentEdits.nodes, editor, userContentEdits.pageInfo.hasNextPage) },
  };
}
