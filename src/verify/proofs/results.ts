import { z } from 'zod';

/** Lines of a file on head, counted from 1, with both ends included. */
const lineRange = z.object({ path: z.string(), start: z.number(), end: z.number() });

/** How much of a change's product code the tests ran. Only lines that hold a statement count. */
export const coverage = z.object({
  /** The changed lines that could be measured, and how many of them ran. */
  lines: z.object({ changed: z.number(), ran: z.number() }),
  /** The changed lines that did not run. */
  unrun: z.array(lineRange),
  /** Set if those are the lines that the related tests did not run, the whole suite being too slow to ask. */
  relatedOnly: z.boolean().optional(),
  /** The changed functions that no test called. Any of these keeps the verdict from `proven`. */
  unrunFunctions: z.array(lineRange.extend({ name: z.string() })),
  /** Changed code of which nothing is known, with the reason as a sentence. */
  unmeasured: z.array(z.object({ paths: z.array(z.string()), reason: z.string() })),
});

/** What the related tests made of small faults put into a change, and of taking parts of it out. It decides no verdict. */
export const mutations = z.object({
  /** `tried` leaves out the mutants that did not compile. A survivor's `original` and `mutated` are its whole line. */
  mutants: z.object({
    tried: z.number(),
    survivors: z.array(z.object({ path: z.string(), line: z.number(), original: z.string(), mutated: z.string() })),
  }),
  /** A survivor is a hunk whose removal no related test noticed. `diff` is its lines, each after `-` or `+`. */
  hunks: z.object({ tried: z.number(), survivors: z.array(lineRange.extend({ diff: z.string() })) }),
  /** Why fewer were tried than the change has room for, as a sentence. */
  limitation: z.string().optional(),
});

export type LineRange = z.infer<typeof lineRange>;
export type Coverage = z.infer<typeof coverage>;
export type Mutations = z.infer<typeof mutations>;
