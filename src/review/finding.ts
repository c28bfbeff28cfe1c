import { z } from 'zod';

/** The gravest first. */
export const severity = z.enum(['blocker', 'major', 'minor']);

/** A fault as the reviewer reports it. */
export const finding = z.object({
  path: z.string(),
  line: z.int().min(1).describe('In the new file'),
  endLine: z.int().min(1).optional(),
  severity,
  title: z.string().min(1),
  body: z.string(),
  suggestion: z.string().optional().describe('The exact text to replace lines `line` to `endLine` with'),
  repro: z
    .object({ files: z.array(z.object({ path: z.string(), content: z.string() })), command: z.string() })
    .optional()
    .describe("A new test for the repository's own runner that fails because of this fault, and how to run it"),
});
export type Finding = z.infer<typeof finding>;

const placedFinding = finding.extend({ inline: z.boolean() });
export type PlacedFinding = z.infer<typeof placedFinding>;

export const review = z.object({
  /** The model's words. */
  summary: z.string(),
  findings: z.array(placedFinding),
  /** Changed files that the reviewer was not given, and why. */
  unread: z.array(z.object({ path: z.string(), why: z.string() })),
  files: z.number(),
});
export type Review = z.infer<typeof review>;
