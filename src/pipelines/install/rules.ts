import type { RepositoryConfig } from '../../config/repository.ts';
import { runnersIn } from '../../environment/commands.ts';
import type { Check, Proposal } from '../../environment/parts.ts';
import { isBroken } from '../../environment/runs.ts';
import { commandKey } from '../../environment/sources/declared-checks.ts';
import { fileRole } from '../../policy/file-roles.ts';
import { isLockfile } from '../../policy/generated.ts';
import type { CheckRun, Evidence } from '../../verify/evidence.ts';
import { listSome } from '../../verify/judge/findings.ts';
import { allTests, isGreen, type TestOutcome, toOutcomes } from '../../verify/judge/outcome.ts';
import { failsAssertion } from '../../verify/judge/working-suites.ts';
import type { Attempt } from '../../verify/states/result.ts';

// The rules by which a proposed environment is accepted. Each gives a sentence if it is not.

/** Variables that choose which programs run, or switch checks off, whatever their value. */
const STEERING_VARIABLE = /^(PATH|BASH_ENV|ENV|SHELLOPTS|LD_PRELOAD)$|PLUGINS$|(^|_)SKIP(_|$)/i;
/** Variables that pass arguments to a program, and the arguments that pick tests or load code among them. */
const OPTIONS_VARIABLE = /(OPTS?|OPTIONS|FLAGS|ARGS)$/i;
const STEERING_OPTION =
  /(^|\s)-(k|m|n|p|r|e|t|x|run|short|Dtest)\b|require|import|loader|select|ignore|exclude|pattern|only|grep|filter|skip|shard|tag/i;

/** Whether any of these runs shows a suite that works. */
export const hasWorkingSuite = (runs: CheckRun[]) =>
  runs.some(({ kind, outcome, tests }) => kind === 'test' && (outcome === 'passed' || Boolean(tests?.passed)));

/** Whether a verification lacked working tests. Its own new test may then have failed for the same reason. */
export function wantsInstaller({ verdict, runs }: Evidence): boolean {
  if (hasWorkingSuite(runs)) return false;
  return verdict === 'unverified' || runs.some(({ kind }) => kind === 'test');
}

export const reachesAssertion = (attempt: Attempt) => allTests(toOutcomes(attempt)).some(failsAssertion);

/** Refuses what would override a maintainer's settings, or could steer the checks that were found. */
export function whyNotAllowed(proposal: Proposal, config: RepositoryConfig): string | undefined {
  const { setup, checks = [], services = [], toolchains = {}, env = {} } = proposal;
  const overridden = [
    setup !== undefined && config.setup !== undefined && 'setup',
    checks.length > 0 && config.checks !== undefined && 'checks',
    services.length > 0 && config.services.length > 0 && 'services',
    ...Object.keys(toolchains).map((name) => name in config.toolchains && `toolchains.${name}`),
    ...Object.keys(env).map((name) => name in config.env && `env.${name}`),
  ].find(Boolean);
  if (overridden) return `It sets \`${overridden}\`, which a maintainer has set.`;
  if (checks.some(({ report }) => report)) return 'It has a check with a `report`, which any command could write.';
  const steering = Object.entries(env).find(
    ([name, value]) => STEERING_VARIABLE.test(name) || (OPTIONS_VARIABLE.test(name) && STEERING_OPTION.test(value)),
  );
  return steering && `It sets \`${steering[0]}\`, which could change what the checks run.`;
}

/** Refuses checks that lack one that was found, or that add a suite whose results a known runner does not give. */
export function whyWrongChecks(found: Check[], proposed: Check[]): string | undefined {
  const dropped = found.find((check) => !proposed.some((other) => commandKey(other) === commandKey(check)));
  if (dropped) return `It drops the check \`${dropped.command}\`.`;
  const added = proposed.filter((check) => !found.some((other) => commandKey(other) === commandKey(check)));
  const indirect = added.find(({ kind, command }) => kind === 'test' && !runnersIn(command).direct);
  return indirect && `Its check \`${indirect.command}\` is not a plain call of a test runner that Patchproof knows.`;
}

