import { z } from 'zod';

/** Something in a change that a maintainer should look at. */
export const flag = z.object({
  /** A stable, kebab-case name such as `test-skipped`. */
  kind: z.string(),
  /** One plain sentence. It never quotes a secret. */
  message: z.string(),
  path: z.string().optional(),
  /** In the new file; in the old one if the line or file is gone. */
  line: z.number().optional(),
});

export type Flag = z.infer<typeof flag>;
