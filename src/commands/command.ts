import type { Pull } from '../github/pulls.ts';
import type { JobContext } from '../jobs/context.ts';
import type { JobOf } from '../store/job.ts';
import type { RunOutcome } from '../store/runs.ts';

/** What a command is given: the job's context, and the job, which holds the text after the command as `guidance`. */
export interface CommandContext extends JobContext {
  job: JobOf<'command'>;
}

interface CommandTraits {
  name: string;
  /** Other words for it. */
  aliases?: string[];
  /** Its line in the help and the manual. A command that differs by place has a line for each. */
  help: string | Record<string, string>;
  /** It needs no model and runs nothing, so it does not wait for the work that is under way. It gets no `pull`. */
  quick?: boolean;
  /** The text after it is guidance for the model. */
  takesGuidance?: boolean;
  /** It may run a pull request's code, so on a fork it applies only to the commit that its sender saw. */
  runsHead?: boolean;
  /** A check run is posted on the pull request's head even if the command fails early. */
  checksHead?: boolean;
  /** The dashboard may give it again. Leave this off if it approves something, which could have changed unseen. */
  repeatable?: boolean;
  /** The command that tries its work again after a failure, if that is another. */
  retriedWith?: string;
}

/**
 * An `/agent` command, which only maintainers can give. Its file is loaded to receive webhooks, so `run` imports
 * whatever leads to the pipelines with `import()`.
 */
export type Command = CommandTraits &
  (
    | { on: 'pull'; quick?: false; run(ctx: CommandContext, pull: Pull): Promise<RunOutcome> }
    | { on: 'pull'; quick: true; run(ctx: CommandContext): Promise<RunOutcome> }
    | { on: 'issue' | 'both'; run(ctx: CommandContext, pull?: Pull): Promise<RunOutcome> }
  );
