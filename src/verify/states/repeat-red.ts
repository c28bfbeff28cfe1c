import { type Check, withPrerequisites } from '../../environment/parts.ts';
import { toOutcomes } from '../judge/outcome.ts';
import { type Attempt, withResults } from './result.ts';
import type { PlannedCheck } from './run-check.ts';
import { endsAlike, redFiles } from './selection.ts';

/** What a repeat of red checks asks of its caller. */
interface RedRepeat {
  checks: Check[];
  /** Runs some of them on the same tree again. */
  run(checks: PlannedCheck[]): Promise<Attempt>;
  /** Whether these files' tests can do without the rest of their suite, where that is in doubt. */
  standAlone?(suite: string, only: string[]): Promise<boolean>;
}

/**
 * Runs the named checks of an attempt again, each suite with only the files that make it red. If those then end in any
 * other way, the suite is run whole: a failure that needs another test's side effect is real.
 */
export async function repeatRed(first: Attempt, names: string[], { checks, run, standAlone }: RedRepeat) {
  const whole = toOutcomes(first);
  const isNeeded = (name: string) =>
    withPrerequisites(
      checks,
      names.filter((other) => other !== name),
    ).some((check) => check.name === name);
  const planned = withPrerequisites(checks, names).map((check) => ({
    ...check,
    only: isNeeded(check.name) ? undefined : redFiles(whole.get(check.name)),
  }));
  const repeat = await run(planned);
  const again = toOutcomes(repeat);
  const doubtful: string[] = [];
  for (const { name, only } of planned) {
    const [was, now] = [whole.get(name), again.get(name)];
    if (!only || (now?.cases.length ?? 0) >= (was?.cases.length ?? 0)) continue;
    if (!endsAlike(was, now, only) || (await standAlone?.(name, only)) === false) doubtful.push(name);
  }
  return doubtful.length > 0 ? withResults(repeat, await run(withPrerequisites(checks, doubtful))) : repeat;
}
