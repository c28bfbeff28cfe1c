import { CONTROL_RUNS, isFlakyOn, passedAgain, type Repeats, type Suspect, TRIES, tally } from '../judge/flaky.ts';
import type { Attempt } from './result.ts';

/** For each stage. A run that has begun is not cut short. */
const MAX_REPEAT_MS = 5 * 60_000;
/** Shorter, since every change that really breaks a test waits for these runs. */
const MAX_CONTROL_MS = 30_000;

/** Runs the named checks of one side once more, kept to some test files where the runner allows it. */
type RunAgain = (side: keyof Repeats, checks: string[], only: string[] | undefined) => Promise<Attempt>;

/** Runs suspects again until each is settled. A side is asked only about those that the other side has left open. */
export async function repeatSuspects(suspects: Suspect[], run: RunAgain): Promise<Repeats> {
  const repeats: Repeats = { head: [], base: [] };
  const checks = suspects.map(({ check }) => check);
  async function repeatWhile(side: keyof Repeats, limitMs: number, isOpen: (suspect: Suspect) => boolean) {
    const deadline = Date.now() + limitMs;
    // Always all of them, so that both sides run the same tests together.
    const files = [...new Set(suspects.map(({ test }) => test?.[side].file))];
    const only = files.every((file) => file !== undefined) ? files : undefined;
    while (repeats[side].length < TRIES[side] && suspects.some(isOpen) && Date.now() < deadline)
      repeats[side].push(await run(side, checks, only));
  }
  const failures = (suspect: Suspect, side: keyof Repeats) => tally(suspect, side, repeats).failures;
  const isFlakyOnBase = (suspect: Suspect) => isFlakyOn(suspect, 'base', repeats);
  const recurs = (suspect: Suspect) => failures(suspect, 'head') >= TRIES.failures;

  const mayBeFlakyOnBase = (suspect: Suspect) => repeats.base.length < CONTROL_RUNS || failures(suspect, 'base') > 0;
  await repeatWhile('base', MAX_CONTROL_MS, (one) => !!one.failedTwice && !isFlakyOnBase(one) && mayBeFlakyOnBase(one));
  if (suspects.some((one) => one.failedTwice && !isFlakyOnBase(one))) return repeats;
  await repeatWhile('head', MAX_REPEAT_MS, (one) => (one.failedTwice ? !passedAgain(one, repeats) : !recurs(one)));
  await repeatWhile('base', MAX_REPEAT_MS, (one) => recurs(one) && failures(one, 'base') === 0);
  return repeats;
}
