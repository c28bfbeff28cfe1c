import pLimit from 'p-limit';
import type { RepositoryConfig } from '../config/repository.ts';
import { digest } from '../ecosystems/shared/tree.ts';
import { MachineFault, machineFault } from '../sandbox/machine-fault.ts';
import type { CommandResult, Sandbox, SandboxCommand, SandboxFolders } from '../sandbox/sandbox.ts';
import { redact } from '../text/redact.ts';
import { EARLIER_OUTPUT, takeEnd } from '../text/strings.ts';
import { Cache } from '../workspace/cache.ts';
import type { Checkout } from '../workspace/checkout.ts';
import type { Repository } from '../workspace/repository.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { type CheckRun, type CommandLabel, hashLog, type State } from './runs.ts';

const LOG_TAIL = 4000;
const PROGRESS_MS = 15_000;
/** Raise it when what is cached changes shape or meaning. */
const CACHE_FORMAT = 2;
/** No repository has this name, so removing a repository's entries leaves these. */
const SHARED_SCOPE = '(shared)';

/** Runs work once one of a limited number of slots is free. */
type Slot = <T>(work: () => Promise<T>) => Promise<T>;

/**
 * Bounds the checkouts that verifications have on disk. Work on a change may wait for its base's results while it holds
 * a checkout, and work on a base waits for no other. With a pool for each, holders can never all be waiting for a slot.
 */
export type CheckoutSlots = Record<'base' | 'change', Slot>;

/** What every verification in one process shares. */
export interface ExecutionHost {
  sandbox: Sandbox;
  /** Holds dependencies and base results, within `cacheBytes`. */
  cacheDir: string;
  cacheBytes: number;
  /** The operator's `REGISTRIES`: if set, the only hosts that set-up may reach. */
  registries?: string[];
  /** Whether a toolchain that the host lacks is fetched. */
  fetchesToolchains?: boolean;
  /** Runs a set-up or suite once one of the process's slots is free. */
  slot<T>(work: () => Promise<T>): Promise<T>;
  /** Without them, checkouts are not counted. */
  checkouts?: CheckoutSlots;
  /** Whether a run can be put off until a fault of the machine has passed. If not, the fault makes it `unverified`. */
  canWait?: boolean;
}

/** What the commands for one repository run with, and who is told of them. */
export interface SessionOptions {
  executionHost: ExecutionHost;
  workspace: Workspace;
  config: RepositoryConfig;
  /** Names the repository; caches are never shared between two. */
  scope: string;
  signal: AbortSignal;
  onStart?(command: { state: State; name: string; command: string }): void;
  /** Called every so often while a command runs, with the last whole line of its output. */
  onProgress?(command: { state: State; name: string; command: string; elapsedMs: number; lastLine?: string }): void;
  /** Called for each command that ran or came from the cache, with its output. */
  onRun?(run: CheckRun, log: string): void | Promise<void>;
}

const unlimited: Slot = (work) => work();

/** A run with its whole output. */
interface Logged {
  run: CheckRun;
  log: string;
}

/** What the parts of one verifier share: where commands run, who is told of them, and when to stop. */
export class Session {
  readonly executionHost: ExecutionHost;
  readonly config: RepositoryConfig;
  readonly repository: Repository;
  readonly cache: Cache;
  /** Holds what all repositories share. Nothing that a repository's command could write goes there. */
  readonly sharedCache: Cache;
  readonly signal: AbortSignal;
  /** Kept out of every log. */
  readonly secrets = new Set<string>();
  readonly #options: SessionOptions;
  readonly #closing = new AbortController();
  readonly #working = new Set<Promise<unknown>>();
  /** The work in each folder that is asked for and not yet removed. */
  readonly #folders = new Set<Promise<unknown>>();
  /** Set while any work is being tried again after a fault of the machine. */
  #oneAtATime: CheckoutSlots | undefined;
  #retries = 0;

