import type { Database } from './schema.ts';
import { DAY_MS, inMs, now } from './schema.ts';
import { setWatermark } from './watermarks.ts';

/** Counts a run against its repository's cap for the last 24 hours. False if the cap is reached. */
export function takeAllowance(db: Database, runId: string, repositoryId: number, perDay: number): Promise<boolean> {
  return db.transaction().execute(async (transaction) => {
    // The watermark's row lock makes workers count one after the other.
    await setWatermark(transaction, `allowance:${repositoryId}`, now());
    const taken = await transaction
      .selectFrom('allowances')
      .select('run_id')
      .where('repository_id', '=', repositoryId)
      .where('taken_at', '>', inMs(-DAY_MS))
      .execute();
    if (taken.some(({ run_id }) => run_id === runId)) return true;
    if (taken.length >= perDay) return false;
    await transaction
      .insertInto('allowances')
      .values({ run_id: runId, repository_id: repositoryId, taken_at: now() })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    return true;
  });
}
