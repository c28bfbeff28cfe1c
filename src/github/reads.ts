import { z } from 'zod';
import type { Remark } from '../agent/brief.ts';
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
  const facts = z.object({ default_branch: z.string(), clone_url: z.url({ protocol: /^https?$/ }) }).parse(data);
  return { defaultBranch: facts.default_branch, cloneUrl: facts.clone_url };
}

const post = z.object({
  user: z.object({ login: z.string(), type: z.string().optional() }).nullable(),
  body: z.string().nullish(),
  updated_at: z.string().optional(),
  submitted_at: z.string().nullish(),
  path: z.string().optional(),
  line: z.number().nullish(),
});

/**
 * What people said on an issue, oldest first; with `reviews`, also in a pull request's reviews, the App's own
 * findings among them. What someone without write access wrote or edited after `asOf` is left out.
 */
export async function readDiscussion(
  repo: Repo,
  number: number,
  { asOf, reviews }: { asOf: string; reviews: boolean },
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
    .flatMap(({ user, body, updated_at, submitted_at, path, line }) => {
      const on = path && `${path}${line ? `:${line}` : ''}`;
      return user && body?.trim()
        ? [{ user, text: body, on, time: Date.parse(updated_at ?? submitted_at ?? asOf) }]
        : [];
    })
    .sort((a, b) => a.time - b.time);
  // Counted apart, so that a flood of late comments pushes out none of the earlier ones.
  const { early = [], late = [] } = Object.groupBy(all, ({ time }) => (time <= Date.parse(asOf) ? 'early' : 'late'));
  const posts = [...early.slice(-MAX_REMARKS), ...late.slice(-MAX_REMARKS)];

  const people = [...new Set(posts.filter(({ user }) => user.type !== 'Bot').map(({ user }) => user.login))];
  const rights = await Promise.all(people.map((login) => canWrite(repo, login)));
  return posts.flatMap(({ user, text, on, time }): Remark[] => {
    const maintainer = rights[people.indexOf(user.login)] ?? false;
    const trusted = maintainer || user.login === repo.bot;
    return trusted || time <= Date.parse(asOf) ? [{ author: user.login, maintainer, text, on }] : [];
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
