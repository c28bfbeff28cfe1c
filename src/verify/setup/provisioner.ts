import { randomUUID } from 'node:crypto';
import { cp, lstat, realpath, rename } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { z } from 'zod';
import type { Place } from '../../sandbox/sandbox.ts';
import type { Checkout } from '../../workspace/checkout.ts';
import { removeTree } from '../../workspace/remove-tree.ts';
import type { Ecosystem, Install, Link, SetupStep } from '../detect/ecosystem.ts';
import type { Project } from '../detect/project.ts';
import type { Recipe } from '../detect/recipe.ts';
import { quote } from '../detect/shell.ts';
import type { State } from '../evidence.ts';
import type { Session } from '../session.ts';
import { Network, type Trust } from './network.ts';
import { isBroken, type SetupRun, setupRun } from './setup-run.ts';
import type { Machine } from './toolchains.ts';

const SETUP_TIMEOUT_MS = 30 * 60_000;

const installed = setupRun.extend({ outputs: z.array(z.string()) });

/** Why a set-up command runs. */
export interface Occasion {
  state: State;
  trust: Trust;
  repeat?: boolean;
}

/** The tree whose manifests say what to install. */
export interface Source extends Occasion {
  commit: string;
  project: Project;
  recipe: Recipe;
}

/** The outcome of one install. */
export interface Dependencies extends SetupRun {
  id: string;
  layers: { source: string; output: string }[];
}

export function scriptOf({ prelude }: Link, script: string): string {
  return [...prelude.map((statement) => `${statement} || exit`), script].join('\n');
}

/** Gives checkouts their third-party code from the cache, then links each one's own code. */
export class Provisioner {
  readonly #session: Session;
  readonly #machine: Machine;
  readonly #base: Source;
  readonly #network: Network;
  readonly #installs = new Map<string, Promise<Dependencies>>();

  constructor(session: Session, machine: Machine, base: Source) {
    this.#session = session;
    this.#machine = machine;
    this.#base = base;
    this.#network = new Network(session);
  }

