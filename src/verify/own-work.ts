import { z } from 'zod';

/** What came of the tests that the examiner wrote for the App's own work. It decides no verdict. */
export const examination = z.object({
  /** The tests that fail on the base, each with its result on head. One that head does not run counts as failed. */
  tests: z.array(
    z.object({
      name: z.string(),
      file: z.string(),
      status: z.enum(['passed', 'failed', 'flaky']),
      message: z.string().optional(),
    }),
  ),
  /** The files that hold a failed test. They are in no commit. */
  failing: z.array(z.object({ path: z.string(), content: z.string(), output: z.string() })),
  /** What the coder says of the failed tests. */
  dispute: z.string().optional(),
  /** Why tests are missing, one plain sentence each. */
  limitations: z.array(z.string()),
  cost: z.object({ usd: z.number(), turns: z.number() }),
});

/** The coder's reason for keeping code that no test checks. `functions` are the unrun ones that it was given for. */
export const justification = z.object({
  reason: z.string(),
  functions: z.array(z.object({ path: z.string(), name: z.string() })),
});

export type Examination = z.infer<typeof examination>;
export type Justification = z.infer<typeof justification>;
