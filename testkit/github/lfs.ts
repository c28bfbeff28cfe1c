import { z } from 'zod';
import type { GitHubRequest, GitHubResponse } from './exchange.ts';
import { mayFetch } from './git-http.ts';
import { found, Refusal } from './refusal.ts';
import type { GitHubSite } from './site.ts';

export const LFS_PATH = /^\/([^/]+\/[^/]+)\.git\/info\/lfs\/objects\/(batch|[0-9a-f]{64})$/;

const MEDIA_TYPE = 'application/vnd.git-lfs+json';
/** Stands for the signature with which GitHub hands a download to its storage. */
const SIGNATURE = { 'x-signature': 'signed' };

const batch = z.object({
  operation: z.literal('download'),
  objects: z.array(z.strictObject({ oid: z.string(), size: z.int() })).max(100),
});

/** Serves downloads from Git LFS: the batch API, and the storage that its answers point to. */
export function serveLfs(site: GitHubSite, request: GitHubRequest, bytes: Buffer): GitHubResponse {
  const [, fullName = '', name = ''] = request.path.match(LFS_PATH) ?? [];
  const repo = found(site.repo(fullName));
  const { headers } = request;
  request.route = name === 'batch' ? 'lfs batch' : 'lfs download';
  if (name !== 'batch') {
    if (headers.authorization || headers['x-signature'] !== SIGNATURE['x-signature'])
      throw new Refusal(403, 'Storage takes its own signature, and no token.');
    return { body: found(repo.lfs?.get(name)) };
  }
  if (!mayFetch(site, request, repo)) throw new Refusal(404, 'Repository not found.');
  const asked = batch.safeParse(JSON.parse(bytes.toString()));
  if (headers.accept !== MEDIA_TYPE || !asked.success) throw new Refusal(422, 'Not a batch of downloads.');
  const objects = asked.data.objects.map((object) => {
    const href = `${site.url}/${fullName}.git/info/lfs/objects/${object.oid}`;
    return repo.lfs?.has(object.oid)
      ? { ...object, actions: { download: { href, header: SIGNATURE } } }
      : { ...object, error: { code: 404, message: 'Object does not exist on the server' } };
  });
  return { body: { objects } };
}
