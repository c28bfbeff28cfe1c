import { randomUUID } from 'node:crypto';
import { cp, lstat, realpath, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { type Install, installNotes, type Project } from '../ecosystems/shared/project.ts';
import { MachineFault } from '../sandbox/machine-fault.ts';
import type { InstallSource } from './install-source.ts';
import { isBroken, type SetupRun, setupRun } from './runs.ts';
import type { Session } from './session.ts';
import { locate, type SetupCommands } from './setup-commands.ts';
import type { HostToolchains } from './toolchains.ts';

const installed = setupRun.extend({ outputs: z.array(z.string()) });

/** The outcome of one install. */
export interface Installed extends SetupRun {
  id: string;
  layers: { source: string; output: string }[];
}

/** The toolchains that an install is made with, and what runs it with them. */
export interface InstallTools {
  host: HostToolchains;
  commands: SetupCommands;
}

/** Each session's installs by their keys. Several environments of one base may be tried, and share what they can. */
const begun = new WeakMap<Session, Map<string, Promise<Installed>>>();

/** Installs third-party packages once, and keeps them in the cache. */
export class Installs {
  readonly #session: Session;
  readonly #toolsFor: (project: Project) => Promise<InstallTools>;
  readonly #base: InstallSource;
  readonly #installs: Map<string, Promise<Installed>>;

  constructor(session: Session, toolsFor: (project: Project) => Promise<InstallTools>, base: InstallSource) {
    this.#session = session;
    this.#toolsFor = toolsFor;
    this.#base = base;
    this.#installs = begun.get(session) ?? new Map();
    begun.set(session, this.#installs);
  }

  /** Installs what is not cached, up to the first install that breaks. Without fixed paths nothing can be shared. */
  async ensure(source: InstallSource): Promise<Installed[]> {
    const all: Installed[] = [];
    if (!this.#session.executionHost.sandbox.fixedPaths) return all;
    for (const project of source.environment.projects) {
      if (project.install && !all.some(isBroken)) all.push(await this.#once(source, project, project.install));
    }
    return all;
  }

  /**
   * A change shares the base's install if their manifests agree. Otherwise its install runs beside unmerged code, and
   * is kept for that very tree alone.
   */
  async #once(source: InstallSource, project: Project, install: Install): Promise<Installed> {
    const { repository, executionHost } = this.#session;
    const identity = (one?: Install) => JSON.stringify(one && [one.script, one.inputs]);
    const onBase = this.#base.environment.projects.find(({ name }) => name === project.name);
    const isBase = source.commit === this.#base.commit;
    if (!isBase && onBase?.install && identity(onBase.install) === identity(install)) {
      return this.#once(this.#base, onBase, onBase.install);
    }
    const owner = isBase ? 'merged' : await repository.treeId(source.commit);
    // A virtual environment links to the very path of its interpreter.
    const { host } = await this.#toolsFor(project);
    const versions = [host.found.map(({ name, version }) => [name, version]), host.path, host.env];
    const key = this.#session.cacheKey(
      'dependencies',
      owner,
      identity(install),
      versions,
      source.environment.env,
      executionHost.registries,
    );
    const known = this.#installs.get(key);
    if (known) return known;
    const work = this.#session.track(this.#fetch(key, source, project, install));
    this.#installs.set(key, work);
    work.catch((error) => error instanceof MachineFault && this.#installs.delete(key));
    return work;
  }

  async #fetch(key: string, source: InstallSource, project: Project, install: Install): Promise<Installed> {
    const { cache } = this.#session;
    const withLayers = ({ outputs, ...rest }: z.infer<typeof installed>, id: string, dir: string) => ({
      ...rest,
      id,
      layers: outputs.map((output, index) => ({ output, source: join(dir, String(index)) })),
    });
    const hit = await cache.get(key, installed);
    if (hit) {
      const value = { ...hit.value, run: { ...hit.value.run, cached: true } };
      await this.#session.announce(value);
      return withLayers(value, hit.id, hit.dir);
    }
    const { commands } = await this.#toolsFor(project);
    return this.#session.inCheckout(source.state, source.commit, async (checkout) => {
      const { folders } = checkout;
      commands.enter(folders, source.environment);
      const result = await commands.install(checkout, source, project, install);
      if (isBroken(result)) return { ...result, id: '', layers: [] };
      const made = await Promise.all(install.outputs.map((output) => isRealFolder(locate(output, folders))));
      const outputs = install.outputs.filter((_, index) => made[index]);
      // Unless a blocked host explains a lesser install, the next run should try for the full one again.
      const isLesser =
        (result.caveat && result.caveat !== install.unlocked?.caveat) || installNotes(result.log).length > 0;
      const lasting = isLesser && result.hosts.blocked.length === 0 ? this.#session.cacheKey(randomUUID()) : key;
      const entry = await cache.put(lasting, { ...result, outputs }, async (dir) => {
        for (const [index, output] of outputs.entries()) await move(locate(output, folders), join(dir, String(index)));
      });
      return withLayers(entry.value, entry.id, entry.dir);
    });
  }
}

/** An install may have left a link here, or on the way here, that leads to the host's own files. */
export async function isRealFolder(path: string): Promise<boolean> {
  const real = await realpath(path).catch(() => undefined);
  return real === path && (await lstat(path)).isDirectory();
}

/** Moves a folder, to another file system too. */
export async function move(from: string, to: string): Promise<void> {
  try {
    await rename(from, to);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EXDEV') throw error;
    await cp(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
  }
}
