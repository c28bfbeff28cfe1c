import { z } from 'zod';
import type { Database } from './schema.ts';

import { readWatermark, setWatermark } from './watermarks.ts';

/** A delivery that has not got through. Times are in milliseconds. */
export interface MissedDelivery {
  guid: string;
  /** The id of its failed attempt, by which GitHub is asked to send it again. */
  attemptId: string;
  failedAt: number;
  /** When it may next be asked for. */
  dueAt: number;
  /** How often it has been asked for. */
  tries: number;
  /** How many of those tries this server refused. */
  refusals: number;
  /** When it last refused one, or 0. */
  refusedAt: number;
}

/** What paces the requests of all servers together. A time that was never set is 0. */
interface Pacing {
  /** Each request moves this on by its share of the hourly cap. */
  quotaUsedUntil: number;
  /** The first request after which no delivery has been seen to get through, or 0 if one has. */
  failingSince: number;
  lastAskedAt: number;
  /** When any delivery last got through. */
  lastArrivedAt: number;
}

/** The missed deliveries, and the pace at which they are asked for. */
export interface Backlog {
  missed: MissedDelivery[];
  pacing: Pacing;
}

const storedFields = z.object({
  guid: z.string(),
  attemptId: z.string(),
  failedAt: z.number(),
  tries: z.number(),
  refusals: z.number(),
  refusedAt: z.number(),
});

const LOCK = 'redelivery:lock';
const PREFIX = 'missed:';
const PACING_MARKS = {
  quotaUsedUntil: 'redelivery:quota-used-until',
  failingSince: 'redelivery:failing-since',
  lastAskedAt: 'redelivery:last-asked',
  lastArrivedAt: 'redelivery:last-arrived',
} as const;

/** A missed delivery is a watermark whose time is when it is due, and whose name holds its other fields as JSON. */
const markName = ({ dueAt: _, ...fields }: MissedDelivery) => PREFIX + JSON.stringify(storedFields.parse(fields));
const iso = (ms: number) => new Date(ms).toISOString();

/** Stores the backlog that `change` makes of the stored one, and returns its result. Servers take turns at this. */
export function updateBacklog<T extends Backlog>(db: Database, change: (stored: Backlog) => T): Promise<T> {
  return db.transaction().execute(async (transaction) => {
    // The watermark's row lock makes other servers wait.
    await setWatermark(transaction, LOCK, iso(Date.now()));
    const stored = await readBacklog(transaction);
    const changed = change(stored);
    const [before, after] = [toMarks(stored), toMarks(changed)];
    for (const name of before.keys()) {
      if (!after.has(name)) await transaction.deleteFrom('marks').where('name', '=', name).execute();
    }
    for (const [name, at] of after) if (before.get(name) !== at) await setWatermark(transaction, name, iso(at));
    return changed;
  });
}

async function readBacklog(db: Database): Promise<Backlog> {
  const rows = await db.selectFrom('marks').selectAll().where('name', 'like', `${PREFIX}%`).execute();
  const time = async (name: string) => Date.parse((await readWatermark(db, name)) ?? iso(0));
  return {
    missed: rows.map(({ name, at }) => ({
      ...storedFields.parse(JSON.parse(name.slice(PREFIX.length))),
      dueAt: Date.parse(at),
    })),
    pacing: {
      quotaUsedUntil: await time(PACING_MARKS.quotaUsedUntil),
      failingSince: await time(PACING_MARKS.failingSince),
      lastAskedAt: await time(PACING_MARKS.lastAskedAt),
      lastArrivedAt: await time(PACING_MARKS.lastArrivedAt),
    },
  };
}

function toMarks({ missed, pacing }: Backlog): Map<string, number> {
  return new Map([
    ...missed.map((delivery) => [markName(delivery), delivery.dueAt] as const),
    [PACING_MARKS.quotaUsedUntil, pacing.quotaUsedUntil],
    [PACING_MARKS.failingSince, pacing.failingSince],
    [PACING_MARKS.lastAskedAt, pacing.lastAskedAt],
    [PACING_MARKS.lastArrivedAt, pacing.lastArrivedAt],
  ]);
}
