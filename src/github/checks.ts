import type { CheckResult } from '../report/check-run.ts';
import type { Repo } from './client.ts';
import { ensure, ONCE } from './repeatable.ts';

const NAME = 'Patchproof';

async function checkRunsOn({ octokit, at }: Repo, ref: string) {
  const { data } = await octokit.rest.checks.listForRef({ ...at, ref, check_name: NAME, filter: 'all', per_page: 100 });
  return data.check_runs;
}

/** The check run that counts for a commit, which is the latest, and the run that made it. */
export async function latestCheckRun(repo: Repo, commit: string) {
  const [latest] = (await checkRunsOn(repo, commit)).sort((a, b) => Number(b.id) - Number(a.id));
  return latest && { conclusion: latest.conclusion, runId: latest.external_id ?? '' };
}

/** One run's check run on a commit. Without a result it shows as in progress. */
export async function setCheckRun(repo: Repo, runId: string, commit: string, result?: CheckResult, link?: string) {
  const { octokit, at } = repo;
  const state = result
    ? ({
        status: 'completed',
        conclusion: result.conclusion,
        output: { title: result.title, summary: result.summary },
      } as const)
    : ({ status: 'in_progress' } as const);
  const { id, fresh } = await ensure(
    async () => {
      const found = (await checkRunsOn(repo, commit)).find(({ external_id }) => external_id === runId);
      return found && { id: found.id, fresh: false };
    },
    async () => {
      const { data } = await octokit.rest.checks.create({
        ...at,
        name: NAME,
        head_sha: commit,
        external_id: runId,
        details_url: link,
        ...state,
        ...ONCE,
      });
      return { id: data.id, fresh: true };
    },
  );
  if (result && !fresh) await octokit.rest.checks.update({ ...at, check_run_id: id, ...state });
}
