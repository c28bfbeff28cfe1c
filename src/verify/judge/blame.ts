import { collectEntries } from '../../ecosystems/index.ts';
import type { Environment } from '../../environment/environment.ts';
import type { HostToolchains } from '../../environment/toolchains.ts';
import { count } from '../../text/strings.ts';
import { failureCause, isAssertion, quoteFailure } from '../output/messages.ts';
import { describeObstacle, explainOutput, findObstacle, type Obstacle, tellingLine } from '../output/obstacles.ts';
import { type Comparison, type Findings, listSome, mergeFindings } from './findings.ts';
import {
  allTests,
  type CheckOutcome,
  type CheckOutcomes,
  covers,
  ranOutOfDisk,
  type TestOutcome,
  testKey,
} from './outcome.ts';
import { DID_NOT_LOAD } from './regressions.ts';

// A failure that the environment explains is taken off the change, and always leaves a gap in its place. So output that
// merely imitates one turns `failed` into `unverified`, and never into a green verdict.

type Failure = Omit<TestOutcome, 'status'>;

const FIX_ON_BASE = 'Fix that on the base, or provide what they need in .github/agent.yml.';
const WRONG_VERSION = collectEntries(({ output }) => output?.wrongVersion);
/** PostgreSQL, MySQL, Redis, MongoDB, RabbitMQ, Elasticsearch, Kafka and Memcached. No test starts these by itself. */
const SERVER_PORT = /\b(?:5432|3306|6379|27017|5672|9200|9092|11211)\b/;
/** A missing module or package is as likely the change's own omission. */
const OUTSIDE_THE_CHANGE = ['program', 'library', 'version', 'host', 'credentials', 'service', 'variable'];

/** The toolchains and services that a repository asks for and does not get here. */
export function listUnmet({ unmet }: HostToolchains, { leftOut }: Environment): Comparison['unmet'] {
  return [...unmet, ...leftOut.flatMap(({ service: name, reason }) => (name ? { name, reason } : []))];
}

/** The obstacle in some output, if a better environment could remove it. */
export function findOutsideObstacle(output = ''): Obstacle | undefined {
  const obstacle = findObstacle(output);
  return obstacle && OUTSIDE_THE_CHANGE.includes(obstacle.kind) ? obstacle : undefined;
}

/** Why even something that passed on the base may fail here and pass in the repository's CI, as sentences. */
export function explainByEnvironment(output: string, { unmet = [] }: Pick<Comparison, 'unmet'>): string | undefined {
  const obstacle = findOutsideObstacle(output);
  if (obstacle?.kind === 'host') return describeObstacle(obstacle);
  const lacking = unmet.find(({ name }) => WRONG_VERSION.get(name)?.test(output) || obstacle?.name?.includes(name));
  return lacking && `It says: "${tellingLine(output)}". ${lacking.reason}`;
}

/** Takes off the change the failures that are not its fault. `before` shows how the tests fail without it. */
export function assignBlame(found: Findings, comparison: Comparison, before: CheckOutcomes = new Map()): Findings {
  const advisory = new Set(comparison.checks.flatMap(({ name, advisory }) => (advisory ? name : [])));
  const isAdvisory = ({ check }: Failure) => advisory.has(check);
  const explain = explainer(comparison, before);
  const judged = found.broken.filter((test) => !isAdvisory(test));
  const excused = Map.groupBy(judged, explain);
  const broken = excused.get(undefined) ?? [];
  excused.delete(undefined);
  const allowed = found.broken.filter(isAdvisory);
  return mergeFindings(
    { ...found, broken, blocked: [...excused.values()].flat() },
    {
      gaps: [...excused].map(([why, tests]) => `${listTests(tests)} could not be judged here. ${why}`),
      notVerified: allowed.length > 0 ? [`${listTests(allowed)} newly failed in a step that CI allows to fail.`] : [],
    },
    judgeOldFailures(
      found.alreadyFailing.filter((test) => !isAdvisory(test)),
      comparison,
    ),
  );
}

