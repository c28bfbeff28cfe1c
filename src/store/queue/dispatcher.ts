import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '../schema.ts';
import { repositoriesInTurn } from './fairness.ts';
import type { Queue, QueueClaim } from './queue.ts';

/** Quick runs have worker slots of their own, so that a cancel never waits for the work that it is to stop. */
const QUICK_SLOTS = 4;
/** A worker slot rests after a fault, which would most likely come again at once. */
const REST_MS = 1000;

interface Worker {
  concurrency: number;
  /** While this is false, long runs are left to other workers. */
  hasRoom?(): boolean;
  /** Works on a run, and must end, move, postpone or interrupt it. If it rejects instead, the run is handed out again. */
  handle(runId: string, lost: AbortSignal): Promise<void>;
  onError(error: unknown, runId?: string): void;
}

/** Fills this process's worker slots from the queue. */
export class Dispatcher {
  readonly #db: Database;
  readonly #queue: Queue;
  readonly #busy = { quick: new Set<Promise<void>>(), long: new Set<Promise<void>>() };
  #worker: Worker | undefined;
  #dispatching: Promise<void> | undefined;
  #woken = false;
  #poll: NodeJS.Timeout | undefined;

  constructor(db: Database, queue: Queue) {
    this.#db = db;
    this.#queue = queue;
  }

  /** Starts to hand runs to a worker. */
  work(worker: Worker): void {
    this.#worker = worker;
    this.#poll = setInterval(() => this.wake(), this.#queue.pollMs).unref();
    this.wake();
  }

  /** Looks at the queue soon. A burst of calls leads to one look. */
  wake(): void {
    this.#woken = true;
    this.#dispatching ??= this.#dispatch();
  }

  /** Resolves when no handler is running in this process and none is about to. */
  async idle(): Promise<void> {
    const { quick, long } = this.#busy;
    while (this.#dispatching || quick.size + long.size > 0) await Promise.all([this.#dispatching, ...quick, ...long]);
  }

  /** Takes no more runs, and waits for the handlers that are running. */
  stop(): Promise<void> {
    this.#worker = undefined;
    clearInterval(this.#poll);
    return this.idle();
  }

  async #dispatch(): Promise<void> {
    do {
      await nextTurn();
      this.#woken = false;
      try {
        await this.#fill('quick');
        await this.#fill('long');
      } catch (error) {
        this.#worker?.onError(error);
      }
    } while (this.#woken);
    this.#dispatching = undefined;
  }

  async #fill(kind: 'quick' | 'long'): Promise<void> {
    const [worker, busy] = [this.#worker, this.#busy[kind]];
    if (!worker || busy.size >= (kind === 'quick' ? QUICK_SLOTS : worker.concurrency)) return;
    if (kind === 'long' && worker.hasRoom?.() === false) return;
    const claim = await this.#take(kind === 'quick');
    if (!claim) return;
    if (!this.#worker) return claim.drop({ handBack: true });
    const handling = this.#handle(worker, claim).finally(() => busy.delete(handling));
    busy.add(handling);
    this.wake();
  }

  async #take(quick: boolean): Promise<QueueClaim | undefined> {
    const skipRepositories = quick ? [] : (await repositoriesInTurn(this.#db, this.#queue)).slice(1);
    const claim = await this.#queue.take({ quick, skipRepositories });
    // Another worker may have been quicker.
    return claim ?? (skipRepositories.length > 0 ? this.#queue.take({ quick, skipRepositories: [] }) : undefined);
  }

  async #handle({ handle, onError }: Worker, claim: QueueClaim): Promise<void> {
    try {
      await handle(claim.runId, claim.lost);
      await claim.drop({ handBack: false });
      this.wake();
    } catch (error) {
      onError(error, claim.runId);
      await sleep(REST_MS);
      await claim.drop({ handBack: true });
    }
  }
}
