// What compilers made of the project itself on the base, so that other trees compile only what differs. A change's
// commands see it as a layer, and what they write there is dropped with their checkout.
import { join, posix } from 'node:path';
import { z } from 'zod';
import type { CompilerCache } from '../ecosystems/shared/project.ts';
import { MachineFault } from '../sandbox/machine-fault.ts';
import type { Layer, SandboxFolders } from '../sandbox/sandbox.ts';
import { quote } from '../text/quote.ts';
import type { Environment } from './environment.ts';
import { type Installed, isRealFolder, move } from './installs.ts';
import type { Session } from './session.ts';
import { locate, SETUP_TIMEOUT_MS } from './setup-commands.ts';

const COPIES = '.patchproof-compiled';

/** The compilers' caches of one environment. */
export interface CompilerCaches {
  layers(folders: SandboxFolders): Layer[];
  /** Keeps what a run of the base has added to them, unless an earlier base's is kept. */
  keep(folders: SandboxFolders): Promise<void>;
}

/**
 * To be called before the checkout is made: Cargo takes a source for unchanged if it is older than what was built. A separate
 * `job` has caches of its own, since it compiles with other options.
 */
export async function openCompilerCaches(
  session: Session,
  { projects }: Environment,
  dependencies: Installed[],
  job: string | undefined,
): Promise<CompilerCaches> {
  const { sandbox } = session.executionHost;
  const caches = sandbox.fixedPaths ? projects.flatMap(({ compilerCache }) => compilerCache ?? []) : [];
  if (caches.length === 0) return { layers: () => [], keep: async () => {} };
  const owners = dependencies.map(({ id }) => id).concat(job ?? []);
  const key = session.cacheKey('compiled', caches, owners);
  const kept = await session.cache.get(key, z.null());
  const since = Math.floor(Date.now() / 1000);
  return {
    layers: (folders) =>
      kept ? caches.map(({ folder }, at) => ({ source: join(kept.dir, String(at)), at: locate(folder, folders) })) : [],
    async keep(folders) {
      if (kept) return;
      const inside = sandbox.inside(folders);
      const script = caches
        .map((cache, at) =>
          copyNew(cache, locate(cache.folder, inside), posix.join(inside.home, COPIES, `${at}`), since),
        )
        .join(' && ');
      // They only save time, so a disk that is too small for the copy stops nothing.
      const copied = await sandbox
        .run({ folders, script, timeoutMs: SETUP_TIMEOUT_MS, signal: session.signal })
        .catch((error) => (error instanceof MachineFault ? undefined : Promise.reject(error)));
      const copies = caches.map((_, at) => join(folders.home, COPIES, String(at)));
      if (copied?.exitCode !== 0 || (await Promise.all(copies.map(isRealFolder))).includes(false)) return;
      await session.cache.put(key, null, async (dir) => {
        for (const [at, copy] of copies.entries()) await move(copy, join(dir, String(at)));
      });
    },
  };
}

/** A command that copies the files of a cache that are newer than `since`, in seconds. The rest belong to the install. */
function copyNew({ parts = ['*'], prune = 'true' }: CompilerCache, from: string, to: string, since: number): string {
  const wanted = parts.map((part) => `-path ${quote(`./${part}`)}`).join(' -o ');
  const copy = `find . -type f -newermt @${since} \\( ${wanted} \\) -exec cp -a --parents -t ${quote(to)} {} +`;
  return `mkdir -p ${quote(to)} && if cd ${quote(from)}; then ${prune} && ${copy}; fi`;
}
