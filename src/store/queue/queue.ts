import type { Expression, SqlBool } from 'kysely';
import type { Database } from '../schema.ts';

/** The columns of a run's row that the queue needs. */
export interface QueueEntry {
  id: string;
  lane: string;
  repository_id: number;
  quick: number;
}

/** A run that the queue has handed out. */
export interface QueueClaim {
  runId: string;
  /** Aborts once the queue may hand the run to another worker. */
  lost: AbortSignal;
  /** Gives the claim up. `handBack` is for a run that was neither removed nor released, and is to be handed out again. */
  drop(options: { handBack: boolean }): Promise<void>;
}

/** Which runs a worker will take. */
export interface QueueFilter {
  quick: boolean;
  /** Repositories whose turn it is not. */
  skipRepositories: number[];
}

/**
 * Hands out run ids: in order and one at a time within a concurrency group, and again after a crash until they are
 * removed. A method that takes a transaction commits with the caller's own rows.
 */
export interface Queue {
  /** How often to look for runs that nothing in this process has announced. */
  readonly pollMs: number;
  send(transaction: Database, entries: QueueEntry[]): Promise<void>;
  remove(transaction: Database, runId: string): Promise<void>;
  /** Puts back a run that was handed out. It stays at the front of its concurrency group. */
  release(transaction: Database, runId: string, delayMs: number): Promise<void>;
  /** Makes a released run due. */
  makeDue(transaction: Database, runId: string): Promise<void>;
  /** Lets a run that is not handed out take a quick worker slot. It keeps its turn in its concurrency group. */
  makeQuick(transaction: Database, runId: string): Promise<void>;
  /** In a query of `runs`: whether a worker has the run. One whose worker died is still `running`, but is not held. */
  held(): Expression<SqlBool>;
  take(wanted: QueueFilter): Promise<QueueClaim | undefined>;
}
