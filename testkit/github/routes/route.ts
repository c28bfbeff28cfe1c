import type { ActionContext } from '../actions/context.ts';
import { grants, type InstallationToken, liveToken, reaches, verifyAppJwt } from '../credentials.ts';
import type { GitHubRequest, GitHubResponse } from '../exchange.ts';
import type { Permissions, RepoRecord } from '../records.ts';
import { forbidden, found, Refusal } from '../refusal.ts';
import type { GitHubSite } from '../site.ts';

export type RouteHandler = (site: GitHubSite, request: GitHubRequest) => GitHubResponse | Promise<GitHubResponse>;
/** Handlers, by method and path as GitHub's documentation writes them. */
export type RouteTable = Record<string, RouteHandler>;

function requireCredential({ headers }: GitHubRequest): string {
  const credential = headers.authorization?.match(/^(?:bearer|token) (.+)/i)?.[1];
  if (!credential) throw new Refusal(401, 'Requires authentication');
  return credential;
}

/** The installation token that a request carries. The request is refused without a live one. */
export function requireToken(site: GitHubSite, request: GitHubRequest): InstallationToken {
  return liveToken(site.tokens, requireCredential(request), site.now());
}

/** A route for the App itself, which takes its JWT. */
export function asApp(handler: RouteHandler): RouteHandler {
  return (site, request) => {
    verifyAppJwt(requireCredential(request), site.keys.publicKey, site.app.id);
    return handler(site, request);
  };
}

/** Lets the App act on a repository if its token allows. A private one out of the token's reach does not exist. */
export function authorize(
  site: GitHubSite,
  token: InstallationToken,
  candidate: RepoRecord | undefined,
  wanted: Permissions,
): ActionContext {
  const repo = found(candidate?.private && !reaches(token, candidate) ? undefined : candidate);
  if (!reaches(token, repo) || !grants(token.permissions, wanted)) throw forbidden();
  return { site, repo, actor: site.bot };
}

/** A route under `/repos/{owner}/{repo}`, which takes an installation token. */
export function inRepository(
  wanted: Permissions | ((repo: RepoRecord, request: GitHubRequest) => Permissions),
  handler: (context: ActionContext, request: GitHubRequest) => GitHubResponse | Promise<GitHubResponse>,
): RouteHandler {
  return (site, request) => {
    const token = requireToken(site, request);
    const { repo } = authorize(site, token, site.repo(`${request.params.owner}/${request.params.repo}`), {});
    return handler(
      authorize(site, token, repo, typeof wanted === 'function' ? wanted(repo, request) : wanted),
      request,
    );
  };
}

export const pageSize = (query: GitHubRequest['query']) => Math.min(Number(query.per_page) || 30, 100);

/** One page of a list, with GitHub's `link` header. */
export function paged<T>(site: GitHubSite, { path, query }: GitHubRequest, items: T[], toJson: (item: T) => object) {
  const size = pageSize(query);
  const page = Number(query.page) || 1;
  const last = Math.ceil(items.length / size);
  const link = Object.entries({
    ...(page < last && { next: page + 1, last }),
    ...(page > 1 && { prev: page - 1, first: 1 }),
  })
    .map(
      ([rel, target]) =>
        `<${site.url}${path}?${new URLSearchParams({ ...query, page: String(target) })}>; rel="${rel}"`,
    )
    .join(', ');
  const headers: Record<string, string> = link ? { link } : {};
  return { headers, body: items.slice((page - 1) * size, page * size).map(toJson) };
}

export function updatedSince<T extends { updatedAt: string }>({ query }: GitHubRequest, items: T[]): T[] {
  return items.filter(({ updatedAt }) => !query.since || Date.parse(updatedAt) >= Date.parse(query.since));
}
