import { tmpdir } from 'node:os';
import type { RepositoryConfig } from '../config/repository.ts';
import type { Progress } from '../report/progress.ts';
import type { CheckRun } from '../verify/evidence.ts';
import { createVerifier } from '../verify/verifier.ts';
import type { ExecutionHost, Verifier } from '../verify/verifier-contract.ts';
import type { ExternalSources } from '../workspace/external/sources.ts';
import type { Repository } from '../workspace/repository.ts';
import { Workspace } from '../workspace/workspace.ts';
import { indexResults, type TestResultsById } from './tasks/test-names.ts';

/** A repository whose history is replayed, with all that is needed to run its tests. */
export interface EvalContext {
  /** The whole history, answers included. It is only read. */
  source: Repository;
  config: RepositoryConfig;
  executionHost: ExecutionHost;
  /** The name under which dependencies are cached. */
  scope: string;
  /** Where a workspace for changes to these commits gets its submodules and Git LFS files. */
  external?(bases: string[]): ExternalSources;
  signal: AbortSignal;
  report(progress: Progress): void;
}

export function createEvalContext(source: Repository, rest: Omit<EvalContext, 'source' | 'scope'>): EvalContext {
  // With `canWait`, a machine that runs short is an error and never part of the evidence, where it would fail the task.
  const executionHost = { ...rest.executionHost, canWait: true };
  return { ...rest, executionHost, source, scope: `eval-history-${source.gitDir}` };
}

/** Runs `work` in a workspace with a commit's history and every tag. It holds the answers, so no model sees it. */
export async function withHistory<T>(
  { source, signal, external }: EvalContext,
  commit: string,
  work: (history: Workspace) => Promise<T>,
): Promise<T> {
  // A task may give its commit's id in short.
  const id = await source.git.text(['rev-parse', '--verify', `${commit}^{commit}`]);
  const workspace = await Workspace.isolate(tmpdir(), source, [id], signal, external?.([id]));
  try {
    return await work(workspace);
  } finally {
    await workspace.close();
  }
}

/** Runs `work` with a verifier for changes to `base`. */
export async function withVerifier<T>(
  { executionHost, config, scope, signal, report }: EvalContext,
  workspace: Workspace,
  base: string,
  work: (verifier: Verifier) => Promise<T>,
  onRun?: (run: CheckRun) => void,
): Promise<T> {
  const verifier = await createVerifier({
    executionHost,
    config,
    scope,
    signal,
    workspace,
    base,
    onRun,
    onStart: ({ state, command }) => report({ kind: 'started', state, command }),
  });
  try {
    return await work(verifier);
  } finally {
    await verifier.close();
  }
}

/** Runs the base's suites on a tree, with the base's dependencies. `problem` says why, if there are no results. */
export type RunSuites = (tree: string) => Promise<{ results: TestResultsById; problem: string }>;

/** Runs `work` with a function that runs the test suites of `base` on any tree. */
export function withSuites<T>(
  context: EvalContext,
  workspace: Workspace,
  base: string,
  work: (run: RunSuites) => Promise<T>,
) {
  const failed: CheckRun[] = [];
  const suiteRunner = (verifier: Verifier) => async (tree: string) => {
    failed.length = 0;
    const { tests, command } = await verifier.trial({ commit: base, tree, only: [], command: '' });
    const noResults = command ? `\`${command}\` gave no result for each test` : 'no test command can run';
    return { results: indexResults(tests), problem: failed[0] ? describeSetupFailure(failed[0]) : noResults };
  };
  const onRun = (run: CheckRun) => void (run.outcome !== 'passed' && failed.push(run));
  return withVerifier(context, workspace, base, (verifier) => work(suiteRunner(verifier)), onRun);
}

/** Says why a command failed. It prefers lines that name an error, since package managers end with advice. */
function describeSetupFailure({ command, outcome, logTail = '' }: CheckRun): string {
  const lines = logTail.split('\n').filter((line) => line.trim());
  const errors = lines.filter((line) => /error\b/i.test(line));
  const excerpt = errors.length > 0 ? errors.slice(0, 3) : lines.slice(-3);
  return `\`${command}\` ${outcome.replace('-', ' ')}: ${excerpt.join('\n')}`;
}
