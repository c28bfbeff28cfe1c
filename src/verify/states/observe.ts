import type { Check } from '../../environment/environment.ts';
import { type InstallSource, linkSteps } from '../../environment/install-source.ts';
import type { Provisioner } from '../../environment/provisioner.ts';
import { isBroken } from '../../environment/runs.ts';
import { allFinished, type Session } from '../../environment/session.ts';
import { fileRole } from '../../policy/file-roles.ts';
import type { ChangedFile } from '../../text/lines.ts';
import { assignBlame, findOutsideObstacle } from '../judge/blame.ts';
import { judgeChecks } from '../judge/checks.ts';
import type { Comparison } from '../judge/findings.ts';
import { findSuspects, findUnluckyTests } from '../judge/flaky.ts';
import { judgeGuard } from '../judge/guard.ts';
import { type Attempts, compare, type Observations } from '../judge/judge.ts';
import { type CheckOutcomes, isGreen, isHealthy, toOutcomes } from '../judge/outcome.ts';
import { turnedGreen } from '../judge/proof.ts';
import { judgeFailures } from '../judge/regressions.ts';
import { prove } from '../proofs/prove.ts';
import { type AttemptPlan, runAttempt, withPrerequisites } from './attempt.ts';
import { withoutIdleBuilds } from './idle-builds.ts';
import { repeatSuspects } from './repeats.ts';
import type { Attempt } from './result.ts';
import type { MixedTrees } from './trees.ts';

/** A change, with all that its states are made from. */
export interface ObservedChange {
  base: InstallSource;
  head: InstallSource;
  /** Made while head runs. */
  trees: Promise<MixedTrees>;
  files: ChangedFile[];
  /** The checks that judge it. */
  checks: Check[];
  /** The base's own commands. One of the change's may name a test file that the base's tests lack. */
  ofBase: Check[];
  baseline: Promise<Attempts>;
  unmet?: Comparison['unmet'];
}

/** Runs the states of one change, and repeats whatever outcome differs before it is believed. */
export class Observer {
  /** Every attempt but the baseline's, in the order that they ended. */
  readonly attempts: Attempt[] = [];
  readonly #session: Session;
  readonly #provisioner: Provisioner;
  readonly #change: ObservedChange;
  readonly #checks: Check[];
  readonly #suites: string[];

  constructor(session: Session, provisioner: Provisioner, change: ObservedChange) {
    this.#session = session;
    this.#provisioner = provisioner;
    this.#change = change;
    this.#checks = change.checks;
    this.#suites = this.#checks.filter(({ kind }) => kind === 'test').map(({ name }) => name);
  }

