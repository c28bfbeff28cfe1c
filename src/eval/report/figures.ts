import type { FixResult, Report, ReviewPair, ReviewTaskResult, TaskResult } from '../results.ts';
import { summarise, wilsonRate } from './statistics.ts';

/** Whether Patchproof called a change proven that fails the upstream tests. */
export const isFalseDone = ({ solved, change }: FixResult) => !solved && change?.verdict === 'proven';
/** Whether a review points at the bug. */
export const isCaught = ({ findings }: ReviewTaskResult) => findings.some(({ onTarget }) => onTarget);
/** Whether a review got to its end. One that did not counts neither as a miss nor as clean. */
export const isComplete = ({ reason }: ReviewTaskResult) => reason === undefined;
/** Whether a task was solved or its bug caught, which is what two evaluations are compared on. */
export const isSuccess = (result: TaskResult) => ('solved' in result ? result.solved : isCaught(result.reverted));

const share = <T>(all: T[], holds: (one: T) => boolean) => wilsonRate(all.filter(holds).length, all.length);

function effortFigures(results: TaskResult[]) {
  const each = (amount: (result: TaskResult) => number) => summarise(results.map(amount));
  const prompt = each(({ tokens }) => tokens.input + tokens.cacheWrite + tokens.cacheRead).total;
  return {
    usd: { ...each(({ usd }) => usd), estimated: results.some(({ estimated }) => estimated) },
    turns: each(({ turns }) => turns),
    durationMs: each(({ durationMs }) => durationMs),
    cacheHits: prompt === 0 ? null : each(({ tokens }) => tokens.cacheRead).total / prompt,
  };
}

function runFigures(results: FixResult[]) {
  const proven = results.filter(({ change }) => change?.verdict === 'proven');
  const ready = results.filter(({ change }) => change?.ready);
  return {
    solved: share(results, ({ solved }) => solved),
    falseDone: share(proven, isFalseDone),
    falseReady: share(ready, ({ solved }) => !solved),
    filesBeyond: summarise(results.flatMap(({ change }) => change?.filesBeyond.length ?? [])),
    ...effortFigures(results),
  };
}

function reviewFigures(results: ReviewPair[]) {
  const completed = (side: 'reverted' | 'untouched') => results.map((one) => one[side]).filter(isComplete);
  return {
    recall: share(completed('reverted'), isCaught),
    reproduced: share(completed('reverted'), ({ findings }) => findings.some((one) => one.onTarget && one.reproduced)),
    untouchedWithFindings: share(completed('untouched'), ({ findings }) => findings.length > 0),
    findingsOnUntouched: summarise(completed('untouched').map(({ findings }) => findings.length)),
    ...effortFigures(results),
  };
}

/** The rates and averages of a report. */
export const computeFigures = (report: Report) =>
  report.kind === 'run' ? runFigures(report.results) : reviewFigures(report.results);
export type Figures = ReturnType<typeof computeFigures>;
