import { type Pull, readPull, updatePull } from '../github/pulls.ts';
import { inline } from '../report/markdown.ts';
import { withReadiness } from '../report/pull-request.ts';
import { shortSha } from '../report/wording.ts';
import { count } from '../text/strings.ts';
import { lostCommits } from '../workspace/history.ts';
import type { Repository } from '../workspace/repository.ts';
import { getRecord, setRecord } from './records.ts';
import type { JobContext } from './services.ts';
import type { FetchedRepository } from './source.ts';

const MAX_NAMED = 5;

/** Commits that a branch still holds although its base has lost them, and the old base that they came from. */
export interface Lost {
  base: string;
  commits: string[];
}

/** The commits of its base that the App's pull request is known to have been built on. */
export async function earlierBases(ctx: JobContext, pull: number): Promise<string[]> {
  const [work, shown] = await Promise.all([getRecord(ctx, pull, 'work'), getRecord(ctx, pull, 'assessment')]);
  return [work?.base, shown?.evidence.base.commit].flatMap((base) => base ?? []);
}

/** All of those bases' history that the base, now at `tip`, does not have. */
export async function inheritedCommits(ctx: JobContext, repository: Repository, pull: number, tip: string) {
  const commits: string[] = [];
  for (const base of new Set(await earlierBases(ctx, pull))) {
    if (base === tip || !(await repository.resolve(base))) continue;
    commits.push(...(await repository.log(`${tip}..${base}`)).map(({ commit }) => commit));
  }
  return commits;
}

export async function findLost(repository: Repository, head: string, bases: string[], tip: string) {
  for (const base of new Set(bases)) {
    const commits = await lostCommits(repository, head, base, tip);
    if (commits.length > 0) return { base, commits } satisfies Lost;
  }
  return undefined;
}

/** Why a pull request whose base was rewritten under it is not ready. */
export function lostCommitsWarning(baseBranch: string, commits: string[]): string {
  const named = commits.slice(0, MAX_NAMED).map(shortSha).join(', ') + (commits.length > MAX_NAMED ? ', …' : '');
  return `This branch was built on ${count(commits.length, 'commit')} that \`${baseBranch}\` does not have any more (${named}), and merging would bring that history back. Rebase the branch, or close this pull request and comment \`/agent retry\` where the work was asked for.`;
}

/** That warning for the App's pull request as it is, if it applies. */
export async function lostCommitsWarnings(ctx: JobContext, { repository, branches }: FetchedRepository, pull: Pull) {
  const [head, tip] = [branches.get(pull.branch), branches.get(pull.baseBranch)];
  const lost = head && tip && (await findLost(repository, head, await earlierBases(ctx, pull.number), tip));
  return lost ? [lostCommitsWarning(pull.baseBranch, lost.commits)] : [];
}

/** Makes the App's pull request a draft if it would bring back what was removed from its base. Returns what to say then. */
export async function holdBackIfBaseRewritten(ctx: JobContext, source: FetchedRepository, pull: Pull) {
  const { number } = pull;
  const [warning] = await lostCommitsWarnings(ctx, source, pull);
  if (!warning) return undefined;
  const [current, shown, review, wasDraft] = await Promise.all([
    readPull(ctx.repo, number),
    getRecord(ctx, number, 'assessment'),
    getRecord(ctx, number, 'review'),
    getRecord(ctx, number, 'draft'),
  ]);
  const missing = [...new Set([warning, ...(shown?.missing ?? [])])];
  const body = shown ? withReadiness(current.body, { ...shown, review, missing }) : current.body;
  // A maintainer who made it ready again has decided.
  await updatePull(ctx.repo, current, { body, ...(!wasDraft && { draft: true }) });
  await setRecord(ctx, number, 'draft', true);
  return inline(warning, 800);
}
