import type { styleText } from 'node:util';
import type { Plan } from '../agent/roles/planner.ts';
import type { Flag } from '../policy/flag.ts';
import { rangeText } from '../review/finding.ts';
import { openFindings, type RecordedFinding, type Review } from '../review/record.ts';
import { escapeControl } from '../text/hidden.ts';
import { count, oneLine } from '../text/strings.ts';
import type { CheckRun, Evidence } from '../verify/evidence.ts';
import { paragraphs } from './markdown.ts';
import { PHASES, type Progress } from './progress.ts';
import { printable } from './sanitize.ts';
import { failedExamTests, untestedCode } from './untested.ts';
import { examinerNotes, measurementNotes, whyLines } from './why.ts';
import * as say from './wording.ts';

/** Colours text, or not, as the stream that it is for allows. */
export type Paint = (style: Parameters<typeof styleText>[0], text: string) => string;

const COLOURS = { proven: 'green', passed: 'green', flagged: 'yellow', unverified: 'yellow', failed: 'red' } as const;
const MAX_ITEMS = 25;
const LOG_LINES = 25;

/** JSON that is safe to print. `JSON.stringify` escapes only the first 32 control codes, and a terminal obeys more. */
export function jsonText(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(/[\x7f-\x9f\p{Bidi_Control}]/gu, escapeControl);
}

const line = (text: string, limit = 300) => oneLine(printable(text), limit);
const indent = (text: string) => text.replace(/^(?=.)/gm, '  ');

/** Indented lines under a bold title, or nothing if there are none. */
export function section(paint: Paint, title: string, lines: string[], max = MAX_ITEMS): string {
  const more = lines.length > max ? [`… and ${lines.length - max} more`] : [];
  return lines.length === 0 ? '' : `${paint('bold', title)}\n${indent([...lines.slice(0, max), ...more].join('\n'))}`;
}

/** `width` is that of the column of states. A line that is printed as its run ends cannot know the later ones. */
function runLine(paint: Paint, run: CheckRun, width = 'before (change as text only)'.length): string {
  const mark = run.outcome === 'passed' ? paint('green', '✓') : run.outcome === 'not-run' ? '-' : paint('red', '✗');
  const exit = say.exitText(run);
  const facts = [
    /^\d/.test(exit) ? `exit ${exit}` : exit,
    say.testCountsText(run),
    say.formatDuration(run.durationMs),
  ].filter(Boolean);
  return `${mark} ${say.stateText(run).padEnd(width)} ${line(run.command, 100)}  ${paint('dim', facts.join(', '))}`;
}

function planText(paint: Paint, plan: Plan): string {
  return [
    `${paint('bold', 'Goal')} ${line(plan.goal, 1000)}`,
    ...plan.acceptance.map((criterion) => `${paint('bold', 'Accept')} ${line(criterion)}`),
    ...(plan.packages ?? []).map((name) => `${paint('bold', 'Package')} ${line(name)}`),
    ...plan.subtasks.map(
      ({ title, files }) => `${paint('bold', 'Step')} ${line(title)} ${paint('dim', line(files.join(' ')))}`,
    ),
  ].join('\n');
}

/** The line to print for a progress event. Undefined for events that only update the spinner. */
export function progressText(paint: Paint, progress: Progress): string | undefined {
  switch (progress.kind) {
    case 'phase':
      return paint(['bold', 'cyan'], PHASES[progress.phase]);
    case 'plan':
      return indent(planText(paint, progress.plan));
    case 'subtask':
      return indent(`${paint('bold', `Step ${progress.state}`)} ${line(progress.title)}`);
    case 'tool':
      return indent(paint('dim', line(progress.description)));
    case 'running': {
      const { command, elapsedMs, lastLine } = progress;
      const text = `… ${line(command, 60)}, ${say.formatDuration(elapsedMs)}${lastLine ? `: ${line(lastLine, 100)}` : ''}`;
      return indent(paint('dim', text));
    }
    case 'ran':
      return indent(runLine(paint, progress.run));
    default:
      return undefined;
  }
}

