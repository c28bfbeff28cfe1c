import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { Totals } from '../store/overview-totals.ts';
import { DAY_MS } from '../store/schema.ts';

/** The figures behind the charts, day by day. */
export type Period = Awaited<ReturnType<typeof readPeriod>>;

/**
 * What happened on each of the last `length` days in UTC, today included. `pastSpend` remembers the sums of days that are
 * over, which a live page would otherwise have added up again every few seconds.
 */
export async function readPeriod(totals: Totals, length: number, pastSpend: Map<string, number>) {
  const now = Date.now();
  const days = Array.from({ length }, (_, index) =>
    new Date(now - (length - 1 - index) * DAY_MS).toISOString().slice(0, 10),
  );
  const [verdicts, closedPulls] = await Promise.all([totals.verdictsByDay(days[0]), totals.fates()]);
  const spend = [];
  for (const day of days) {
    const usd = pastSpend.get(day) ?? (await totals.spendInDay(day));
    spend.push({ day, usd });
    if (day !== days.at(-1)) pastSpend.set(day, usd);
    // Charges are many, and SQLite adds them up on this thread, where a webhook may be waiting for its answer.
    await yieldToOthers();
  }
  return { days, spend, verdicts, closings: closedPulls.map(({ merged, at }) => ({ merged, day: at.slice(0, 10) })) };
}
