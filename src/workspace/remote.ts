import { setTimeout as sleep } from 'node:timers/promises';
import { GitFailure } from './git.ts';
import type { Repository } from './repository.ts';

const TRIES = 3;
const BACKOFF_MS = 500;
const PASSING =
  /(error:|HTTP) (5\d\d|429)|Could not resolve|(Failed to|Couldn't) connect|Connection reset|timed out|early EOF|hung up unexpectedly|Empty reply|(Recv|Send) failure/i;
const REJECTION = /^!\t\S+\t(.*)$/m;

/** Somewhere to fetch from and push to. */
export interface Remote {
  url: string;
  /** Mints a token for one operation. A remote on this machine has none. */
  token?(access: 'read' | 'write'): Promise<string>;
}

export type PushResult = { pushed: true } | { pushed: false; moved: boolean; said: string };

/** The remote is down or busy, or the way to it is. Its status makes it count as a failed call to the API does. */
class Unreachable extends Error {
  override name = 'Unreachable';
  readonly status = 503;
}

const isPassing = ({ stderr }: GitFailure) =>
  PASSING.test(stderr) && !/not our ref|(error:|HTTP) (?!429)4\d\d/.test(stderr);

/** Runs a git command that talks to a remote. The token goes through the environment, for that URL only. */
async function reach(
  repository: Repository,
  remote: Remote,
  access: 'read' | 'write',
  args: string[],
  signal?: AbortSignal,
) {
  const attempt = async () => {
    const token = await remote.token?.(access);
    const header = `Authorization: Basic ${Buffer.from(`x-access-token:${token}`).toString('base64')}`;
    return repository.git.text(args, {
      signal,
      ...(token && { config: { [`http.${remote.url}.extraHeader`]: header } }),
    });
  };
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      // Anything but a rejected push may pass, a refused token too: each try has a new one.
      if (!(error instanceof GitFailure) || REJECTION.test(error.stdout) || !remote.token) throw error;
      if (tries === TRIES) throw isPassing(error) ? new Unreachable(error.message) : error;
      await sleep(BACKOFF_MS * tries, undefined, { signal });
    }
  }
}

export async function fetchRefs(repository: Repository, remote: Remote, refspecs: string[], signal?: AbortSignal) {
  const options = [
    '--quiet',
    '--prune',
    '--no-tags',
    '--no-recurse-submodules',
    '--no-write-fetch-head',
    '--update-shallow',
  ];
  await reach(repository, remote, 'read', ['fetch', ...options, '--', remote.url, ...refspecs], signal);
}

/** Fast-forward only. Pushing the same commit again is a success. */
export async function pushBranch(
  repository: Repository,
  remote: Remote,
  commit: string,
  branch: string,
): Promise<PushResult> {
  try {
    await reach(repository, remote, 'write', [
      'push',
      '--porcelain',
      '--no-verify',
      '--',
      remote.url,
      `${commit}:refs/heads/${branch}`,
    ]);
    return { pushed: true };
  } catch (error) {
    const rejection = error instanceof GitFailure && REJECTION.exec(error.stdout)?.[1];
    if (!rejection) throw error;
    const explanation = [...error.stderr.matchAll(/^remote: *(\S.*?) *$/gm)].map(([, line]) => line);
    return { pushed: false, moved: rejection.startsWith('[rejected]'), said: [rejection, ...explanation].join('\n') };
  }
}