  constructor(options: SessionOptions) {
    this.#options = options;
    this.executionHost = options.executionHost;
    this.config = options.config;
    this.repository = options.workspace.repository;
    this.cache = new Cache(options.executionHost.cacheDir, options.executionHost.cacheBytes, options.scope);
    this.sharedCache = new Cache(options.executionHost.cacheDir, options.executionHost.cacheBytes, SHARED_SCOPE);
    this.signal = AbortSignal.any([options.signal, this.#closing.signal]);
  }

  cacheKey(...parts: unknown[]): string {
    return digest([CACHE_FORMAT, this.#options.scope, this.executionHost.sandbox.confined, process.arch, ...parts]);
  }

  /** Makes `close` wait for the work. */
  track<T>(work: Promise<T>): Promise<T> {
    const forget = () => this.#working.delete(work);
    this.#working.add(work);
    work.then(forget, forget);
    return work;
  }

  /**
   * Gives `work` a clean checkout once a slot is free, and holds the slot until the checkout is removed. `work` must need
   * no other checkout, except that work in any other state may wait for the base's.
   */
  inCheckout<T>(state: State, commit: string, work: (checkout: Checkout) => Promise<T>): Promise<T> {
    const side = state === 'base' ? 'base' : 'change';
    const shared = this.executionHost.checkouts?.[side] ?? unlimited;
    const own = this.#oneAtATime?.[side] ?? unlimited;
    return this.#using(
      (hold) => own(() => this.inSlot(shared, hold)),
      () => this.#options.workspace.beginCheckout(commit),
      async (checkout) => {
        await checkout.filled;
        checkout.appearAt(this.executionHost.sandbox.inside(checkout.folders).dir);
        return work(checkout);
      },
    );
  }

  inEmptyFolders<T>(work: (folders: SandboxFolders) => Promise<T>): Promise<T> {
    return this.#using(
      unlimited,
      () => this.#options.workspace.emptyFolders(),
      ({ folders }) => work(folders),
    );
  }

  /** The caller has its result while the folder is still being removed. After an error it waits for that too. */
  #using<F extends Pick<Checkout, 'remove'>, T>(
    slot: Slot,
    make: () => F,
    work: (folder: F) => Promise<T>,
  ): Promise<T> {
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    const use = async () => {
      this.signal.throwIfAborted();
      let folder: F | undefined;
      try {
        folder = make();
        resolve(await work(folder));
      } catch (error) {
        throw machineFault(error, this.repository.gitDir) ?? error;
      } finally {
        // Should this fail, so does the workspace's own removal, which says why.
        await folder?.remove().catch(() => undefined);
      }
    };
    const used = this.track(slot(use));
    this.#folders.add(used);
    used.catch(reject).finally(() => this.#folders.delete(used));
    return promise;
  }

  /**
   * Tries `work` once more after a fault of the machine, with one checkout at a time and each command alone. A shortage
   * that commands caused together then goes away, and one that a single command causes is seen to be its own.
   */
  async retryingAlone<T>(work: (isRetry: boolean) => Promise<T>): Promise<T> {
    try {
      return await work(false);
    } catch (error) {
      if (!(error instanceof MachineFault)) throw error;
      this.#oneAtATime ??= { base: pLimit(1), change: pLimit(1) };
      this.#retries++;
      try {
        await Promise.allSettled(this.#folders);
        return await work(true);
      } finally {
        if (--this.#retries === 0) this.#oneAtATime = undefined;
      }
    }
  }

  /** Runs a command once a slot is free. `runner` takes the sandbox's place where a second command must run beside it. */
  async execute(
    label: CommandLabel,
    command: SandboxCommand,
    runner: Pick<Sandbox, 'run'> = this.executionHost.sandbox,
  ): Promise<Logged & { hosts: CommandResult['hosts'] }> {
    const result = await this.inSlot(this.executionHost.slot, () => this.#run(label, command, runner));
    const log = redact(result.output, [...this.secrets]);
    const outcome = result.timedOut ? 'timed-out' : result.exitCode === 0 ? 'passed' : 'failed';
    const run: CheckRun = {
      ...label,
      outcome,
      exitCode: result.exitCode,
      durationMs: result.durationMs,
      logDigest: hashLog(log),
      ...(outcome !== 'passed' && { logTail: logTail(log) }),
    };
    return { run, log, hosts: result.hosts };
  }

  async #run({ state, name, command: shown }: CommandLabel, command: SandboxCommand, runner: Pick<Sandbox, 'run'>) {
    const { onStart, onProgress } = this.#options;
    const started = { state, name, command: shown };
    const begun = performance.now();
    let tail = '';
    const onOutput = (chunk: Buffer) => {
      tail = (tail + chunk.subarray(-LOG_TAIL).toString()).slice(-LOG_TAIL);
    };
    const report = () => {
      // The first line and the last may be cut, and half of a secret would not be recognised.
      const lines = redact(tail, [...this.secrets]).split(/[\r\n]/);
      const lastLine = lines.slice(tail.length < LOG_TAIL ? 0 : 1, -1).findLast((line) => line.trim());
      onProgress?.({ ...started, elapsedMs: Math.round(performance.now() - begun), ...(lastLine && { lastLine }) });
    };
    onStart?.(started);
    const timer = onProgress && setInterval(report, PROGRESS_MS);
    try {
      const alone = this.#retries > 0;
      return await runner.run({
        ...command,
        ...(timer && { onOutput }),
        signal: this.signal,
        alone,
      });
    } finally {
      clearInterval(timer);
    }
  }

  /** Runs work once the slot is free. The signal also ends the wait, which another run's suite could otherwise draw out. */
  inSlot<T>(slot: Slot, work: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.signal.throwIfAborted();
      const giveUp = () => reject(this.signal.reason);
      this.signal.addEventListener('abort', giveUp);
      const start = async () => {
        this.signal.removeEventListener('abort', giveUp);
        this.signal.throwIfAborted();
        return work();
      };
      slot(start).then(resolve, reject);
    });
  }

  async announce({ run, log }: Logged): Promise<void> {
    await this.#options.onRun?.(run, log);
  }

  async close(): Promise<void> {
    this.#closing.abort(new Error('The verifier was closed.'));
    while (this.#working.size > 0) await Promise.allSettled(this.#working);
    await this.cache.release();
    await this.sharedCache.release();
  }
}

/** Like `Promise.all`, but nothing is still running when it rejects. */
export async function allFinished<T extends readonly unknown[]>(work: [...T]) {
  await Promise.allSettled(work);
  return Promise.all(work);
}

function logTail(log: string): string {
  return log.length > LOG_TAIL ? `${EARLIER_OUTPUT}\n${takeEnd(log, LOG_TAIL)}` : log;
}

/** One more than can run commands, so that the next checkout is written while a suite runs. */
export function checkoutSlots(suites: number): CheckoutSlots {
  return { base: pLimit(suites), change: pLimit(suites + 1) };
}
