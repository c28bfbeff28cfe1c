import { z } from 'zod';
import { UserError } from '../config/user-error.ts';

/** Why work stopped short, and what a person can do about it. */
export const stop = z.object({ ending: z.enum(['out-of-budget', 'blocked']), reason: z.string(), next: z.string() });
export type Stop = z.infer<typeof stop>;

/** The model's work cannot go on. What it has done so far is kept. */
export class Halt extends UserError {
  readonly stop: Stop;

  constructor(ending: Stop['ending'], reason: string, next: string) {
    super(reason, next);
    this.stop = { ending, reason, next };
  }
}

/** The result of `work`, or why it halted. */
export async function unlessHalted<T>(work: Promise<T>): Promise<T | { stop: Stop }> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof Halt) return { stop: error.stop };
    throw error;
  }
}
