import { GitFailure } from '../git.ts';
import type { Repository } from '../repository.ts';

/** The address of each submodule that a commit's `.gitmodules` names, by its path, as it is written there. */
export async function readAddresses({ git }: Repository, commit: string): Promise<Map<string, string>> {
  const args = ['config', '--no-includes', '-z', '--blob', `${commit}:.gitmodules`, '--list'];
  const records = await git.records(args, { about: [commit] }).catch((error) => {
    if (error instanceof GitFailure) return [];
    throw error;
  });
  const settings = new Map(records.map((record) => [record.split('\n', 1)[0], record.slice(record.indexOf('\n') + 1)]));
  return new Map(
    [...settings].flatMap(([key = '', path]) => {
      const url = /^submodule\..+\.path$/.test(key) && settings.get(key.replace(/path$/, 'url'));
      return url ? [[path.replace(/\/+$/, ''), url]] : [];
    }),
  );
}

/**
 * An address as HTTP or HTTPS, with no login. One for SSH or git's own protocol becomes HTTPS on the same host, as in
 * GitHub's checkout action. Nothing for a folder, or any other way to reach a repository.
 */
export function toHttpAddress(address: string, origin?: string): string | undefined {
  if (/^\.\.?\//.test(address)) {
    const parent = origin && toHttpAddress(origin);
    return parent && new URL(address, `${parent}/`).href.replace(/\/+$/, '');
  }
  const secure = address
    .replace(/^(?:[\w.-]+@)?([\w.-]+):(?!\/\/|:)\/?/, 'https://$1/')
    .replace(/^(?:ssh|git|git\+ssh):\/\/([^/]+?)(?::\d+)?\//, 'https://$1/');
  const url = URL.parse(secure);
  return url && /^https?:$/.test(url.protocol) ? `${url.origin}${url.pathname}`.replace(/\/+$/, '') : undefined;
}
