import { count, oneLine } from '../text/strings.ts';
import type { Evidence } from '../verify/evidence.ts';
import { failedExamTests } from './untested.ts';
import { capitalised, formatUsd, verdictReasons } from './wording.ts';

// The few lines under a headline, and the sentences folded behind them. Names are in backticks and nothing is escaped.

const MAX_LINES = 4;
const MAX_NAMES = 3;

function namesText(tests: { name: string }[]): string {
  const names = tests.slice(0, MAX_NAMES).map(({ name }) => `\`${oneLine(name, 90).replaceAll('`', "'")}\``);
  return `${names.join(', ')}${tests.length > MAX_NAMES ? ` and ${tests.length - MAX_NAMES} more` : ''}`;
}

/** The share of changed lines that ran, or that it is not known. */
function coverageLine({ coverage }: Evidence): string | undefined {
  if (!coverage) return undefined;
  const { changed, ran } = coverage.lines;
  const unmeasured = new Set(coverage.unmeasured.flatMap(({ paths }) => paths)).size;
  if (changed === 0) return unmeasured > 0 ? 'Which changed lines ran could not be measured.' : undefined;
  const rest = unmeasured > 0 ? `; ${count(unmeasured, 'more file')} could not be measured` : '';
  return `The ${coverage.relatedOnly ? 'related ' : ''}tests ran ${ran.toLocaleString('en')} of ${count(changed, 'changed line')} (${Math.floor((100 * ran) / changed)}%)${rest}.`;
}

function examinerLine(evidence: Evidence): string | undefined {
  const { tests = [], limitations = [] } = evidence.examination ?? {};
  if (tests.length === 0) return limitations.at(-1);
  const passed = tests.filter(({ status }) => status === 'passed');
  const wrote = 'An examiner that never saw the change wrote';
  if (passed.length === tests.length)
    return `${wrote} ${count(tests.length, 'test that goes', 'tests that go')} from fail to pass: ${namesText(passed)}.`;
  const failed = failedExamTests(evidence);
  const flaky = tests.length - passed.length - failed.length;
  const results = [
    failed.length > 0 && `${failed.length} still ${failed.length > 1 ? 'fail' : 'fails'}`,
    flaky > 0 && `${flaky} ${flaky > 1 ? 'are' : 'is'} flaky`,
    passed.length > 0 && `${passed.length} ${passed.length > 1 ? 'pass' : 'passes'} (${namesText(passed)})`,
  ];
  const written = count(tests.length, 'test that fails', 'tests that fail');
  return `${wrote} ${written} without it. With it, ${results.filter(Boolean).join(', and ')}.`;
}

function mutantsLine({ mutations }: Evidence): string | undefined {
  if (!mutations) return undefined;
  const noticed = ({ tried, survivors }: { tried: number; survivors: unknown[] }, noun: string) =>
    tried > 0 && `${tried - survivors.length} of ${count(tried, noun)}`;
  const parts = [noticed(mutations.mutants, 'mutant'), noticed(mutations.hunks, 'removed hunk')].filter(Boolean);
  return parts.length > 0 ? `They noticed ${parts.join(' and ')}.` : undefined;
}

/** Why the verdict is what it is. Only a verdict's own reasons can take it past four lines. */
export function whyLines(evidence: Evidence): string[] {
  const { verdict, tests, unproven = [] } = evidence;
  const isJudged = verdict !== 'failed' && verdict !== 'unverified';
  const reasons = [
    ...(isJudged ? unproven.map(capitalised) : verdictReasons(evidence)),
    ...(evidence.proposal ? ['A model proposed the environment, since no test ran in the one that was found.'] : []),
  ];
  const [ran, noticed] = [coverageLine(evidence), mutantsLine(evidence)];
  const strength = evidence.coverage?.lines.changed ? [ran, noticed] : [ran, noticed?.replace('They', 'The tests')];
  const facts = [
    examinerLine(evidence),
    strength.filter(Boolean).join(' '),
    isJudged && tests.fixed.length > 0 && `From fail to pass: ${namesText(tests.fixed)}.`,
  ].flatMap((line) => line || []);
  return [...reasons, ...facts.slice(0, Math.max(1, MAX_LINES - reasons.length)).reverse()];
}

/** What the examiner cost, and why any of its tests are missing. */
export function examinerNotes({ examination }: Evidence): string[] {
  if (!examination) return [];
  const { cost, limitations } = examination;
  return [...limitations, `The examiner cost ${formatUsd(cost.usd)} for ${count(cost.turns, 'model call')}.`];
}

/** What was left unmeasured or untried. */
export function measurementNotes({ coverage, mutations }: Evidence): string[] {
  const unmeasured = (coverage?.unmeasured ?? []).map(
    ({ paths, reason }) => `${namesText(paths.map((name) => ({ name })))}: ${reason}`,
  );
  return [...unmeasured, ...(mutations?.limitation ? [mutations.limitation] : [])];
}
