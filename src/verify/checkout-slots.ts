import pLimit from 'p-limit';

export type Slot = <T>(work: () => Promise<T>) => Promise<T>;

/**
 * Bounds the checkouts that verifications have on disk. Work on a change may wait for its base's results while it holds
 * a checkout, and work on a base waits for no other. With a pool for each, holders can never all be waiting for a slot.
 */
export type CheckoutSlots = Record<'base' | 'change', Slot>;

/** One more than can run commands, so that the next checkout is written while a suite runs. */
export function checkoutSlots(suites: number): CheckoutSlots {
  return { base: pLimit(suites), change: pLimit(suites + 1) };
}
