import { UserError } from '../../config/user-error.ts';
import type { Report, TaskResult } from '../results.ts';
import { isComplete, isSuccess } from './figures.ts';
import { mcNemarPValue } from './statistics.ts';

export interface ReportComparison {
  /** Each with only the tasks that both finished. */
  sides: [Report, Report];
  /** The tasks on which one side succeeded and the other did not. */
  onlyFirst: string[];
  onlySecond: string[];
  /** How often chance alone would give a split as uneven. */
  pValue: number;
}

/** Whether chance alone is unlikely to explain the difference. */
export const isSignificant = ({ pValue }: ReportComparison) => pValue < 0.05;

/** Compares two evaluations on the tasks that both finished. */
export function compare(first: Report, second: Report): ReportComparison {
  if (first.kind !== second.kind) {
    throw new UserError(
      `${first.name} holds the results of \`eval ${first.kind}\`, and ${second.name} those of \`eval ${second.kind}\`.`,
      'Compare two of one kind.',
    );
  }
  const finishedDigests = (results: TaskResult[]) =>
    new Map(results.filter((one) => 'solved' in one || isComplete(one.reverted)).map(({ id, digest }) => [id, digest]));
  const theirs = finishedDigests(second.results);
  const shared = new Set(
    [...finishedDigests(first.results)].flatMap(([id, digest]) => (theirs.get(id) === digest ? id : [])),
  );
  if (shared.size === 0) {
    throw new UserError(
      `${first.name} and ${second.name} have finished no task in common.`,
      'Run both on the same file.',
    );
  }
  const narrowed = <T extends Report>(report: T): T => ({
    ...report,
    unusable: [],
    results: report.results.filter(({ id }) => shared.has(id)),
  });
  const sides: ReportComparison['sides'] = [narrowed(first), narrowed(second)];
  const wins = (results: TaskResult[]) => new Set(results.filter(isSuccess).map(({ id }) => id));
  const [one, other] = [wins(sides[0].results), wins(sides[1].results)];
  const [onlyFirst, onlySecond] = [[...one].filter((id) => !other.has(id)), [...other].filter((id) => !one.has(id))];
  return { sides, onlyFirst, onlySecond, pValue: mcNemarPValue(onlyFirst.length, onlySecond.length) };
}
