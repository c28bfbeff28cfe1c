import { dirname } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { z } from 'zod';
import { findRejection, type Rejection, recordPush } from './actions/pushes.ts';
import { NO_COMMIT, type RefUpdate } from './bare-repository.ts';
import { grants, type InstallationToken, liveToken, reaches } from './credentials.ts';
import type { GitHubRequest, GitHubResponse } from './exchange.ts';
import type { Faults } from './faults.ts';
import type { RepoRecord } from './records.ts';
import { Refusal } from './refusal.ts';
import type { GitHubSite } from './site.ts';

export const GIT_PATH = /^\/([^/]+\/[^/]+?)(?:\.git)?\/(info\/refs|git-upload-pack|git-receive-pack)$/;

const SETTINGS = [
  'http.receivepack=true',
  'http.getanyfile=false',
  'uploadpack.allowFilter=true',
  'uploadpack.allowReachableSHA1InWant=true',
  'receive.autogc=false',
].flatMap((setting) => ['-c', setting]);

const rejectionFault = z.object({ message: z.string() });

/** Serves git's smart HTTP protocol. A fault strikes a fetch at its first request, and a push as its commits arrive. */
export async function serveGit(
  site: GitHubSite,
  faults: Faults,
  request: GitHubRequest,
  bytes: Buffer,
): Promise<GitHubResponse> {
  const [, fullName = '', endpoint = ''] = request.path.match(GIT_PATH) ?? [];
  const pushing = (request.query.service ?? endpoint) === 'git-receive-pack';
  request.route = pushing ? 'git push' : 'git fetch';
  const repo = site.repo(fullName);
  const token = basicAuthToken(site, request);
  // Git tries without credentials first, so this challenge is not a refusal.
  if (!token && (pushing || !repo || repo.private)) {
    return { status: 401, headers: { 'www-authenticate': 'Basic realm="GitHub"' } };
  }
  const installed = repo && token && reaches(token, repo);
  if (!repo || (repo.private && !installed)) throw new Refusal(404, 'Repository not found.');
  if (
    (pushing || repo.private) &&
    !(installed && grants(token.permissions, { contents: pushing ? 'write' : 'read' }))
  ) {
    throw new Refusal(403, 'Write access to repository not granted.');
  }

  const input = request.headers['content-encoding'] === 'gzip' ? gunzipSync(bytes) : bytes;
  const backend = () => runBackend(repo, request, endpoint, input);
  if (!pushing || !token) return endpoint === 'info/refs' ? faults.around(request, backend) : backend();
  const { updates, pack } = readPush(input);
  if (updates.length === 0) return backend();

  request.body = updates;
  const outcome = await faults.around(request, async () => {
    if (pack.length > 0) await repo.git.bytes(['index-pack', '--stdin', '--fix-thin'], { input: pack });
    for (const update of updates) {
      const rejection = await findRejection(repo, token, update);
      if (rejection) return reject(updates, rejection);
    }
    const answer = await backend();
    for (const update of updates) {
      const tip = (await repo.git.textOrNothing(['rev-parse', '--quiet', '--verify', update.ref])) ?? NO_COMMIT;
      if (tip === update.after) await recordPush({ site, repo, actor: site.bot }, update);
      else answer.refusal = `${update.ref} was not updated`;
    }
    return answer;
  });
  // A fault with the status 200 is a rejection, as git's protocol reports one, with the fault's message as its reason.
  const reason = outcome.status === 200 && rejectionFault.safeParse(outcome.body).data?.message;
  return reason ? { ...reject(updates, { reason }), refusal: undefined } : outcome;
}

/** Whether a request may read a repository's content. */
export function mayFetch(site: GitHubSite, request: GitHubRequest, repo: RepoRecord): boolean {
  const token = basicAuthToken(site, request);
  return !repo.private || (!!token && reaches(token, repo) && grants(token.permissions, { contents: 'read' }));
}

function basicAuthToken(site: GitHubSite, { headers }: GitHubRequest): InstallationToken | undefined {
  if (!headers.authorization) return undefined;
  const basic = Buffer.from(headers.authorization.match(/^basic (.*)/i)?.[1] ?? '', 'base64').toString();
  return liveToken(site.tokens, basic.match(/^x-access-token:(.*)/)?.[1] ?? '', site.now());
}

async function runBackend(
  repo: RepoRecord,
  request: GitHubRequest,
  endpoint: string,
  input: Buffer,
): Promise<GitHubResponse> {
  const root = dirname(repo.git.dir);
  const output = await repo.git.bytes([...SETTINGS, 'http-backend'], {
    input,
    env: {
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: '1',
      GIT_PROTOCOL: String(request.headers['git-protocol'] ?? ''),
      PATH_INFO: `${repo.git.dir.slice(root.length)}/${endpoint}`,
      REQUEST_METHOD: request.method,
      QUERY_STRING: new URLSearchParams(request.query).toString(),
      CONTENT_TYPE: request.headers['content-type'] ?? '',
      CONTENT_LENGTH: String(input.length),
    },
  });
  const end = output.indexOf('\r\n\r\n');
  const lines = output.toString('latin1', 0, end).split('\r\n');
  const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')));
  return { status: Number.parseInt(Status, 10), headers, body: output.subarray(end + 4) };
}

/** A push is one length-prefixed line for each ref, then `0000`, then the pack. */
function readPush(input: Buffer): { updates: RefUpdate[]; pack: Buffer } {
  const updates: RefUpdate[] = [];
  let offset = 0;
  for (;;) {
    const length = Number.parseInt(input.toString('latin1', offset, offset + 4), 16);
    if (!length) return { updates, pack: input.subarray(offset + 4) };
    const [, before, after, ref] =
      input.toString('utf8', offset + 4, offset + length).match(/^(\w{40}) (\w{40}) ([^\0\n]+)/) ?? [];
    if (before && after && ref) updates.push({ ref, before, after });
    offset += length;
  }
}

/** A hook could refuse the push too, but could not choose the reason that git reports. */
function reject(updates: RefUpdate[], { reason, notice }: Rejection): GitHubResponse {
  const line = (text: string) => (Buffer.byteLength(text) + 4).toString(16).padStart(4, '0') + text;
  const report = ['unpack ok\n', ...updates.map(({ ref }) => `ng ${ref} ${reason}\n`)].map(line).join('');
  return {
    headers: { 'content-type': 'application/x-git-receive-pack-result' },
    body: Buffer.from(`${notice ? line(`\x02${notice}`) : ''}${line(`\x01${report}0000`)}0000`),
    refusal: reason,
  };
}