const testId = ({ file, name }: TestOutcome) => `${file ?? ''}\0${name}`;
const testsThatRan = (attempt: Attempt) => allTests(toOutcomes(attempt)).filter(({ status }) => status !== 'skipped');
export const passingTests = (attempt: Attempt) => testsThatRan(attempt).filter(({ status }) => status === 'passed');

/** Judges the base's first run under a proposal. `before` is its run without, and `paths` are its committed files. */
export function whyNotWorking(attempt: Attempt, before: Attempt, paths: string[]): string | undefined {
  const broken = attempt.setup.find(isBroken);
  if (broken) return `Its set-up fails: \`${broken.run.command}\`.`;
  const earlier = toOutcomes(before);
  const rewrittenBefore = new Set([...before.rewrote, ...before.checks.flatMap(({ rewrote }) => rewrote)]);
  const rewrote = [
    ...attempt.rewrote,
    ...attempt.checks.flatMap((one) =>
      // A check that was found may format code once it works. A proposed service runs beside it, and could edit its tests.
      one.rewrote.filter((path) => !earlier.has(one.run.name) || fileRole(path) === 'test'),
    ),
  ];
  const rewritten = rewrote.filter((path) => !rewrittenBefore.has(path) && !isLockfile(path));
  if (rewritten.length > 0) return `It rewrites ${listSome(rewritten)}.`;
  if (passingTests(attempt).length === 0) return 'No test is reported to pass in it.';

  const isCommitted = (file: string) => file === '.' || paths.some((path) => `${path}/`.startsWith(`${file}/`));
  const files = new Set(passingTests(attempt).flatMap(({ file }) => file || []));
  const foreign = [...files].filter((file) => !isCommitted(file));
  if (foreign.length > 0) return `It runs tests from ${listSome(foreign)}, which the repository does not hold.`;
  // Some runners count any script that ends well as a test that passed.
  const isTestFile = (file: string) => !paths.includes(file) || fileRole(file) === 'test';
  if (files.size > 0 && ![...files].some(isTestFile)) return `It runs ${listSome([...files])}, and no test file.`;
  const ran = new Set(testsThatRan(attempt).map((test) => `${test.check}\0${testId(test)}`));
  const lost = testsThatRan(before).find((test) => !ran.has(`${test.check}\0${testId(test)}`));
  if (lost) return `The test "${lost.name}" does not run in it.`;
  // A check that is red on the base would excuse its failures on a change.
  const outcomes = toOutcomes(attempt);
  const spoilt = [...earlier].find(([name, outcome]) => isGreen(outcome) && !isGreen(outcomes.get(name)));
  return spoilt && `The check "${spoilt[0]}" passes without it and fails with it.`;
}

export function whyNotRepeatable(first: Attempt, second: Attempt): string | undefined {
  const listed = (attempt: Attempt) => testsThatRan(attempt).map(testId).sort().join('\n');
  const isSame = listed(first) === listed(second) && passingTests(second).length > 0;
  return isSame ? undefined : 'A second run reports other tests than the first.';
}

/** The files to empty in order to see that a run's tests come from them. */
export function sourcesOfTests(attempt: Attempt, paths: string[]): string[] {
  const named = new Set(passingTests(attempt).map(({ file }) => file));
  return paths.filter((path) => named.has(path) || fileRole(path) === 'test');
}

/** Judges a run in which the files in `emptied` had no content. Results that outlast them were made up. */
export function whyNotOwnTests(first: Attempt, without: Attempt, emptied: string[]): string | undefined {
  const still = new Set(passingTests(without).map(testId));
  const left = passingTests(first).filter((test) => still.has(testId(test)));
  // Where tests lie among the code and the runner names no files, some rightly remain.
  const isMadeUp =
    left.some(({ file }) => file && emptied.includes(file)) || left.length === passingTests(first).length;
  return emptied.length > 0 && isMadeUp ? "Its results do not come from the repository's test files." : undefined;
}
