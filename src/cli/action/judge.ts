import type { RepositoryConfig } from '../../config/repository.ts';
import type { Env } from '../../config/settings.ts';
import type { Pull } from '../../github/pulls.ts';
import { unreviewedReasons } from '../../pipelines/readiness.ts';
import { classifyAuthor } from '../../policy/authors.ts';
import type { EvidenceView } from '../../report/evidence-comment.ts';
import { contains } from '../../workspace/history.ts';
import { localConfig } from '../local.ts';
import { withLocalVerifier } from '../local-verifier.ts';
import { fetchChange, openClone } from './clone.ts';
import type { ActionsJob, ProposedChange } from './job.ts';

/**
 * Verifies a change and, given a key, reviews it. The configuration and the commands are the base's. Returns nothing
 * for a pushed commit that the default branch has already, as a new branch's or a tag's may be.
 */
export async function judgeChange(
  job: ActionsJob,
  change: ProposedChange,
  signal: AbortSignal,
): Promise<EvidenceView | undefined> {
  const local = await openClone(job);
  const tip = await fetchChange(local, job.sha, change);
  // Only `range` fetches enough history to tell.
  const range = await local.range({ base: tip, head: change.head }).catch(async (error) => {
    if (change.target !== 'HEAD' || !(await contains(local.repository, tip, change.head))) throw error;
  });
  if (!range) return undefined;
  const { base, target, head } = range;
  const { pull } = change;
  const baseBranch = pull?.baseBranch;
  const config = await localConfig(local, target);
  if (pull && hasModel(process.env, pull) && wantsReview(config, pull)) {
    const { reviewLocally } = await import('../local-review.ts');
    const { evidence, round, spent } = await reviewLocally(
      local,
      { base, baseBranch, target, pull, commitIn: async () => head },
      { signal },
    );
    return { evidence, spent, review: round.review, missing: unreviewedReasons(round.review) };
  }
  const evidence = await withLocalVerifier(local, { base, baseBranch, target, config, signal }, (verifier) =>
    verifier.verify({ head }),
  );
  return { evidence };
}

/** Whether the job was given a key, or one of the clouds. A fork's job cannot sign in to those. */
function hasModel({ ANTHROPIC_API_KEY: key = '', MODEL_PROVIDER: provider = '' }: Env, { fromFork }: Pull): boolean {
  return key.trim() !== '' || (!fromFork && /^(bedrock|vertex|foundry)$/i.test(provider.trim()));
}

/** Whether `review` in the configuration asks for a review of a pull request. Only a fork's author can be an outsider. */
export function wantsReview({ review }: Pick<RepositoryConfig, 'review'>, pull: Pull): boolean {
  const writes = !pull.fromFork && !pull.authorIsBot;
  const setting = review[classifyAuthor({ ...pull, authorWrites: writes, senderWrites: writes })];
  return (setting === 'review' || setting === 'both') && (review.drafts || !pull.draft);
}

/** Runs a branch's commit as a base, so that its toolchains, packages and results are in the cache. */
export async function fillCache(job: ActionsJob, signal: AbortSignal): Promise<void> {
  const local = await openClone(job);
  const base = await local.resolveCommit(job.sha, 'GITHUB_SHA');
  const config = await localConfig(local, base);
  await withLocalVerifier(local, { base, target: base, config, signal }, (verifier) => verifier.baseline());
}
