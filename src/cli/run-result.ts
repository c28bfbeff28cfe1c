import type { Spend } from '../agent/budget.ts';
import type { Solution } from '../pipelines/solve.ts';
import { paragraphs } from '../report/markdown.ts';
import { printable } from '../report/sanitize.ts';
import { evidenceText, reviewText, section } from '../report/terminal.ts';
import { formatCost } from '../report/wording.ts';
import type { StopReason } from '../store/stop-reason.ts';
import { reviewJson } from './review-json.ts';
import { paintFor } from './screen.ts';

/** How `patchproof run` ends, with what all of it cost. */
export type RunResult = { spent: Spend } & (
  | { solution: Solution; branch: string }
  | { question: string }
  | { answer: string }
  | { stop: StopReason }
);

export function runText(result: RunResult): string {
  if ('stop' in result) return printable(`${result.stop.reason}\n\nNo branch was made. ${result.stop.next}`);
  if ('question' in result)
    return printable(`The planner asks: ${result.question}\n\nRun this again with the answer in the task.`);
  if ('answer' in result) return printable(result.answer);
  const { summary, evidence, round, missing } = result.solution;
  const paint = paintFor(process.stdout);
  return paragraphs(
    section(paint, "The model's summary, which is not evidence", printable(summary).split('\n').filter(Boolean)),
    round.read && reviewText(paint, round.review),
    evidenceText(paint, evidence, round.review),
    section(paint, 'Not ready to merge', missing.map(printable)),
    `The change is on the branch ${paint('bold', result.branch)}; your files and HEAD are as they were.\nCost: ${formatCost(result.spent)}`,
  );
}

/** The fields of `run --json`, which docs/cli.md promises. */
export function runJson(result: RunResult) {
  const common = { version: 1, usd: result.spent.usd };
  if ('stop' in result) return { ...common, outcome: 'stopped', reasons: [result.stop.reason, result.stop.next] };
  if ('question' in result) return { ...common, outcome: 'question', reasons: [], question: result.question };
  if ('answer' in result) return { ...common, outcome: 'answer', reasons: [], answer: result.answer };
  const { commit, summary, evidence, round, missing } = result.solution;
  const outcome = missing.length === 0 ? 'ready' : 'draft';
  const change = { branch: result.branch, commit, summary, verdict: evidence.verdict };
  return { ...common, outcome, reasons: missing, ...change, evidence, review: reviewJson(round.review) };
}
