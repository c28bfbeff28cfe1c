import { z } from 'zod';
import { catchFatal } from '../../agent/errors.ts';
import { joinPrompt, tagged } from '../../agent/prompt.ts';
import type { Plan } from '../../agent/roles/planner.ts';
import { isOnDiff, readDiff } from '../../review/diff.ts';
import { openFindings, type RecordedFinding, type Review, type ReviewRound, reviewRound } from '../../review/record.ts';
import { without } from '../../text/lines.ts';
import type { Evidence, Verdict } from '../../verify/evidence.ts';
import type { PipelineContext } from '../context.ts';
import { planPrompt } from '../prompts.ts';
import { reviewChange } from '../review/round.ts';
import { plannedFiles } from '../scope.ts';
import { requestText, seededFiles, type Task } from '../task.ts';
import { leftOutFiles } from '../verifying.ts';
import { fixTask } from './fix-task.ts';
import { codeUntilVerified, mergeFinishes, type Work } from './verify-loop.ts';

/** The rounds of review of the App's own work, as one. This shape is stored, so its field names stay as they are. */
export const qaRound = reviewRound.extend({
  /** The number of findings that were fixed before anything was posted. */
  mended: z.number().optional(),
  /** The run that made this review, by which a retry of that run sees whether it has been posted. */
  runId: z.string().optional(),
});
export type QaRound = z.infer<typeof qaRound>;

/** Work after its review and fixes. */
export interface Reviewed {
  work: Work;
  round: QaRound;
  /** Reviewers' tests that are part of the change. */
  keeps: NonNullable<Task['keeps']>;
}

/**
 * Reviews the App's own work, has a fixer deal with the findings, and reviews again. A finding goes to a fixer once,
 * and the loop ends when a round closes none. The rounds are returned as one review, of the last commit.
 */
export async function reviewAndFix(pipeline: PipelineContext, task: Task, plan: Plan, first: Work): Promise<Reviewed> {
  const intent = [requestText('task', task), planPrompt(plan)];
  const rounds: ReviewRound[] = [];
  const read = (name: string, { evidence }: Work, earlier: Review | undefined) =>
    reviewChange(pipeline, evidence, {
      name,
      intent,
      earlier,
      read: 'new',
      mayRun: true,
      unposted: rounds.flatMap(({ fresh }) => fresh),
    });

  let work = first;
  let last = await read('review', work, task.earlier?.review);
  rounds.push(last);
  let keeps = seededFiles(task);
  let targets = plan.targets ?? [];
  for (let number = 1; number <= pipeline.config.qaRounds; number++) {
    const findings = openFindings(last.review).filter(({ id }) => last.fresh.includes(id));
    if (work.stop || last.review.stop || work.evidence.verdict === 'failed' || !findings.some(isWorthAFixer)) break;

    const { title, body, seed: tests = [], earlier } = fixTask(findings);
    const held = {
      keeps: seededFiles({ keeps, seed: tests }),
      targets: [...targets, ...(earlier?.plan?.targets ?? [])],
    };
    const fix = await catchFatal(
      codeUntilVerified(pipeline, {
        name: `fixer:${number}`,
        task: { ...task, title, start: work.commit, parents: undefined, pullTemplate: undefined, seed: tests, keeps },
        plan: { ...plan, targets: held.targets },
        scope: [...plannedFiles(plan), ...(earlier?.plan ? plannedFiles(earlier.plan) : [])],
        covers: work.finish?.covers,
        leftOut: leftOutFiles(work.evidence),
        phase: 'fixing-findings',
        extraPrompt: joinPrompt(
          tagged('findings', body),
          `The checkout holds the finished work on this plan (\`git diff ${task.base}\`). A reviewer found the faults above in it. Fix those that are real, and nothing else. Your title and summary name what you add.`,
        ),
      }),
    );
    if (!('evidence' in fix) || fix.stop || isWorse(fix.evidence, work.evidence)) break;

    ({ keeps, targets } = held);
    work = { ...fix, subject: work.subject, finish: mergeFinishes([work.finish, fix.finish]) };
    last = await read(`review:${number + 1}`, work, last.review);
    rounds.push(last);
    const open = openFindings(last.review);
    if (findings.every(({ id }) => open.some((finding) => finding.id === id))) break;
  }
  const round = rounds.length > 1 ? await mergeRounds(pipeline, rounds, last.review, work.commit) : last;
  return { work, round, keeps };
}

/** An unconfirmed minor finding is not worth another coder and review, though it goes along with findings that are. */
const isWorthAFixer = ({ severity, proof }: RecordedFinding) => severity !== 'minor' || proof !== undefined;

function isWorse(after: Evidence, before: Evidence): boolean {
  const worstFirst: Verdict[] = ['failed', 'unverified', 'flagged', 'passed', 'proven'];
  return (
    worstFirst.indexOf(after.verdict) < worstFirst.indexOf(before.verdict) ||
    without(after.flags, before.flags, ({ kind, path }) => `${kind} ${path}`).length > 0
  );
}

/**
 * Merges rounds that were never posted into one review. Only what is still open gets a thread, at its present lines.
 */
async function mergeRounds(
  pipeline: PipelineContext,
  rounds: ReviewRound[],
  review: Review,
  head: string,
): Promise<QaRound> {
  const raised = rounds.flatMap(({ fresh }) => fresh);
  const files = await readDiff(pipeline.repository, pipeline.base, head);
  let room = pipeline.config.review.maxComments;
  const findings = review.findings.map((finding): RecordedFinding => {
    if (!raised.includes(finding.id)) return finding;
    const inline = finding.state === 'open' && isOnDiff(finding, files) && room-- > 0;
    // A suggestion was written for, and tried on, the commit that its finding was raised on.
    const stale = finding.commit !== head && { suggestion: undefined, suggestionPasses: undefined };
    return { ...finding, ...stale, inline };
  });
  const sum = (key: 'refuted' | 'belowFloor') => rounds.reduce((total, round) => total + round.review[key], 0);
  const fresh = findings.filter(({ id, state }) => raised.includes(id) && state === 'open').map(({ id }) => id);
  return {
    review: {
      ...review,
      findings,
      summary: rounds.findLast(({ read }) => read)?.review.summary ?? '',
      unchanged: Math.min(...rounds.map((round) => round.review.unchanged)),
      refuted: sum('refuted'),
      belowFloor: sum('belowFloor'),
    },
    mended: raised.length - fresh.length,
    read: true,
    fresh,
  };
}
