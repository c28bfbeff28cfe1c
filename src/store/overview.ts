import { type Expression, sql } from 'kysely';
import type { Database, Tables } from './schema.ts';

export type RunState = Tables['runs']['state'];
/** A run's row, with its cost and the steps that a list of runs shows. */
export type RunRow = NonNullable<Awaited<ReturnType<Overview['run']>>>;

interface RunFilter {
  states: readonly RunState[];
  repositoryId?: number;
  /** Only runs that are older than this one. */
  before?: { id: string; created_at: string };
}

/** What the dashboard reads of single runs. It never writes, and leaves stored JSON as text. */
export class Overview {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  run(id: string) {
    return this.#runs().where('id', '=', id).executeTakeFirst();
  }

  /** A page of runs, newest first. */
  runs({ states, repositoryId, before }: RunFilter, limit: number): Promise<RunRow[]> {
    let query = this.#runs().where('state', 'in', states);
    if (repositoryId !== undefined) query = query.where('repository_id', '=', repositoryId);
    if (before) query = query.where(sql`(created_at, id)`, '<', sql`(${before.created_at}, ${before.id})`);
    return query.orderBy('created_at', 'desc').orderBy('id', 'desc').limit(limit).execute();
  }

  /** The job that last came from each repository, which has its present name. */
  async latestJobs(): Promise<string[]> {
    const rows = await this.#db
      .selectFrom(this.#db.selectFrom('runs').select('repository_id').distinct().as('known'))
      .select(this.#latestJob(sql.ref('known.repository_id')).as('job'))
      .execute();
    return rows.flatMap(({ job }) => job ?? []);
  }

  /** The jobs that came to a run's concurrency group after it. */
  async laterJobs({ lane, created_at }: { lane: string; created_at: string }): Promise<string[]> {
    const query = this.#db.selectFrom('runs').select('job').where('lane', '=', lane);
    return (await query.where('created_at', '>', created_at).execute()).map(({ job }) => job);
  }

  steps(runId: string) {
    const query = this.#db.selectFrom('steps').select(['name', 'result', 'at']);
    return query.where('run_id', '=', runId).orderBy('at').orderBy('name').execute();
  }

  /** Each conversation's length, without its content. */
  conversations(runId: string) {
    return this.#db
      .selectFrom('messages')
      .select(({ fn }) => ['conversation', fn.countAll<number>().as('length')])
      .where('run_id', '=', runId)
      .groupBy('conversation')
      .orderBy('conversation')
      .execute();
  }

  messages(runId: string, conversation: string, from: number, limit: number) {
    return this.#db
      .selectFrom('messages')
      .select(['position', 'entry', 'at'])
      .where((where) => where.and({ run_id: runId, conversation }))
      .where('position', '>=', from)
      .orderBy('position')
      .limit(limit)
      .execute();
  }

  logs(runId: string) {
    const query = this.#db.selectFrom('logs').select(['digest', 'at']);
    return query.where('run_id', '=', runId).orderBy('at').orderBy('digest').execute();
  }

  /** The conversations that changed files. */
  async editors(runId: string): Promise<string[]> {
    const query = this.#db.selectFrom('patches').select('conversation').distinct();
    return (await query.where('run_id', '=', runId).execute()).map(({ conversation }) => conversation);
  }

  #runs() {
    return this.#db
      .selectFrom('runs')
      .selectAll()
      .select(({ selectFrom }) => [
        selectFrom('charges')
          .select(({ fn }) => fn.sum<number>('usd').as('usd'))
          .whereRef('run_id', '=', 'runs.id')
          .as('usd'),
        // Where the title is, for a job that does not carry it.
        selectFrom('steps')
          .select('result')
          .whereRef('run_id', '=', 'runs.id')
          .where('runs.job', 'not like', '%"issue":{%')
          .where('name', 'in', ['pull', 'assignment'])
          .orderBy('name', 'desc')
          .limit(1)
          .as('facts'),
        selectFrom('steps')
          .select('result')
          .whereRef('run_id', '=', 'runs.id')
          .where('name', '=', 'blockers')
          .as('blockers'),
      ]);
  }

  #latestJob(repositoryId: Expression<number>) {
    const query = this.#db.selectFrom('runs').select('job').where('repository_id', '=', repositoryId);
    return query.orderBy('created_at', 'desc').limit(1);
  }
}
