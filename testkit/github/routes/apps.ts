import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { grants, mintToken } from '../credentials.ts';
import { appJson, repositoryJson } from '../json/accounts.ts';
import { found, parse, Refusal } from '../refusal.ts';
import { asApp, type RouteHandler, type RouteTable, requireToken } from './route.ts';

const CODE_LIFETIME_MS = 60 * 60_000;

const permissions = z.record(z.string(), z.enum(['read', 'write']));
const tokenRequest = z.object({
  repositories: z.array(z.string()).max(500).default([]),
  repository_ids: z.array(z.int()).max(500).default([]),
  permissions: permissions.optional(),
});
const manifest = z.strictObject({
  url: z.url(),
  hook_attributes: z.strictObject({ url: z.url(), active: z.boolean().optional() }),
  redirect_url: z.url(),
  name: z.string().max(34).optional(),
  description: z.string().optional(),
  public: z.boolean().optional(),
  callback_urls: z.array(z.url()).optional(),
  setup_url: z.url().optional(),
  setup_on_update: z.boolean().optional(),
  request_oauth_on_install: z.boolean().optional(),
  default_events: z.array(z.string()).optional(),
  default_permissions: permissions.optional(),
});

/** Stands for the page on which a person confirms the new App, and for their click. */
const register: RouteHandler = (site, { body, query }) => {
  const form = parse(z.object({ manifest: z.string(), state: z.string().optional() }), body);
  const registration = {
    code: randomBytes(20).toString('hex'),
    manifest: parse(manifest, JSON.parse(form.manifest)),
    createdAt: site.now(),
    converted: false,
  };
  site.registrations.push(registration);
  const location = new URL(registration.manifest.redirect_url);
  location.searchParams.set('code', registration.code);
  const state = query.state ?? form.state;
  if (state) location.searchParams.set('state', state);
  return { status: 302, headers: { location: location.href } };
};

export const pageRoutes: RouteTable = {
  'POST /settings/apps/new': register,
  'POST /organizations/{org}/settings/apps/new': register,
};

export const appRoutes: RouteTable = {
  'GET /app': asApp((site) => {
    const installations = new Set(site.repos.flatMap((repo) => repo.installationId ?? []));
    return { body: { ...appJson(site), installations_count: installations.size } };
  }),

  'POST /app/installations/{installation_id}/access_tokens': asApp((site, request) => {
    const installationId = Number(request.params.installation_id);
    const installed = site.repos.filter((repo) => repo.installationId === installationId);
    found(installed[0]);
    const wanted = parse(tokenRequest, request.body);
    if (!grants(site.app.permissions, wanted.permissions ?? {})) {
      throw new Refusal(422, 'The permissions requested are not granted to this installation.');
    }
    const chosen = [...wanted.repositories, ...wanted.repository_ids].map((key) => {
      const repo = installed.find(({ id, name }) => key === id || key === name);
      if (repo) return repo;
      throw new Refusal(
        422,
        'There is at least one repository that does not exist or is not accessible to the parent installation.',
      );
    });
    const narrowed = chosen.length > 0;
    const token = mintToken(site.app.id, site.now(), {
      installationId,
      permissions: { metadata: 'read', ...(wanted.permissions ?? site.app.permissions) },
      ...(narrowed && { repositories: chosen.map((repo) => repo.fullName) }),
    });
    site.tokens.push(token);
    const body = {
      token: token.token,
      expires_at: site.timestamp(token.expiresAt),
      permissions: token.permissions,
      repository_selection: narrowed ? 'selected' : 'all',
      ...(narrowed && { repositories: chosen.map((repo) => repositoryJson(site, repo)) }),
    };
    return { status: 201, body };
  }),

  'DELETE /installation/token': (site, request) => {
    requireToken(site, request).revoked = true;
    return { status: 204 };
  },

  /** The stand-in has one App, which becomes what the manifest describes. */
  'POST /app-manifests/{code}/conversions': (site, { params }) => {
    const registration = found(
      site.registrations.find(
        ({ code, converted, createdAt }) =>
          code === params.code && !converted && site.now() < createdAt + CODE_LIFETIME_MS,
      ),
    );
    registration.converted = true;
    const { name = site.app.name, default_permissions, default_events = [] } = registration.manifest;
    Object.assign(site.app, {
      name,
      permissions: { metadata: 'read', ...default_permissions },
      events: default_events,
    });
    const secrets = {
      client_id: `Iv1.${site.app.id}`,
      client_secret: randomBytes(20).toString('hex'),
      webhook_secret: site.webhooks.secret,
      pem: site.keys.privateKey,
    };
    return { status: 201, body: { ...appJson(site), ...secrets } };
  },
};
