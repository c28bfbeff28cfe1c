import { z } from 'zod';
import { UserError } from '../config/user-error.ts';
import { ensurePull, updatePull } from '../github/pulls.ts';
import type { Solution } from '../pipelines/solve.ts';
import { pullDescription, withReadiness } from '../report/pull-request.ts';
import { type PushResult, pushBranch } from '../workspace/remote.ts';
import type { Repository } from '../workspace/repository.ts';
import { type Assignment, recordPublished } from './assignment.ts';
import { publishAssessment } from './publish-assessment.ts';
import type { Errand } from './services.ts';
import type { Source } from './source.ts';

/** Pushes the commit that was verified and shows it in a pull request, whose number it returns. Safe to repeat. */
export async function publishSolution(
  errand: Errand,
  source: Source,
  repository: Repository,
  { issue, branch, baseBranch, task }: Assignment,
  solution: Solution,
): Promise<number> {
  const { commit, subject, plan, evidence, reviewed, missing, summary, spent } = solution;
  await errand.run.journal.step('pushed', z.string(), async () => {
    const result = await pushBranch(repository, source.remote, commit, branch);
    if (!result.pushed) throw refusedPush(result, branch);
    return commit;
  });

  const draft = missing.length > 0;
  const body = pullDescription(issue, solution, { ...solution, template: task.pullTemplate });
  const pull = await ensurePull(errand.repo, { branch, baseBranch, title: subject, body, draft });
  await recordPublished(errand, { pull: pull.number, commit, title: task.title, body: task.body, plan });
  // Work that began again gets new words. Work that carries on keeps those that people may have edited.
  const words = task.start === task.base ? { title: subject, body } : { body: withReadiness(pull.body, solution) };
  await updatePull(errand.repo, pull, { ...words, draft });

  const review = 'stop' in reviewed ? undefined : reviewed;
  const view = { evidence, spent, summary, missing, targets: plan.targets };
  await publishAssessment(errand, pull.number, source.config.gate, {
    view,
    review,
    complete: Boolean(review) && !solution.stop,
  });
  return pull.number;
}

function refusedPush({ moved, said }: Extract<PushResult, { pushed: false }>, branch: string): UserError {
  if (moved) {
    const cause = `Someone pushed to \`${branch}\` during this run. Their commits were left as they are, and this run's were not pushed.`;
    return new UserError(cause, 'Another run will build on the new head.');
  }
  const remedy = /GH0\d\d/.test(said)
    ? "Exempt the App's `patchproof/**` branches from that rule, or let the App bypass it."
    : "Check the repository's rules and the App's permissions.";
  return new UserError(`GitHub refused the push to \`${branch}\`:\n\n${said.replace(/^/gm, '    ')}`, remedy);
}
