import type { Evidence } from '../verify/evidence.ts';
import type { LineRange } from '../verify/proofs/results.ts';

// What the evidence says of a change beyond its verdict: the code that no test checks, and the examiner's results.

/** A part of a change that no test checks. */
export interface UntestedCode extends LineRange {
  /** Such as `src/a.ts:3-5`. */
  location: string;
  message: string;
  /** The edit that no test noticed, as lines after `-` or `+`. */
  diff?: string;
}

function at({ path, start, end }: LineRange, message: string, diff?: string): UntestedCode {
  return { path, start, end, location: `${path}:${start}${end > start ? `-${end}` : ''}`, message, diff };
}

const isWithin = (inner: LineRange, outer: LineRange) =>
  inner.path === outer.path && inner.start >= outer.start && inner.end <= outer.end;

/** The changed functions that no test called, then the other changed lines that did not run. */
export function unrunCode({ coverage }: Evidence): UntestedCode[] {
  const { unrun = [], unrunFunctions = [] } = coverage ?? {};
  return [
    ...unrunFunctions.map((range) => at(range, `No test calls \`${range.name}\`.`)),
    ...unrun
      .filter((range) => !unrunFunctions.some((outer) => isWithin(range, outer)))
      .map((range) =>
        at(
          range,
          `No ${coverage?.relatedOnly ? 'related ' : ''}test runs ${range.end > range.start ? 'these lines' : 'this line'}.`,
        ),
      ),
  ];
}

/** The hunks that can be undone, and the mutants that can be put in, with no related test failing. */
export function survivors({ mutations }: Evidence): UntestedCode[] {
  const { hunks, mutants } = mutations ?? {};
  return [
    ...(hunks?.survivors ?? []).map((hunk) => at(hunk, 'The related tests pass without this hunk.', hunk.diff)),
    ...(mutants?.survivors ?? []).map(({ path, line, original, mutated }) =>
      at(
        { path, start: line, end: line },
        'The related tests pass with this mutant.',
        `-${original.trim()}\n+${mutated.trim()}`,
      ),
    ),
  ];
}

export const untestedCode = (evidence: Evidence) => [...unrunCode(evidence), ...survivors(evidence)];

/** Whether the coder gave a reason for keeping untested code, and no function has become unrun since. */
export function isJustified({ justification, coverage }: Evidence): boolean {
  if (!justification) return false;
  return (coverage?.unrunFunctions ?? []).every(({ path, name }) =>
    justification.functions.some((one) => one.path === path && one.name === name),
  );
}

/** The examiner's tests that fail on the change. */
export const failedExamTests = ({ examination }: Evidence) =>
  examination?.tests.filter(({ status }) => status === 'failed') ?? [];
