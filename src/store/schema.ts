import type { Generated, Kysely } from 'kysely';

/** How a run ended. These values are stored: `parked` is a run that is waiting for a maintainer. */
export type RunStatus =
  | 'done'
  | 'partial'
  | 'parked'
  | 'blocked'
  | 'failed'
  | 'cancelled'
  | 'out-of-budget'
  /** Nothing was started: the job was a repeat, or not the sender's to ask. */
  | 'ignored';

/** What a postponed run waits for. Only a wait for GitHub has a limit. */
export type WaitingFor = 'github' | 'other';

/**
 * The database's tables. Their names and columns are stored data, and stay as they are. Times are ISO 8601 text, and
 * structured values are JSON text.
 */
export interface Tables {
  deliveries: { id: string; received_at: string };
  runs: {
    id: string;
    /** The run's concurrency group, which stands for a repository's head branch. Runs of one group never overlap. */
    lane: string;
    job: string;
    installation_id: number;
    repository_id: number;
    /** Set once someone has asked for the run to stop. The worker that has it watches for this. */
    cancel_reason: string | null;
    verdict: string | null;
    /** The pull request that the run opened, pushed to or reviewed. */
    pull: number | null;
    state: 'queued' | 'running' | RunStatus;
    reason: string | null;
    /** 1 for a run that needs no model and runs no command. */
    quick: Generated<number>;
    /** How often it was started since it last stored a step or a turn, or was put back in good order. */
    attempts: Generated<number>;
    /** Names the latest start. Only its holder may write to the run. */
    lease: string | null;
    /** The latest start. */
    started_at: string | null;
    /** While it is postponed, when it goes on. `reason` then says what it waits for. */
    due_at: string | null;
    /** The kind of its latest wait. */
    waiting_for: WaitingFor | null;
    /** When its present kind of wait began, unless it has stored a step or a turn since. */
    waiting_since: string | null;
    created_at: string;
    ended_at: string | null;
  };
  /** Only in SQLite. In PostgreSQL, pg-boss holds the queue. */
  queue: { position: Generated<number>; run_id: string; lane: string; quick: number; due_at: string };
  steps: { run_id: string; name: string; result: string; at: string };
  messages: { run_id: string; conversation: string; position: number; entry: string; at: string };
  patches: { id: Generated<number>; run_id: string; conversation: string; patch: Buffer };
  charges: { id: Generated<number>; run_id: string; charge: string; usd: number; at: string };
  /** One row for each run that counts against a repository's daily cap. */
  allowances: { run_id: string; repository_id: number; taken_at: string };
  pull_records: { repository_id: number; number: number; kind: string; record: string };
  logs: { run_id: string; digest: string; log: string; at: string };
  memories: { repository_id: number; id: string; entry: string; at: string };
  /**
   * Watermarks, which are times by name: how far a periodic job has come, or when a repository was last seen private or
   * public.
   */
  marks: { name: string; at: string };
}

/** The present time, as it is stored. */
export const now = () => new Date().toISOString();
/** The time that many milliseconds from now, as it is stored. */
export const inMs = (ms: number) => new Date(Date.now() + ms).toISOString();
export const DAY_MS = 24 * 60 * 60_000;

export type Database = Kysely<Tables>;
