import pLimit from 'p-limit';
import type { CheckoutSlots } from '../environment/session.ts';

/** One more than can run commands, so that the next checkout is written while a suite runs. */
export function checkoutSlots(suites: number): CheckoutSlots {
  return { base: pLimit(suites), change: pLimit(suites + 1) };
}
