import type { Remote } from '../remote.ts';
import { downloadLfs } from './lfs-download.ts';
import type { ExternalSources } from './sources.ts';
import { createFetcher, type FetchHost, fetchPrivate, fetchPublic } from './submodule-fetch.ts';

/** A repository on a server. */
interface Hosted {
  remote: Remote;
  bases: string[];
  /** Names the repository in the cache. */
  scope: string;
  /** The way to a submodule that the operator lets this repository have. Nothing for any other. */
  privateRemote(url: string): Remote | undefined;
}

/** Fetches external content from the repository's own server, and from those that its submodules are on. */
export function remoteSources(hosted: Hosted, host: FetchHost, signal: AbortSignal): ExternalSources {
  const { remote, bases, scope } = hosted;
  // An Enterprise Server's address is private, though its repositories need not be.
  const fetcher = createFetcher(host, scope, signal, [new URL(remote.url).host]);
  return {
    bases,
    origin: remote.url,
    submodule(commit, url) {
      const listed = url && hosted.privateRemote(url);
      if (listed) return fetchPrivate(fetcher, commit, listed);
      return fetchPublic(fetcher, commit, url, 'If it is private, the operator can list it in PRIVATE_SUBMODULES.');
    },
    lfsFiles: (objects) => downloadLfs(objects, { ...fetcher, remote }),
    lfsRemedy: "The repository's own Git LFS storage lacks their content. Run `git lfs push --all origin`.",
    close: () => fetcher.cache.release(),
  };
}
