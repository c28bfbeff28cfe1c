import { z } from 'zod';
import type { Repo } from './client.ts';
import { isSurelyBefore } from './discussion.ts';
import { isRefusal, parseAnswer } from './faults.ts';
import { canWrite } from './repository.ts';
import { httpStatus } from './retries.ts';

const MAX_LINKED_ISSUES = 3;

/** An issue or pull request, unless GitHub will not show it, or has moved it to another repository. */
export async function readIssue({ octokit, at }: Repo, number: number) {
  try {
    const { data } = await octokit.rest.issues.get({ ...at, issue_number: number });
    const home = data.repository_url?.toLowerCase();
    if (home && !home.endsWith(`/${at.owner}/${at.repo}`.toLowerCase())) return undefined;
    const { title, body, state, pull_request, comments } = data;
    return {
      title,
      body: body ?? '',
      state: pull_request?.merged_at ? 'merged' : state,
      isPull: Boolean(pull_request),
      hasComments: comments !== 0,
    };
  } catch (error) {
    if (isRefusal(error)) return undefined;
    throw error;
  }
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
      if (httpStatus(error) === 404 || httpStatus(error) === 410) return [];
      throw error;
    }
  });
  return (await Promise.all(issues)).flat();
}

/** Whether an issue or pull request is closed. One that cannot be found is left for later steps to report. */
export async function isClosed({ octokit, at }: Repo, number: number): Promise<boolean> {
  try {
    return (await octokit.rest.issues.get({ ...at, issue_number: number })).data.state === 'closed';
  } catch (error) {
    if (httpStatus(error) === 404 || httpStatus(error) === 410) return false;
    throw error;
  }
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
 * An issue's title and body, each with its last editor and all others from `since` on; `maintainers` if only maintainers can have
 * edited it. An editor who is no person, or is past what GitHub lists, is undefined.
 */
export async function readEditors(repo: Repo, number: number, since: string) {
  const { octokit, at } = repo;
  const { user } = (await octokit.rest.issues.get({ ...at, issue_number: number })).data;
  // Besides maintainers, only its author can edit an issue.
  if (user && (await canWrite(repo, user.login))) return 'maintainers';
  const { title, body, createdAt, editor, userContentEdits, timelineItems } = parseAnswer(
    z.object({ repository: z.object({ issue: editedIssue }) }),
    await octokit.graphql(EDITORS, { ...at, number }),
    "an issue's edits",
  ).repository.issue;
  // The history of an edited body holds its first version too.
  const first = userContentEdits.nodes.findLast((edit) => edit.at === createdAt);
  const editors = (all: z.infer<typeof edits>, last: string | undefined, isCut: boolean) => {
    const late = all.filter((edit) => edit !== first && !isSurelyBefore(Date.parse(edit.at), since));
    return [...new Set([last, ...late.map(({ by }) => by), ...(isCut ? [undefined] : [])])];
  };
  const renames = timelineItems.nodes;
  return {
    title: { text: title, by: editors(renames, renames.at(-1)?.by, timelineItems.pageInfo.hasPreviousPage) },
    body: { text: body, by: editors(userContentEdits.nodes, editor, userContentEdits.pageInfo.hasNextPage) },
  };
}
