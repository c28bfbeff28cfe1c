import type { Backlog, MissedDelivery } from '../store/missed-deliveries.ts';

/** One line of GitHub's delivery log. */
export interface DeliveryAttempt {
  id: string;
  guid: string;
  at: number;
  /** The HTTP status of the answer, or 0 if there was none. */
  status: number;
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
/** How this server answers a delivery that is malformed, wrongly signed or too large. A tunnel that is down answers 404. */
const REFUSED = [400, 413];
const MAX_REFUSALS = 3;

/** Brings the backlog up to date with the latest part of the log. `attempts` come newest first, and some were seen before. */
export function noteAttempts({ missed, pacing }: Backlog, attempts: DeliveryAttempt[]): Backlog {
  const successes = attempts.filter(({ status }) => status >= 200 && status < 300);
  const arrived = new Set(successes.map(({ guid }) => guid));
  const known = new Map(missed.map((delivery) => [delivery.guid, delivery]));
  for (const { id, guid, at, status, redelivery } of attempts.toReversed()) {
    const delivery = known.get(guid);
    if (!delivery && !redelivery) {
      known.set(guid, { guid, attemptId: id, failedAt: at, dueAt: 0, tries: 0, refusals: 0, refusedAt: 0 });
    } else if (delivery && redelivery && REFUSED.includes(status) && at > delivery.refusedAt) {
      known.set(guid, { ...delivery, refusals: delivery.refusals + 1, refusedAt: at });
    }
  }
  const lastArrivedAt = Math.max(pacing.lastArrivedAt, successes[0]?.at ?? 0);
  // The log's times are whole seconds, so its order counts too.
  const isReachable =
    lastArrivedAt > pacing.failingSince ||
    arrived.has(attempts[0]?.guid ?? '') ||
    missed.some(({ guid }) => arrived.has(guid));
  return {
    missed: [...known.values()].filter(({ guid }) => !arrived.has(guid)),
    pacing: { ...pacing, lastArrivedAt, failingSince: isReachable ? 0 : pacing.failingSince },
  };
}

/** Chooses the deliveries to ask for now, and returns the backlog as it is once they were asked for. */
export function planRequests({ missed, pacing }: Backlog, now: number, windowMs: number) {
  const timeLeft = ({ failedAt }: MissedDelivery) => failedAt + windowMs - now;
  const kept = missed.filter((delivery) => timeLeft(delivery) > 0).sort(oldestFirst);
  const due = kept.filter((delivery) => delivery.dueAt <= now && isWorthAsking(delivery, pacing.lastArrivedAt));

  const { failingSince, lastAskedAt } = pacing;
  const quotaUsedUntil = Math.max(pacing.quotaUsedUntil, now);
  const quota = Math.max(0, Math.floor(MAX_BURST - (quotaUsedUntil - now) / REQUEST_SPACING_MS));
  const probeWait = backOff(lastAskedAt - failingSince, MAX_PROBE_WAIT_MS, due[0] ? timeLeft(due[0]) : Infinity);
  const wanted = failingSince ? chooseWhileFailing(due, kept, now >= lastAskedAt + probeWait) : due;
  const requests = wanted.slice(0, quota);
  if (requests.length === 0) return { requests, missed: kept, pacing };

  const postponed = (delivery: MissedDelivery) => ({
    ...delivery,
    tries: delivery.tries + 1,
    dueAt: now + backOff(now - delivery.failedAt, MAX_DELIVERY_WAIT_MS, timeLeft(delivery)),
  });
  return {
    requests,
    missed: kept.map((delivery) => (requests.includes(delivery) ? postponed(delivery) : delivery)),
    pacing: {
      ...pacing,
      quotaUsedUntil: quotaUsedUntil + requests.length * REQUEST_SPACING_MS,
      // A request counts as failed until the log shows that a delivery got through.
      failingSince: failingSince || now,
      lastAskedAt: now,
    },
  };
}

/**
 * A delivery that this server keeps refusing is given up. Its last try waits until another delivery has got through,
 * because a server with the wrong webhook secret refuses them all, and that may yet be fixed.
 */
function isWorthAsking({ refusals, refusedAt }: MissedDelivery, lastArrivedAt: number): boolean {
  const triesLeft = MAX_REFUSALS - refusals;
  return triesLeft > 1 || (triesLeft === 1 && lastArrivedAt >= refusedAt);
}

/**
 * The deliveries to ask for while none gets through. The fault may lie with those that were tried, so a new one is tried
 * at once. After a whole burst has been tried in vain the URL is taken for dead, and only the least-tried one probes it.
 */
function chooseWhileFailing(due: MissedDelivery[], all: MissedDelivery[], isProbeDue: boolean): MissedDelivery[] {
  const triedInVain = all.filter(({ tries, refusals }) => tries > 0 && refusals < MAX_REFUSALS).length;
  const untried = due.filter(({ tries }) => tries === 0).slice(0, Math.max(0, MAX_BURST - triedInVain));
  if (untried.length > 0 || !isProbeDue) return untried;
  return due.toSorted((one, other) => one.tries - other.tries).slice(0, 1);
}

/** A wait that grows with the time a fault has lasted, and shrinks again as GitHub is about to drop the delivery. */
function backOff(lastedMs: number, maxMs: number, timeLeftMs: number): number {
  return Math.ceil(Math.max(REDELIVERY_INTERVAL_MS, Math.min(lastedMs / 2, maxMs, timeLeftMs / 2)));
}

/** The log gives whole seconds, and within one of them the ids give the order. */
function oldestFirst(one: MissedDelivery, other: MissedDelivery): number {
  return one.failedAt - other.failedAt || Number(BigInt(one.attemptId) - BigInt(other.attemptId));
}
