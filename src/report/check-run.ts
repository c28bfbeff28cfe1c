import type { RepositoryConfig } from '../config/repository.ts';
import { count, oneLine } from '../text/strings.ts';
import type { CheckRun } from '../verify/evidence.ts';
import { type EvidenceView, evidenceDetails } from './evidence-comment.ts';
import { code, paragraphs, table } from './markdown.ts';
import { type LongCommand, PHASES, type Phase } from './progress.ts';
import { printable } from './sanitize.ts';
import { unrunCode } from './untested.ts';
import {
  exitText,
  formatDuration,
  hasBlocker,
  headline,
  isDisputed,
  isGreen,
  stateText,
  testCountsText,
} from './wording.ts';

export interface CheckRunOutput {
  conclusion: 'success' | 'failure' | 'neutral' | 'action_required' | 'skipped' | 'cancelled';
  title: string;
  summary: string;
  /** Marks on the lines of the diff. */
  annotations?: { path: string; start: number; end: number; level: 'notice' | 'warning'; message: string }[];
}

/** As many as GitHub takes in one request. The summary counts all. */
const MAX_ANNOTATIONS = 50;
const MAX_FINISHED_COMMANDS = 30;

/**
 * The conclusion for a change that is neither green nor at fault. A neutral check can merge, so `strict` asks for
 * action.
 */
export function undecidedConclusion(gate: RepositoryConfig['gate']): CheckRunOutput['conclusion'] {
  return gate === 'strict' ? 'action_required' : 'neutral';
}

/** The check run for a commit. `complete` is false if work on the commit was left undone, which is never green. */
export function checkRunOutput(view: EvidenceView, gate: RepositoryConfig['gate'], complete: boolean): CheckRunOutput {
  const { evidence, review } = view;
  const blocked = hasBlocker(review);
  const fails = evidence.verdict === 'failed' || (blocked && gate === 'strict');
  // An unrun function costs the change its proof, and those come first.
  const functions = evidence.coverage?.unrunFunctions.length ?? 0;
  const annotations = unrunCode(evidence)
    .slice(0, MAX_ANNOTATIONS)
    .map(({ path, start, end, message }, index) => {
      const level = index < functions ? ('warning' as const) : ('notice' as const);
      return { path, start, end, level, message: oneLine(printable(message), 300) };
    });
  return {
    conclusion: fails
      ? 'failure'
      : isGreen(evidence.verdict) && complete && !blocked && !isDisputed(evidence)
        ? 'success'
        : undecidedConclusion(gate),
    title: `${headline(evidence, review)}${complete ? '' : '; the run is unfinished'}`,
    summary: evidenceDetails(view),
    ...(annotations.length > 0 && { annotations }),
  };
}

/** How far a review has come. */
export interface CheckProgress {
  phase: Phase;
  running?: Pick<LongCommand, 'state' | 'command'> & Partial<LongCommand>;
  finished: CheckRun[];
}

/** What a check run shows until it has a result. GitHub puts the title in the pull request's list of checks. */
export function progressOutput({ phase, running, finished }: CheckProgress): { title: string; summary: string } {
  const rows = finished
    .slice(-MAX_FINISHED_COMMANDS)
    .map((run) => [stateText(run), code(run.command), exitText(run), testCountsText(run)]);
  const elapsed = running?.elapsedMs ? ` for ${formatDuration(running.elapsedMs)}` : '';
  const done =
    phase.startsWith('verifying') && finished.length > 0 ? `: ${count(finished.length, 'command')} done` : '';
  const summary = paragraphs(
    running && `${code(running.command)} has been running on ${running.state}${elapsed}.`,
    rows.length > 0 && table(['State', 'Command', 'Exit code', 'Tests'], rows),
    'There is no verdict yet.',
  );
  return { title: PHASES[phase] + done, summary };
}
