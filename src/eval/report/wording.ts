import { formatDuration } from '../../report/wording.ts';
import { count } from '../../text/strings.ts';
import type { Report, TaskResult } from '../results.ts';
import { isSignificant, type ReportComparison } from './compare.ts';
import { computeFigures, type Figures, isCaught, isComplete, isFalseDone } from './figures.ts';
import type { Rate } from './statistics.ts';

export const percent = (share: number | null) => (share === null ? '–' : `${Math.round(share * 100)}%`);
export const dollars = (usd: number) => `$${usd.toFixed(usd > 0 && usd < 0.1 ? 3 : 2)}`;
const decimal = (value: number) => value.toLocaleString('en', { maximumFractionDigits: 1 });

export function rateText({ count, of, low, high }: Rate): string {
  return of === 0 ? 'nothing to count' : `${count} of ${of}; 95% interval ${percent(low)} to ${percent(high)}`;
}

/** The rates, each with what it means and whether more of it is good. */
export function listRates(figures: Figures): { name: string; meaning: string; good: boolean; rate: Rate }[] {
  const row = (name: string, meaning: string, good: boolean, rate: Rate) => ({ name, meaning, good, rate });
  return 'solved' in figures
    ? [
        row('Solved', 'The upstream tests pass', true, figures.solved),
        row('False "done"', 'Proven changes that fail them', false, figures.falseDone),
        row('False "ready"', 'Changes ready to merge that fail them', false, figures.falseReady),
      ]
    : [
        row('Recall', 'A finding points at the bug that was brought back', true, figures.recall),
        row('Reproduced', 'Such a finding came with a test that shows it', true, figures.reproduced),
        row('Findings on untouched', 'Upstream fixes that got any finding', false, figures.untouchedWithFindings),
      ];
}

/** The averages, such as cost and turns, as they are shown. */
export function listAmounts(figures: Figures): { name: string; value: string; detail: string }[] {
  const { usd, turns, durationMs: time, cacheHits } = figures;
  const [name, spread] =
    'solved' in figures
      ? ['Files beyond the upstream fix', figures.filesBeyond]
      : ['Findings on an untouched fix', figures.findingsOnUntouched];
  return [
    {
      name: 'Cost a task',
      value: dollars(usd.mean),
      detail: `mean; ${dollars(usd.total)} in all${usd.estimated ? ', at an assumed price' : ''}`,
    },
    { name: 'Turns a task', value: decimal(turns.median), detail: `median; at most ${turns.max}` },
    { name: 'Time a task', value: formatDuration(time.median), detail: `median; at most ${formatDuration(time.max)}` },
    { name: 'Cache hits', value: percent(cacheHits), detail: 'of input tokens' },
    { name, value: decimal(spread.mean), detail: `mean; at most ${spread.max}` },
  ];
}

/** The labels that a result can have, each with its colour. */
export const RESULT_LABELS = {
  Solved: 'green',
  'False "done"': 'red',
  'Not solved': 'amber',
  'No change': 'grey',
  Caught: 'green',
  Missed: 'amber',
  'Stopped early': 'grey',
} as const;

export function resultLabel(result: TaskResult): keyof typeof RESULT_LABELS {
  if (!('solved' in result)) {
    if (!isComplete(result.reverted)) return 'Stopped early';
    return isCaught(result.reverted) ? 'Caught' : 'Missed';
  }
  if (result.solved) return 'Solved';
  if (isFalseDone(result)) return 'False "done"';
  return result.change ? 'Not solved' : 'No change';
}

/** One line that explains a result's label. */
export function explainResult(result: TaskResult): string {
  if (!('solved' in result)) {
    const { reverted, untouched } = result;
    const found = `${count(reverted.findings.length, 'finding')} on the bug, ${untouched.findings.length} on the fix`;
    return [found, reverted.reason ?? untouched.reason].filter(Boolean).join('. ');
  }
  const { change, reason } = result;
  if (!change) return reason ?? '';
  const met = ({ total, failing }: typeof change.failToPass) => `${total - failing.length}/${total}`;
  const tests = `${change.verdict}; fail to pass ${met(change.failToPass)}, pass to pass ${met(change.passToPass)}`;
  return [tests, reason].filter(Boolean).join('. ');
}

/** Says which side did better, and whether chance could explain that. */
export function describeComparison(comparison: ReportComparison): string {
  const {
    sides: [first, second],
    onlyFirst,
    onlySecond,
    pValue: p,
  } = comparison;
  const verb = first.kind === 'run' ? 'solved' : 'caught';
  const split = `Of ${count(first.results.length, 'task')}, ${first.name} alone ${verb} ${onlyFirst.length} and ${second.name} alone ${onlySecond.length}.`;
  const chance = p < 0.001 ? 'p < 0.001' : `p = ${p.toFixed(3)}`;
  if (!isSignificant(comparison)) return `${split} Chance could explain that (${chance}).`;
  return `${split} ${(onlyFirst.length > onlySecond.length ? first : second).name} is better by more than chance (${chance}).`;
}

/** The figures as a paragraph for a terminal. */
export function figuresText(report: Report): string {
  const figures = computeFigures(report);
  const rows = [
    ...listRates(figures).map(({ name, rate }) => ({ name, value: percent(rate.rate), detail: rateText(rate) })),
    ...listAmounts(figures),
  ];
  const width = (key: 'name' | 'value') => Math.max(...rows.map((row) => row[key].length));
  const table = rows.map(
    ({ name, value, detail }) => `  ${name.padEnd(width('name'))}  ${value.padStart(width('value'))}  ${detail}\n`,
  );
  const lines = listOmissions(report).map((line) => `${line}\n`);
  return `${report.results.length > 0 ? `${table.join('')}\n` : ''}${lines.join('')}`;
}

/** Sentences that name what the figures leave out. */
export function listOmissions(report: Report): string[] {
  const { length: unusable } = report.unusable;
  const reviews = report.kind === 'review' ? report.results.flatMap((one) => [one.reverted, one.untouched]) : [];
  const stopped = reviews.filter((review) => !isComplete(review)).length;
  return [
    ...(unusable > 0 ? [`Left out: ${count(unusable, 'task')} that cannot be graded here.`] : []),
    ...(stopped > 0 ? [`Left out: ${count(stopped, 'review')} that stopped early.`] : []),
  ];
}
