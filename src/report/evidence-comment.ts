import type { Spend } from '../agent/budget.ts';
import type { Flag } from '../policy/flag.ts';
import type { Review } from '../review/record.ts';
import type { CheckRun, Evidence, Verdict } from '../verify/evidence.ts';
import { code, fitted, folded, inline, list, logEnd, paragraphs, quoted, table, titled } from './markdown.ts';
import { evidenceMarker } from './markers.ts';
import { prose } from './prose.ts';
import { reviewSummary } from './review-comments.ts';
import * as say from './wording.ts';

/** The evidence and the review's summary share one comment, and so its size limit. */
const MAX_EVIDENCE_BYTES = 34_000;
const MAX_REVIEW_BYTES = 26_000;
const MAX_FLAGS = 100;
const BEYOND_THE_CHECKS = 'Whatever the checks do not exercise. A test shows only what it checks.';

const VERDICT_ICONS: Record<Verdict, string> = {
  proven: '✅',
  passed: '☑️',
  flagged: '⚠️',
  unverified: '❔',
  failed: '❌',
};

/** The icon that goes before a headline. */
export const headlineIcon = ({ verdict }: Evidence, review?: Review) =>
  say.hasBlocker(review) ? '🔴' : VERDICT_ICONS[verdict];

/** What the evidence comment and the check run show. */
export interface EvidenceView {
  evidence: Evidence;
  spent?: Spend;
  review?: Review;
  /** The coder's own account. */
  summary?: string;
  targets?: string[];
  /** What keeps this from being the last word, such as why the App's own pull request is a draft. */
  missing?: string[];
  /** What the repository's memory gains if the change is merged. */
  lessons?: { text: string }[];
  /** The pull request's head, if that is no longer the commit that this is about. */
  supersededBy?: string;
}

type Test = Evidence['tests']['broken'][number];

/** The comment on a pull request that gives the verdict and everything that it rests on. */
export function evidenceComment(view: EvidenceView): string {
  const { verdict, head } = view.evidence;
  const title = view.supersededBy
    ? `## ⏳ ${say.staleText(view.evidence, view.supersededBy)}\n\nWhat follows was true of the earlier commit. ${say.headline(view.evidence, view.review)}.`
    : `## ${headlineIcon(view.evidence, view.review)} ${say.headline(view.evidence, view.review)}`;
  return `${evidenceMarker(verdict, head.commit)}\n${paragraphs(title, evidenceDetails(view))}`;
}

/** The evidence below its headline, which the comment and the check run share. */
export function evidenceDetails(view: EvidenceView): string {
  const { evidence, spent, review, targets } = view;
  const { head, base, approval } = evidence;
  const footer = [
    `Commit ${say.shortSha(head.commit)}, tree ${code(head.tree)}, against ${say.shortSha(base.commit)}.`,
    approval && `Plan ${code(approval.plan)} was approved by ${code(approval.by)}.`,
    spent && spent.turns > 0 && `Cost: ${say.formatCost(spent)}.`,
    `To replay: ${code(say.replayCommand(evidence, targets), 500)}`,
  ];
  return paragraphs(
    fitted((share) => paragraphs(essentials(view, share), background(view, share)), MAX_EVIDENCE_BYTES),
    review && fitted((share) => reviewSummary(review, share, head.commit), MAX_REVIEW_BYTES),
    '---',
    footer.filter(Boolean).join(' '),
  );
}

/** The part that is always in view. `share` is the level of detail, as in `fitted`. */
function essentials({ evidence, summary, missing = [] }: EvidenceView, share: number): string {
  const { tests, flags, notes, changes } = evidence;
  const max = Math.ceil(20 * share);
  const section = <T>(title: string, items: T[], render: (item: T) => string) =>
    titled(title, list(items, max, render));
  return paragraphs(
    list(say.verdictReasons(evidence), max, inline),
    section('Still missing', missing, (line) => inline(line, 800)),
    section(
      'Failing with this change',
      tests.broken,
      (test) => `${testLine(test)}${test.message ? `: ${code(test.message)}` : ''}`,
    ),
    section('From fail to pass', tests.fixed, (test) => `${testLine(test)}: ${say.HOW_IT_FAILED[test.before]}`),
    titled('Flags', list(flags, Math.ceil(MAX_FLAGS * share), flagLine)),
    flags.length > 0 &&
      evidence.verdict === 'flagged' &&
      'If these are as they should be, someone with write access can comment `/agent accept`.',
    section('Accepted flags', evidence.accepted ?? [], (flag) => `${flagLine(flag)} Accepted by ${code(flag.by)}.`),
    titled('Not verified', list(say.notVerified(evidence), max, inline) || BEYOND_THE_CHECKS),
    section('Worth a look', notes, flagLine),
    section('What changed', changes, changeLine),
    summary && titled("The model's summary, which is not evidence", quoted(prose(summary, 4000 * share))),
  );
}

/** The part that is folded away. */
function background({ evidence, lessons = [] }: EvidenceView, share: number): string {
  const { tests, criteria, runs } = evidence;
  const max = Math.ceil(20 * share);
  const named = (title: string, all: Test[]) => folded(`${title} (${all.length})`, list(all, max, testLine));
  const covered = criteria.filter((criterion) => criterion.tests.length > 0);
  const logs = say.failingRuns(evidence).slice(0, Math.ceil(5 * share));
  return paragraphs(
    ...logs.map((run) =>
      folded(
        `Output of a failing command on ${run.state}`,
        paragraphs(code(run.command), logEnd(run.logTail ?? '', 6000 * share)),
      ),
    ),
    folded(
      `Acceptance criteria with a passing test (${covered.length} of ${criteria.length})`,
      list(covered, max, criterionLine),
    ),
    named('Failing with or without this change', tests.alreadyFailing),
    named('Flaky, so they prove nothing', tests.flaky),
    named('No longer run', tests.noLongerRun),
    folded(
      `What Patchproof will remember if this is merged (${lessons.length})`,
      list(lessons, max, ({ text }) => inline(text, 600)),
    ),
    runs.length > 0 && folded(`Commands that Patchproof ran (${runs.length})`, commands(evidence, max * 5)),
  );
}

function testLine({ name, file }: Test): string {
  return file && !name.includes(file) ? `${code(name)} in ${code(file)}` : code(name);
}

export function flagLine(flag: Flag): string {
  const location = say.locationText(flag);
  return `${location ? `${code(location)}: ` : ''}${inline(flag.message)}`;
}

function changeLine(change: Evidence['changes'][number]): string {
  return `${change.status} ${change.from ? `${code(change.from)} → ` : ''}${code(change.path)} (${say.changeSizeText(change)})`;
}

function criterionLine({ criterion, tests }: Evidence['criteria'][number]): string {
  const names = tests.slice(0, 3).map((name) => code(name));
  return `${inline(criterion)}: ${names.join(', ')}`;
}

function commands(evidence: Evidence, max: number): string {
  const row = (run: CheckRun) => [
    say.stateText(run),
    code(run.command),
    say.exitText(run),
    say.testCountsText(run),
    say.formatDuration(run.durationMs),
  ];
  const toolchains = say.toolchainsText(evidence);
  return paragraphs(
    table(['State', 'Command', 'Exit code', 'Tests', 'Time'], evidence.runs.slice(0, max).map(row)),
    evidence.runs.length > max && `… and ${evidence.runs.length - max} more`,
    `Each state is a clean checkout: ${say.STATES_EXPLAINED}`,
    toolchains && `Toolchains: ${inline(toolchains)}.`,
  );
}
