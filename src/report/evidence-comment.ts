import { stripVTControlCharacters } from 'node:util';
import type { Spend } from '../agent/budget.ts';
import type { Flag } from '../policy/flag.ts';
import { redact } from '../policy/redact.ts';
import type { CheckRun, Evidence, Verdict } from '../verify/evidence.ts';
import { code, fenced, fitted, folded, inline, list, paragraphs, prose, quoted, table, titled } from './markdown.ts';
import { evidenceMarker } from './markers.ts';
import * as say from './wording.ts';

export const VERDICT_ICONS: Record<Verdict, string> = {
  proven: '✅',
  passed: '☑️',
  flagged: '⚠️',
  unverified: '❔',
  failed: '❌',
};

export interface EvidenceView {
  evidence: Evidence;
  spent: Spend;
  /** The coder's own account. */
  summary?: string;
  targets?: string[];
  /** Why the App's own pull request is a draft, or why a review is missing. */
  missing?: string[];
}

export function evidenceComment(view: EvidenceView): string {
  const { verdict, head } = view.evidence;
  return `${evidenceMarker(verdict, head.commit)}\n## ${VERDICT_ICONS[verdict]} ${say.headline(view.evidence)}\n\n${evidenceDetails(view)}`;
}

export function evidenceDetails({ evidence, spent, summary, targets, missing = [] }: EvidenceView): string {
  const { tests, changes, runs, criteria, head, base } = evidence;
  const green = evidence.verdict === 'proven' || evidence.verdict === 'passed';
  return fitted((share) => {
    const most = Math.ceil(20 * share);
    const named = (all: typeof tests.broken) => list(all.map(testLine), most);
    const fixed = tests.fixed.map((test) => `${testLine(test)}: ${say.HOW_IT_FAILED[test.before]}`);
    const broken = tests.broken.map((test) => `${testLine(test)}${test.message ? `: ${code(test.message)}` : ''}`);
    const covered = criteria
      .filter((criterion) => criterion.tests.length > 0)
      .map(
        ({ criterion, tests }) =>
          `${inline(criterion)}: ${tests
            .slice(0, 3)
            .map((name) => code(name))
            .join(', ')}`,
      );
    const files = changes.map(
      (change) =>
        `${change.status} ${change.from ? `${code(change.from)} → ` : ''}${code(change.path)} (${say.sizeOf(change)})`,
    );
    const logs = say.failingRuns(evidence).slice(0, Math.ceil(5 * share));
    return paragraphs(
      !green &&
        list(
          evidence.reasons.map((reason) => inline(reason)),
          most,
        ),
      titled(
        'Still missing',
        list(
          missing.map((line) => inline(line, 800)),
          most,
        ),
      ),
      titled('Failing with this change', list(broken, most)),
      titled('From fail to pass', list(fixed, most)),
      titled('Flags', list(evidence.flags.map(flagLine), most)),
      titled(
        'Not verified',
        list(
          evidence.notVerified.map((line) => inline(line)),
          most,
        ) || 'Nothing that the runtime knows of; a test shows only what it checks.',
      ),
      titled('Worth a look', list(evidence.notes.map(flagLine), most)),
      titled('What changed', list(files, most)),
      summary && titled("The model's summary, which is not evidence", quoted(prose(summary, 4000 * share))),
      ...logs.map((run) => folded(`Output of a failing command on ${run.state}`, logOf(run, 6000 * share))),
      folded(`Acceptance criteria with a passing test (${covered.length} of ${criteria.length})`, list(covered, most)),
      folded(`Failing with or without this change (${tests.alreadyFailing.length})`, named(tests.alreadyFailing)),
      folded(`Flaky, so they prove nothing (${tests.flaky.length})`, named(tests.flaky)),
      folded(`No longer run (${tests.noLongerRun.length})`, named(tests.noLongerRun)),
      folded(`Commands that Patchproof ran (${runs.length})`, runs.length > 0 ? commands(evidence, most * 5) : ''),
      `Commit ${say.short(head.commit)}, tree ${code(head.tree)}, against ${say.short(base.commit)}. ` +
        (spent.turns > 0 ? `Cost: ${say.cost(spent)}. ` : '') +
        `To replay: ${code(say.replayCommand(evidence, targets), 2000)}`,
    );
  });
}

function testLine({ name, file }: { name: string; file?: string }): string {
  return file && !name.includes(file) ? `${code(name)} in ${code(file)}` : code(name);
}

function flagLine(flag: Flag): string {
  const place = say.placeOf(flag);
  return `${place ? `${code(place)}: ` : ''}${inline(flag.message)}`;
}

function commands(evidence: Evidence, most: number): string {
  const rows = evidence.runs
    .slice(0, most)
    .map((run) => [
      say.stateOf(run),
      code(run.command),
      say.exitOf(run),
      say.tallyOf(run),
      say.duration(run.durationMs),
    ]);
  const toolchains = say.toolchainsOf(evidence);
  return paragraphs(
    table(['State', 'Command', 'Exit code', 'Tests', 'Time'], rows),
    evidence.runs.length > most && `… and ${evidence.runs.length - most} more`,
    `Each state is a clean checkout: ${say.STATES_EXPLAINED}`,
    toolchains && `Toolchains: ${inline(toolchains)}.`,
  );
}

/** Failures come last in a log, so its end is what is kept. */
function logOf(run: CheckRun, limit: number): string {
  const log = redact(stripVTControlCharacters(run.logTail ?? '')).trimEnd();
  const cut =
    log.length > limit ? `[… earlier output left out …]\n${log.slice(-Math.ceil(limit)).toWellFormed()}` : log;
  return paragraphs(code(run.command), fenced(cut));
}
