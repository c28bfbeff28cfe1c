import type { Spend } from '../agent/budget.ts';
import type { Flag } from '../policy/flag.ts';
import { type RecordedFinding, type Review, reproducedBlockers } from '../review/record.ts';
import { count } from '../text/strings.ts';
import type { CheckRun, Evidence, Verdict } from '../verify/evidence.ts';
import { failedExamTests } from './untested.ts';

// The phrases that comments, the terminal and the dashboard share, so that all three say the same.

const VERDICT_NAMES: Record<Verdict, string> = {
  proven: 'Proven',
  passed: 'Passed',
  flagged: 'Flagged',
  unverified: 'Unverified',
  failed: 'Failed',
};

export const shortSha = (oid: string) => oid.slice(0, 12);

export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  return ms < 59_500 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export const formatUsd = (usd: number) => `$${usd.toFixed(usd < 0.1 ? 3 : 2)}`;

export function formatCost(spent: Spend): string {
  const prompt = spent.input + spent.cacheWrite + spent.cacheRead;
  const tokens = `${count(prompt, 'token')} in (${spent.cacheRead.toLocaleString('en')} from cache), ${spent.output.toLocaleString('en')} out`;
  return `${formatUsd(spent.usd)}${spent.estimated ? ' (at an assumed price)' : ''} for ${count(spent.turns, 'model call')}: ${tokens}`;
}

const countBlockers = (review: Review | undefined) => (review ? reproducedBlockers(review).length : 0);

/** Whether a reproduced blocker is open. It then leads whatever is said of the change, and nothing is shown in green. */
export const hasBlocker = (review: Review | undefined) => countBlockers(review) > 0;

/** Whether the checks are green while a test of the examiner's fails. Nothing is shown in green then either. */
export const isDisputed = (evidence: Evidence) => isGreen(evidence.verdict) && failedExamTests(evidence).length > 0;

/** Where a change stands, in one line. It holds no text from the repository. */
export function headline(evidence: Evidence, review?: Review): string {
  const { verdict } = evidence;
  if (!hasBlocker(review) && isDisputed(evidence)) {
    const failing = count(
      failedExamTests(evidence).length,
      "of the examiner's tests fails",
      "of the examiner's tests fail",
    );
    return `Disputed: ${failing}. The checks alone say ${verdict}: ${verdictClaim(evidence)}`;
  }
  if (!hasBlocker(review)) return `${VERDICT_NAMES[verdict]}: ${verdictClaim(evidence)}`;
  const blockers = `the review reproduced ${count(countBlockers(review), 'blocker')}`;
  return `Blocker open: ${blockers}. The checks alone say ${verdict}: ${verdictClaim(evidence)}`;
}

const wasRun = ({ outcome }: CheckRun) => outcome !== 'not-run';
const ranTests = ({ runs }: Evidence) =>
  runs.some((run) => run.state === 'head' && wasRun(run) && (run.kind === 'test' || run.tests));

/** What the evidence does not show. An empty list is no assurance, and is not printed as one. */
export function notVerified(evidence: Evidence): string[] {
  const checked = evidence.runs.some((run) => run.state === 'head' && run.kind !== 'setup' && wasRun(run));
  return [
    ...(checked ? [] : ['No check ran on this change, so nothing about it was verified.']),
    ...evidence.notVerified,
  ];
}

function proofClaim({ tests: { fixed } }: Evidence): string {
  const unit = fixed.every(({ before }) => before === 'exit code') ? 'test command' : 'test';
  return `${count(fixed.length, `${unit} fails`, `${unit}s fail`)} without this change and ${fixed.length === 1 ? 'passes' : 'pass'} with it`;
}

/** What a change that only `passed` was shown to do, and what it was not. */
function passedClaim(evidence: Evidence): string {
  const { tests, coverage, discounted = [] } = evidence;
  const unrun = coverage?.unrunFunctions.length;
  if (tests.fixed.length > 0)
    return `${proofClaim(evidence)}, but ${unrun ? `no test runs ${count(unrun, 'changed function')}` : 'that does not prove all of it'}`;
  if (discounted.length > 0)
    return `nothing broke, and ${count(discounted.length, 'test goes', 'tests go')} from fail to pass, but no test shows what the changed code does`;
  return ranTests(evidence)
    ? 'nothing broke, but no test shows what this change does'
    : 'no check newly fails, but no test is known to have run';
}

