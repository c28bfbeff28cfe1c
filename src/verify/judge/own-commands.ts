import { parentFolder } from '../../ecosystems/shared/folders.ts';
import { runnersIn, toArgv } from '../../environment/commands.ts';
import type { Environment } from '../../environment/environment.ts';
import { namesLostPath, type Sides } from '../../environment/moved-paths.ts';
import type { Check } from '../../environment/parts.ts';
import { commandKey } from '../../environment/sources/declared-checks.ts';
import type { Flag } from '../../policy/flag.ts';
import { isSimple, shellWords } from '../../syntax/shell.ts';
import { without } from '../../text/lines.ts';
import { formatOrigin } from '../../text/origin.ts';
import { findObstacle } from '../output/obstacles.ts';
import { findOutsideObstacle } from './blame.ts';
import { type Comparison, type Findings, mergeFindings } from './findings.ts';
import { judgeFresh, plainName } from './fresh-checks.ts';
import {
  type CheckOutcome,
  type CheckOutcomes,
  isEnvironmental,
  isGreen,
  isHealthy,
  type TestOutcome,
} from './outcome.ts';

/** The commands that only one side has. One that is altered, or whose setting is, is in both lists. */
export interface CommandChanges {
  gone: Check[];
  fresh: Check[];
  /** Those of `fresh` that the base has too, in another setting, and that do not run there. */
  retried?: Check[];
}

/** Equal for two checks that run the same command in the same setting. */
export const checkKey = (check: Check): string => `${commandKey(check)}\0${check.setting ?? ''}`;

/**
 * Compares the checks that judge a change with the head's own. `known` is all that was found on the base, used or not.
 * `dropped` have lost their folder, so a workflow that still has one of them must show that it can run.
 */
export function findCommandChanges(
  checks: Check[],
  known: Environment,
  own: Environment,
  dropped: Check[] = [],
): CommandChanges {
  const keys = ({ checks, spare }: Environment) => new Set([...checks, ...spare].map(checkKey));
  const [before, after] = [keys(known), keys(own)];
  for (const check of dropped) if (check.job) before.delete(checkKey(check));
  const gone = checks.filter((check) => !after.has(checkKey(check)));
  const spare = gone.some(({ kind, job }) => kind === 'test' && !job) ? own.spare : [];
  const fresh = [...own.checks, ...spare].filter(
    (check) => !before.has(checkKey(check)) && !check.housekeeping && !check.advisory,
  );
  const commands = (some: Check[]) => new Set(some.map(commandKey));
  const [found, used] = [commands(known.checks), commands([...checks, ...dropped])];
  return {
    gone,
    fresh,
    retried: fresh.filter((check) => found.has(commandKey(check)) && !used.has(commandKey(check))),
  };
}

/** The variables that a check is given, as `NAME=value`. Those in lower case, and these two, are what a package manager sets. */
const assignments = ({ prelude }: Check): string[] =>
  prelude.flatMap(shellWords).filter((word) => /^(?!PATH=|INIT_CWD=)[A-Z_][A-Z\d_]*=/.test(word));

/** The steps of each package script of the base that the change's checks run just as they were, under another name or inline. */
export function findRenamedScripts(known: Environment, own: Environment): Check[] {
  const script = ({ cwd, origin, job }: Check) => JSON.stringify([cwd, origin, job]);
  const steps = ({ checks }: Environment) => Map.groupBy(checks, script);
  const [before, after] = [steps(known), steps(own)];
  const form = (check: Check) => JSON.stringify([commandKey(check), assignments(check), check.advisory]);
  const isKept = (old: Check[]) =>
    [...after.values()].some((fresh) =>
      fresh[0]?.origin ? fresh.map(form).join() === old.map(form).join() : without(old, fresh, form).length === 0,
    );
  const isStillRun = ({ cwd, origin }: Check) =>
    [...own.checks, ...own.spare].some((one) => one.cwd === cwd && one.origin === origin);
  return [...before.values()].flatMap((old) => (old[0]?.origin && !isStillRun(old[0]) && isKept(old) ? old : []));
}

/** What each side's commands showed. */
export interface CommandOutcomes {
  base: CheckOutcomes;
  /** The base's commands on head. */
  gone: CheckOutcomes;
  /** The change's commands on head. */
  fresh: CheckOutcomes;
}

/** What becomes of a change's own commands. */
export interface OwnCommands {
  /** For a check of the base, the change's command that takes its place. */
  replaced: Map<Check, Check>;
  /** New suites that pass, and whose tests can therefore prove. */
  added: Check[];
  /** The change's commands that were shown to weaken nothing. */
  harmless: Check[];
  findings: Findings;
}

