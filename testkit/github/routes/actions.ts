import type { Repo } from '../records.ts';
import { found, Refusal } from '../refusal.ts';
import { inRepository, type Routes } from './route.ts';

const jobOf = (repos: Repo[], id: string | undefined) =>
  found(
    repos.flatMap(({ checkRuns }) => checkRuns).find((run) => run.id === Number(id) && run.ci?.app === 'github-actions')
      ?.ci,
  );

export const actionRoutes: Routes = {
  'GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs': inRepository(
    { actions: 'read' },
    ({ site, repo }, { params }) => {
      jobOf([repo], params.job_id);
      // Logs are on another host, which must not be sent the token.
      return {
        status: 302,
        headers: { location: `${site.url.replace('127.0.0.1', 'localhost')}/job-logs/${params.job_id}` },
      };
    },
  ),
};

export const logRoutes: Routes = {
  'GET /job-logs/{job_id}': (site, { params, headers }) => {
    if (headers.authorization) throw new Refusal(403, 'Server failed to authenticate the request.');
    return { headers: { 'content-type': 'text/plain' }, body: Buffer.from(jobOf(site.repos, params.job_id).log) };
  },
};
