import { newName } from '../actions/branches.ts';
import { found } from '../refusal.ts';
import { inRepository, type RouteTable } from './route.ts';

export const branchRoutes: RouteTable = {
  'GET /repos/{owner}/{repo}/branches/{branch}': inRepository({ contents: 'read' }, async ({ site, repo }, request) => {
    const { branch: name = '' } = request.params;
    const sha = await repo.git.tip(name);
    if (sha) return { body: { name, commit: { sha }, protected: false } };
    const location = site.url + request.path.replace(/[^/]+$/, encodeURIComponent(found(newName(repo, name))));
    return { status: 301, headers: { location }, body: { message: 'Moved Permanently', url: location } };
  }),
};
