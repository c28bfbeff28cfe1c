import { type SolveResult, solve } from '../../pipelines/solve.ts';
import { fileRole } from '../../policy/file-roles.ts';
import type { Journal } from '../../store/journal.ts';
import { NOBODY, type Repository } from '../../workspace/repository.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { type EvalContext, withHistory, withSuites } from '../context.ts';
import { type FixResult, taskSummary, toEffort } from '../results.ts';
import { type EvalTask, toIssue } from '../tasks/task.ts';
import { changedPaths, patched, readUpstream, Unusable, type UpstreamFix } from '../tasks/upstream.ts';
import { type EvalAgent, timed } from './agent.ts';
import { atCommit, withCutOff } from './cut-off.ts';
import { type AnswerKey, answerKey, keySchema, treeToGrade, unmet } from './grade.ts';
import { installedFix } from './leaks.ts';

/** Forbids new packages, since one could be a later release of the project. The upstream fix is known to need none. */
const NO_PACKAGES = 'Use the packages that are installed: none can be added or upgraded.';

interface Answer {
  repository: Repository;
  upstream: UpstreamFix;
  key: AnswerKey;
}

/** Validates a task, solves it where history ends at its base, and grades the solution with the upstream tests. */
export function replayFix(
  original: EvalContext,
  agent: EvalAgent,
  task: EvalTask,
  journal: Journal,
): Promise<FixResult> {
  return withHistory(original, task.base_commit, async (history) => {
    const { repository } = history;
    const upstream = await readUpstream(repository, task);
    const { base } = upstream;
    const context = await atCommit(original, base);
    const key = await journal.step('answer key', keySchema, () => validateTask(context, history, task, upstream));

    return withCutOff(context, base, async (workspace) => {
      const issue = { ...toIssue(task), discussion: [], guidance: NO_PACKAGES };
      const run = { ...agent, workspace, journal, trusted: base, baseDependencies: true };
      const { ms, spent, ...outcome } = await timed(context, run, (pipeline) =>
        solve(pipeline, { ...issue, base, start: base, author: NOBODY }),
      );
      const attempt = { ...taskSummary(task), ...toEffort(spent, ms), solved: false };
      if ('fault' in outcome) return { ...attempt, reason: outcome.fault };
      if (!('solution' in outcome.ending)) return { ...attempt, reason: explainNoChange(outcome.ending) };

      const { commit, evidence, missing, stop } = outcome.ending.solution;
      const { problem, ...graded } = await grade(context, workspace, { repository, upstream, key }, commit);
      return {
        ...attempt,
        solved: graded.failToPass.failing.length + graded.passToPass.failing.length === 0,
        reason: stop?.reason ?? problem,
        change: { verdict: evidence.verdict, ready: missing.length === 0, ...graded },
      };
    });
  });
}

/** Returns the task's answer key. Throws if the task could not tell a good change from a bad one on this machine. */
async function validateTask(
  context: EvalContext,
  history: Workspace,
  task: EvalTask,
  upstream: UpstreamFix,
): Promise<AnswerKey> {
  // Graded as a solution would be, so that a fix which lies among the tests' own files shows the task unusable.
  const fixed = await treeToGrade(history.repository, upstream, upstream.fixed);
  const key = await withSuites(context, history, upstream.base, (run) => answerKey(task, { ...upstream, fixed }, run));
  const copy = await installedFix(context, history, upstream);
  if (copy) throw new Unusable(`Its dependencies hold the fix, in ${copy}.`);
  return key;
}

function explainNoChange(ending: SolveResult): string {
  if ('question' in ending) return `The planner asked: ${ending.question}`;
  if ('answer' in ending) return `The planner answered: ${ending.answer}`;
  return 'stop' in ending ? ending.stop.reason : 'The plan waits for approval.';
}

/**
 * Runs the upstream tests on a solution. Its code runs meanwhile, so that happens in the cut-off workspace too. Only
 * patches cross over: the solution's one way, and the upstream tests the other.
 */
async function grade(context: EvalContext, cutOff: Workspace, { repository, upstream, key }: Answer, commit: string) {
  const patch = await cutOff.repository.exactPatch(upstream.base, commit);
  const solution = await patched(repository, upstream.base, patch);
  const tests = await repository.exactPatch(solution, await treeToGrade(repository, upstream, solution));
  const tree = await patched(cutOff.repository, commit, tests);

  const { failing, problem } = await withSuites(context, cutOff, upstream.base, async (run) => {
    const first = await run(tree);
    const failed = unmet(key, first.results);
    // The fix works and something else broke: a flaky test would look the same, so they get one more run.
    const mayBeFlaky = failed.failToPass.length === 0 && failed.passToPass.length > 0;
    return {
      failing: mayBeFlaky ? unmet(key, first.results, (await run(tree)).results) : failed,
      problem: first.results.size === 0 ? first.problem : undefined,
    };
  });
  const theirs = changedPaths(await repository.changes(upstream.base, upstream.fixed));
  const ours = changedPaths(await repository.changes(upstream.base, solution));
  const isTest = (path: string) => ['test', 'fixture'].includes(fileRole(path));
  return {
    failToPass: { total: key.failToPass.length, failing: failing.failToPass },
    passToPass: { total: key.passToPass.length, failing: failing.passToPass },
    filesBeyond: [...ours].filter((path) => !theirs.has(path) && !isTest(path)),
    patch: patch.toString(),
    problem,
  };
}
