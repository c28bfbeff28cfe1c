import type { ChangedFile } from '../../text/lines.ts';
import { count } from '../../text/strings.ts';
import { judgeProofs, type ProofObservations } from '../proofs/index.ts';
import type { Attempt } from '../states/result.ts';
import { judgeNewSkips } from '../tampering/new-skips.ts';
import { assignBlame } from './blame.ts';
import { judgeChecks } from './checks.ts';
import { type Comparison, type Findings, mergeFindings } from './findings.ts';
import { judgeRepeats, type Repeats } from './flaky.ts';
import { judgeGuard } from './guard.ts';
import { matchTests } from './match-tests.ts';
import { allTests, type CheckOutcomes, ranOutOfDisk, reportsFullDisk, toOutcomes } from './outcome.ts';
import { failToPass, judgeProof } from './proof.ts';
import { judgeRedTests } from './red-tests.ts';
import { judgeFailures, judgeVanished } from './regressions.ts';
import { judgeRewrites } from './rewrites.ts';
import { judgeSetup } from './setup.ts';
import { judgeUnloadedFolders } from './unloaded-folders.ts';
import { judgeUnrun } from './unrun.ts';

/** An attempt, and its repeat if something in it had to be confirmed. */
export type Attempts = [first: Attempt, repeat?: Attempt | undefined];

/** Everything that was run for one change. */
export interface Observations {
  checks: Comparison['checks'];
  files: ChangedFile[];
  base: Attempts;
  head: Attempts;
  before?: Attempts | undefined;
  /** Head once more, over the same tests as `before`. */
  proof?: Attempt | undefined;
  /** Further runs of both, where the proof may have been luck. */
  retrials?: [before: Attempt, head: Attempt][] | undefined;
  guard?: Attempts | undefined;
  proofs?: ProofObservations | undefined;
  repeats?: Repeats | undefined;
  unmet?: Comparison['unmet'];
  stoppedEarly?: boolean;
}

/** Puts the base's and head's outcomes side by side, and matches their tests. */
export function compare({ checks, files, unmet, ...attempts }: Observations): Comparison {
  const [base, head] = [toOutcomes(...attempts.base), toOutcomes(...attempts.head)];
  return { checks, files, unmet, base, head, matchedTests: matchTests(allTests(base), allTests(head), files) };
}

/** Applies every rule to what was run. It is pure, so the same runs always give the same findings. */
export function judge(seen: Observations): Findings {
  const comparison = compare(seen);
  const [before, beforeAgain] = seen.before ?? [];
  const diskFull = outOfDisk([before, beforeAgain], comparison.head);
  const usable = (attempt?: Attempt) => new Map([...toOutcomes(attempt)].filter(([name]) => !diskFull.includes(name)));
  const findings = mergeFindings(
    judgeSetup(seen.base[0], seen.head[0], seen.unmet),
    judgeChecks(comparison),
    judgeRepeats(assignBlame(judgeFailures(comparison), comparison, toOutcomes(before)), comparison, seen.repeats),
    judgeRedTests(comparison),
    judgeVanished(comparison),
    judgeNewSkips(comparison),
    judgeProofs(
      judgeProof(
        comparison,
        failToPass(comparison, usable(before), comparison.head),
        failToPass(comparison, usable(beforeAgain), toOutcomes(seen.proof)),
        ...(seen.retrials ?? []).map(([without, head]) => failToPass(comparison, usable(without), toOutcomes(head))),
      ),
      seen.proofs,
    ),
    { flags: seen.guard ? judgeGuard(comparison, toOutcomes(...seen.guard)) : [] },
    judgeRewrites(seen.base[0], seen.head[0]),
    judgeUnrun(comparison),
    judgeUnloadedFolders(comparison),
  );
  const { flaky } = findings;
  const [fixed, alreadyFailing] = [oncePerTest(findings.fixed), oncePerTest(findings.alreadyFailing)];
  const isCutShort = before?.checks.some(
    ({ run, report }) => run.outcome === 'timed-out' || report?.complete === false,
  );
  const limitations: [boolean | undefined, string][] = [
    [seen.stoppedEarly, 'The before and guard states were not run, since head already fails.'],
    [
      alreadyFailing.length > 0,
      `${count(alreadyFailing.length, 'test fails', 'tests fail')} on the base and on head alike.`,
    ],
    [
      flaky.length > 0,
      `${count(flaky.length, 'test', 'tests')} gave different results on the same code, which proves nothing.`,
    ],
    [diskFull.length > 0, 'Without the change a check says that the disk is full, so its failures prove nothing.'],
    [
      isCutShort && fixed.length === 0,
      'Without the change the tests do not run to their end, and a missing result proves nothing.',
    ],
  ];
  return mergeFindings(
    { ...findings, fixed, alreadyFailing },
    { notVerified: limitations.flatMap(([applies, sentence]) => (applies ? sentence : [])) },
  );
}

/** The checks that blame a full disk without the change. Some suites print those words whenever they run. */
function outOfDisk(before: (Attempt | undefined)[], head: CheckOutcomes): string[] {
  const usual = [...head].flatMap(([name, { result }]) => (reportsFullDisk(result) ? name : []));
  const names = before.flatMap((attempt) => attempt?.checks.filter(ranOutOfDisk) ?? []).map(({ run }) => run.name);
  return names.filter((name) => !usual.includes(name));
}

/** A suite that runs against both the source and the build would count each of its tests twice. */
function oncePerTest<T extends Findings['broken'][number]>(tests: T[]): T[] {
  const groups = Map.groupBy(tests, ({ file, check, name }) => `${file ?? check}\0${name}`);
  return [...groups.values()].flatMap((group) => group.filter(({ check }) => check === group[0]?.check));
}
