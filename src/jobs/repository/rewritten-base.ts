import type { Pull } from '../../github/pulls.ts';
import { shortSha } from '../../report/wording.ts';
import { count } from '../../text/strings.ts';
import type { Evidence } from '../../verify/evidence.ts';
import { contains, lostCommits } from '../../workspace/history.ts';
import type { Mirror } from '../../workspace/mirrors.ts';
import type { Repository } from '../../workspace/repository.ts';
import type { Records } from '../records.ts';

// When commits are dropped from a base branch, a pull request that was built on them would merge them again.

const MAX_NAMED_COMMITS = 5;

/** Commits that a branch still holds although its base has lost them, and the old base that they came from. */
export interface LostCommits {
  base: string;
  commits: string[];
}

/**
 * Whether a base branch still holds the commit that evidence compares with. If not, the change is more than it shows.
 */
export async function baseStands({ repository, branches }: Mirror, baseBranch: string, { base, merged }: Evidence) {
  const tip = branches.get(baseBranch);
  return tip !== undefined && contains(repository, tip, merged?.base ?? base.commit);
}

/** The commits of its base that the App's pull request is known to have been built on. */
export async function earlierBases(records: Records, pull: number): Promise<string[]> {
  const [work, shown] = await Promise.all([records.get(pull, 'work'), records.get(pull, 'assessment')]);
  return [work?.base, shown?.evidence.base.commit].flatMap((base) => base ?? []);
}

/** All of the history of `bases` that the base branch, which is at `tip`, does not have. */
export async function inheritedCommits(repository: Repository, bases: string[], tip: string): Promise<string[]> {
  const commits: string[] = [];
  for (const base of new Set(bases)) {
    if (base === tip || !(await repository.resolve(base))) continue;
    commits.push(...(await repository.log(`${tip}..${base}`)).map(({ commit }) => commit));
  }
  return commits;
}

/** What `head` got from the first of `bases` that has lost something on the way to `tip`. */
export async function findLostCommits(repository: Repository, head: string, bases: string[], tip: string) {
  for (const base of new Set(bases)) {
    const commits = await lostCommits(repository, head, base, tip);
    if (commits.length > 0) return { base, commits } satisfies LostCommits;
  }
  return undefined;
}

/** Says why a pull request whose base was rewritten under it is not ready. */
export function lostCommitsWarning(baseBranch: string, commits: string[]): string {
  const more = commits.length > MAX_NAMED_COMMITS ? ', …' : '';
  const named = commits.slice(0, MAX_NAMED_COMMITS).map(shortSha).join(', ') + more;
  return `This branch was built on ${count(commits.length, 'commit')} that \`${baseBranch}\` does not have any more (${named}), and merging would bring that history back. Rebase the branch, or close this pull request and comment \`/agent retry\` where the work was asked for.`;
}

/** That warning for the App's pull request as it is, if it applies. */
export async function findLostCommitsWarning(records: Records, { repository, branches }: Mirror, pull: Pull) {
  const [head, tip] = [branches.get(pull.branch), branches.get(pull.baseBranch)];
  const lost = head && tip && (await findLostCommits(repository, head, await earlierBases(records, pull.number), tip));
  return lost ? lostCommitsWarning(pull.baseBranch, lost.commits) : undefined;
}
