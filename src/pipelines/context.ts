import { Budget, spend } from '../agent/budget.ts';
import { RetryLater } from '../agent/errors.ts';
import type { Model } from '../agent/model.ts';
import { Pictures } from '../agent/pictures.ts';
import type { OperatorTools } from '../agent/tools/tool.ts';
import type { RepositoryConfig } from '../config/repository.ts';
import type { Price } from '../config/variables.ts';
import type { MemoryEntry } from '../memory/entry.ts';
import { validEntries } from '../memory/select.ts';
import type { Progress } from '../report/progress.ts';
import { MachineFault, machineFault } from '../sandbox/machine-fault.ts';
import type { Journal } from '../store/journal.ts';
import { savePicture } from '../store/pictures.ts';
import { createVerifier } from '../verify/verifier.ts';
import type { ExecutionHost, Verifier, VerifierOptions } from '../verify/verifier-contract.ts';
import type { Repository, TreeEntry } from '../workspace/repository.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Inbox } from './inbox.ts';
import type { InstallerResult, InstallerResults } from './install/installer-result.ts';
import type { LinkReader } from './links.ts';

/** What a pipeline is given. It knows no GitHub, so the App and the command line share it. */
export interface RunContext {
  journal: Journal;
  report(progress: Progress): void;
  workspace: Workspace;
  executionHost: ExecutionHost;
  config: RepositoryConfig;
  /** The key of the repository's caches. */
  scope: string;
  repositoryNames?: VerifierOptions['repositoryNames'];
  baseBranch?: VerifierOptions['baseBranch'];
  /** Set when the branch that the change is for may be ahead of the base. */
  onto?: VerifierOptions['onto'];
  /** Set when even the base comes from a fork. */
  foreignBase?: boolean;
  /** Set when no package may be added or upgraded. */
  baseDependencies?: boolean;
  /** A commit that maintainers merged. Instruction files come from it, never from the change under test. */
  trusted: string;
  /** Everything that is remembered about the repository. */
  memory?: MemoryEntry[];
  /** Where the installer's results are kept, if not in the cache. */
  installerResults?: InstallerResults;
  /** What maintainers say while the pipeline runs. Every role is given it at its next turn. */
  inbox?: Inbox;
  links?: LinkReader;
  model: Model;
  prices: Record<string, Price>;
  operatorTools?: OperatorTools;
  signal: AbortSignal;
}

/** The parts that the steps of one pipeline share. */
export interface PipelineContext extends RunContext {
  repository: Repository;
  /** The commit that the change is compared with. */
  base: string;
  verifier: Verifier;
  /** What `verifier` was made from, for a role that needs one of its own. */
  verifierOptions: VerifierOptions;
  /** What the installer made of the base. If that is an environment, `verifier` uses it. */
  installerResult?: InstallerResult;
  budget: Budget;
  pictures: Pictures;
  /** The files of the `trusted` commit. */
  trustedFiles: readonly TreeEntry[];
  /** The entries that still hold on the base. */
  memory: MemoryEntry[];
  /** The files in which the model has resolved a conflict. */
  resolved: Set<string>;
  /** Lets work run beside the steps. It is stopped and waited for when the pipeline ends. */
  inBackground<T>(work: Promise<T>): Promise<T>;
  /** Has something closed when the pipeline ends. */
  onEnd(close: () => Promise<void>): void;
}

/** Sets up the verifier and the budget, runs a pipeline's steps, and then stops whatever they left running. */
export async function withPipeline<T>(
  context: RunContext,
  base: string,
  work: (pipeline: PipelineContext) => Promise<T>,
): Promise<T> {
  const { journal, report, workspace, config, executionHost, scope } = context;
  const ended = new AbortController();
  const signal = AbortSignal.any([context.signal, ended.signal]);
  const [charges, trustedFiles] = await Promise.all([
    journal.charges(spend),
    workspace.repository.entries(context.trusted),
  ]);
  const remembered = context.memory ?? [];
  const baseFiles =
    base === context.trusted || remembered.length === 0 ? trustedFiles : await workspace.repository.entries(base);
  const verifierOptions: VerifierOptions = {
    executionHost,
    workspace,
    config,
    scope,
    base,
    signal,
    repositoryNames: context.repositoryNames,
    baseBranch: context.baseBranch,
    onto: context.onto,
    foreignBase: context.foreignBase,
    baseDependencies: context.baseDependencies,
    onStart: ({ state, command }) => report({ kind: 'started', state, command }),
    onProgress: (command) => report({ kind: 'running', ...command }),
    onRun: async (run, log) => {
      await journal.saveLog(run.logDigest, log);
      report({ kind: 'ran', run });
    },
    onPicture: (digest, png) => savePicture(journal, digest, png),
  };
  const verifier = await createVerifier(verifierOptions);
  const budget = new Budget(config.budget, context.prices, charges, (spent) => report({ kind: 'spend', spent }));
  report({ kind: 'spend', spent: budget.spent });

  const closers = [() => verifier.close()];
  const background: Promise<unknown>[] = [];
  const inBackground = <R>(running: Promise<R>) => {
    // Whoever needs the result awaits it and gets the error then.
    background.push(running.catch(() => undefined));
    return running;
  };
  try {
    return await work({
      ...context,
      signal,
      repository: workspace.repository,
      base,
      verifier,
      verifierOptions,
      budget,
      pictures: new Pictures(context.links),
      trustedFiles,
      memory: validEntries(remembered, baseFiles),
      resolved: new Set(),
      inBackground,
      onEnd: (close) => closers.push(close),
    });
  } catch (error) {
    // Asked here, while the checkouts that may have filled the disk are still on it.
    const fault = machineFault(error, workspace.repository.gitDir);
    throw fault && executionHost.canWait ? new RetryLater(fault.message, fault.remedy, 0) : (fault ?? error);
  } finally {
    ended.abort();
    await Promise.all([...closers.map((close) => close()), ...background]);
  }
}

/**
 * Waits for several steps. An error in one ends the pipeline and stops the rest, but if the run will be resumed, the
 * rest may first store what they have paid for.
 */
export function inParallel<T>(pipeline: Pick<PipelineContext, 'inBackground'>, work: Promise<T>[]): Promise<T[]> {
  return Promise.all(work.map(pipeline.inBackground)).catch(async (error) => {
    if (error instanceof RetryLater || error instanceof MachineFault) await Promise.allSettled(work);
    throw error;
  });
}
