import type { RepoRecord } from '../records.ts';
import { found, Refusal } from '../refusal.ts';
import { inRepository, type RouteTable } from './route.ts';

const findJob = (repos: RepoRecord[], id: string | undefined) =>
  found(
    repos.flatMap(({ checkRuns }) => checkRuns).find((run) => run.id === Number(id) && run.ci?.app === 'github-actions')
      ?.ci,
  );

export const actionRoutes: RouteTable = {
  'GET /repos/{owner}/{repo}/actions/caches': inRepository({ actions: 'read' }, ({ repo }, { query }) => {
    const { ref, key: prefix = '' } = query;
    const caches = (repo.caches ?? []).filter((cache) => (!ref || cache.ref === ref) && cache.key.startsWith(prefix));
    const sorted = query.direction === 'asc' ? caches : caches.toReversed();
    return { body: { total_count: caches.length, actions_caches: sorted.slice(0, Number(query.per_page ?? 30)) } };
  }),
  'GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs': inRepository(
    { actions: 'read' },
    ({ site, repo }, { params }) => {
      findJob([repo], params.job_id);
      // Logs are on another host, which must not be sent the token.
      return {
        status: 302,
        headers: { location: `${site.url.replace('127.0.0.1', 'localhost')}/job-logs/${params.job_id}` },
      };
    },
  ),
};

export const logRoutes: RouteTable = {
  'GET /job-logs/{job_id}': (site, { params, headers }) => {
    if (headers.authorization) throw new Refusal(403, 'Server failed to authenticate the request.');
    return { headers: { 'content-type': 'text/plain' }, body: Buffer.from(findJob(site.repos, params.job_id).log) };
  },
};
