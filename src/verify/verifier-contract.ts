import type { RepositoryConfig } from '../config/repository.ts';
import type { ChangedDependency } from '../policy/dependencies.ts';
import type { Flag } from '../policy/flag.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Checkout } from '../workspace/checkout.ts';
import type { TreeEntry } from '../workspace/repository.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { CheckoutSlots } from './checkout-slots.ts';
import type { CheckRun, Evidence, State } from './evidence.ts';
import type { TestResult } from './runners/runner.ts';

/** What every verification in one process shares. */
export interface ExecutionHost {
  sandbox: Sandbox;
  /** Holds dependencies and base results, within `cacheBytes`. */
  cacheDir: string;
  cacheBytes: number;
  /** The operator's `REGISTRIES`: if set, the only hosts that set-up may reach. */
  registries?: string[];
  /** Runs a set-up or suite once one of the process's slots is free. */
  slot<T>(work: () => Promise<T>): Promise<T>;
  /** Without them, checkouts are not counted. */
  checkouts?: CheckoutSlots;
  /** Whether a run can be put off until a fault of the machine has passed. If not, the fault makes it `unverified`. */
  canWait?: boolean;
}

export interface VerifierOptions {
  executionHost: ExecutionHost;
  workspace: Workspace;
  config: RepositoryConfig;
  /** Names the repository; caches are never shared between two. */
  scope: string;
  /** The merge base. */
  base: string;
  /** The base itself comes from a fork, so its set-up gets no more network than a change's. */
  foreignBase?: boolean;
  /** Every tree gets the dependencies of the base, whatever its own manifests ask for. */
  baseDependencies?: boolean;
  signal: AbortSignal;
  onStart?(command: { state: State; name: string; command: string }): void;
  /** Called for each command that ran or came from the cache, with its output. */
  onRun?(run: CheckRun, log: string): void | Promise<void>;
}

export interface Claim {
  head: string;
  /** Existing tests that must end green. */
  targets?: string[];
  /** The spec's acceptance criteria, each with the tests that the model says cover it. */
  criteria?: { criterion: string; tests: string[] }[];
  /** Raised by the caller, such as gates that nobody approved. */
  flags?: Flag[];
  /** Run the changed tests first, and stop with `failed` if they fail. Any other verdict comes from a full run. */
  failFast?: boolean;
  /** Why no command may run. The verdict is then `unverified`, with what the diff alone shows. */
  forbidden?: string;
}

export interface TrialRequest {
  /** The base or a head, whose dependencies are used. */
  commit: string;
  /** That commit's files, with the tests to try and any other edits. */
  tree: string;
  /** The test files. A runner that cannot be kept to them runs its whole suite. */
  only: string[];
  /** How their author would run them. */
  command: string;
}

export interface Trial {
  /** What really ran, and its output. */
  command: string;
  output: string;
  /** Only from suites that ran to their end. */
  tests: TestResult[];
}

export interface Relocked {
  /** Those that changed. */
  lockfiles: TreeEntry[];
  broken?: CheckRun;
}

export interface Verifier {
  /** The commands found on the base, to tell the model. Runs nothing. */
  readonly commands: { setup: string[]; checks: { name: string; kind: CheckRun['kind']; command: string }[] };
  /** Runs the base state, once; `verify` waits for the same work. */
  baseline(): Promise<void>;
  /** What the checks leave behind on the base that nothing ignores. */
  byProducts(): Promise<string[]>;
  /**
   * Makes a checkout fit for a role's commands: its `place` gets the dependencies and environment that checks have.
   * They are those of `commit`, by default the checkout's own, and replace any that it had.
   * Returns the set-up command that broke, if one did.
   */
  prepare(checkout: Checkout, commit?: string): Promise<CheckRun | undefined>;
  /** Has the package managers update a commit's lockfiles, with no more network than a change's set-up gets. */
  relock(commit: string, changed: ChangedDependency[]): Promise<Relocked>;
  /** Wraps a script so that the configured services are up while it runs. */
  withServices(script: string): string;
  /** Runs the repository's formatter, if it has one, on these files of a prepared checkout. Says whether one ran. */
  format(checkout: Checkout, paths: string[]): Promise<boolean>;
  verify(claim: Claim): Promise<Evidence>;
  /** Runs some tests in a fresh checkout, and judges nothing. */
  trial(request: TrialRequest): Promise<Trial>;
  /** Stops work in the background and waits for it to end. */
  close(): Promise<void>;
}
