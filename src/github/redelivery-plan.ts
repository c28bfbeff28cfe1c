import type { Backlog, MissedDelivery } from '../store/missed-deliveries.ts';

/** One line of GitHub's delivery log. */
export interface DeliveryAttempt {
  id: string;
  guid: string;
  at: number;
  succeeded: boolean;
  redelivery: boolean;
}

const MINUTE_MS = 60_000;
/** How often the log is read, and so the shortest wait. */
export const REDELIVERY_INTERVAL_MS = 2 * MINUTE_MS;
/** 400 requests an hour and a burst of 50 stay below the 500 writes an hour that GitHub allows. */
const REQUEST_SPACING_MS = (60 * MINUTE_MS) / 400;
const MAX_BURST = 50;
const MAX_DELIVERY_WAIT_MS = 120 * MINUTE_MS;
const MAX_PROBE_WAIT_MS = 30 * MINUTE_MS;

/** Brings the backlog up to date with the latest part of the log. `attempts` come newest first. */
export function noteAttempts({ missed, pacing }: Backlog, attempts: DeliveryAttempt[]): Backlog {
  const arrived = new Set(attempts.filter(({ succeeded }) => succeeded).map(({ guid }) => guid));
  const known = new Map(missed.map((delivery) => [delivery.guid, delivery]));
  for (const { id, guid, at, redelivery } of attempts.toReversed()) {
    if (!redelivery && !known.has(guid)) known.set(guid, { guid, attemptId: id, failedAt: at, dueAt: 0 });
  }
  const isReachable = attempts[0]?.succeeded || missed.some(({ guid }) => arrived.has(guid));
  return {
    missed: [...known.values()].filter(({ guid }) => !arrived.has(guid)),
    pacing: isReachable ? { ...pacing, failingSince: 0 } : pacing,
  };
}

/**
 * Chooses the deliveries to ask for now, oldest first, and returns the backlog as it is once they were asked for.
 * While nothing gets through, one delivery at a time probes the URL. None is given up while GitHub keeps it, whatever
 * the answer was: a tunnel that is down answers 404, and a server with the wrong secret 400.
 */
export function planRequests({ missed, pacing }: Backlog, now: number, windowMs: number) {
  const timeLeft = ({ failedAt }: MissedDelivery) => failedAt + windowMs - now;
  const kept = missed.filter((delivery) => timeLeft(delivery) > 0).sort(oldestFirst);
  const due = kept.filter(({ dueAt }) => dueAt <= now);

  const { failingSince, lastAskedAt } = pacing;
  const quotaUsedUntil = Math.max(pacing.quotaUsedUntil, now);
  const quota = Math.max(0, Math.floor(MAX_BURST - (quotaUsedUntil - now) / REQUEST_SPACING_MS));
  const probeWait = backOff(lastAskedAt - failingSince, MAX_PROBE_WAIT_MS, due[0] ? timeLeft(due[0]) : Infinity);
  const probes = now >= lastAskedAt + probeWait ? 1 : 0;
  const requests = due.slice(0, Math.min(quota, failingSince ? probes : Infinity));
  if (requests.length === 0) return { requests, missed: kept, pacing };

  const putOff = (delivery: MissedDelivery) => ({
    ...delivery,
    dueAt: now + backOff(now - delivery.failedAt, MAX_DELIVERY_WAIT_MS, timeLeft(delivery)),
  });
  return {
    requests,
    missed: kept.map((delivery) => (requests.includes(delivery) ? putOff(delivery) : delivery)),
    pacing: {
      quotaUsedUntil: quotaUsedUntil + requests.length * REQUEST_SPACING_MS,
      // Until the log shows that one got through.
      failingSince: failingSince || now,
      lastAskedAt: now,
    },
  };
}

/** A wait that grows with the time a fault has lasted, and shrinks again as GitHub is about to drop the delivery. */
function backOff(lastedMs: number, maxMs: number, timeLeftMs: number): number {
  return Math.ceil(Math.max(REDELIVERY_INTERVAL_MS, Math.min(lastedMs / 2, maxMs, timeLeftMs / 2)));
}

/** The log gives whole seconds, and within one of them the ids give the order. */
function oldestFirst(one: MissedDelivery, other: MissedDelivery): number {
  return one.failedAt - other.failedAt || Number(BigInt(one.attemptId) - BigInt(other.attemptId));
}
