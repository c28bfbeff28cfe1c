import { setTimeout as sleep } from 'node:timers/promises';
import { type Expression, type SqlBool, sql } from 'kysely';
import { fromKysely, type JobAttempt, type PgBoss } from 'pg-boss';
import { LeaseLost } from '../lease.ts';
import type { Queue, QueueClaim, QueueEntry, QueueFilter } from '../queue/queue.ts';
import type { Database } from '../schema.ts';

const NAME = 'runs';
const DAY_S = 24 * 60 * 60;

/**
 * The queue's settings. pg-boss hands a run out for as long as it is there, since giving it up is the worker's
 * decision.
 */
const OPTIONS = {
  policy: 'key_strict_fifo',
  retryLimit: 2 ** 30,
  expireInSeconds: 14 * DAY_S,
  retentionSeconds: 3650 * DAY_S,
};

/**
 * The queue on PostgreSQL. A run is the pg-boss job of the same id: its concurrency group is the job's key, its
 * repository the job's group, and a quick run has priority 1.
 */
export class BossQueue implements Queue {
  readonly pollMs = 500;
  readonly #boss: PgBoss;
  readonly #leaseSeconds: number;

  private constructor(boss: PgBoss, leaseSeconds: number) {
    this.#boss = boss;
    this.#leaseSeconds = leaseSeconds;
  }

  static async open(boss: PgBoss, leaseSeconds: number): Promise<BossQueue> {
    await boss.createQueue(NAME, OPTIONS);
    // This fills pg-boss's cache of queues, which it would otherwise do in the middle of a delivery's transaction.
    await boss.findJobs(NAME, { key: 'none' });
    return new BossQueue(boss, leaseSeconds);
  }

  async send(transaction: Database, entries: QueueEntry[]): Promise<void> {
    const jobs = entries.map(({ id, lane, repository_id, quick }) => ({
      id,
      singletonKey: lane,
      group: { id: String(repository_id) },
      priority: quick,
      heartbeatSeconds: this.#leaseSeconds,
    }));
    const taken = await this.#boss.insert(NAME, jobs, { db: fromKysely(transaction), returnId: true });
    if (taken?.length !== jobs.length) throw new Error('pg-boss did not take every run.');
  }

  async remove(transaction: Database, runId: string): Promise<void> {
    await this.#boss.deleteJob(NAME, runId, { db: fromKysely(transaction) });
  }

  /** A release is a failure to pg-boss, because only a job that waits for a retry holds up those behind it. */
  async release(transaction: Database, runId: string, delayMs: number): Promise<void> {
    await this.#boss.fail(NAME, runId, undefined, { db: fromKysely(transaction) });
    if (delayMs > 0) await this.#makeDue(transaction, runId, delayMs);
  }

  makeDue(transaction: Database, runId: string): Promise<void> {
    return this.#makeDue(transaction, runId, 0);
  }

  async makeQuick(transaction: Database, id: string): Promise<void> {
    await this.#boss.update(NAME, undefined, { id, priority: 1, db: fromKysely(transaction) });
  }

  held(): Expression<SqlBool> {
    return sql`(select state = 'active' from pgboss.job where name = ${NAME} and id = runs.id::uuid)`;
  }

  async take({ quick, skipRepositories }: QueueFilter): Promise<QueueClaim | undefined> {
    const priority = Number(quick);
    const wanted = { minPriority: priority, maxPriority: priority, ignoreGroups: skipRepositories.map(String) };
    const [job] = await this.#boss.fetch(NAME, wanted);
    if (!job) return undefined;
    const attempt = { id: job.id, retryCount: job.retryCount };
    const [lost, dropped] = [new AbortController(), new AbortController()];
    this.#renew(attempt, (job.heartbeatSeconds ?? this.#leaseSeconds) * 1000, lost, dropped.signal);
    const drop = async ({ handBack }: { handBack: boolean }) => {
      dropped.abort();
      // If the database is away, the lease runs out to the same effect.
      if (handBack) await this.#boss.fail(NAME, attempt).catch(() => undefined);
    };
    return { runId: job.id, lost: lost.signal, drop };
  }

  /**
   * Renews the lease until it is dropped. A worker that cannot renew it lets go a little before the others may think it
   * dead.
   */
  async #renew(attempt: JobAttempt, leaseMs: number, lost: AbortController, dropped: AbortSignal): Promise<void> {
    const deadline = setTimeout(() => lost.abort(new LeaseLost()), leaseMs * 0.9);
    dropped.addEventListener('abort', () => clearTimeout(deadline));
    const over = AbortSignal.any([lost.signal, dropped]);
    while (await sleep(leaseMs / 5, true, { signal: over }).catch(() => false)) {
      const touched = await this.#boss.touch(NAME, attempt).catch(() => undefined);
      if (touched?.affected === 0) lost.abort(new LeaseLost());
      else if (touched && !over.aborted) deadline.refresh();
    }
  }

  async #makeDue(transaction: Database, id: string, delayMs: number): Promise<void> {
    // An interval, since the database's clock is the one that counts.
    const startAfter = `${Math.ceil(delayMs)} milliseconds`;
    await this.#boss.update(NAME, undefined, { id, startAfter, db: fromKysely(transaction) });
  }
}
