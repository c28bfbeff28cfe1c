import { z } from 'zod';
import { checkRun, setupRun } from '../../environment/runs.ts';

const file = z.string().optional();

/** What one check showed in one attempt. */
export const checkResult = z.object({
  run: checkRun,
  log: z.string(),
  /** Absent if the command gave no result for each test; then `problem` may say why. */
  report: z
    .object({
      tests: z.array(
        z.object({
          name: z.string(),
          file,
          status: z.enum(['passed', 'failed', 'skipped', 'listed']),
          message: z.string().optional(),
          /** The line of the test's file at which it failed. */
          line: z.number().optional(),
          mayHaveSubtests: z.boolean().optional(),
        }),
      ),
      loadFailures: z.array(z.object({ file, message: z.string() })),
      complete: z.boolean(),
      lingered: z.number().optional(),
    })
    .optional(),
  problem: z.string().optional(),
  /** Set on the base for a step that was not taken for a suite, and ran tests. */
  ranTests: z.boolean().optional(),
  /** Tracked files that it changed. They were put back before the next command. */
  rewrote: z.array(z.string()),
  /** Files that it made and that nothing ignores. Asked in each side's first attempt. */
  left: z.array(z.string()).optional(),
});

/** One pass over a clean checkout. */
export const attempt = z.object({
  setup: z.array(setupRun),
  /** Tracked files that set-up changed. They were put back. */
  rewrote: z.array(z.string()),
  checks: z.array(checkResult),
});

export type CheckResult = z.infer<typeof checkResult>;
export type Attempt = z.infer<typeof attempt>;

/** Whether a suite ran only its first tests, and listed the rest. */
export const isSampled = (result: CheckResult | undefined): boolean => Boolean(result?.run.tests?.listed);

/** An attempt in which a later one's results take the place of its own, check by check. */
export function withResults(earlier: Attempt, later: Pick<Attempt, 'checks'>): Attempt {
  const newest = (old: CheckResult) => later.checks.find(({ run }) => run.name === old.run.name) ?? old;
  return { ...earlier, checks: earlier.checks.map(newest) };
}

/** The set-up of one attempt, with what only another's has. Separate jobs have set-ups of their own. */
export function joinSetups(one: Omit<Attempt, 'checks'>, other: Omit<Attempt, 'checks'>): Omit<Attempt, 'checks'> {
  const key = ({ run, project, job }: Attempt['setup'][number]) => [run.command, run.outcome, project, job].join('\0');
  const known = new Set(one.setup.map(key));
  return {
    setup: [...one.setup, ...other.setup.filter((step) => !known.has(key(step)))],
    rewrote: [...new Set([...one.rewrote, ...other.rewrote])],
  };
}
