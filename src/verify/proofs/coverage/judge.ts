import { count } from '../../../text/strings.ts';
import { type Findings, listSome } from '../../judge/findings.ts';
import { editsFor } from '../change/file-kinds.ts';
import type { Coverage, LineRange } from '../results.ts';
import type { MarkedRun } from './collect.ts';
import { hitName, type MarkedFile } from './marks.ts';

/** All that the runs of a marked tree showed. */
export interface CoverageObservations extends Pick<MarkedRun, 'hits' | 'canaries'> {
  files: MarkedFile[];
  /** Product code that could not be read. */
  unread: string[];
  /** Changed files that a program wrote, from which the tests may take the code. */
  built: string[];
  /** Whether the tests gave the same results with the marks as without. If not, a mark that was not reached shows nothing. */
  isFaithful: boolean;
  /** Whether every suite ran whole. */
  isWhole: boolean;
}

const REASONS = {
  unread: 'Its language or its size is beyond what Patchproof can mark.',
  unfaithful: 'With marks in the code, the tests do not build or give other results.',
  silent: 'The tests run where a mark cannot be recorded.',
  built: 'The tests seem to run a committed build of it.',
  unmarkable: 'A changed function there cannot hold a mark.',
  conditional: 'It is built only for another platform or configuration.',
};

/** Works out which of the changed lines and functions ran. Nothing if the change has none. */
export function measureCoverage(seen: CoverageObservations): Coverage | undefined {
  const coverage: Coverage = { lines: { changed: 0, ran: 0 }, unrun: [], unrunFunctions: [], unmeasured: [] };
  const unmeasured = seen.unread.map((path) => ({ path, reason: REASONS.unread }));
  const reached = new Set([...seen.hits].map((name) => Number.parseInt(name, 10)));
  for (const [id, { code, lines, functions }] of seen.files.entries()) {
    const { path, edits } = code;
    const isHit = (mark: number | undefined) => mark !== undefined && seen.hits.has(hitName(id, mark));
    const doubt = whyUnknown(seen, id, reached);
    const excused: LineRange[] = [];
    for (const { fn, mark, isConditional } of functions.filter(({ mark }) => !isHit(mark))) {
      const range = { path, start: fn.node.line, end: code.lastLine(fn.node) };
      const holds = (outer: LineRange) => outer.path === path && outer.start <= range.start && range.end <= outer.end;
      // The function around such a callback is named already.
      if (fn.name === undefined && coverage.unrunFunctions.some(holds)) continue;
      // A file that was never loaded ran none of its functions, with marks or without.
      const mayHaveRun = mark === undefined && (edits.isCompiled || reached.has(id));
      const reason = doubt ?? (isConditional ? REASONS.conditional : mayHaveRun ? REASONS.unmarkable : undefined);
      if (reason) {
        unmeasured.push({ path, reason });
        excused.push(range);
      } else coverage.unrunFunctions.push({ ...range, name: fn.name ?? `the code at line ${range.start}` });
    }
    const missed = [...lines].flatMap(([line, mark]) => (isHit(mark) ? [] : line));
    if (doubt && missed.length > 0) {
      unmeasured.push({ path, reason: doubt });
      continue;
    }
    const unrun = missed.filter((line) => !excused.some(({ start, end }) => start <= line && line <= end));
    coverage.lines.ran += lines.size - missed.length;
    coverage.lines.changed += lines.size - missed.length + unrun.length;
    coverage.unrun.push(...toRanges(path, [...lines.keys()], new Set(unrun)));
  }
  for (const [reason, group] of Map.groupBy(unmeasured, ({ reason }) => reason))
    coverage.unmeasured.push({ paths: [...new Set(group.map(({ path }) => path))], reason });
  if (!seen.isWhole && coverage.unrun.length > 0) coverage.relatedOnly = true;
  return seen.files.length + seen.unread.length > 0 ? coverage : undefined;
}

/** Why a file's marks may have stayed silent although its code ran. */
function whyUnknown(
  { files, canaries, built, isFaithful }: CoverageObservations,
  id: number,
  reached: Set<number>,
): string | undefined {
  if (!isFaithful) return REASONS.unfaithful;
  const edits = files[id]?.code.edits;
  if (files.some(({ code }, other) => code.edits === edits && reached.has(other))) return undefined;
  if (canaries.some(({ path, isHit }) => editsFor(path) === edits && !isHit)) return REASONS.silent;
  return !edits?.isCompiled && built.some((path) => editsFor(path) === edits) ? REASONS.built : undefined;
}

/** Joins lines that did not run, across any nearby lines between them that do not count. */
function toRanges(path: string, counted: number[], unrun: Set<number>): LineRange[] {
  const ranges: LineRange[] = [];
  let open: LineRange | undefined;
  for (const line of counted.sort((a, b) => a - b)) {
    if (!unrun.has(line)) open = undefined;
    else if (open && line - open.end <= 3) open.end = line;
    else {
      open = { path, start: line, end: line };
      ranges.push(open);
    }
  }
  return ranges;
}

/** A changed function that no test ran keeps a change from being proven. Lines that did not run are only named. */
export function judgeCoverage(coverage: Coverage | undefined, hasProof: boolean): Partial<Findings> {
  if (!coverage) return {};
  const { lines, unrun, unrunFunctions, unmeasured, relatedOnly } = coverage;
  const byFile = [...Map.groupBy(unrunFunctions, ({ path }) => path)];
  const places = byFile.map(
    ([path, own]) =>
      `${own.length > 2 ? `${own.length} functions` : own.map(({ name }) => name).join(' and ')} in ${path}`,
  );
  const paths = [...new Set([...unrunFunctions, ...unrun].map(({ path }) => path))];
  const missed = lines.changed - lines.ran;
  const what = missed > 0 ? `${missed} of ${count(lines.changed, 'changed line')}` : 'the changed code';
  return {
    coverage: [coverage],
    unproven: hasProof && places.length > 0 ? [`no test ran ${listSome(places)}.`] : [],
    notVerified: [
      ...(paths.length > 0 ? [`No ${relatedOnly ? 'related ' : ''}test ran ${what}, in ${listSome(paths, 20)}.`] : []),
      ...unmeasured.map(
        ({ paths, reason }) =>
          `Whether the tests ran the changed code in ${listSome(paths)} was not measured. ${reason}`,
      ),
    ],
  };
}
