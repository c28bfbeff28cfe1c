import { z } from 'zod';
import { catchFatal } from '../../agent/errors.ts';
import { joinPrompt, tagged } from '../../agent/prompt.ts';
import type { Plan } from '../../agent/roles/planner.ts';
import { isOnDiff, readDiff } from '../../review/diff.ts';
import { openFindings, type RecordedFinding, type Review, type ReviewRound, reviewRound } from '../../review/record.ts';
import type { PipelineContext } from '../context.ts';
import type { Scrutiny } from '../examine/scrutiny.ts';
import { planPrompt } from '../prompts.ts';
import { reviewChange } from '../review/round.ts';
import { plannedFiles } from '../scope.ts';
import { requestText, seededFiles, type Task } from '../task.ts';
import { leftOutFiles } from '../verifying.ts';
import { laterWork, reviseAccount } from './account.ts';
import { disputedFindings } from './answers.ts';
import { isWorse } from './feedback.ts';
import { fixTask } from './fix-task.ts';
import { afterRepair, codeUntilVerified, type Work } from './verify-loop.ts';

/** The rounds of review of the App's own work, as one. This shape is stored, so its field names stay as they are. */
export const qaRound = reviewRound.extend({
  /** The number of findings that were fixed before anything was posted. */
  mended: z.number().optional(),
  /** The run that made this review, by which a retry of that run sees whether it has been posted. */
  runId: z.string().optional(),
});
export type QaRound = z.infer<typeof qaRound>;

/** Work, and what every later fix must leave intact: the reviewers' test files, and the tests that must pass. */
type HeldWork = Omit<Reviewed, 'round'> & { targets: string[]; scrutiny: Scrutiny };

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
export async function reviewAndFix(
  pipeline: PipelineContext,
  task: Task,
  plan: Plan,
  work: Work,
  scrutiny: Scrutiny,
): Promise<Reviewed> {
  const intent = [requestText('task', task), planPrompt(plan)];
  const rounds: ReviewRound[] = [];
  const review = async (name: string, { evidence }: Work, earlier: Review | undefined) => {
    const unposted = rounds.flatMap(({ fresh }) => fresh);
    const round = await reviewChange(pipeline, evidence, {
      name,
      intent,
      earlier,
      unposted,
      read: 'new',
      mayRun: true,
    });
    rounds.push(round);
    return round;
  };

  let held: HeldWork = { work, keeps: seededFiles(task), targets: plan.targets ?? [], scrutiny };
  const disputes = new Map<string, string>();
  let last = await review('review', work, task.earlier?.review);
  for (let number = 1; number <= pipeline.config.qaRounds; number++) {
    const findings = openFindings(last.review).filter(({ id }) => last.fresh.includes(id));
    const isStuck = held.work.stop || last.review.stop || held.work.evidence.verdict === 'failed';
    if (isStuck || !findings.some(isWorthAFixer)) break;
    const { fixed, disputed } = await runFixer(pipeline, `fixer:${number}`, task, plan, held, findings);
    for (const [id, reason] of disputed) disputes.set(id, reason);
    if (!fixed) break;

    held = fixed;
    last = await review(`review:${number + 1}`, held.work, last.review);
    const open = openFindings(last.review);
    if (findings.every(({ id }) => open.some((finding) => finding.id === id))) break;
  }
  const round = rounds.length > 1 ? await mergeRounds(pipeline, rounds, last.review, held.work.commit) : last;
  const findings = round.review.findings.map((one) => ({ ...one, dispute: disputes.get(one.id) ?? one.dispute }));
  return { work: held.work, keeps: held.keeps, round: { ...round, review: { ...round.review, findings } } };
}

/** Has a new coder fix findings on top of the work. Nothing is `fixed` if it did not finish, or made the evidence worse. */
async function runFixer(
  pipeline: PipelineContext,
  name: string,
  task: Task,
  plan: Plan,
  { work, keeps, targets: earlierTargets, scrutiny }: HeldWork,
  findings: RecordedFinding[],
): Promise<{ fixed?: HeldWork; disputed: [id: string, reason: string][] }> {
  const { title, body, seed, earlier } = fixTask(findings);
  const targets = [...earlierTargets, ...(earlier.plan.targets ?? [])];
  const account = reviseAccount(task.earlier?.account, work.finish, laterWork(task));
  const fix = await catchFatal(
    codeUntilVerified(pipeline, {
      name,
      task: {
        ...task,
        title,
        start: work.commit,
        parents: undefined,
        pullTemplate: undefined,
        seed,
        keeps,
        earlier: { ...task.earlier, account },
      },
      plan: { ...plan, targets },
      scope: [plan, earlier.plan].flatMap(plannedFiles),
      covers: work.finish?.covers,
      leftOut: leftOutFiles(work.evidence),
      phase: 'fixing-findings',
      scrutiny,
      answered: work.evidence,
      extraPrompt: joinPrompt(
        tagged('findings', body),
        `The checkout holds the finished work on this plan (\`git diff ${task.base}\`). A reviewer found the faults above in it. Fix those that are real, and nothing else; say under \`disputes\` why any other is not. Your title names what you add.`,
      ),
    }),
  );
  const disputed = disputedFindings(findings, 'finish' in fix ? fix.finish : undefined, 'idle' in fix);
  if (!('evidence' in fix) || fix.stop || isWorse(fix.evidence, work.evidence)) return { disputed };
  const finish = afterRepair(work.finish, fix.finish);
  const fixed = {
    work: { ...fix, subject: work.subject, finish },
    keeps: seededFiles({ keeps, seed }),
    targets,
    scrutiny,
  };
  return { fixed, disputed };
}

/** An unconfirmed minor finding is not worth another coder and review, though it goes along with findings that are. */
const isWorthAFixer = ({ severity, proof }: RecordedFinding) => severity !== 'minor' || proof !== undefined;

/** Merges rounds that were never posted into one review, in which only open findings get a thread. */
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
