import { checkRunJson } from '../json/pulls.ts';
import type { CheckRun } from '../records.ts';
import { found } from '../refusal.ts';
import type { Delivery } from '../webhooks.ts';
import { type Act, announce } from './act.ts';

export interface CiJob {
  name?: string;
  conclusion: string;
  /** For Actions, the job's log; for any other app, its check run's summary. */
  log?: string;
  app?: string;
  /** Default: the branch's tip. */
  commit?: string;
}

/** Another app's check run ends on a branch. */
export async function finishJob(act: Act, branch: string, job: CiJob): Promise<Delivery> {
  const { site, repo } = act;
  const { name = 'test', conclusion, log = '', app = 'github-actions' } = job;
  const head = job.commit ?? found(await repo.git.tip(branch));
  const suite = repo.checkRuns.find(({ head_sha, ci }) => head_sha === head && ci?.app === app)?.ci?.suite;
  const time = site.timestamp();
  const run: CheckRun = {
    id: site.nextId(),
    name,
    head_sha: head,
    status: 'completed',
    conclusion,
    started_at: time,
    completed_at: time,
    output: app === 'github-actions' ? {} : { title: name, summary: log },
    annotations: [],
    ci: { app, suite: suite ?? site.nextId(), branch, log: log.replace(/^/gm, `${time.replace('Z', '.0000000Z')} `) },
  };
  repo.checkRuns.push(run);
  return announce(act, 'check_run', { action: 'completed', check_run: checkRunJson(site, repo, run) });
}