function verdictClaim(evidence: Evidence): string {
  const { verdict, tests, flags, accepted = [] } = evidence;
  const failing = (amount: number) => count(amount, 'test fails', 'tests fail');
  const claim = {
    proven: proofClaim(evidence),
    passed: passedClaim(evidence),
    flagged: `${count(flags.length, 'flag needs', 'flags need')} a maintainer's look`,
    unverified: 'the checks could not judge this change',
    failed:
      tests.broken.length > 0 ? `${failing(tests.broken.length)} with this change` : 'the checks fail with this change',
  }[verdict];
  const old = tests.alreadyFailing.length > 0 ? `; ${failing(tests.alreadyFailing.length)} with or without it` : '';
  const waived = accepted.length > 0 ? `; ${count(accepted.length, 'flag was', 'flags were')} accepted` : '';
  return `${claim}${old}${waived}`;
}

/** Names the merge on which the checks ran, if the base had moved. It continues a sentence. */
export function mergedText({ merged }: Evidence): string {
  return merged ? `; checked as merged with ${shortSha(merged.base)}, tree ${shortSha(merged.tree)}` : '';
}

/** Says which files the settings came from, if any was another repository's. */
export function settingsText({ configuration }: Evidence): string {
  const { files = [], unread } = configuration ?? {};
  const [first, ...under] = files.map((name) => `\`${name}\``);
  const applied = under.length > 0 ? `${first}, which extends ${under.join(' and ')}` : first;
  return [applied && `Settings from ${applied}.`, unread && `\`${unread}\` could not be read.`]
    .filter(Boolean)
    .join(' ');
}

/** Says that the evidence is about an older commit than the pull request's `present` head. */
export function staleText({ head }: Evidence, present: string): string {
  return `Stale: the evidence is about ${shortSha(head.commit)}, and ${shortSha(present)} has not been verified yet`;
}

export function exitText({ outcome, exitCode }: CheckRun): string {
  return { 'timed-out': 'timed out', 'not-run': 'not run', passed: `${exitCode}`, failed: `${exitCode ?? 'killed'}` }[
    outcome
  ];
}

export function testCountsText({ tests }: CheckRun): string {
  if (!tests) return '';
  const parts = [
    `${tests.passed} passed`,
    tests.failed && `${tests.failed} failed`,
    tests.skipped && `${tests.skipped} skipped`,
    tests.listed && `${tests.listed} only listed`,
  ];
  return parts.filter(Boolean).join(', ');
}

/** Ends the name of a run that measures the tests. Its failure is none of the change's. */
const MEASUREMENT = / \((?:coverage|change as text only|new code emptied|mutant|hunk removed|without the build)\)$/;

