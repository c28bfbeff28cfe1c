import { z } from 'zod';
import type { Repo } from './client.ts';
import { parseAnswer } from './faults.ts';
import { canWrite } from './repository.ts';

const MAX_COMMENTS = 60;

/** A comment, a review's summary or a comment on the diff. */
export interface PostedComment {
  author: string;
  /** Whether the author has write access. */
  maintainer: boolean;
  text: string;
  /** The file and line, for a comment on the diff. */
  on?: string;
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
 * findings among them. What someone without write access may have written after `asOf`, or edited after
 * `editedBy`, is left out.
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
  const written = [...comments.filter(({ user }) => user?.type !== 'Bot'), ...reviewing.flat()];
  const all = parseAnswer(z.array(post), written, 'comments')
    .flatMap(({ user, body, created_at, updated_at, submitted_at, path, line }) => {
      const on = path && `${path}${line ? `:${line}` : ''}`;
      const time = Date.parse(created_at ?? submitted_at ?? asOf);
      // A review's summary has no date for its edits, so it may have been edited at any time.
      const changed = updated_at ? Date.parse(updated_at) : submitted_at ? Number.POSITIVE_INFINITY : time;
      const seen = isSurelyBefore(time, asOf) && (changed === time || isSurelyBefore(changed, editedBy));
      return user && body?.trim() ? [{ user, text: body, on, time, seen }] : [];
    })
    .sort((a, b) => a.time - b.time);
  // Counted apart, so that a flood of late comments pushes out none of the earlier ones.
  const { early = [], late = [] } = Object.groupBy(all, ({ seen }) => (seen ? 'early' : 'late'));
  const posts = [...early.slice(-MAX_COMMENTS), ...late.slice(-MAX_COMMENTS)].sort((a, b) => a.time - b.time);

  const people = [...new Set(posts.filter(({ user }) => user.type !== 'Bot').map(({ user }) => user.login))];
  const rights = await Promise.all(people.map((login) => canWrite(repo, login)));
  return posts.flatMap(({ user, text, on, seen }): PostedComment[] => {
    const maintainer = rights[people.indexOf(user.login)] ?? false;
    const trusted = maintainer || user.login === repo.bot;
    return trusted || seen ? [{ author: user.login, maintainer, text, on }] : [];
  });
}

/**
 * Whether a time of GitHub's is before `moment`. Its times are whole seconds, so one in the same second may have come
 * after.
 */
export const isSurelyBefore = (time: number, moment: string) => time + 1000 <= Date.parse(moment);