/** Decides which of the change's commands stand in for the base's, and whether any of them fails it. */
export function judgeOwnCommands(
  { gone, fresh, retried = [] }: CommandChanges,
  outcomes: CommandOutcomes,
  trees: Sides,
  unmet: Comparison['unmet'] = [],
): OwnCommands {
  const result: OwnCommands = { replaced: new Map(), added: [], harmless: [], findings: mergeFindings() };
  const unpaired = new Set(gone);
  for (const check of fresh) {
    const now = outcomes.fresh.get(check.name);
    if (!now || now.condition === 'not-run') continue;
    if (!isGreen(now) && check.job && trees.base.hasFolder(check.cwd) && !trees.head.hasFolder(check.cwd)) {
      const place = check.from ? formatOrigin(check.from) : 'A workflow';
      result.findings.failures.push(
        `${place} still runs "${check.name}" in ${check.cwd}, a folder that the change removes. Update that step.`,
      );
      continue;
    }
    const old = counterpart(check, [...unpaired], fresh);
    const [was, still] = [outcomes.base.get(old?.name ?? ''), outcomes.gone.get(old?.name ?? '')];
    if (old) unpaired.delete(old);
    if (old && was && still && !isEnvironmental(now.result)) {
      const isOutdated =
        (namesLostPath(old, trees) || swapsRunner(old, check) || swapsTool(old, check, still)) && !isGreen(still);
      const givesWay = isOutdated && !breaksTest(was, still);
      const isSound =
        check.kind === 'test' &&
        isHealthy(still) &&
        !breaksTest(was, still) &&
        still.loadFailures.length <= was.loadFailures.length;
      // A test that the change removes is lost to both commands, and has a flag of its own.
      const owed = givesWay ? was : still;
      const reportsAll =
        now.condition === 'sound' && was.result.report !== undefined && missing(owed, now).length === 0;
      // The other states cannot give it all of a new setting, such as another interpreter, so only this run shows what that breaks.
      const isResettled = commandKey(old) === commandKey(check);
      const isNoWorse = !isResettled || !breaksTest(still, now);
      const isAsGood = isGreen(now) || (reportsAll && !breaksTest(was, now));
      const needsSetting =
        isResettled && isAsGood && missing(was, now).length === 0 && lacksSetting(was, still, newVariables(old, check));
      if (givesWay || needsSetting || (isSound && reportsAll && isNoWorse)) {
        result.replaced.set(old, check);
        if (reportsAll && !isResettled && isSimple(check.command)) result.harmless.push(check);
        continue;
      }
    }
    if (!old && check.kind === 'test' && isGreen(now)) {
      result.added.push(check);
      if (isSimple(check.command) && !gone.some(({ kind }) => kind === 'test')) result.harmless.push(check);
    }
    const subject = `The change's own check "${check.name}"`;
    const findings = judgeFresh(subject, check, { now, was }, unmet);
    // What keeps it from running here is named already, as the base's reason to leave it out.
    const isStillBlocked = retried.includes(check) && now.condition !== 'timed-out';
    result.findings = mergeFindings(result.findings, isStillBlocked ? { ...findings, gaps: [] } : findings);
  }
  return result;
}

/** The base's command that a new one alters: the one of its name, or else the only one of its kind. */
function counterpart({ name, kind }: Check, gone: Check[], fresh: Check[]): Check | undefined {
  const alike = gone.filter((one) => one.kind === kind);
  const isOnly = alike.length === 1 && !fresh.some((other) => other.name === alike[0]?.name);
  return alike.find((one) => one.name === name) ?? (isOnly ? alike[0] : undefined);
}

function missing(from: CheckOutcome, to: CheckOutcome): TestOutcome[] {
  const ran = ({ cases }: CheckOutcome) => cases.filter(({ status }) => status !== 'skipped');
  return without(ran(from), ran(to), plainName);
}

function breaksTest(was: CheckOutcome, still: CheckOutcome): boolean {
  const passed = new Set(was.cases.filter(({ status }) => status === 'passed').map(plainName));
  return still.cases.some((test) => test.status === 'failed' && passed.has(plainName(test)));
}

/** Captures a name that a message says is absent. The words must stand next to it: a limit may name its variable as well. */
const SAID_TO_BE_ABSENT =
  /\b(\w{1,100})(?=\W{1,5}(?:(?:field|is) (?:required|missing|unset|not (?:set|defined))|must be (?:set|defined|provided))\b)|\bmissing(?: (?:required|env|environment|var|variable)){0,3}\W{1,3}(\w{1,100})/gi;

function newVariables(old: Check, fresh: Check): string[] {
  const names = (check: Check) => assignments(check).map((word) => word.slice(0, word.indexOf('=')));
  return names(fresh).filter((name) => !names(old).includes(name));
}

/** Whether the base's command breaks on head, and only for want of a server or a variable. `added` are the change's new variables. */
function lacksSetting(was: CheckOutcome, still: CheckOutcome, added: string[]): boolean {
  const failed = ({ cases }: CheckOutcome) => cases.filter(({ status }) => status === 'failed');
  const causes = [...without(failed(still), failed(was), plainName), ...still.loadFailures].map(
    ({ message }) => message,
  );
  const outputs = causes.length > 0 ? causes : [still.result.log];
  const asksForAdded = (output: string) =>
    [...output.matchAll(SAID_TO_BE_ABSENT)]
      .map(([, before, after]) => before ?? after ?? '')
      // A library for settings may write the name in lower case.
      .some((name) => added.includes(name.includes('_') ? name.toUpperCase() : name));
  const isLacking = (output = '') =>
    /^(service|variable)$/.test(findOutsideObstacle(output)?.kind ?? '') || asksForAdded(output);
  return !isGreen(still) && outputs.every(isLacking);
}

function swapsRunner(old: Check, fresh: Check): boolean {
  const [before, after] = [old, fresh].map(({ command }) => runnersIn(command).direct?.runner);
  return before !== undefined && after !== undefined && before !== after;
}

/** Whether the change has put another linter or compiler in the place of one that it no longer installs. */
function swapsTool(old: Check, fresh: Check, still: CheckOutcome): boolean {
  const [before, after] = [old, fresh].map(({ command }) => toArgv(command)[0]);
  return old.kind !== 'test' && before !== after && findObstacle(still.result.log)?.name === before;
}

/** Whether a flag says only that the package script of a harmless command was changed. */
export function isExplained({ kind, path = '', message }: Flag, harmless: Check[]): boolean {
  const isFlagged = ({ cwd, origin }: Check) => parentFolder(path) === cwd && message.includes(`"${origin}"`);
  return kind === 'test-script-changed' && harmless.some(isFlagged);
}
