import { unreviewedReasons } from '../../pipelines/readiness.ts';
import { review } from '../../pipelines/review.ts';
import { openFindings } from '../../review/record.ts';
import type { Journal } from '../../store/journal.ts';
import { parseHunks } from '../../workspace/patch.ts';
import type { Repository } from '../../workspace/repository.ts';
import { type EvalContext, withHistory } from '../context.ts';
import { type ReviewPair, type ReviewTaskResult, taskSummary, toEffort } from '../results.ts';
import type { EvalTask } from '../tasks/task.ts';
import { isCode, readUpstream, toTreeEdits, Unusable, type UpstreamFix, withTestsFrom } from '../tasks/upstream.ts';
import { type EvalAgent, spentIn, timed } from './agent.ts';
import { withCutOff } from './cut-off.ts';

/** The description of both changes. It is the same, so that it cannot tell the reviewer which is which. */
const DESCRIPTION = { title: 'Update the code', body: '', discussion: [] };
/** How far from a changed line a finding may point and still be about it. */
const NEAR_LINES = 3;

/** Has the reviewer read a change that brings a task's bug back, and the fix as upstream wrote it. */
export function replayReview(
  context: EvalContext,
  agent: EvalAgent,
  task: EvalTask,
  journals: { reverted: Journal; untouched: Journal },
): Promise<ReviewPair> {
  return withHistory(context, task.base_commit, async ({ repository }) => {
    const upstream = await readUpstream(repository, task);
    const { base, fixed } = upstream;
    const reviewRange = (from: string, to: string, journal: Journal) =>
      reviewChange(context, agent, repository, from, to, journal);
    const reverted = await reviewRange(await silentlyFixed(repository, upstream), base, journals.reverted);
    const untouched = await reviewRange(base, fixed, journals.untouched);
    return {
      ...taskSummary(task),
      ...toEffort(await spentIn(journals.reverted, journals.untouched), reverted.ms + untouched.ms),
      reverted: reverted.result,
      untouched: untouched.result,
    };
  });
}

/** The fix without its tests and notes. A change that removed those, or failed them, would give the bug away. */
export async function silentlyFixed(repository: Repository, { base, tested, fixed }: UpstreamFix): Promise<string> {
  const code = (await repository.changes(tested, fixed)).filter(isCode);
  if (code.length === 0) throw new Unusable('Its patch changes no code.');
  // Some languages keep their tests among the code, so those are taken out too.
  return withTestsFrom(repository, await repository.editTree(base, toTreeEdits(code)), base);
}

async function reviewChange(
  context: EvalContext,
  agent: EvalAgent,
  repository: Repository,
  from: string,
  to: string,
  journal: Journal,
) {
  // With no history behind them, since the log would show that one change undoes the other.
  const base = await repository.scratchCommit(await repository.treeId(from));
  const head = await repository.scratchCommit(await repository.treeId(to), base);
  const { ms, ...outcome } = await withCutOff({ ...context, source: repository }, head, (workspace) =>
    timed(context, { ...agent, workspace, journal, trusted: base }, (pipeline) =>
      review(pipeline, { ...DESCRIPTION, base, head, read: 'all' }),
    ),
  );
  if ('fault' in outcome) return { ms, result: { findings: [], reason: outcome.fault } };

  const changes = (await repository.changes(base, head)).filter(isCode);
  const hunks = new Map(
    await Promise.all(
      changes.map(async (one) => [one.path, parseHunks(await repository.diff(base, head, one, NEAR_LINES))] as const),
    ),
  );
  const { review: record } = outcome.ending.round;
  const result: ReviewTaskResult = {
    findings: openFindings(record).map(({ path, line, endLine = line, severity, title, proof }) => ({
      path,
      line,
      severity,
      title,
      reproduced: proof !== undefined,
      onTarget: hunks.get(path)?.some(({ start, count }) => endLine >= start && line < start + count) ?? false,
    })),
    reason: unreviewedReasons(record)[0],
  };
  return { ms, result };
}
