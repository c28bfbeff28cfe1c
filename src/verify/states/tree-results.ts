import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import { z } from 'zod';
import type { SetupStep } from '../../ecosystems/shared/project.ts';
import { digest } from '../../ecosystems/shared/tree.ts';
import type { InstallSource } from '../../environment/install-source.ts';
import { type Check, withPrerequisites } from '../../environment/parts.ts';
import type { Provisioner } from '../../environment/provisioner.ts';
import { isBroken, type SetupRun } from '../../environment/runs.ts';
import type { Session } from '../../environment/session.ts';
import type { HostToolchains } from '../../environment/toolchains.ts';
import type { Attempts } from '../judge/judge.ts';
import { isEnvironmental } from '../judge/outcome.ts';
import { type Attempt, attempt, type CheckResult, checkResult, isSampled, joinSetups } from './result.ts';

/** Beside the entry's label, which is read whenever the cache is trimmed and so must stay small. */
const FILE = 'results.json';

const knownCheck = z.object({ first: checkResult, repeat: checkResult.optional() });
const stored = attempt.omit({ checks: true }).extend({ checks: z.record(z.string(), knownCheck) });

/** A check's result, and its repeat if it was red. */
export type KnownCheck = z.infer<typeof knownCheck>;

/** A tree with all that its checks run on. `only` are test files to keep to. */
export interface ProvidedTree {
  source: InstallSource;
  host: HostToolchains;
  provisioner: Provisioner;
  only?: string[] | undefined;
  /** Whether a sample of each suite will do. */
  sample?: boolean;
}

/** What one session knows of one tree in one set-up. */
interface Known {
  /** Whoever needs a check that is running waits for it. */
  turn: LimitFunction;
  /** An entry cannot be overwritten, so the one that replaces it is kept under a key made from its id. */
  nextKey: string;
  cached: z.infer<typeof stored> | undefined;
  /** The results that this session ran or confirmed. */
  settled: z.infer<typeof stored>;
}

const sessions = new WeakMap<Session, Map<string, Known>>();

/**
 * The results of a tree as a base, check by check. They are kept by the tree and not the commit, so those of a change's
 * head serve once it is merged.
 */
export class TreeResults {
  readonly #session: Session;
  readonly #known: Known;
  readonly #checks: Check[];
  readonly #installs: SetupRun[];

  private constructor(session: Session, known: Known, checks: Check[], installs: SetupRun[]) {
    this.#session = session;
    this.#known = known;
    this.#checks = checks;
    this.#installs = installs;
  }

  /** Gives `work` the results of a tree that is set up by `link`, once no other work of the session has them. */
  static async use<T>(
    session: Session,
    { source, host, provisioner, only }: ProvidedTree,
    { checks, link }: { checks: Check[]; link: SetupStep[] },
    work: (results: TreeResults) => Promise<T>,
  ): Promise<T> {
    const { projects, separate, services, env } = source.environment;
    const installs = await provisioner.installs.ensure(source);
    const setup = projects.map(({ install, path, env, offline }) => [install, path, env, offline]);
    const tree = await session.repository.treeId(source.commit);
    const ids = installs.map(({ id }) => id);
    for (const [job, own] of Map.groupBy(checks, ({ separate, job }) => separate && job)) {
      const apart = job && (await provisioner.forJob(job, own, source));
      if (apart) ids.push(...(await apart.provisioner.installs.ensure(apart.source)).map(({ id }) => id));
    }
    const toolchains = [host.found, host.path, host.env];
    const key = session.cacheKey('results', tree, setup, ids, separate, link, services, env, toolchains, only);
    const all = sessions.get(session) ?? new Map<string, Known>();
    const settled = { setup: [], rewrote: [], checks: {} };
    const known = all.get(key) ?? { turn: pLimit(1), nextKey: key, cached: undefined, settled };
    sessions.set(session, all.set(key, known));
    return known.turn(async () => {
      await load(session, known);
      return work(new TreeResults(session, known, checks, installs));
    });
  }