/** Makes the function that says why a test's failure on head is the environment's, if it is. */
function explainer(comparison: Comparison, before: CheckOutcomes): (test: Failure) => string | undefined {
  const { base, matchedTests, unmet = [] } = comparison;
  const passedOnBase = new Set(
    [...matchedTests].flatMap(([from, to]) => (from.status === 'passed' ? testKey(to) : [])),
  );
  const passing = allTests(base).filter(({ status }) => status === 'passed');
  // A file that does not load stands for the tests in it.
  const wasGreen = (test: Failure) =>
    passedOnBase.has(testKey(test)) ||
    (test.name.endsWith(DID_NOT_LOAD) && passing.some((one) => one.check === test.check && covers(test, one)));
  const onBase = failureMessages(base);
  const causesOnBase = new Set(onBase.map(failureCause));
  let metWithoutChange: Set<string> | undefined;
  const isShared = (obstacle: Obstacle) => {
    metWithoutChange ??= new Set(
      [...new Set([...onBase, ...failureMessages(before)])].map((one) => obstacleKey(findObstacle(one))),
    );
    return metWithoutChange.has(obstacleKey(obstacle));
  };
  const lacks = unmet.map(({ reason }) => reason).join(' ');

  return (test) => {
    const { message = '' } = test;
    const general = explainByEnvironment(message, comparison);
    if (general || wasGreen(test)) return general;
    const obstacle = findOutsideObstacle(message);
    const isServer = obstacle?.kind === 'service' && (lacks !== '' || SERVER_PORT.test(obstacle.line));
    if (obstacle && (isServer || isShared(obstacle))) return `${describeObstacle(obstacle)} ${lacks}`.trim();
    const cause = failureCause(message);
    // Two wrong values can read alike by chance, unless something is known to be missing.
    if (!cause || !causesOnBase.has(cause) || (isAssertion(message) && !lacks)) return undefined;
    if (!lacks && !failsLikeTheRest(test, cause, base.get(test.check))) return undefined;
    const remedy = lacks || FIX_ON_BASE;
    return `Tests fail on the base for the same cause: ${quoteFailure(message)}. ${remedy}`;
  };
}

/** Whether, on the base, a cause stops most of a check's tests or files, or half of the tests in a test's file. A stray failure excuses none. */
function failsLikeTheRest({ file }: Failure, cause: string, onBase: CheckOutcome | undefined): boolean {
  const { cases = [], loadFailures = [] } = onBase ?? {};
  const inCheck = cases.filter(({ status }) => status !== 'skipped');
  const hasCause = ({ message }: Pick<Failure, 'message'>) => failureCause(message) === cause;
  const shareStopped = (tests: TestOutcome[]) =>
    tests.filter((one) => one.status === 'failed' && hasCause(one)).length / tests.length;
  const loaded = new Set(inCheck.map((one) => one.file));
  if (inCheck.length === 0 || loadFailures.filter(hasCause).length > loaded.size) return true;
  return shareStopped(inCheck) > 0.5 || shareStopped(inCheck.filter((one) => one.file === file)) >= 0.5;
}

/**
 * Tests that the environment stops on both sides show nothing. If no other test passes, neither does the suite. That holds
 * whatever stops them, unless one gets as far as an assertion.
 */
function judgeOldFailures(tests: Failure[], { base, head }: Comparison): Partial<Findings> {
  const obstacles = new Map(
    [...new Set(tests.map(({ message }) => message))].map((one) => [one, findOutsideObstacle(one)]),
  );
  const anyPasses = allTests(head).some(({ status }) => status === 'passed');
  const blocked = tests.filter(({ message }) => obstacles.get(message));
  const obstacle = obstacles.get(blocked[0]?.message);
  if (obstacle) {
    const sentence = `${listTests(blocked)} could not run on either side. ${describeObstacle(obstacle)}`;
    return { blocked, [anyPasses ? 'notVerified' : 'gaps']: [sentence] };
  }
  // A file that does not load and a full disk have reasons of their own.
  const hadDisk = (onBase: CheckOutcome | undefined) => !onBase || !ranOutOfDisk(onBase.result);
  const errors = tests.filter(
    ({ name, message, check }) => message && !name.endsWith(DID_NOT_LOAD) && hadDisk(base.get(check)),
  );
  if (anyPasses || !errors[0] || [...failureMessages(base), ...failureMessages(head)].some(isAssertion)) return {};
  const why = explainOutput(errors[0].message ?? '', FIX_ON_BASE);
  return { gaps: [`No test passes on head, and ${listTests(errors)} failed on the base too. ${why}`] };
}

function failureMessages(outcomes: CheckOutcomes): string[] {
  return [...outcomes.values()]
    .flatMap(({ cases, loadFailures }) => [...cases.filter(({ status }) => status === 'failed'), ...loadFailures])
    .map(({ message = '' }) => message);
}

const obstacleKey = (obstacle: Obstacle | undefined) => `${obstacle?.kind}\0${obstacle?.name}`;

/** A test that several checks run is named once. */
function listTests(tests: Failure[]): string {
  const once = [...new Map(tests.map(({ file, name }) => [`${file}\0${name}`, `"${name}"`])).values()];
  return `${count(once.length, 'test')} (${listSome(once)})`;
}
