import { createHash } from 'node:crypto';
import { z } from 'zod';

/** The four trees that a verification runs commands on. */
const state = z.enum(['base', 'before', 'head', 'guard']);
export type State = z.infer<typeof state>;

/** One command that the runtime ran, or could not run, in one state. */
export const checkRun = z.object({
  state,
  name: z.string(),
  kind: z.enum(['setup', 'build', 'test', 'lint', 'format', 'types', 'other']),
  command: z.string(),
  outcome: z.enum(['passed', 'failed', 'timed-out', 'not-run']),
  exitCode: z.number().nullable(),
  durationMs: z.number(),
  /** `sha256:` and the digest of the command's output. */
  logDigest: z.string(),
  /** The end of the output, for a command that did not pass. */
  logTail: z.string().optional(),
  /** Absent when the command gave no result for each test. `listed` counts those that a sample of the base left out. */
  tests: z
    .object({ passed: z.number(), failed: z.number(), skipped: z.number(), listed: z.number().optional() })
    .optional(),
  /** Taken from an earlier run on the same tree, commands and dependencies. */
  cached: z.boolean().optional(),
  /** A repeat, to tell a changed outcome from a flaky one. */
  repeat: z.boolean().optional(),
});
export type CheckRun = z.infer<typeof checkRun>;

/** Names a command in the evidence. */
export type CommandLabel = Pick<CheckRun, 'state' | 'name' | 'kind' | 'command' | 'repeat'>;

/** A command of set-up, with its whole output and the hosts that it asked for. */
export const setupRun = z.object({
  run: checkRun,
  log: z.string(),
  hosts: z.object({ reached: z.array(z.string()), blocked: z.array(z.string()) }),
  /** How it fell short of a full install. */
  caveat: z.string().optional(),
  /** The lockfile that broke it by being out of step with its manifest. */
  staleLockfile: z.string().optional(),
  /** The end of the output of the full install, where that broke. */
  fullLog: z.string().optional(),
  /** The project that it sets up, and where that is declared. */
  project: z.string().optional(),
  from: z.object({ path: z.string(), line: z.number().optional() }).optional(),
  /** For a broken one, the separate job that it belongs to. */
  job: z.string().optional(),
});
export type SetupRun = z.infer<typeof setupRun>;

/** Whether a set-up command failed, timed out or could not run. */
export function isBroken({ run }: SetupRun): boolean {
  return run.outcome !== 'passed';
}

/** The record of a command that could not be run. */
export function notRun(label: CommandLabel): CheckRun {
  return { ...label, outcome: 'not-run', exitCode: null, durationMs: 0, logDigest: hashLog('') };
}

/** A run's `logDigest`. */
export function hashLog(log: string): string {
  return `sha256:${createHash('sha256').update(log).digest('hex')}`;
}
