import { type Repeats, type Suspect, TRIES, tally } from '../judge/flaky.ts';
import type { Attempt } from './result.ts';

/** For each side. A run that has begun is not cut short. */
const MAX_REPEAT_MS = 5 * 60_000;

/** Runs the named checks of one side once more, kept to some test files where the runner allows it. */
type RunAgain = (side: keyof Repeats, checks: string[], only: string[] | undefined) => Promise<Attempt>;

/** Runs flaky tests again until each is settled. The base is asked only about those that keep failing on head. */
export async function repeatSuspects(suspects: Suspect[], run: RunAgain): Promise<Repeats> {
  const repeats: Repeats = { head: [], base: [] };
  const recurs = (suspect: Suspect) => tally(suspect, 'head', repeats).failures >= TRIES.failures;
  const isOpen = {
    head: (suspect: Suspect) => !recurs(suspect),
    base: (suspect: Suspect) => recurs(suspect) && tally(suspect, 'base', repeats).failures === 0,
  };
  for (const side of ['head', 'base'] as const) {
    const deadline = Date.now() + MAX_REPEAT_MS;
    // Always all of them, so that both sides run the same tests together.
    const files = [...new Set(suspects.map(({ test }) => test?.[side].file))];
    const only = files.every((file) => file !== undefined) ? files : undefined;
    while (repeats[side].length < TRIES[side] && suspects.some(isOpen[side]) && Date.now() < deadline)
      repeats[side].push(
        await run(
          side,
          suspects.map(({ check }) => check),
          only,
        ),
      );
  }
  return repeats;
}
