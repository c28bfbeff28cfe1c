import type { Check } from '../../environment/environment.ts';
import { type InstallSource, linkSteps } from '../../environment/install-source.ts';
import { type Omission, withPrerequisites } from '../../environment/parts.ts';
import type { Provisioner } from '../../environment/provisioner.ts';
import { isBroken } from '../../environment/runs.ts';
import { allFinished, type Session } from '../../environment/session.ts';
import type { ChangedFile } from '../../text/lines.ts';
import { judgeChecks } from '../judge/checks.ts';
import type { Comparison } from '../judge/findings.ts';
import {
  findLuckyRun,
  findSuspects,
  findUnluckySuites,
  findUnluckyTests,
  type Repeats,
  type Suspect,
} from '../judge/flaky.ts';
import { type Attempts, compare, judge, type Observations } from '../judge/judge.ts';
import { allTests, type CheckOutcomes, isGreen, isHealthy, toOutcomes } from '../judge/outcome.ts';
import { judgeFailures } from '../judge/regressions.ts';
import { withoutUnrunnable } from '../judge/unrunnable.ts';
import { prove } from '../proofs/prove.ts';
import { type RunInState, runAttempt } from './attempt.ts';
import { findUnexplained, keepChecks } from './deferred.ts';
import { breaksTest, failEarly, likelyToFail } from './early.ts';
import { runGuard } from './guard.ts';
import { type ChooseChecks, withEveryBuild, withoutIdleBuilds } from './idle-builds.ts';
import { repeatRed } from './repeat-red.ts';
import { repeatSuspects } from './repeats.ts';
import { type Attempt, withResults } from './result.ts';
import { mayFixTests, sampledSuites, settleSamples } from './samples.ts';
import { endsAlike, reportedFiles, type TestSelection } from './selection.ts';
import { findReach } from './side-effects.ts';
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
  /** The base's results for the checks that it is always asked about. A suite's may be a sample. */
  baseline: Promise<Attempts>;
  /** The same, with whole ones for the named checks. */
  askBase(names: string[]): Promise<Attempts>;
  unmet?: Comparison['unmet'];
  /** Whether old tests are claimed to turn green. */
  hasTargets: boolean;
}

/** Runs the states of one change, and repeats whatever outcome differs before it is believed. */
export class Observer {
  /** Every attempt but the baseline's, in the order that they ended. */
  readonly attempts: Attempt[] = [];
  /** The checks that head failed, and that the base then showed cannot run here. */
  leftOut: Omission[] = [];
  /** Chooses the checks for further runs of some tests. It knows more once head has run. */
  choose: ChooseChecks = withEveryBuild;
  readonly #session: Session;
  readonly #provisioner: Provisioner;
  readonly #asked: string[] = [];
  #change: ObservedChange;

  constructor(session: Session, provisioner: Provisioner, change: ObservedChange) {
    this.#session = session;
    this.#provisioner = provisioner;
    this.#change = change;
  }

