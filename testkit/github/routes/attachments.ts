import type { GitHubRequest, GitHubResponse } from '../exchange.ts';
import { found, Refusal } from '../refusal.ts';
import type { GitHubSite } from '../site.ts';
import type { RouteTable } from './route.ts';

const SIGNED_FOR_MS = 5 * 60_000;

/** An upload is on another host, which must not be sent the token. */
const toStorage = (site: GitHubSite, id: string) => ({
  status: 302,
  headers: { location: `${site.url.replace('127.0.0.1', 'localhost')}/uploads/${id}` },
});

export const attachmentRoutes: RouteTable = {
  // A private repository's upload takes a browser's session or a signed link. An App's token opens none.
  'GET /user-attachments/assets/{upload}': (site, { params: { upload = '' }, query }) => {
    const attachment = site.attachments.get(upload);
    const isSigned = site.now() < (attachment?.signatures.get(query.jwt ?? '') ?? 0);
    found(attachment && (isSigned || !attachment.repo.private) ? attachment : undefined);
    return toStorage(site, upload);
  },

  'GET /uploads/{upload}': (site, { params: { upload = '' }, headers }) => {
    if (headers.authorization) throw new Refusal(400, 'Only one auth mechanism allowed');
    return { headers: { 'content-type': 'application/octet-stream' }, body: found(site.attachments.get(upload)).bytes };
  },
};

/** Adds `body_html` to the posts in an answer, if the request's media type asks for it. Only pictures are rendered. */
export function withRenderedBodies(site: GitHubSite, request: GitHubRequest, answer: GitHubResponse): GitHubResponse {
  if (!/\.(?:full|html)\b/.test(request.headers.accept ?? '')) return answer;
  const render = (post: { body?: string | null }) => {
    const images = [...site.attachments].flatMap(([id, { repo, signatures }]) => {
      const url = `${site.url}/user-attachments/assets/${id}`;
      if (!post.body?.includes(url)) return [];
      const jwt = String(site.nextId());
      signatures.set(jwt, site.now() + SIGNED_FOR_MS);
      return `<img src="${url}${repo.private ? `?jwt=${jwt}` : ''}" style="max-width: 100%;">`;
    });
    return { ...post, body_html: `<p dir="auto">${images.join('')}</p>` };
  };
  return { ...answer, body: Array.isArray(answer.body) ? answer.body.map(render) : render(Object(answer.body)) };
}
