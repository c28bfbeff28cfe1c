/** How many of a job's background processes, and waits for them, run before a check. */
const MAX_STATEMENTS = 20;

/** Prints how many sockets wait for a connection. */
const LISTENERS = `$(cat /proc/net/{tcp,tcp6,unix} 2>/dev/null | grep -cE ' (0A|00010000) ' || true)`;

/** Waits until the last process that was started listens or ends, for 15 seconds at most. */
const AWAIT_LISTENER = `for _ in {1..75}; do [ "${LISTENERS}" -le "$listeners" ] && kill -0 $! 2>/dev/null || break; sleep 0.2; done`;

/** What a job has put in the background. Each check has a sandbox of its own, in which all that is started anew. */
export class Background {
  readonly #statements: string[] = [];
  #isAwaited = true;

  get isEmpty(): boolean {
    return this.#statements.length === 0;
  }

  start(script: string): void {
    this.#statements.push(`{ listeners=${LISTENERS}; ${script} >/dev/null 2>&1 </dev/null & }`);
    this.#isAwaited = false;
  }

  /** Adds a wait that the job has written. */
  wait(script: string): void {
    if (!this.isEmpty) this.#statements.push(`{ ${script} || true; }`);
    this.#isAwaited = true;
  }

  /** What runs before a check. A job that writes no wait counts on the time that its installs and downloads take, and here they take none. */
  prelude(): string[] {
    return [...this.#statements.slice(0, MAX_STATEMENTS), ...(this.#isAwaited ? [] : [AWAIT_LISTENER])];
  }
}
