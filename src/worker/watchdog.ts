/** A run that is told to stop has only to end its processes and say so on GitHub. */
const MAX_STOPPING_MS = 2 * 60_000;

interface Watched {
  runId: string;
  lost: AbortSignal;
  /** When it was first seen to be cancelled, or to have lost its lease. */
  toldAt?: number;
}

/** Finds the runs that hold one of this process's worker slots long after they were told to stop. */
export class Watchdog {
  readonly #isCancelled: (runId: string) => Promise<boolean>;
  readonly #watched = new Set<Watched>();

  constructor(isCancelled: (runId: string) => Promise<boolean>) {
    this.#isCancelled = isCancelled;
  }

  async watch(runId: string, lost: AbortSignal, work: Promise<void>): Promise<void> {
    const watched = { runId, lost };
    this.#watched.add(watched);
    await work.finally(() => this.#watched.delete(watched));
  }

  /** Notes which runs have been told to stop. Call it every few seconds. */
  async look(now = Date.now()): Promise<void> {
    for (const watched of this.#watched) {
      if (watched.toldAt !== undefined) continue;
      if (watched.lost.aborted || (await this.#isCancelled(watched.runId))) watched.toldAt = now;
    }
  }

  /** The ids of the runs that are stuck. */
  stuck(now = Date.now()): string[] {
    return [...this.#watched].flatMap(({ runId, toldAt = now }) => (now - toldAt > MAX_STOPPING_MS ? runId : []));
  }
}