/** The evidence for a terminal, with the verdict last, where it stays in view. */
export function evidenceText(paint: Paint, evidence: Evidence, review?: Review): string {
  const { verdict, tests } = evidence;
  const named = ({ name, file }: { name: string; file?: string }) =>
    `${line(name)}${file && !name.includes(file) ? `  ${paint('dim', line(file))}` : ''}`;
  const flagged = (flag: Flag) => line([say.locationText(flag), flag.message].filter(Boolean).join(': '));
  const logs = say
    .failingRuns(evidence)
    .slice(0, 3)
    .map((run) =>
      section(
        paint,
        `End of ${line(run.command, 80)} on ${run.state}`,
        printable(run.logTail ?? '')
          .trimEnd()
          .split('\n')
          .slice(-LOG_LINES),
      ),
    );
  const green = say.isGreen(verdict);
  const width = Math.max(...evidence.runs.map((run) => say.stateText(run).length));
  return paragraphs(
    section(
      paint,
      'What changed',
      evidence.changes.map(
        (change) => `${change.status} ${line(change.path)} ${paint('dim', say.changeSizeText(change))}`,
      ),
    ),
    section(
      paint,
      'Commands',
      evidence.runs.map((run) => runLine(paint, run, width)),
      100,
    ),
    ...(green ? [] : logs),
    section(
      paint,
      'Failing with this change',
      tests.broken.map((test) => `${named(test)}${test.message ? `\n  ${line(test.message)}` : ''}`),
    ),
    section(
      paint,
      'From fail to pass',
      tests.fixed.map((test) => `${named(test)} (${say.HOW_IT_FAILED[test.before]})`),
    ),
    section(
      paint,
      'From fail to pass, but no proof',
      (evidence.discounted ?? []).map((test) => `${named(test)}: ${line(test.reason)}`),
    ),
    section(
      paint,
      'Pages that look different',
      [...Map.groupBy(evidence.screens ?? [], ({ page }) => page)].map(
        ([page, sides]) => `${line(page)}  ${paint('dim', sides.map(({ file }) => file).join(' → '))}`,
      ),
    ),
    examinerText(paint, evidence),
    section(
      paint,
      'Changed code that no test checks',
      untestedCode(evidence).map(({ location, message, diff }) =>
        [
          line(`${location}: ${message}`),
          ...(diff?.split('\n').slice(0, 6) ?? []).map((text) => indent(line(text))),
        ].join('\n'),
      ),
      10,
    ),
    section(paint, say.JUSTIFICATION, evidence.justification ? [line(evidence.justification.reason, 1500)] : []),
    section(
      paint,
      'Not measured',
      measurementNotes(evidence).map((text) => line(text)),
    ),
    section(paint, 'Failing with or without this change', tests.alreadyFailing.map(named), 10),
    section(paint, 'Flaky, so they prove nothing', tests.flaky.map(named)),
    section(paint, 'No longer run', tests.noLongerRun.map(named), 10),
    section(paint, 'Flags', evidence.flags.map(flagged)),
    section(
      paint,
      'Accepted flags',
      (evidence.accepted ?? []).map((flag) => `${flagged(flag)} Accepted by ${line(flag.by)}.`),
    ),
    section(paint, say.PROPOSAL, evidence.proposal ? printable(evidence.proposal.yaml).trimEnd().split('\n') : [], 200),
    section(paint, 'Worth a look', evidence.notes.map(flagged)),
    section(
      paint,
      'Not verified',
      say.notVerified(evidence).map((text) => line(text, 600)),
    ),
    [
      paint(
        ['bold', say.hasBlocker(review) ? 'red' : COLOURS[say.isDisputed(evidence) ? 'flagged' : verdict]],
        say.headline(evidence, review),
      ),
      ...whyLines(evidence)
        .slice(0, MAX_ITEMS)
        .map((reason) => indent(line(reason, 600))),
      paint(
        'dim',
        `Commit ${say.shortSha(evidence.head.commit)}, tree ${say.shortSha(evidence.head.tree)}, against ${say.shortSha(evidence.base.commit)}${say.mergedText(evidence)}${evidence.toolchains.length > 0 ? `; ${line(say.toolchainsText(evidence))}` : ''}`,
      ),
    ].join('\n'),
  );
}

/** The examiner's tests that fail, the coder's answer, and what the examiner cost. */
function examinerText(paint: Paint, evidence: Evidence): string {
  const dispute = evidence.examination?.dispute;
  return section(paint, 'The examiner', [
    ...failedExamTests(evidence)
      .slice(0, 10)
      .map(({ name, message = '' }) => `${paint('red', '✗')} ${line(name)}\n  ${line(message)}`),
    ...(dispute ? [`The coder's answer: ${line(dispute, 2000)}`] : []),
    ...examinerNotes(evidence).map((note) => line(note)),
  ]);
}

function findingText(paint: Paint, finding: RecordedFinding): string {
  const { severity, title, body, suggestion, suggestionPasses, proof, repro, doubt, failure, dispute } = finding;
  const parts = [
    printable(body),
    suggestion !== undefined &&
      `${say.SUGGESTION_STATUS[`${suggestionPasses}`]}\n${indent(printable(suggestion).trimEnd())}`,
    proof && `This test fails here and passes ${proof.passes}: ${line(proof.tests.join(', '))}`,
    ...((proof && repro?.files) || []).map(
      ({ path, content }) => `${line(path)}\n${indent(paint('dim', printable(content).trimEnd()))}`,
    ),
    doubt && line(doubt),
    failure && indent(paint('dim', printable(failure).trimEnd().split('\n').slice(-LOG_LINES).join('\n'))),
    dispute && `The fixer disputes this: ${line(dispute, 2000)}`,
  ];
  const heading = `${paint(severity === 'minor' ? 'yellow' : 'red', severity)} ${line(rangeText(finding))} ${line(title)}`;
  return `${heading} (${say.findingLabel(finding)})\n${indent(parts.filter(Boolean).join('\n'))}`;
}

export function reviewText(paint: Paint, review: Review): string {
  const findings = openFindings(review).map((finding) => findingText(paint, finding));
  const overview = [
    [say.reviewCoverageText(review), ...say.omittedFindings(review)].join(' '),
    printable(review.summary),
  ].filter(Boolean);
  const total = findings.length === 0 ? say.noneFound('no findings', review) : count(findings.length, 'finding');
  const unread = review.unread.map(({ path, why }) => `${line(path)}: ${why}`);
  return paragraphs(
    section(paint, `Review: ${total}`, [...overview, ...findings], Number.POSITIVE_INFINITY),
    section(paint, 'Not read', unread),
  );
}