  /** Forgets those of these checks' results that are only samples. */
  dropSamples(checks: Check[]): void {
    for (const key of checks.map(({ name }) => this.#key(name)))
      for (const known of [this.#known.settled.checks, this.#known.cached?.checks ?? {}])
        if (isSampled(known[key]?.first)) delete known[key];
  }

  isSettled(check: Check): boolean {
    return this.#key(check.name) in this.#known.settled.checks;
  }

  /** Whether it has a result that this session has yet to confirm. */
  isCached(check: Check): boolean {
    return !this.isSettled(check) && this.#key(check.name) in (this.#known.cached?.checks ?? {});
  }

  attempts(checks: Check[]): Attempts {
    const { settled, cached } = this.#known;
    const known = checks.flatMap(
      ({ name }) => settled.checks[this.#key(name)] ?? cached?.checks[this.#key(name)] ?? [],
    );
    const repeats = known.flatMap(({ repeat }) => repeat ?? []);
    return [
      { ...settled, checks: known.map(({ first }) => first) },
      repeats.length > 0 ? { setup: [], rewrote: [], checks: repeats } : undefined,
    ];
  }

  /** Settles a cached result, as `update` leaves it. */
  async confirm(name: string, update: (known: KnownCheck) => KnownCheck): Promise<void> {
    const { settled, cached } = this.#known;
    const old = cached?.checks[this.#key(name)];
    if (!cached || !old) return;
    const { first, repeat } = update({ first: fromCache(old.first), repeat: old.repeat && fromCache(old.repeat) });
    const setup = Object.keys(settled.checks).length === 0 ? cached.setup.map(fromCache) : [];
    if (setup.length > 0) Object.assign(settled, { setup, rewrote: cached.rewrote });
    settled.checks[this.#key(name)] = { first, repeat };
    // The installs have been announced already.
    for (const result of [...setup.slice(this.#installs.length), first, repeat])
      if (result?.run.cached) await this.#session.announce(result);
  }

  /** Settles an attempt's results, and stores those that the tree alone decided. */
  async add(first: Attempt, repeat?: Attempt): Promise<void> {
    const { settled, cached } = this.#known;
    const ran = first.checks.filter(({ run }) => run.outcome !== 'not-run');
    if (ran.length === 0) return;
    const setup = first.setup.filter((one) => !isBroken(one));
    Object.assign(settled, joinSetups({ setup, rewrote: first.rewrote }, settled));
    const again = (name: string) => repeat?.checks.find(({ run }) => run.name === name);
    const isCacheable = (name: string) =>
      [...first.checks, ...(repeat?.checks ?? [])]
        .filter(({ run }) => withPrerequisites(this.#checks, [name]).some((check) => check.name === run.name))
        .every(isDecidedByTree);
    const kept = { ...cached?.checks };
    for (const result of ran) {
      const { name } = result.run;
      settled.checks[this.#key(name)] = { first: result, repeat: again(name) };
      if (isCacheable(name)) kept[this.#key(name)] = { first: result, repeat: again(name) };
      else delete kept[this.#key(name)];
    }
    if (!cached && Object.keys(kept).length === 0) return;
    const value = { ...joinSetups(settled, cached ?? settled), checks: kept };
    const entry = await this.#session.cache.put(this.#known.nextKey, null, (dir) =>
      writeFile(join(dir, FILE), JSON.stringify(value)),
    );
    Object.assign(this.#known, { cached: value, nextKey: this.#session.cacheKey('results after', entry.id) });
  }

  #key(name: string): string {
    return digest(withPrerequisites(this.#checks, [name]).map(({ from: _, ...check }) => check));
  }
}

/** Takes up the newest entry. */
async function load(session: Session, known: Known): Promise<void> {
  let newest: string | undefined;
  for (let entry = await session.cache.get(known.nextKey, z.null()); entry; ) {
    newest = entry.dir;
    known.nextKey = session.cacheKey('results after', entry.id);
    entry = await session.cache.get(known.nextKey, z.null());
  }
  if (newest) known.cached = stored.safeParse(JSON.parse(await readFile(join(newest, FILE), 'utf8'))).data;
}

/** Whether another day would give the same result. */
function isDecidedByTree(result: CheckResult): boolean {
  const { run, report } = result;
  return !isEnvironmental(result) && !(run.kind === 'test' && run.outcome === 'failed' && !report?.complete);
}

/** A stored result may be from the days when its tree was a head. */
function fromCache<T extends Pick<CheckResult, 'run'>>(one: T): T {
  return { ...one, run: { ...one.run, state: 'base', cached: true } };
}
