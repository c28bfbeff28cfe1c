import { z } from 'zod';

/** A value that a test expected on the base, and the one that took its place, as they are written. */
const changedExpectation = z.object({ from: z.string(), to: z.string(), test: z.string().optional() });
export type ChangedExpectation = z.infer<typeof changedExpectation>;

/** Something in a change that a maintainer should look at. */
export const flag = z.object({
  /** A stable, kebab-case name such as `test-skipped`. */
  kind: z.string(),
  /** One plain sentence. It never quotes a secret. */
  message: z.string(),
  path: z.string().optional(),
  /** In the new file; in the old one if the line or file is gone. */
  line: z.number().optional(),
  /** Given only where these changes account for the whole flag. */
  expectations: z.array(changedExpectation).optional(),
});

export type Flag = z.infer<typeof flag>;
