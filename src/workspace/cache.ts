import { randomUUID } from 'node:crypto';
import { lstat, mkdir, readdir, readFile, rename, rm, rmdir, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { removeTree } from './remove-tree.ts';

const HEARTBEAT_MS = 60_000;
/** A lease that has missed this many heartbeats belongs to a process that died. */
const LEASE_MS = 10 * HEARTBEAT_MS;
/** How long an entry is served. Without a lockfile, the same manifest resolves differently over time. */
const MAX_AGE_MS = 7 * 24 * 3_600_000;

const ENTRY = /^([0-9a-f]+)\.[\w-]{36}$/;
const label = z.object({ created: z.number(), bytes: z.number(), scope: z.string().optional(), value: z.unknown() });

interface CacheEntry<T> {
  /** The entry's name, which differs between two entries even if their keys are equal. */
  id: string;
  /** The folder of its files. Nothing may write here. */
  dir: string;
  value: T;
}

/**
 * One holder's view of a folder of immutable entries that several processes share. An entry appears when its label does,
 * by one rename, and cannot be evicted while anyone holds a lease on it: eviction starts by removing its empty `leases`
 * folder, which both fails if there is a lease and makes taking one fail.
 */
export class Cache {
  readonly #dir: string;
  readonly #limit: number;
  readonly #scope: string | undefined;
  readonly #holder = randomUUID();
  readonly #leases = new Set<string>();
  readonly #heartbeat = setInterval(() => this.#renew(), HEARTBEAT_MS).unref();
  #grown = false;

  /** `scope` names the repository that new entries belong to. */
  constructor(dir: string, limitBytes: number, scope?: string) {
    this.#dir = dir;
    this.#limit = limitBytes;
    this.#scope = scope;
  }

  /** Finds an entry and leases it, so that it stays until `release`. */
  async get<T>(key: string, schema: z.ZodType<T>): Promise<CacheEntry<T> | undefined> {
    for (const id of (await this.#names()).filter((name) => ENTRY.exec(name)?.[1] === key).sort()) {
      const found = await this.#label(id);
      const value = schema.safeParse(found?.value);
      if (!found || !value.success || Date.now() - found.created > MAX_AGE_MS) continue;
      const lease = this.#lease(id);
      if (!(await succeeds(writeFile(lease, '')))) continue;
      this.#leases.add(lease);
      await touch(join(this.#dir, id));
      return { id, dir: join(this.#dir, id, 'files'), value: value.data };
    }
    return undefined;
  }

  /**
   * Adds an entry and leases it until `release`. `fill` puts its files in the folder that it is given, where they stay, so
   * they may hold their own paths.
   */
  async put<T>(key: string, value: T, fill?: (dir: string) => Promise<void>): Promise<CacheEntry<T>> {
    const id = `${key}.${randomUUID()}`;
    const entry = join(this.#dir, id);
    const lease = this.#lease(id);
    await mkdir(join(entry, 'leases'), { recursive: true, mode: 0o700 });
    this.#leases.add(lease);
    try {
      await Promise.all([writeFile(lease, ''), mkdir(join(entry, 'files'))]);
      await fill?.(join(entry, 'files'));
      const bytes = (await diskUsage(join(entry, 'files'))) + JSON.stringify(value).length;
      await writeFile(
        join(entry, 'draft.json'),
        JSON.stringify({ created: Date.now(), bytes, scope: this.#scope, value }),
      );
      await rename(join(entry, 'draft.json'), join(entry, 'label.json'));
    } catch (error) {
      this.#leases.delete(lease);
      await removeTree(entry);
      throw error;
    }
    this.#grown = true;
    await this.#trim();
    return { id, dir: join(this.#dir, id, 'files'), value };
  }

  /** Removes the entries of the scopes that match, which nobody may be using, and the idle ones that name no scope. */
  async purge(matches: (scope: string) => boolean): Promise<void> {
    for (const id of await this.#names()) {
      const scope = (await this.#label(id))?.scope;
      if (scope === undefined) await this.#evict(id);
      else if (matches(scope)) await removeTree(join(this.#dir, id));
    }
  }

  /** Gives up every lease of this holder. */
  async release(): Promise<void> {
    clearInterval(this.#heartbeat);
    await Promise.all([...this.#leases].map((lease) => rm(lease, { force: true })));
    this.#leases.clear();
    if (this.#grown) await this.#trim();
  }

  /** Evicts what is too old or was left half done, then the least recently used until the rest fits. */
  async #trim(): Promise<void> {
    const entries = await Promise.all(
      (await this.#names()).map(async (id) => ({
        id,
        found: await this.#label(id),
        used: await modified(join(this.#dir, id)),
      })),
    );
    let total = entries.reduce((sum, { found }) => sum + (found?.bytes ?? 0), 0);
    for (const { id, found, used } of entries.sort((one, other) => one.used - other.used)) {
      const isWhole = found !== undefined && ENTRY.test(id);
      const isDue = isWhole
        ? total > this.#limit || Date.now() - found.created > MAX_AGE_MS
        : Date.now() - used > LEASE_MS;
      if (isDue && (await this.#evict(id))) total -= found?.bytes ?? 0;
    }
  }

  async #evict(id: string): Promise<boolean> {
    const leases = join(this.#dir, id, 'leases');
    for (const name of await readdir(leases).catch(() => [])) {
      if (Date.now() - (await modified(join(leases, name))) > LEASE_MS) await rm(join(leases, name), { force: true });
    }
    const isFree = await rmdir(leases).then(
      () => true,
      (error: NodeJS.ErrnoException) => error.code === 'ENOENT',
    );
    // Another process may be removing the same entry.
    return isFree && succeeds(removeTree(join(this.#dir, id)));
  }

  #renew(): void {
    for (const lease of this.#leases) void touch(lease);
  }

  #lease(id: string): string {
    return join(this.#dir, id, 'leases', this.#holder);
  }

  async #names(): Promise<string[]> {
    const names = await readdir(this.#dir).catch(() => []);
    // Earlier releases left unfinished entries under names of their own.
    return names.filter((name) => ENTRY.test(name.replace(/^draft-/, '')));
  }

  #label(id: string): Promise<z.infer<typeof label> | undefined> {
    return readFile(join(this.#dir, id, 'label.json'), 'utf8')
      .then((text) => label.parse(JSON.parse(text)))
      .catch(() => undefined);
  }
}

function succeeds(work: Promise<unknown>): Promise<boolean> {
  return work.then(
    () => true,
    () => false,
  );
}

function touch(path: string): Promise<boolean> {
  return succeeds(utimes(path, new Date(), new Date()));
}

async function modified(path: string): Promise<number> {
  return (await lstat(path).catch(() => undefined))?.mtimeMs ?? 0;
}

/** Space on disk, without following links. */
async function diskUsage(path: string): Promise<number> {
  const stats = await lstat(path).catch(() => undefined);
  const names = stats?.isDirectory() ? await readdir(path).catch(() => []) : [];
  const sizes = await Promise.all(names.map((name) => diskUsage(join(path, name))));
  return sizes.reduce((sum, size) => sum + size, (stats?.blocks ?? 0) * 512);
}