  /** Installs what is not cached, up to the first install that breaks. Without fixed paths nothing can be shared. */
  async dependencies(source: Source): Promise<Dependencies[]> {
    const all: Dependencies[] = [];
    if (!this.#session.bench.sandbox.confined) return all;
    for (const ecosystem of source.recipe.ecosystems) {
      if (ecosystem.install && !all.some(isBroken)) all.push(await this.#once(source, ecosystem, ecosystem.install));
    }
    return all;
  }

  /** Returns the commands that it took, up to the first that broke. */
  async provision(checkout: Checkout, source: Source, occasion: Occasion, link: SetupStep[]): Promise<SetupRun[]> {
    const { ecosystems } = source.recipe;
    const { place } = checkout;
    const dependencies = await this.dependencies(source);
    const runs: SetupRun[] = dependencies.map(({ id, layers, ...run }) => run);
    for (const { source, output } of dependencies.flatMap(({ layers }) => layers)) {
      const at = locate(output, place);
      if (!place.layers.some((layer) => layer.at === at)) place.layers.push({ source, at });
    }
    Object.assign(place.env, this.#environment(place, ecosystems));

    const pending = this.#session.bench.sandbox.confined ? [] : ecosystems;
    for (const ecosystem of pending) {
      if (!ecosystem.install || runs.some(isBroken)) continue;
      runs.push(await this.#install(checkout, occasion, ecosystem, ecosystem.install));
    }
    for (const step of link) {
      if (!runs.some(isBroken)) runs.push(await this.#step(place, step, occasion, ecosystems));
    }
    Object.assign(place.env, ...ecosystems.map(({ offline }) => offline), this.#session.config.env);
    return runs;
  }

  /** Takes back what `provision` gave a checkout. Copies are removed from inside the sandbox, where no link leads out. */
  async withdraw({ place }: Checkout): Promise<void> {
    const { bench, signal } = this.#session;
    const inside = bench.sandbox.inside(place);
    const folders = place.layers
      .splice(0)
      .map(({ at }) =>
        quote(at.startsWith(place.home) ? inside.home + at.slice(place.home.length) : relative(place.dir, at)),
      );
    for (const name of Object.keys(place.env)) delete place.env[name];
    if (folders.length === 0) return;
    await bench.sandbox.run({ place, script: `rm -rf -- ${folders.join(' ')}`, timeoutMs: SETUP_TIMEOUT_MS, signal });
    await removeTree(join(place.state, 'layers'));
  }

  /**
   * A change shares the base's install if their manifests agree. Otherwise its install runs beside unmerged code, and
   * is kept for that very tree alone.
   */
  async #once(source: Source, ecosystem: Ecosystem, install: Install): Promise<Dependencies> {
    const { repository, config, bench } = this.#session;
    const identity = (one?: Install) => JSON.stringify(one && [one.script, one.inputs]);
    const onBase = this.#base.recipe.ecosystems.find(({ name }) => name === ecosystem.name);
    if (source !== this.#base && onBase?.install && identity(onBase.install) === identity(install)) {
      return this.#once(this.#base, onBase, onBase.install);
    }
    const owner = source === this.#base ? 'merged' : await repository.treeOf(source.commit);
    const versions = this.#machine.found.map(({ name, version }) => [name, version]);
    const key = this.#session.cacheKey(
      'dependencies',
      owner,
      identity(install),
      versions,
      config.env,
      bench.registries,
    );
    const work = this.#installs.get(key) ?? this.#session.track(this.#fetch(key, source, ecosystem, install));
    this.#installs.set(key, work);
    return work;
  }

  async #fetch(key: string, source: Source, ecosystem: Ecosystem, install: Install): Promise<Dependencies> {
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
    return this.#session.inCheckout(source.commit, async (checkout) => {
      const { place } = checkout;
      Object.assign(place.env, this.#environment(place, source.recipe.ecosystems));
      const result = await this.#install(checkout, source, ecosystem, install);
      if (isBroken(result)) return { ...result, id: '', layers: [] };
      const made = await Promise.all(install.outputs.map((output) => isRealFolder(locate(output, place))));
      const outputs = install.outputs.filter((_, index) => made[index]);
      // Unless a blocked host explains a lesser install, the next run should try for the full one again.
      const lasting = result.caveat && result.hosts.blocked.length === 0 ? this.#session.cacheKey(randomUUID()) : key;
      const entry = await cache.put(lasting, { ...result, outputs }, async (dir) => {
        for (const [index, output] of outputs.entries()) await move(locate(output, place), join(dir, String(index)));
      });
      return withLayers(entry.value, entry.id, entry.dir);
    });
  }

  async #install(checkout: Checkout, occasion: Occasion, ecosystem: Ecosystem, install: Install) {
    const { repository } = this.#session;
    const edits = await Promise.all(
      Object.entries(install.replaced ?? {}).map(async ([path, content]) => ({
        path,
        mode: '100644',
        oid: await repository.writeBlob(content),
      })),
    );
    const tree = await checkout.snapshot();
    await checkout.restore(await repository.editTree(tree, edits));
    const step = { command: install.command, script: install.script, cwd: '', prelude: [], network: true };
    let result = await this.#step(checkout.place, step, occasion, [ecosystem]);
    if (install.fallback && result.run.outcome === 'failed' && (await this.#mayFallBack(occasion))) {
      const { command, caveat } = install.fallback;
      const lesser = await this.#step(checkout.place, { ...step, command, script: command }, occasion, [ecosystem]);
      if (!isBroken(lesser))
        result = {
          ...lesser,
          hosts: { ...result.hosts, reached: [...result.hosts.reached, ...lesser.hosts.reached] },
          caveat,
        };
    }
    await checkout.restore(tree);
    return result;
  }

  /** A change gets no allowance that its base did not need. */
  async #mayFallBack({ trust }: Occasion): Promise<boolean> {
    return trust.merged || (await trust.baseSetup()).some(({ caveat }) => caveat);
  }

  async #step(
    place: Place,
    step: SetupStep,
    { state, trust, repeat }: Occasion,
    ecosystems: Ecosystem[],
  ): Promise<SetupRun> {
    const label = { state, name: 'setup', kind: 'setup', command: step.command, ...(repeat && { repeat }) } as const;
    const command = { place, script: scriptOf(step, step.script ?? step.command), timeoutMs: SETUP_TIMEOUT_MS };
    const result = step.network
      ? await this.#network.connect(ecosystems, trust, command, (online) => this.#session.execute(label, online))
      : await this.#session.execute(label, command);
    await this.#session.announce(result);
    return result;
  }

  #environment(place: Place, ecosystems: Ecosystem[]): Record<string, string> {
    const inside = this.#session.bench.sandbox.inside(place);
    const variables = ecosystems.flatMap(({ env }) => Object.entries(env));
    const path = ecosystems.flatMap(({ path }) => path.map((folder) => locate(folder, inside)));
    return {
      ...Object.fromEntries(
        variables.map(([name, value]) => [name, value.startsWith('~/') ? locate(value, inside) : value]),
      ),
      ...this.#machine.env,
      PATH: [...path, this.#machine.path].join(':'),
      ...this.#session.config.env,
    };
  }
}

function locate(path: string, { dir, home }: { dir: string; home: string }): string {
  return path.startsWith('~/') ? join(home, path.slice(2)) : join(dir, path);
}

/** An install may have left a link here, or on the way here, that leads to the host's own files. */
async function isRealFolder(path: string): Promise<boolean> {
  const real = await realpath(path).catch(() => undefined);
  return real === path && (await lstat(path)).isDirectory();
}

async function move(from: string, to: string): Promise<void> {
  try {
    await rename(from, to);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EXDEV') throw error;
    await cp(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
  }
}