export function stateText({ state, name, cached, repeat }: CheckRun): string {
  const purpose = (MEASUREMENT.exec(name) ?? / \(the \w+'s command\)$/.exec(name))?.[0];
  if (purpose) return state + purpose;
  return `${state}${cached ? ' (cached)' : ''}${repeat ? ' (repeat)' : ''}`;
}

export function locationText({ path, line }: Pick<Flag, 'path' | 'line'>): string | undefined {
  return path && (line ? `${path}:${line}` : path);
}

export function changeSizeText({ binary, added, removed }: Evidence['changes'][number]): string {
  return binary ? 'binary' : `+${added} −${removed}`;
}

/** The commands whose output explains the verdict: the last failing run of each on the changed code. */
export function failingRuns({ runs, reasons }: Evidence): CheckRun[] {
  const failing = runs.filter((run) => run.outcome !== 'passed' && run.logTail?.trim() && !MEASUREMENT.test(run.name));
  // A linter that is red on the base too decides nothing, unless a reason says that it reports something new.
  const isOld = ({ name, kind }: CheckRun) =>
    ['lint', 'format', 'types'].includes(kind) &&
    !reasons.some((reason) => reason.includes(`"${name}"`)) &&
    failing.some((run) => run.state === 'base' && run.name === name);
  const onHead = failing.filter((run) => (run.state === 'head' || run.state === 'guard') && !isOld(run));
  return [...new Map(onHead.map((run) => [`${run.state} ${run.name}`, run])).values()];
}

/** The command with which anyone can gather the same evidence again. */
export function replayCommand({ base, head, merged }: Evidence, targets: string[] = []): string {
  const named = targets.map((target) => ` --target '${target.replaceAll("'", "'\\''")}'`).join('');
  return `patchproof verify --base ${shortSha(merged?.base ?? base.commit)} --head ${shortSha(head.commit)}${named}`;
}

export function toolchainsText({ toolchains }: Evidence): string {
  return toolchains.map(({ name, version }) => `${name} ${version}`).join(', ');
}

export const STATES_EXPLAINED =
  "base is the code without this change; before adds only the change's tests; head is the change; guard is the change with the old tests.";

export const HOW_IT_FAILED: Record<Evidence['tests']['fixed'][number]['before'], string> = {
  assertion: 'it ran and failed before',
  'did not load': 'it did not load before',
  'exit code': 'known by its exit code alone',
};

/** Claims no more than is known: the coder may have named no test, or the runner may report none by name. */
export const NO_TEST_MATCHED = 'no test was matched to it';

export const PROPOSAL = 'The environment that a model proposed, to add to .github/agent.yml';

export const JUSTIFICATION = "The coder's reason for keeping untested code";

/** The reasons for a draft that a verdict is by itself. */
export const VERDICT_LACKS = {
  flagged: 'A maintainer needs to look at the flags.',
  unverified: 'The checks could not judge the change.',
  failed: 'The checks fail.',
};

export const blockersText = (blockers: number) => `The review reproduced ${count(blockers, 'blocker')}.`;

/** What is missing, without what the headline above it has just said. */
export function beyondHeadline(missing: string[], review: Review | undefined): string[] {
  const said = [...Object.values(VERDICT_LACKS), blockersText(countBlockers(review))];
  return missing.filter((line) => !said.includes(line));
}

export const isGreen = (verdict: Verdict) => verdict === 'proven' || verdict === 'passed';

export const findingLabel = ({ proof }: RecordedFinding) => (proof ? 'reproduced' : 'unconfirmed');

/** What is known of a suggestion, by the value of its `suggestionPasses`. */
export const SUGGESTION_STATUS = {
  true: 'Suggestion verified: the checks pass with it.',
  false: 'The checks fail with this suggestion.',
  undefined: 'No check was shown to depend on this suggestion.',
};

/** Qualifies `none`, such as "no findings", by how much of `commit` a reviewer read. */
export function noneFound(none: string, review: Review, commit = review.commit): string {
  const { files, unread } = review;
  if (!review.commit || review.commit !== commit) return `${none}, but this commit was not read`;
  if (files > 0 && unread.length === files) return 'nothing was read';
  return unread.some(({ owed }) => owed) ? `${none} in the part that was read` : none;
}

export function reviewCoverageText({ files, unchanged, unread }: Review): string {
  const read = files - unchanged - unread.length;
  const part = read === files ? '' : `${read.toLocaleString('en')} of `;
  const earlier = unchanged > 0 ? ` ${count(unchanged, 'file is', 'files are')} as already reviewed.` : '';
  return `Read ${part}${count(files, 'changed file')}.${earlier}`;
}

/** A sentence for each kind of finding that was raised and is not shown. */
export function omittedFindings({ refuted, belowFloor }: Review): string[] {
  return [
    refuted > 0 && `${count(refuted, 'finding was', 'findings were')} dropped, refuted by the reviewer's own test.`,
    belowFloor > 0 && `${count(belowFloor, 'finding is', 'findings are')} below the severity floor.`,
  ].flatMap((sentence) => sentence || []);
}

/** The reasons for a verdict, where they say more than the headline and the flags do. */
export function verdictReasons({ verdict, reasons }: Evidence): string[] {
  return verdict === 'failed' || verdict === 'unverified' ? reasons : [];
}
