import { userJson } from '../json/accounts.ts';
import { asApp, paged, type RouteTable } from './route.ts';

export const installationRoutes: RouteTable = {
  'GET /app/installations': asApp((site, request) => {
    const owners = new Map(site.repos.flatMap(({ installationId: id, owner }) => (id ? [[id, owner] as const] : [])));
    return paged(site, request, [...owners], ([id, owner]) => ({
      id,
      account: userJson(site, owner),
      app_id: site.app.id,
      app_slug: site.slug,
      target_id: site.account(owner).id,
      target_type: 'Organization',
      repository_selection: 'all',
      access_tokens_url: `${site.api}/app/installations/${id}/access_tokens`,
      repositories_url: `${site.api}/installation/repositories`,
      html_url: `${site.url}/organizations/${owner}/settings/installations/${id}`,
      permissions: site.app.permissions,
      events: site.app.events ?? [],
      single_file_name: null,
      created_at: site.timestamp(0),
      updated_at: site.timestamp(0),
      suspended_at: null,
      suspended_by: null,
    }));
  }),
};