  /** Runs the tests that are most likely to fail. Returns a comparison if that already shows a new failure. */
  likelyTests(suspects: string[]): Promise<Comparison | undefined> {
    const { files, head } = this.#change;
    return failEarly(this.#change, likelyToFail(files, head.tree.paths, suspects), this.#run);
  }

  /** With `failFast`, a confirmed failure on head leaves out before and guard, which could not alter the verdict. */
  async everything(failFast: boolean): Promise<Observations> {
    const { base, first } = await this.#runBoth();
    const { checks, files, unmet } = this.#change;
    const seen: Observations = { checks, files, unmet, base, head: [first] };
    if (first.setup.some(isBroken)) return seen;

    this.choose = withoutIdleBuilds(first, linkSteps(this.#change.base, this.#change.head), (checks, only) =>
      this.#run('head', { checks, only, repeat: true }),
    );
    const mayFix = mayFixTests(files.map(({ path }) => path));
    const settled = await this.#settle(base, toOutcomes(first), mayFix);
    const explained = await this.#explain({ ...seen, base: settled }, failFast);
    const sampled = sampledSuites(settled[0]);
    if (sampled.length === 0 || !mayFix || explained.stoppedEarly || judge(explained).fixed.length > 0)
      return explained;
    // The proof may yet be an old test that is red on the base.
    const whole = await this.#askBase(sampled);
    const isAllGreen = sampled.every((name) => isGreen(toOutcomes(...whole).get(name)));
    return isAllGreen ? { ...explained, base: whole } : this.#explain({ ...seen, base: whole }, failFast);
  }

  /** The base's results, with as many of its listed tests run as it takes to judge head. */
  async #settle(base: Attempts, head: CheckOutcomes, mayFix: boolean): Promise<Attempts> {
    const { files, ofBase, hasTargets } = this.#change;
    const trees = await this.#change.trees;
    const isOpen = hasTargets || trees.altersSupport || (mayFix && trees.before === trees.base);
    const reach = isOpen ? 'suite' : findReach(ofBase, trees, false);
    const runFiles = async (some: TestSelection) => {
      // A test that head skips for want of a build's output would be skipped on an unbuilt base too.
      const skips = allTests(head).some(({ status, file = '' }) => status === 'skipped' && some.only?.includes(file));
      const checks = await (skips ? withEveryBuild : this.choose)(ofBase, some);
      return this.#run('base', { checks, only: some.only, repeat: true });
    };
    return settleSamples(base, { head, files, reach }, { whole: (suites) => this.#askBase(suites), files: runFiles });
  }

  /** Adds the runs that confirm or prove what head and the base show. */
  async #explain(seen: Observations, failFast: boolean): Promise<Observations> {
    const {
      base,
      head: [first],
    } = seen;
    const { trees, ofBase } = this.#change;
    seen.head = await this.#confirm(first, compare(seen));
    const controls = await this.#ruleOutChance(seen);
    const comparison = compare(seen);
    const failsCheck = judgeChecks(comparison).failures.length > 0;
    const fails = failsCheck || breaksTest(comparison);
    if (failFast && fails) return { ...seen, stoppedEarly: true };
    const mayBeChance = !failsCheck && findUnluckyTests(comparison).length > 0;
    if (!fails || mayBeChance) {
      const open = findSuspects(comparison).filter(({ check }) => !controls.suites.includes(check));
      const { head, base } = await this.#repeat(open);
      seen.repeats = { head: [...controls.head, ...head], base: [...controls.base, ...base] };
    }
    const { choose } = this;
    const [{ attempts, ...proof }, guard] = await allFinished([
      prove(this.#session, this.#provisioner, { ...this.#change, choose, baseline: base }, comparison),
      runGuard(comparison, { trees: await trees, checks: ofBase, base, choose, run: this.#run }),
    ]);
    this.attempts.push(...attempts);
    return { ...seen, ...proof, guard };
  }

  /** Runs head, and as much of the base as it takes to explain that. */
  async #runBoth(): Promise<{ base: Attempts; first: Attempt }> {
    const change = this.#change;
    const [asked, first] = await allFinished([change.baseline, this.#run('head', { checks: change.checks })]);
    const names = [first, asked[0]].some(({ setup }) => setup.some(isBroken)) ? [] : findUnexplained(asked[0], first);
    if (names.length === 0) return { base: asked, first };
    const base = await this.#askBase(names);
    const environment = { ...change.base.environment, checks: change.checks, leftOut: [] };
    const { checks, leftOut } = withoutUnrunnable(environment, toOutcomes(...base));
    const isKept = ({ name }: Check) => checks.some((check) => check.name === name);
    this.leftOut = leftOut;
    this.#change = { ...change, checks, ofBase: change.ofBase.filter(isKept) };
    return { base: keepChecks(base, checks), first: Object.assign(first, keepChecks([first], checks)[0]) };
  }

  /** The base's results, with those of every check that it has been asked about by name. */
  async #askBase(names: string[]): Promise<Attempts> {
    this.#asked.push(...names);
    const base = await this.#change.askBase([...this.#asked]);
    return this.leftOut.length > 0 ? keepChecks(base, this.#change.checks) : base;
  }

  /** Head's first attempt, with a repeat of whatever would fail the change. */
  async #confirm(first: Attempt, comparison: Comparison): Promise<Attempts> {
    const { checks } = this.#change;
    // Waiting out a timeout twice would only double the wait.
    const names = failingChecks(comparison).filter((name) => comparison.head.get(name)?.result.run.exitCode !== null);
    if (names.length === 0) return [first];
    const standAlone = async (suite: string, files: string[]) => {
      const only = files.filter((file) => reportedFiles(comparison.base).has(file));
      if (only.length === 0) return true;
      const alone = await this.#run('base', { checks: withPrerequisites(checks, [suite]), only, repeat: true });
      return endsAlike(comparison.base.get(suite), toOutcomes(alone).get(suite), only);
    };
    const run = (planned: Check[]) => this.#run('head', { checks: planned, repeat: true });
    return [first, await repeatRed(first, names, { checks, run, standAlone })];
  }

  /** A suite that gives only an exit code and is flaky on both sides gets a run that passed as its repeat. Gives the runs that showed it. */
  async #ruleOutChance(seen: Observations): Promise<Repeats & { suites: string[] }> {
    const comparison = compare(seen);
    const suspects = findUnluckySuites(comparison, failingChecks(comparison));
    const [first, again] = seen.head;
    const none = { head: [], base: [], suites: [] };
    if (!again || suspects.length === 0) return none;
    const repeats = await this.#repeat(suspects);
    const lucky = suspects.flatMap((suspect) => findLuckyRun(suspect, repeats) ?? []);
    if (lucky.length < suspects.length) return none;
    seen.head = [first, withResults(again, { checks: lucky })];
    return { ...repeats, suites: suspects.map(({ check }) => check) };
  }

  #repeat(suspects: Suspect[]) {
    return repeatSuspects(suspects, (side, names, only) =>
      this.#run(side, { checks: withPrerequisites(this.#change.checks, names), only, repeat: true }),
    );
  }

  readonly #run: RunInState = async (state, plan) => {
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
  };
}

/** The checks whose result on head would fail the change. */
function failingChecks(comparison: Comparison): string[] {
  const unhealthy = comparison.checks.filter(
    (check) =>
      !isHealthy(comparison.head.get(check.name)) &&
      judgeChecks({ ...comparison, checks: [check] }).failures.length > 0,
  );
  const broken = judgeFailures(comparison).broken.map(({ check }) => check);
  return [...new Set([...broken, ...unhealthy.map(({ name }) => name)])];
}
