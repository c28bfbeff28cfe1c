import type { Logger } from 'probot';
import { FatalError, RetryLater } from '../agent/errors.ts';
import type { DailyCaps } from '../config/settings.ts';
import type { Database } from '../store/schema.ts';
import { DAY_MS } from '../store/schema.ts';
import { spendingSince } from '../store/spending.ts';

/** A day's dollars, allowed or spent: in all, and the outsiders' part of them. */
type Dollars = DailyCaps['server'];

const VARIABLES = { repository: 'MAX_DAILY_USD_PER_REPOSITORY', server: 'MAX_DAILY_USD' };

/** Which part of a cap, if any, forbids a run's next model call. */
function reachedLimit(cap: Dollars, spent: Dollars, byOutsider: boolean): keyof Dollars | undefined {
  if (byOutsider && spent.outsiders >= cap.outsiders) return 'outsiders';
  // Calls in flight can take outsiders past their share. That excess is not taken from the maintainers' part.
  const excess = Math.max(0, spent.outsiders - cap.outsiders);
  return spent.all - excess >= cap.all ? 'all' : undefined;
}

/**
 * Throws a `RetryLater` until midnight UTC if today's spending has reached a cap. An outsider's run whose share is used
 * up gets a `FatalError` instead: paused, it would leave its check run open and hold up maintainers' commands on its
 * pull request.
 */
export async function checkDailyCaps(
  db: Database,
  caps: DailyCaps,
  repositoryId: number,
  byOutsider: boolean,
  log: Pick<Logger, 'warn'>,
): Promise<void> {
  const now = Date.now();
  const midnight = now - (now % DAY_MS);
  let pause: RetryLater | undefined;
  for (const scope of ['repository', 'server'] as const) {
    const cap = caps[scope];
    if (Math.min(cap.all, byOutsider ? cap.outsiders : Infinity) === Infinity) continue;
    const spent = await spendingSince(
      db,
      new Date(midnight).toISOString(),
      scope === 'repository' ? repositoryId : undefined,
    );
    const limit = reachedLimit(cap, spent, byOutsider);
    if (limit === 'outsiders') {
      const reason = `Outsiders and bots have used up their share of this ${scope}'s daily spending cap.`;
      log.warn({ repositoryId }, `${reason} It is ${dollars(cap.outsiders)}; MAX_DAILY_USD_OUTSIDERS raises it.`);
      const next = "The share is renewed at midnight UTC, and a maintainer's command does not count against it.";
      throw new FatalError('out-of-budget', reason, next);
    }
    if (limit === 'all') {
      pause ??= new RetryLater(
        `This ${scope} has reached its daily spending cap.`,
        `Wait for midnight UTC, or the operator can raise ${VARIABLES[scope]} and restart the server.`,
        midnight + DAY_MS - now,
      );
    }
  }
  if (pause) throw pause;
}

/** The caps in force, for the operator. */
export function describeCaps({ server, repository }: DailyCaps): string {
  const amount = (usd: number) => (usd === Infinity ? 'no cap' : dollars(usd));
  const caps = [
    `${amount(server.all)} in all (MAX_DAILY_USD)`,
    `${amount(server.outsiders)} for what outsiders and bots cause (MAX_DAILY_USD_OUTSIDERS)`,
    `${amount(repository.all)} for each repository (MAX_DAILY_USD_PER_REPOSITORY)`,
  ];
  return `Daily spending caps, from midnight UTC: ${caps.join('; ')}. The value off lifts a cap.`;
}

const dollars = (usd: number) => `$${Number(usd.toFixed(4))}`;
