import { solve } from '../pipelines/solve.ts';
import { pullNotice } from '../report/pull-request.ts';
import { questionNotice, stopNotice } from '../report/status-comment.ts';
import { type Assignment, assignment } from './assignment.ts';
import { publishSolution } from './publish-solution.ts';
import type { Errand, Outcome } from './services.ts';
import { inWorkspace, type Source } from './source.ts';
import { Status } from './status.ts';
import { notify, type Trouble, troubleOf } from './trouble.ts';

/** Runs the solve pipeline for an issue and publishes however it ends. */
export async function solveJob(errand: Errand, source: Source, issue: number, assign: () => Promise<Assignment>) {
  const status = new Status(errand.repo, issue, errand.log);
  status.report({ kind: 'phase', phase: 'preparing' });

  // An ending with no new evidence must also reach the pull request, if that is where the command was given.
  const endWith = async (notice: string, outcome: Outcome) => {
    await status.end(notice);
    if (errand.run.job.number !== issue) await notify(errand, notice);
    return outcome;
  };
  const stopped = (trouble: Trouble) => endWith(stopNotice(trouble), trouble);

  try {
    const assigned = await errand.run.journal.step('assignment', assignment, assign);
    return await inWorkspace(errand, source, status.report, async (context): Promise<Outcome> => {
      const solved = await solve(context, assigned.task);
      if ('stop' in solved) return stopped(solved.stop);
      if ('question' in solved)
        return endWith(questionNotice(solved.question), { ending: 'parked', reason: solved.question });

      const { solution } = solved;
      const pull = await publishSolution(errand, source, context.workspace.repository, assigned, solution);
      const green = ['proven', 'passed'].includes(solution.evidence.verdict);
      await status.end(pullNotice(pull, solution), green && !solution.stop);
      const ending = solution.stop?.ending ?? (solution.missing.length > 0 ? 'partial' : 'done');
      return { ending, reason: `#${pull} is ${solution.evidence.verdict}` };
    });
  } catch (error) {
    return await stopped(troubleOf(error, errand));
  } finally {
    await status.settle();
  }
}
