import { z } from 'zod';
import { FatalError } from '../agent/errors.ts';
import type { RepositoryConfig } from '../config/repository.ts';
import { withinCeilings } from '../config/repository-file.ts';
import { UserError } from '../config/user-error.ts';
import type { Pull } from '../github/pulls.ts';
import { readRepository } from '../github/repository.ts';
import { memoryEntry } from '../memory/entry.ts';
import type { RunContext } from '../pipelines/context.ts';
import { GitFailure } from '../workspace/git.ts';
import { type Mirror, recoverCommits } from '../workspace/mirrors.ts';
import { fetchRefs, type Remote } from '../workspace/remote.ts';
import type { Repository } from '../workspace/repository.ts';
import { Workspace } from '../workspace/workspace.ts';
import { configFor } from './run-config.ts';
import type { JobContext } from './services.ts';

const MAX_FETCH_MINUTES = 45;
/** However low the limit, a fetch that is merely starting up is not cut off. */
const MIN_FETCH_MS = 5000;

/** A repository as it is on GitHub now, and what its default branch says. */
export interface FetchedRepository extends Mirror {
  remote: Remote;
  defaultBranch: string;
  trusted: string;
  config: RepositoryConfig;
}

/** The repository that it gives is the run's own, and lasts until the attempt ends. */
export async function fetchRepository(ctx: JobContext): Promise<FetchedRepository> {
  const { repo, run, mirrors, ceilings, signal } = ctx;
  const { defaultBranch, cloneUrl } = await readRepository(repo);
  const remote = repo.remote(cloneUrl);
  const sync = (limited: AbortSignal) =>
    mirrors.sync(String(run.job.repository.id), remote, { key: run, dir: ctx.workDir }, limited);
  const mirror = await withinTimeLimit(ceilings.minutes, signal, sync).catch((error) => {
    if (!(error instanceof GitFailure)) throw error;
    const remedy = 'The operator should check that the server can reach GitHub, and that its disk has space.';
    throw new UserError(`The repository could not be fetched: ${error.stderr.trim()}`, remedy);
  });
  // A run that carries on after a restart keeps the configuration that it began with.
  const trusted = await run.journal.step('trusted', z.string(), async () => {
    const head = mirror.branches.get(defaultBranch);
    if (head) return head;
    throw new UserError(`This repository has no commits on \`${defaultBranch}\` yet.`, 'Push a first commit.');
  });
  if (trusted !== mirror.branches.get(defaultBranch))
    await recoverCommits(mirror.repository, remote, [trusted], signal);
  const config = withinCeilings(await configFor(ctx, mirror.repository, remote, trusted), ceilings);
  return { ...mirror, remote, defaultBranch, trusted, config };
}

/** A repository's own time limit is not known until it has been fetched, so the server's applies, or the default. */
async function withinTimeLimit<T>(
  ceiling: number | undefined,
  signal: AbortSignal,
  fetch: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const minutes = Math.min(ceiling ?? MAX_FETCH_MINUTES, MAX_FETCH_MINUTES);
  const late = new AbortController();
  const halt = new FatalError(
    'out-of-budget',
    `The repository could not be fetched within the time limit of ${minutes} minutes.`,
    "The operator should check the server's connection to GitHub, and MAX_RUN_MINUTES.",
  );
  const timer = setTimeout(() => late.abort(halt), Math.max(MIN_FETCH_MS, minutes * 60_000));
  try {
    return await fetch(AbortSignal.any([signal, late.signal]));
  } catch (error) {
    throw late.signal.aborted ? halt : error;
  } finally {
    clearTimeout(timer);
  }
}

/** The name under which a repository's installs and results are cached. `scoped` may add `@` and a commit. */
export const cacheScope = (repositoryId: number) => `github-${repositoryId}`;

export function branchHead({ branches }: FetchedRepository, branch: string, remedy: string): string {
  const head = branches.get(branch);
  if (!head) throw new UserError(`The branch \`${branch}\` does not exist.`, remedy);
  return head;
}

/** Where `head` left the branch that it is to be merged into. */
export async function mergeBaseWith(source: FetchedRepository, repository: Repository, branch: string, head: string) {
  const base = await repository.mergeBase(
    branchHead(source, branch, 'Choose another base for the pull request.'),
    head,
  );
  if (base) return base;
  throw new UserError(`This change shares no history with \`${branch}\`.`, `Rebase it onto \`${branch}\`.`);
}

/** Through the pull request's own ref: a fork's branch may share its name with one of this repository's. */
export async function fetchHead(
  { signal }: JobContext,
  source: FetchedRepository,
  repository: Repository,
  { number, head }: Pull,
) {
  if (await repository.resolve(head)) return;
  await fetchRefs(repository, source.remote, [`+refs/pull/${number}/head:refs/pull/head`], signal);
  if (await repository.resolve(head)) return;
  throw new UserError(
    `The commit ${head} is no longer part of this pull request.`,
    'Its new head gets a review of its own.',
  );
}

/** A base that is not merged itself, as in a stack of pull requests, gets caches of its own. */
export async function scoped(
  context: RunContext,
  { trusted, branches, config }: FetchedRepository,
  base: string,
): Promise<RunContext> {
  for (const tip of [trusted, branches.get(config.base ?? '')]) {
    if (tip === base || (tip && (await context.workspace.repository.mergeBase(tip, base)) === base)) return context;
  }
  return { ...context, scope: `${context.scope}@${base}` };
}

/** Gives `work` a workspace, and removes it however the work ends. */
export async function inWorkspace<T>(
  ctx: JobContext,
  source: FetchedRepository,
  work: (context: RunContext) => Promise<T>,
): Promise<T> {
  const { run, executionHost, model, prices, operatorTools, signal } = ctx;
  const { config, trusted } = source;
  const workspace = await Workspace.open(ctx.workDir, source.repository, source);
  try {
    const report = () => undefined;
    const scope = cacheScope(run.job.repository.id);
    const memory = config.memory ? await ctx.memories.all(run.job.repository.id, memoryEntry) : [];
    return await work({
      memory,
      journal: run.journal,
      report,
      workspace,
      executionHost,
      config,
      scope,
      trusted,
      model,
      prices,
      operatorTools,
      signal,
    });
  } finally {
    await workspace.close();
  }
}

/** A workspace that holds a pull request's head. `work` also gets the merge base. */
export function atPullHead<T>(
  ctx: JobContext,
  source: FetchedRepository,
  pull: Pull,
  work: (context: RunContext, base: string) => Promise<T>,
): Promise<T> {
  return inWorkspace(ctx, source, async (context) => {
    const { repository } = context.workspace;
    await fetchHead(ctx, source, repository, pull);
    const base = await ctx.run.journal.step('base', z.string(), () =>
      mergeBaseWith(source, repository, pull.baseBranch, pull.head),
    );
    await recoverCommits(repository, source.remote, [base], ctx.signal);
    return work(await scoped(context, source, base), base);
  });
}
