import { z } from 'zod';
import { severity } from '../config/repository.ts';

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
    .describe("Test files for the repository's own runner that fail because of this fault, and how to run them"),
});
export type Finding = z.infer<typeof finding>;

/** A number to sort by, with 0 for the most severe. */
export const severityRank = (rated: Pick<Finding, 'severity'>) => severity.options.indexOf(rated.severity);

/** The finding with its range in order, and `endLine` only if it spans several lines. */
export function normalised(given: Finding): Finding {
  const { line, endLine = line } = given;
  const [first, last] = [Math.min(line, endLine), Math.max(line, endLine)];
  return { ...given, path: given.path.replace(/^\.\//, ''), line: first, endLine: first === last ? undefined : last };
}

/** A finding's location, such as `src/a.ts:3-5`. */
export function rangeText({ path, line, endLine }: Finding): string {
  return `${path}:${line}${endLine ? `-${endLine}` : ''}`;
}
