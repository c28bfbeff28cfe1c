import { z } from 'zod';
import { UserError } from '../config/user-error.ts';
import { ownIssue } from '../github/branches.ts';
import { setCheckRun } from '../github/checks.ts';
import { type Pull, readPull, updatePull } from '../github/pulls.ts';
import { whatIsMissing, whyUnreviewed } from '../pipelines/readiness.ts';
import { review } from '../pipelines/review.ts';
import { withReadiness } from '../report/pull-request.ts';
import { fetchRefs } from '../workspace/remote.ts';
import type { Repository } from '../workspace/repository.ts';
import { lastPublished } from './assignment.ts';
import { publishAssessment } from './publish-assessment.ts';
import type { Errand, Outcome } from './services.ts';
import { inWorkspace, mergeBaseWith, type Source } from './source.ts';

/** Verifies and reviews one commit of a pull request, and publishes the result pinned to that commit. */
export async function reviewJob(errand: Errand, source: Source, pull: Pull, guidance?: string): Promise<Outcome> {
  const { repo, run } = errand;
  const { number, title, body, head } = pull;
  await setCheckRun(repo, run.id, head);
  const plan = ownIssue(pull, repo.bot) ? (await lastPublished(errand, number))?.plan : undefined;

  const { evidence, reviewed, spent } = await inWorkspace(
    errand,
    source,
    () => undefined,
    async (context) => {
      const { repository } = context.workspace;
      await fetchHead(errand, source, repository, pull);
      const base = await run.journal.step('base', z.string(), () =>
        mergeBaseWith(source, repository, pull.baseBranch, head),
      );
      return review(context, { title, body, discussion: [], guidance, base, head, plan });
    },
  );

  const missing = plan ? whatIsMissing({ evidence, plan, reviewed }) : whyUnreviewed(reviewed);
  const findings = 'stop' in reviewed ? undefined : reviewed;
  const view = { evidence, spent, missing, targets: plan?.targets };
  const again = run.job.kind === 'command';
  await publishAssessment(errand, number, source.config.gate, {
    view,
    review: findings,
    again,
    complete: Boolean(findings),
  });
  if (plan) {
    const current = await readPull(repo, number);
    await updatePull(repo, current, { body: withReadiness(current.body, { evidence, missing }) });
  }
  return 'stop' in reviewed ? reviewed.stop : { ending: 'done', reason: `#${number} is ${evidence.verdict}` };
}

/** Through the pull request's own ref: a fork's branch may share its name with one of this repository's. */
async function fetchHead({ signal }: Errand, source: Source, repository: Repository, { number, head }: Pull) {
  if (await repository.resolve(head)) return;
  await fetchRefs(repository, source.remote, [`+refs/pull/${number}/head:refs/pull/head`], signal);
  if (await repository.resolve(head)) return;
  throw new UserError(
    `The commit ${head} is no longer part of this pull request.`,
    'Its new head gets a review of its own.',
  );
}
