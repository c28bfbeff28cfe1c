import { type Expression, sql } from 'kysely';
import { z } from 'zod';
import type { Database, Tables } from './schema.ts';

const MAX_RUNS_SEARCHED = 20;

export type RunState = Tables['runs']['state'];
/** A run's row, with its cost and the steps that a list of runs shows. */
export type RunRow = NonNullable<Awaited<ReturnType<Overview['run']>>>;

interface RunFilter {
  states: readonly RunState[];
  repositoryId?: number;
  verdict?: string;
  /** Only runs whose question or plan is still open. */
  isWaiting?: boolean;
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
  runs({ states, repositoryId, verdict, isWaiting, before }: RunFilter, limit: number): Promise<RunRow[]> {
    let query = this.#runs().where('state', 'in', states);
    if (repositoryId !== undefined) query = query.where('repository_id', '=', repositoryId);
    if (verdict) query = query.where('verdict', '=', verdict);
    if (isWaiting) query = query.where('id', 'in', this.#openWaits().select('steps.run_id'));
    if (before) query = query.where(sql`(created_at, id)`, '<', sql`(${before.created_at}, ${before.id})`);
    return query.orderBy('created_at', 'desc').orderBy('id', 'desc').limit(limit).execute();
  }

  /** The `waiting` record that a run left, for as long as nobody has acted on it. */
  openWait(runId: string) {
    return this.#openWaits().select(['number', 'record']).where('steps.run_id', '=', runId).executeTakeFirst();
  }

  async countOpenWaits(repositoryId?: number): Promise<number> {
    const waits = await this.#openWaits().select('runs.repository_id').execute();
    return waits.filter((wait) => repositoryId === undefined || wait.repository_id === repositoryId).length;
  }

  /** The runs that did something about the same issue or pull request, before or after a run, the nearest first. */
  related(run: RunRow, side: 'before' | 'after', limit: number): Promise<RunRow[]> {
    const { number } = z.object({ number: z.number() }).parse(JSON.parse(run.job));
    // A quick job, such as a cancel, is in a concurrency group of its own.
    const numbers = [number, run.pull].filter(Boolean);
    return this.#runs()
      .where('repository_id', '=', run.repository_id)
      .where('state', '!=', 'ignored')
      .where(sql`(created_at, id)`, side === 'before' ? '<' : '>', sql`(${run.created_at}, ${run.id})`)
      .where((eb) =>
        eb.or([eb('lane', '=', run.lane), ...numbers.map((one) => eb('job', 'like', `%"number":${one},%`))]),
      )
      .orderBy('created_at', side === 'before' ? 'desc' : 'asc')
      .limit(limit)
      .execute();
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

  /** A repository's latest step that is evidence and lists an environment. Only its last runs with a verdict are searched. */
  lastEnvironmentStep(repositoryId: number) {
    const judged = this.#db
      .selectFrom('runs')
      .select('id')
      .where('repository_id', '=', repositoryId)
      .where('verdict', 'is not', null);
    return this.#db
      .selectFrom('steps')
      .select(['run_id', 'result', 'at'])
      .where('run_id', 'in', judged.orderBy('created_at', 'desc').limit(MAX_RUNS_SEARCHED))
      .where('result', 'like', '{"version":1,%"environment":[%')
      .orderBy('at', 'desc')
      .limit(1)
      .executeTakeFirst();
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

  /** A run that waits has ended, so its row never changes. Its `parked` step holds the same time as its `waiting` record. */
  #openWaits() {
    return this.#db
      .selectFrom('runs')
      .innerJoin('steps', 'steps.run_id', 'runs.id')
      .innerJoin('pull_records', 'pull_records.repository_id', 'runs.repository_id')
      .where((where) => where.and({ 'runs.state': 'parked', 'steps.name': 'parked', 'pull_records.kind': 'waiting' }))
      .where('pull_records.record', 'like', sql<string>`'%"at":' || steps.result || '%'`);
  }

  #latestJob(repositoryId: Expression<number>) {
    const query = this.#db.selectFrom('runs').select('job').where('repository_id', '=', repositoryId);
    return query.orderBy('created_at', 'desc').limit(1);
  }
}
