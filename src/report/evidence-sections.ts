import type { Flag } from '../policy/flag.ts';
import { keepEnds } from '../text/strings.ts';
import type { CheckRun, Evidence } from '../verify/evidence.ts';
import {
  code,
  fenced,
  fencedFile,
  folded,
  inline,
  list,
  logEnd,
  paragraphs,
  quoted,
  table,
  titled,
} from './markdown.ts';
import { prose } from './prose.ts';
import { failedExamTests, untestedCode } from './untested.ts';
import { examinerNotes, measurementNotes } from './why.ts';
import * as say from './wording.ts';

// The sections of the evidence comment. `share` is the level of detail, as in `fitted`.

type Test = { name: string; file?: string; message?: string };

export const maxItems = (share: number) => Math.ceil(20 * share);

export function testLine({ name, file }: Test): string {
  return file && !name.includes(file) ? `${code(name)} in ${code(file)}` : code(name);
}

export const failureLine = (test: Test) => `${testLine(test)}${test.message ? `: ${code(test.message)}` : ''}`;

export function flagLine(flag: Flag): string {
  const location = say.locationText(flag);
  return `${location ? `${code(location)}: ` : ''}${inline(flag.message)}`;
}

/** Both sides of the examiner's tests that still fail. */
export function disputeSection(evidence: Evidence, share: number): string {
  const { failing = [], dispute } = evidence.examination ?? {};
  if (failing.length === 0) return '';
  const files = failing.map(({ path, content, output }) =>
    paragraphs(code(path), fencedFile(keepEnds(content, Math.ceil(4000 * share)), path), logEnd(output, 2000 * share)),
  );
  return paragraphs(
    titled("The examiner's tests that fail", list(failedExamTests(evidence), Math.ceil(5 * share), failureLine)),
    folded('The tests and their output', paragraphs(...files)),
    dispute ? titled("The coder's answer", quoted(prose(dispute, 2000 * share))) : 'The coder gave no answer.',
  );
}

export function untestedSection(evidence: Evidence, share: number): string {
  const items = untestedCode(evidence);
  const line = ({ location, message, diff }: (typeof items)[number]) => {
    const edit = diff ? `\n${fenced(keepEnds(diff, Math.ceil(600 * share)), 'diff')}`.replaceAll('\n', '\n  ') : '';
    return `${code(location)}: ${inline(message)}${edit}`;
  };
  return folded(`Changed code that no test checks (${items.length})`, list(items, maxItems(share), line));
}

export function testsSection(evidence: Evidence, share: number): string {
  const { tests, criteria, discounted = [], examination } = evidence;
  const section = <T>(title: string, items: T[], render: (item: T) => string) =>
    titled(title, list(items, maxItems(share), render));
  const examined = (examination?.tests ?? []).map((test) => `${testLine(test)}: ${test.status}`);
  return folded(
    'The tests',
    paragraphs(
      section('From fail to pass', tests.fixed, (test) => `${testLine(test)}: ${say.HOW_IT_FAILED[test.before]}`),
      section('From fail to pass, but no proof', discounted, (test) => `${testLine(test)}: ${inline(test.reason)}`),
      section("The examiner's tests, which are not committed", examined, String),
      examinerNotes(evidence)
        .map((note) => inline(note))
        .join(' '),
      section('Acceptance criteria', criteria, criterionLine),
      section('Failing with or without this change', tests.alreadyFailing, testLine),
      section('Flaky, so they prove nothing', tests.flaky, testLine),
      section('No longer run', tests.noLongerRun, testLine),
      section('Not measured', measurementNotes(evidence), inline),
    ),
  );
}

function criterionLine({ criterion, tests }: Evidence['criteria'][number]): string {
  const names = tests.slice(0, 3).map((name) => code(name));
  return `${inline(criterion)}: ${names.join(', ') || say.NO_TEST_MATCHED}`;
}

export function changeLine(change: Evidence['changes'][number]): string {
  return `${change.status} ${change.from ? `${code(change.from)} → ` : ''}${code(change.path)} (${say.changeSizeText(change)})`;
}

export function commandsSection(evidence: Evidence, share: number): string {
  const { runs } = evidence;
  if (runs.length === 0) return '';
  const max = maxItems(share) * 5;
  const row = (run: CheckRun) => [
    say.stateText(run),
    code(run.command),
    say.exitText(run),
    say.testCountsText(run),
    say.formatDuration(run.durationMs),
  ];
  const toolchains = say.toolchainsText(evidence);
  return folded(
    `Commands that Patchproof ran (${runs.length})`,
    paragraphs(
      table(['State', 'Command', 'Exit code', 'Tests', 'Time'], runs.slice(0, max).map(row)),
      runs.length > max && `… and ${runs.length - max} more`,
      `Each state is a clean checkout: ${say.STATES_EXPLAINED}`,
      toolchains && `Toolchains: ${inline(toolchains)}.`,
    ),
  );
}
