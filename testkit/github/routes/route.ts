import type { Act } from '../acts/act.ts';
import { grants, liveToken, reaches, type Token, verifyAppJwt } from '../credentials.ts';
import type { Answer, GitHubRequest } from '../exchange.ts';
import type { Permissions, Repo } from '../records.ts';
import { forbidden, found, Refusal } from '../refusal.ts';
import type { EvalRepository } from '../site.ts';

export type Handler = (site: EvalRepository, request: GitHubRequest) => Answer | Promise<Answer>;
export type Routes = Record<string, Handler>;

function credentialOf({ headers }: GitHubRequest): string {
  const credential = headers.authorization?.match(/^(?:bearer|token) (.+)/i)?.[1];
  if (!credential) throw new Refusal(401, 'Requires authentication');
  return credential;
}

export function tokenOf(site: EvalRepository, request: GitHubRequest): Token {
  return liveToken(site.tokens, credentialOf(request), site.now());
}

/** A route for the App itself, which takes its JWT. */
export function asApp(handler: Handler): Handler {
  return (site, request) => {
    verifyAppJwt(credentialOf(request), site.keys.publicKey, site.app.id);
    return handler(site, request);
  };
}

/** Lets the App act on a repository if its token allows. A private one out of the token's reach does not exist. */
export function authorize(site: EvalRepository, token: Token, candidate: Repo | undefined, wanted: Permissions): Act {
  const repo = found(candidate?.private && !reaches(token, candidate) ? undefined : candidate);
  if (!reaches(token, repo) || !grants(token.permissions, wanted)) throw forbidden();
  return { site, repo, actor: site.bot };
}

/** A route under `/repos/{owner}/{repo}`, which takes an installation token. */
export function inRepository(
  wanted: Permissions | ((repo: Repo, request: GitHubRequest) => Permissions),
  handler: (act: Act, request: GitHubRequest) => Answer | Promise<Answer>,
): Handler {
  return (site, request) => {
    const token = tokenOf(site, request);
    const { repo } = authorize(site, token, site.repo(`${request.params.owner}/${request.params.repo}`), {});
    return handler(
      authorize(site, token, repo, typeof wanted === 'function' ? wanted(repo, request) : wanted),
      request,
    );
  };
}

export const pageSize = (query: GitHubRequest['query']) => Math.min(Number(query.per_page) || 30, 100);

export function paged<T>(
  site: EvalRepository,
  { path, query }: GitHubRequest,
  items: T[],
  toJson: (item: T) => object,
) {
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
