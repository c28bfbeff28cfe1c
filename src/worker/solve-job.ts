import { z } from 'zod';
import { solve } from '../pipelines/solve.ts';
import { suggestionsNotice } from '../report/fix-suggestions.ts';
import { pullNotice } from '../report/pull-request.ts';
import { questionNotice } from '../report/status-comment.ts';
import { isGreen } from '../report/wording.ts';
import { type Assignment, assignment } from './assignment.ts';
import { PUSHED_STEP, publishSolution } from './publish-solution.ts';
import { publishSuggestions } from './publish-suggestions.ts';
import type { Errand, Outcome } from './services.ts';
import { fetchHead, inWorkspace, type Source, scoped } from './source.ts';
import { Status } from './status.ts';
import { failCheck, noticeOf, notify, type Trouble, troubleOf } from './trouble.ts';

/** Runs the solve pipeline and publishes however it ends. `origin` is the issue or pull request that shows its status. */
export async function solveJob(errand: Errand, source: Source, origin: number, assign: () => Promise<Assignment>) {
  const status = new Status(errand.repo, origin, errand.log);
  status.report({ kind: 'phase', phase: 'preparing' });

  // An ending with no new evidence must also reach the pull request, if that is where the command was given.
  const endWith = async (notice: string, outcome: Outcome) => {
    await status.end(notice);
    if (errand.run.job.number !== origin) await notify(errand, notice);
    return outcome;
  };
  const stopped = (trouble: Trouble) => endWith(noticeOf(trouble, errand), trouble);

  try {
    const { task, to } = await errand.run.journal.step('assignment', assignment, assign);
    return await inWorkspace(errand, source, async (context): Promise<Outcome> => {
      const { repository } = context.workspace;
      if ('fork' in to) await fetchHead(errand, source, repository, to.fork);
      const solved = await solve(
        { ...(await scoped(context, source, task.base)), report: status.report, foreignBase: 'fork' in to },
        task,
      );
      if ('stop' in solved) return stopped(solved.stop);
      if ('question' in solved)
        return endWith(questionNotice(solved.question), { ending: 'parked', reason: solved.question });

      const { solution } = solved;
      const { evidence, stop } = solution;
      const finish = async (notice: string, missing: string[], what: string): Promise<Outcome> => {
        await status.end(notice, isGreen(evidence.verdict) && !stop);
        return {
          ending: stop?.ending ?? (missing.length > 0 ? 'partial' : 'done'),
          reason: `${what} is ${evidence.verdict}`,
        };
      };
      if ('fork' in to) {
        await publishSuggestions(errand, source, repository, to.fork, solution);
        return finish(suggestionsNotice(evidence), solution.missing, 'the suggested fix');
      }
      const { pull, missing } = await publishSolution(errand, source, repository, { origin, task, to }, solution);
      return finish(pullNotice(pull, { evidence, missing }), missing, `#${pull}`);
    });
  } catch (error) {
    const trouble = troubleOf(error, errand);
    const pushed = await errand.run.journal.result(PUSHED_STEP, z.string());
    // The commit would otherwise have no check, as the App ignores its own pushes. Telling the issue matters more.
    if (pushed) await failCheck(errand, pushed, source, noticeOf(trouble, errand)).catch(() => undefined);
    return await stopped(trouble);
  } finally {
    await status.settle();
  }
}