  /** Runs only the changed test files on head. Returns a comparison if that already shows a new failure. */
  async changedTests(): Promise<Comparison | undefined> {
    const { files, baseline, unmet } = this.#change;
    const only = files.flatMap(({ path, status }) => (status !== 'deleted' && fileRole(path) === 'test' ? path : []));
    if (only.length === 0) return undefined;
    const plan = { checks: withPrerequisites(this.#checks, this.#suites), only, narrowOnly: true };
    const [base, first] = await allFinished([baseline, this.#run('head', plan)]);
    const against = (...head: Attempts) => compare({ checks: this.#checks, files, unmet, base, head });
    if (!breaksTest(against(first))) return undefined;
    const confirmed = against(first, await this.#run('head', { ...plan, repeat: true }));
    return breaksTest(confirmed) ? confirmed : undefined;
  }

  /** With `failFast`, a confirmed failure on head leaves out before and guard, which could not alter the verdict. */
  async everything(failFast: boolean): Promise<Observations> {
    const { files, baseline, unmet } = this.#change;
    const [base, first] = await allFinished([baseline, this.#run('head', { checks: this.#checks })]);
    const seen: Observations = { checks: this.#checks, files, unmet, base, head: [first] };
    if (first.setup.some(isBroken)) return seen;

    // In full, as before: a failure that needs another test's side effect is real, and would vanish in a narrower run.
    seen.head = await this.#confirm('head', this.#checks, first, failingChecks(compare(seen)));
    const comparison = compare(seen);
    const failsCheck = judgeChecks(comparison).failures.length > 0;
    const fails = failsCheck || breaksTest(comparison);
    if (failFast && fails) return { ...seen, stoppedEarly: true };
    const checks = await withoutIdleBuilds(this.#checks, first, (checks) =>
      this.#run('head', { checks, repeat: true }),
    );
    const mayBeChance = !failsCheck && findUnluckyTests(comparison).length > 0;
    if (!fails || mayBeChance) seen.repeats = await this.#repeatFlaky(comparison);
    const [{ attempts, ...proof }, guard] = await allFinished([
      prove(this.#session, this.#provisioner, { ...this.#change, checks }, comparison),
      this.#guard(comparison, base, checks),
    ]);
    this.attempts.push(...attempts);
    return { ...seen, ...proof, guard };
  }

  #repeatFlaky(comparison: Comparison) {
    return repeatSuspects(findSuspects(comparison), (side, names, only) =>
      this.#run(side, { checks: withPrerequisites(this.#checks, names), only, repeat: true }),
    );
  }

  /** Always over whole suites, since one test file can patch the code that another tests. */
  async #guard(comparison: Comparison, base: Attempts, lean: Check[]): Promise<Attempts | undefined> {
    const checks = this.#change.ofBase.map(
      (own) => lean.find(({ name, command }) => name === own.name && command === own.command) ?? own,
    );
    const suites = checks.filter(({ kind }) => kind === 'test').map(({ name }) => name);
    const trees = await this.#change.trees;
    // So even a file that was only added may be what turned a red test green.
    const turnsGreen =
      turnedGreen(comparison).length > 0 ||
      suites.some((name) => !isGreen(comparison.base.get(name)) && isGreen(comparison.head.get(name)));
    if (trees.guard === trees.head || suites.length === 0 || !(trees.altersTests || turnsGreen)) return undefined;
    if (trees.guard === trees.base) return base;
    const first = await this.#run('guard', { checks: withPrerequisites(checks, suites) });
    const outcomes = toOutcomes(first);
    const raisesFlag = (one: CheckOutcomes) => judgeGuard(comparison, one).length > 0;
    return this.#confirm(
      'guard',
      checks,
      first,
      [...outcomes].flatMap((entry) => (raisesFlag(new Map([entry])) ? entry[0] : [])),
    );
  }

  async #confirm(state: 'head' | 'guard', all: Check[], first: Attempt, names: string[]): Promise<Attempts> {
    // Waiting out a timeout twice would only double the wait.
    const repeatable = first.checks.filter(({ run }) => names.includes(run.name) && run.exitCode !== null);
    const checks = withPrerequisites(
      all,
      repeatable.map(({ run }) => run.name),
    );
    return checks.length > 0 ? [first, await this.#run(state, { checks, repeat: true })] : [first];
  }

  async #run(state: 'base' | 'head' | 'guard', plan: Pick<AttemptPlan, 'checks' | 'only' | 'narrowOnly' | 'repeat'>) {
    const { base, head, trees } = this.#change;
    const source = state === 'base' ? base : head;
    const commit =
      state === 'guard'
        ? await this.#session.repository.scratchCommit((await trees).guard, head.commit)
        : source.commit;
    const link = linkSteps(base, source);
    const attempt = await runAttempt(this.#session, this.#provisioner, {
      ...plan,
      state,
      commit,
      source,
      link,
      trust: source.trust,
    });
    this.attempts.push(attempt);
    return attempt;
  }
}

/** Whether a test fails on head in a way that no further state could put down to the environment. */
function breaksTest(comparison: Comparison): boolean {
  return assignBlame(judgeFailures(comparison), comparison).broken.some(({ message }) => !findOutsideObstacle(message));
}

/** The checks whose result on head would fail the change. */
function failingChecks(comparison: Comparison): string[] {
  const unhealthy = comparison.checks.filter(
    (check) =>
      !isHealthy(comparison.head.get(check.name)) &&
      judgeChecks({ ...comparison, checks: [check] }).failures.length > 0,
  );
  return [...judgeFailures(comparison).broken.map(({ check }) => check), ...unhealthy.map(({ name }) => name)];
}
