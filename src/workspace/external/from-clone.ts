import { existsSync, globSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { GITLINK_MODE, Repository } from '../repository.ts';
import { lfsObjectPath } from './lfs-pointers.ts';
import type { ExternalSources } from './sources.ts';
import { createFetcher, type FetchHost, fetchPublic } from './submodule-fetch.ts';

/** A user's clone. */
export interface Clone {
  /** What its worktrees share. */
  repository: Repository;
  /** This worktree's own git folder, and its files. */
  gitDir: string;
  root: string;
  origin: string | undefined;
}

/** Takes the external content that a user's clone already has. A submodule that it lacks is fetched if it is public. */
export function cloneSources(clone: Clone, bases: string[], host: FetchHost, signal: AbortSignal): ExternalSources {
  const { gitDir } = clone.repository;
  const fetcher = createFetcher(host, `local-${gitDir}`, signal);
  let modules: Promise<string[]> | undefined;
  return {
    bases,
    origin: clone.origin,
    async submodule(commit, url) {
      modules ??= findModules(clone);
      for (const module of await modules) {
        if (await new Repository(module).resolve(commit).catch(() => undefined)) return join(module, 'objects');
      }
      return fetchPublic(fetcher, commit, url, 'Run `git submodule update --init --recursive` first.');
    },
    async lfsFiles(objects) {
      const files = objects.map(({ oid }) => [oid, join(gitDir, 'lfs/objects', lfsObjectPath(oid))] as const);
      return new Map(files.filter(([, file]) => existsSync(file)));
    },
    lfsRemedy: 'This clone lacks their content. Run `git lfs fetch origin BASE HEAD` with the two revisions first.',
    close: () => fetcher.cache.release(),
  };
}

/** The git folders of a clone's submodules: those that git keeps in its own folder, and those that lie among the files. */
async function findModules({ repository, gitDir, root }: Clone): Promise<string[]> {
  const kept = [...new Set([gitDir, repository.gitDir])].flatMap((cwd) =>
    globSync('modules/**/HEAD', { cwd, exclude: ['**/objects/??'] }).map((head) => join(cwd, dirname(head))),
  );
  const entries = await new Repository(gitDir).entries('HEAD').catch(() => []);
  const amongFiles = entries.flatMap(({ mode, path }) => (mode === GITLINK_MODE ? join(root, path, '.git') : []));
  return [...kept, ...amongFiles].filter((folder) => existsSync(join(folder, 'objects')));
}
