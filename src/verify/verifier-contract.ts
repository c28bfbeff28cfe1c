import type { TestResult } from '../ecosystems/shared/runner.ts';
import type { Relocked } from '../environment/lockfiles.ts';
import type { Proposal } from '../environment/parts.ts';
import type { SessionOptions } from '../environment/session.ts';
import type { ChangedDependency } from '../policy/dependencies.ts';
import type { Flag } from '../policy/flag.ts';
import type { Checkout } from '../workspace/checkout.ts';
import type { AppBrowser } from './app/browsing.ts';
import type { CheckRun, Evidence } from './evidence.ts';
import type { Mutations } from './proofs/results.ts';

export type { ExecutionHost } from '../environment/session.ts';

export interface VerifierOptions extends SessionOptions {
  /** What the installer role adds to the environment that is found. */
  proposal?: Proposal | undefined;
  /** The merge base. */
  base: string;
  /** The name of the branch that changes are for. Without it, the workflows for every branch count. */
  baseBranch?: string | undefined;
  /** What the repository is called on GitHub, as `owner/name`. A clone has a name for each remote. */
  repositoryNames?: string[] | undefined;
  /**
   * The tip of the branch that changes are for, with the scope of its caches. A change that lacks that commit is judged
   * as it would be merged.
   */
  onto?: { commit: string; scope: string } | undefined;
  /** Whether the base itself comes from a fork, so that its set-up gets no more network than a change's. */
  foreignBase?: boolean;
  /** Whether every tree gets the dependencies of the base, whatever its own manifests ask for. */
  baseDependencies?: boolean;
  /** Called with each PNG that the evidence's `screens` name, before `verify` returns. */
  onPicture?(digest: string, png: Buffer): void | Promise<void>;
}

/** A change to verify, and what is claimed of it. */
export interface Claim {
  head: string;
  /** Existing tests that must end green. */
  targets?: string[];
  /** The spec's acceptance criteria, each with the tests that the model says cover it. */
  criteria?: { criterion: string; tests: string[] }[];
  /** Raised by the caller, such as gates that nobody approved. */
  flags?: Flag[];
  /** Run the tests nearest to the change first, and stop with `failed` if they fail. Any other verdict comes from a full run. */
  failFast?: boolean;
  /** Whether a model proposed the environment. Every test file that it does not reach is then named. */
  isProposed?: boolean;
  /** Why no command may run. The verdict is then `unverified`, with what the diff alone shows. */
  forbidden?: string;
}

/** Some tests to run outside any verdict, such as a reviewer's repro. */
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

/** What a trial showed. */
export interface Trial {
  /** What really ran, and its output. */
  command: string;
  output: string;
  /** Only from suites that ran to their end. */
  tests: TestResult[];
}

/** Verifies changes against one base, and gives roles the environment that the checks have. */
export interface Verifier {
  /** The commands found on the base, to tell the model. Runs nothing. */
  readonly commands: { setup: string[]; checks: { name: string; kind: CheckRun['kind']; command: string }[] };
  /** Absent if the base has no application. */
  readonly app?: AppBrowser | undefined;
  /** Runs the base state, once, and gives its checks; `verify` waits for the same work. */
  baseline(): Promise<CheckRun[]>;
  /** What the checks leave behind on the base that nothing ignores. Without `whole`, a sample of each suite will do. */
  byProducts(whole: boolean): Promise<string[]>;
  /**
   * Makes a checkout fit for a role's commands: it gets the dependencies and environment that checks have.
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
  /** Tries a few mutants of a verified change, and the removal of its hunks, against the related tests. */
  mutate(evidence: Evidence): Promise<Mutations>;
  /** Runs some tests in a fresh checkout, and judges nothing. */
  trial(request: TrialRequest): Promise<Trial>;
  /** Stops work in the background and waits for it to end. */
  close(): Promise<void>;
}
